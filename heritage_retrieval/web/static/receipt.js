// What adding photos did to the collection.

import { action, counted, fill, h, percent, table } from "./dom.js";
import { fileName } from "./photos.js";
import { siteFigures } from "./report.js";
import { post, refreshSite } from "./server.js";

export function receipt(result, change, refused) {
  const undone = () => h("p.notice", { role: "status" }, `Undone: ${change.summary}. The uploaded originals are kept.`);
  if (change?.undone) return undone();
  const skipped = [...refused, ...result.skipped];
  const notice = h("div");
  const whole = h("div",
    h("h2", result.receipt ? ["Learned ", h("bdi", result.receipt.style)] : "Photos added"),
    h("p", `${counted(result.added, "photo")} added, ${result.unchanged} already there, ${skipped.length} skipped.`),
    result.notes.map((note) => h("p", note)),
    result.receipt && scores(result.receipt),
    skipped.length > 0 && h("details", h("summary", "Skipped files"),
      h("ul", skipped.map(({ path, reason }) => h("li", h("bdi", fileName(path)), `: ${reason}`)))),
    h(".actions", h("a.button", { href: "#/search" }, "Go to search"), change && action("Undo", notice, async () => {
      await post("undo", { revision: change.revision });
      await refreshSite();
      fill(whole, undone());
    })), notice);
  return whole;
}

function shift(before, after) {
  const points = before == null || after == null ? 0 : Math.round(1000 * after) - Math.round(1000 * before);
  return [h("span.quiet", percent(before, 1), " → "), h(points < 0 ? "b.worse" : "span", percent(after, 1))];
}

function scores({ style, new: own, before, after, basis, ...rest }) {
  const rows = Object.entries(after).map(([name, now]) =>
    [name, now.support, shift(before[name].precision, now.precision), shift(before[name].recall, now.recall)]);
  const curve = rest.learning_curve.map(({ photos, recall }) => `${percent(recall)} from ${photos}`).join(", ");
  return [
    rest.duplicate_of && h("p.problem", `It can hardly be told from ${rest.duplicate_of}. If they are one style, undo this and add the photos to that one.`),
    h("p", "Its photos named correctly:"),
    siteFigures(rest),
    table("Scores before and after", ["Style", "Scored", "Precision", "Recall"],
      [[h("b", style, " (new)"), own.support, percent(own.precision, 1), percent(own.recall, 1)], ...rows]),
    rest.confused_with && h("p", `Most confused with ${rest.confused_with}: ${counted(rest.confusions, "photo")}.`),
    !own.support && h("p", "The new style is not measurable yet: it needs more photos, from more than one site."),
    rest.more_photos_help != null && h("p", `Its recall is ${curve} photos: ${rest.more_photos_help ? "more photos should help" : "it has levelled off"}.`),
    h("p.quiet", "Old styles show before → after. ", basis),
  ];
}
