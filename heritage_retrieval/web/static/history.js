// What changed the collection, the latest first.

import { action, empty, h, heading, load } from "./dom.js";
import { get, post, refreshSite, site } from "./server.js";

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export function history() {
  const [sheet, notice] = [h("div"), h("div")];
  const draw = () => load(sheet, "Loading the history", async () => {
    const changes = site.collection.revision ? (await get("history")).reverse() : [];
    if (!changes.length) return empty("Nothing has changed yet");
    const last = changes.find((change) => !change.undone && change.action !== "undo");
    const undo = async () => {
      await post("undo", { revision: last.revision });
      await refreshSite();
      draw();
    };
    return h("ol.history", changes.map((change) => h("li",
      h("time.quiet", { datetime: change.time }, WHEN.format(new Date(change.time))),
      change.undone ? h("span.quiet", h("s", change.summary), " (undone)") : h("span", change.summary),
      change === last && change.action !== "purge" && action("Undo", notice, undo))));
  });
  draw();
  return [heading("History"), notice, sheet];
}
