// What adding photos did to the collection.

import { counted, h, percent, table } from "./dom.js";
import { siteFigures } from "./report.js";

export function receipt({ added, unchanged, skipped, notes, receipt: learned }) {
  return [
    h("h2", learned ? ["Learned ", h("bdi", learned.style)] : added ? "Photos added" : "Nothing was added"),
    h("p", `${counted(added, "photo")} added, ${unchanged} already there, ${skipped.length} skipped.`),
    notes.map((note) => h("p", note)),
    skipped.length > 0 && h("details", h("summary", "Skipped files"),
      h("ul", skipped.map(({ path, reason }) => h("li", h("bdi", path), `: ${reason}`)))),
    learned && scores(learned),
  ];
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
