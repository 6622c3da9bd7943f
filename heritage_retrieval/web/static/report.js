// How well each style is recognised, and which are taken for which.

import { addressOf, here, styleAddress } from "./address.js";
import { counted, empty, h, heading, load, percent, scrolling, table } from "./dom.js";
import { paged, photoGrid } from "./grid.js";
import { get } from "./server.js";

export function report(_, signal) {
  const { params } = here();
  if (params.has("true")) return confused(params.get("true"), params.get("named") ?? "", signal);
  const sheet = h("div");
  load(sheet, "Scoring the collection", async () => scores(await get("report")));
  return [heading("Report"), sheet];
}

function confused(truth, predicted, signal) {
  const grid = photoGrid({ fetch: paged("report/cell", { true: truth, predicted }), first: 60, nothing: () => empty("No photos here") }, signal);
  grid.reload();
  return [heading(["Photos of ", h("bdi", truth), " named as ", h("bdi", predicted)], h("a", { href: "#/report" }, "Whole report")), grid.element];
}

// The two figures that a report or a receipt leads with.
export function siteFigures(scored) {
  const { known_sites: known, new_sites: unseen, site_advice: advice } = scored;
  const figure = (name, found) => h("div", h("dt", name), h("dd", percent(found?.accuracy, 1)),
    h("dd.interval", found ? `${found.interval.map((end) => percent(end, 1)).join(" to ")}, from ${counted(found.sites, "site")}` : "not measurable"));
  return [
    h("dl.headline", figure("Other photos of known monuments", known), figure("New monuments", unseen)),
    advice && h("p.quiet", advice),
  ];
}

function scores(found) {
  const atK = (recalls) => Object.values(recalls).map((share) => percent(share, 1));
  const ks = Object.keys(found.recall_at_k).map((k) => `Recall@${k}`);
  const headline = [["Same style in the first five", found.recall_at_k[5]], ["Mean average precision", found.map]];
  const rows = Object.entries(found.per_style).map(([name, style]) => [
    h("a", { href: styleAddress(name) }, name), style.support,
    ...[style.precision, style.recall, style.f1].map((share) => percent(share, 1)), ...atK(style.recall_at_k)]);
  return [
    h("h2", "Style named correctly"),
    siteFigures(found),
    found.notes.map((note) => h("p.quiet", note)),
    h("h2", "Photos of the same style found"),
    h("p.quiet", found.retrieval_basis),
    h("dl.headline", headline.map(([name, share]) => h("div", h("dt", name), h("dd", percent(share, 1))))),
    h("h2", "Each style"),
    h("p.quiet", found.basis),
    table("Scores of each style", ["Style", "Photos", "Precision", "Recall", "F1", ...ks], rows),
    h("p.quiet", "Precision is the share of photos named as a style that are of it; recall, the share of its photos named as it. A dash means not measurable."),
    h("h2", "Confusion matrix"),
    h("p.quiet", "Each column is a true style, by its number, and each row the style named. Choose a cell to see its photos."),
    matrix(found),
  ];
}

function matrix({ per_style: styles, confusion }) {
  const names = Object.keys(styles);
  const counts = new Map(confusion.map((cell) => [JSON.stringify([cell.true, cell.predicted]), cell.count]));
  const cell = (truth, predicted) => {
    const count = counts.get(JSON.stringify([truth, predicted]));
    if (!count) return h("td");
    const label = `${counted(count, "photo")} of ${truth} named as ${predicted}`;
    const href = addressOf("report", "", { true: truth, named: predicted });
    const style = { "--depth": (count / styles[truth].support) ** 0.5 };
    return h("td", h(truth === predicted ? "a.right" : "a.wrong", { href, "aria-label": label, title: label, style }, count));
  };
  // A column is too narrow for a name, so it has the number of its style's row.
  return scrolling("Confusion matrix", h(names.length > 12 ? "table.matrix.dense" : "table.matrix",
    h("thead", h("tr", h("td"), names.map((name, at) => h("th", { scope: "col" }, h("abbr", { title: name }, at + 1))))),
    h("tbody", names.map((predicted, at) => h("tr",
      h("th", { scope: "row" }, h("span", h("bdi", predicted), h("b", at + 1))), names.map((truth) => cell(truth, predicted)))))));
}
