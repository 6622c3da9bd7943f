// How well each style is recognised, and which are taken for which.

import { addressOf, here, styleAddress } from "./address.js";
import { action, fill, h, heading, load, loading, percent, scrolling, table } from "./dom.js";
import { loadedGrid, paged } from "./grid.js";
import { photoCount, pieces, t } from "./language.js";
import { shelves } from "./photos.js";
import { download, follow, get, post, progress } from "./server.js";
import { site } from "./state.js";

/** @type {(argument: string, signal: AbortSignal) => any} */
export function report(_, signal) {
  const { params } = here();
  if (params.has("true")) return confused(params.get("true"), params.get("named") ?? "", signal);
  const [sheet, state] = [h("div"), h("div", loading(t("Scoring the collection")))];
  load(sheet, t("Loading"), async (show) => {
    const last = await get("report/last");
    if (last?.current) return [downloads(), scores(last.report)];
    show(state, last ? [h("p.notice", t("These figures are from before the latest changes.")), scores(last.report)] : labelled());
    await follow(await post("report/job"), (job) => fill(state, progress(job)), signal);
    return [downloads(), scores(await get("report"))];
  });
  return [heading(t("Report")), sheet];
}

/** What is being scored. */
const labelled = () => [h("h2", t("Each style")), shelves(site.collection.styles, ({ name }) => styleAddress(name))];

function confused(truth, predicted, signal) {
  const title = pieces("Photos of {truth} named as {predicted}", { truth: h("bdi", truth), predicted: h("bdi", predicted) });
  return [heading(title, h("a", { href: "#/report" }, t("Whole report"))), loadedGrid({ fetch: paged("report/cell", { true: truth, predicted }) }, signal)];
}

const range = (interval) => interval && t("{low} to {high}", { low: percent(interval[0], 1), high: percent(interval[1], 1) });

function downloads() {
  const notice = h("div");
  const saving = (label, format) => action(label, notice, () => download(`report.${format}`, "report/download", { format }));
  return [h(".actions", saving(t("Download as a page"), "html"), saving(t("Download with tables"), "zip")), notice];
}

// The two figures that a report or a receipt leads with.
export function siteFigures(scored) {
  const { known_sites: known, new_sites: unseen, site_advice: advice } = scored;
  const figure = (name, found) => h("div", h("dt", name), h("dd", percent(found?.accuracy, 1)),
    h("dd.interval", found ? t("{range}, from {n} site|{range}, from {n} sites", { range: range(found.interval), n: found.sites }) : t("not measurable")));
  return [
    h("dl.headline", figure(t("Other photos of known monuments"), known), figure(t("New monuments"), unseen)),
    advice && h("p.quiet", advice),
  ];
}

function scores(found) {
  const cell = (share, interval) => [percent(share, 1), h("small.quiet", range(interval))];
  const ks = Object.keys(found.recall_at_k).map((k) => `Recall@${k}`);
  const headline = [[t("Same style in the first five"), found.recall_at_k[5], found.intervals.recall_at_k[5]], [t("Mean average precision"), found.map, found.intervals.map]];
  const rows = Object.entries(found.per_style).map(([name, style]) => [
    h("a", { href: styleAddress(name) }, name), style.support,
    ...["precision", "recall", "f1"].map((measure) => cell(style[measure], style.intervals[measure])),
    ...Object.entries(style.recall_at_k).map(([k, share]) => cell(share, style.intervals.recall_at_k[k]))]);
  return [
    h("h2", t("Style named correctly")),
    siteFigures(found),
    found.notes.map((note) => h("p.quiet", note)),
    h("h2", t("Photos of the same style found")),
    h("p.quiet", found.retrieval_basis),
    h("dl.headline", headline.map(([name, share, interval]) => h("div", h("dt", name), h("dd", percent(share, 1)), h("dd.interval", range(interval))))),
    h("h2", t("Each style")),
    h("p.quiet", found.basis),
    table(t("Scores of each style"), [t("Style"), t("Scored"), t("Precision"), t("Recall"), "F1", ...ks], rows),
    h("p.quiet", t("Precision is the share of photos named as a style that are of it; recall, the share of its photos named as it. Under each is its 95% interval. A dash means not measurable.")),
    h("h2", t("Confusion matrix")),
    h("p.quiet", t("Each column is a true style, by its number, and each row the style named. Choose a cell to see its photos.")),
    matrix(found),
  ];
}

function matrix({ per_style: styles, confusion }) {
  const names = Object.keys(styles);
  const counts = new Map(confusion.map((cell) => [JSON.stringify([cell.true, cell.predicted]), cell.count]));
  const cell = (truth, predicted) => {
    const count = counts.get(JSON.stringify([truth, predicted]));
    if (!count) return h("td");
    const label = t("{photos} of {truth} named as {predicted}", { photos: photoCount(count), truth, predicted });
    const href = addressOf("report", "", { true: truth, named: predicted });
    const style = { "--depth": (count / styles[truth].support) ** 0.5 };
    return h("td", h(truth === predicted ? "a.right" : "a.wrong", { href, "aria-label": label, title: label, style }, count));
  };
  // A column is too narrow for a name, so it has the number of its style's row.
  return scrolling(t("Confusion matrix"), h(names.length > 12 ? "table.matrix.dense" : "table.matrix",
    h("thead", h("tr", h("td"), names.map((name, at) => h("th", { scope: "col" }, h("abbr", { title: name }, at + 1))))),
    h("tbody", names.map((predicted, at) => h("tr",
      h("th", { scope: "row" }, h("span", h("bdi", predicted), h("b", at + 1))), names.map((truth) => cell(truth, predicted)))))));
}
