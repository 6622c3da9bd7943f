// Photos with their captions and catalogue records.

import { h, percent } from "./dom.js";
import { photoCount, t } from "./language.js";

/** @typedef {import("./state.js").Photo} Photo */

export const previewOf = (sha256) => `api/previews/${sha256}`;
const partsOf = (path) => path?.split(/[\\/]/) ?? [];
/** @param {Photo} photo */
export const titleOf = (photo) => photo.fields.title ?? photo.fields.site ?? partsOf(photo.path).pop() ?? t("Untitled");
/** @param {Photo} photo */
export const styleOf = ({ style, by_model }) => by_model ? t("{style} (by the model)", { style }) : style ?? t("No style");
export const thumbnail = (sha256, src = previewOf(sha256)) => h("img", { src, alt: "", loading: "lazy", draggable: "false" });

export function boxStyle([left, top, width, height]) {
  return Object.fromEntries(Object.entries({ left, top, width, height }).map(([name, share]) => [name, `${100 * share}%`]));
}

/** A whole photo in a frame of exactly its shape, so that boxes and heat maps line up with it. */
export function framed(src, alt, ...overlays) {
  const onload = ({ target }) => frame.style.setProperty("--shape", target.naturalWidth / target.naturalHeight);
  const frame = h("span.frame", h("img", { src, alt, onload, loading: "lazy", draggable: "false" }), overlays);
  return frame;
}

export const outline = (box) => box && h("span.box", { style: boxStyle(box) });

/** The picture and the words of a tile. @param {Photo} photo */
export function caption(photo) {
  const score = photo.score ?? photo.similarity;
  const place = [photo.fields.title && photo.fields.site, photo.fields.period].filter(Boolean).join(", ");
  return [
    h("span.mount", photo.region ? framed(previewOf(photo.sha256), "", outline(photo.region)) : thumbnail(photo.sha256)),
    h("span.line", h("bdi.style", styleOf(photo)), score != null && h("span.score", score.toFixed(2))),
    h("bdi.quiet", titleOf(photo)), place && h("bdi.quiet", place),
  ];
}

/** @param {[string, number][]} likeliest Styles with their probabilities. */
export const guesses = (likeliest) => h("ul.guesses", likeliest.map(([name, probability]) =>
  h("li", { style: { "--share": percent(probability, 1) } }, h("bdi", name), h("span", percent(probability)))));

/** The last folders tell two copies apart. Those above them are the server's affair. @param {Photo} photo */
function fileRows({ path, sent_from: sentFrom }) {
  const own = /\/(originals|downloads)(\/[0-9a-f]{16,})+\/[^/]*$/.exec(partsOf(path).join("/"))?.[1];
  const folders = own ? partsOf(sentFrom) : partsOf(path).slice(1, -1);
  return [[t("File"), partsOf(path).at(-1)], [t("Folder"), folders.slice(-2).join("/")],
    [t("How it came"), { originals: t("Uploaded"), downloads: t("Fetched from the web") }[own]]];
}

/** Every column is shown under its own header, so that two with one value are both there. @param {Photo} photo */
export function record(photo, ...more) {
  const rows = [[t("Style"), styleOf(photo)], ...more, ...Object.entries(photo.metadata), ...fileRows(photo)];
  return h("dl.record", rows.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", h("bdi", value))]));
}

/** @param {import("./state.js").Shelf} style */
export const holdingsOf = ({ photos, by_model }) =>
  by_model ? t("{photos}, {n} of them labelled by the model", { photos: photoCount(photos), n: by_model }) : photoCount(photos);

/** @param {import("./state.js").Shelf[]} styles */
export const shelves = (styles, href) => h("ul.grid.shelves", styles.map((style) =>
  h("li", h("a.tile", { href: href(style) }, h("span.mount", style.cover ? thumbnail(style.cover) : h("bdi.described", style.words)),
    h("bdi.style", style.name), h("span.quiet", holdingsOf(style))))));
