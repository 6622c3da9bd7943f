// What changed the collection, the latest first.

import { undo } from "./changes.js";
import { action, button, counted, empty, h, heading, load } from "./dom.js";
import { receipt } from "./receipt.js";
import { get, isConflict, site } from "./server.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const WITH_RECEIPT = ["add", "register"];
const PAGE = 100;

export function history() {
  const [sheet, notice] = [h("div"), h("div")];
  const takeBack = (change) => undo(change).then(() => draw(), (error) => {
    if (isConflict(error)) draw();
    throw error;
  });
  const draw = (most = PAGE) => load(sheet, "Loading the history", async () => {
    const changes = site.collection.revision ? (await get("history")).reverse() : [];
    if (!changes.length) return empty("Nothing has changed yet");
    const last = changes.find((change) => !change.undone && change.action !== "undo");
    const undoing = (change) => change === last && change.action !== "purge" && action("Undo", notice, () => takeBack(change));
    return [h("ol.history", changes.slice(0, most).map((change) => entry(change, undoing(change)))),
      changes.length > most && h(".more", button(`Show ${counted(changes.length - most, "earlier change")}`, () => draw(Infinity)))];
  });
  draw();
  return [heading("History"), notice, sheet];
}

const entry = (change, control) => h("li",
  h("time.quiet", { datetime: change.time }, WHEN.format(new Date(change.time))),
  change.undone ? h("span.quiet", h("s", change.summary), " (undone)") : h("span", change.summary),
  control, WITH_RECEIPT.includes(change.action) && storedReceipt(change));

function storedReceipt({ revision }) {
  const body = h("div");
  const ontoggle = ({ target }) => target.open && load(body, "Loading the receipt", async () => receipt(await get(`history/${revision}`)));
  return h("details", { ontoggle }, h("summary.quiet", "Receipt"), body);
}
