// What can be done with chosen photos, in a grid or in a photo's dialog.

import * as changes from "./changes.js";
import { action, field, fill, form, h } from "./dom.js";
import { confirmedTarget, styleInput } from "./styles.js";

/** Say in `notice` what a change did, and offer to take it back. */
function announce(notice, change) {
  const takeBack = async () => {
    await changes.undo(change);
    fill(notice, h("p.notice", `Undone: ${change.summary}.`));
  };
  fill(notice, h(".notice.actions", h("span", `${change.summary}.`), action("Undo", notice, takeBack)));
}

/**
 * Controls that each make one change, and report it in `notice`.
 * @param {() => import("./changes.js").Seen[]} chosen
 */
export function editing(chosen, notice) {
  const [name, names] = styleInput({ required: true, size: 14 });
  const setStyle = async () => {
    const [photos, target] = [chosen(), await confirmedTarget(name.value)];
    if (!target) return;
    announce(notice, await changes.relabel(photos, target));
    name.value = "";
  };
  return h(".actions.editing",
    form([field("Change the style to", name), names], "Set the style", notice, setStyle),
    action("Clear the style", notice, async () => announce(notice, await changes.relabel(chosen(), null))),
    action("Remove", notice, async () => announce(notice, await changes.remove(chosen()))));
}
