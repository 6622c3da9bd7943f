// Photos with their captions and catalogue records.

import { counted, h } from "./dom.js";
import { site } from "./server.js";

export const previewOf = (sha256) => `api/previews/${sha256}`;
export const fileName = (path) => path?.split(/[\\/]/).pop();
export const titleOf = (photo) => photo.fields.title ?? photo.fields.site ?? fileName(photo.path) ?? "Untitled";
export const styleOf = (photo) => photo.style ?? "No style";
export const thumbnail = (sha256) => h("img", { src: previewOf(sha256), alt: "", loading: "lazy" });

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

/** Every column is shown under its own header, so that two with one value are both there. */
export function record(photo, ...more) {
  const rows = [["Style", styleOf(photo)], ...more, ...Object.entries(photo.metadata), ["File", photo.path]];
  return h("dl.record", rows.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", h("bdi", value))]));
}

export const shelves = (href) => h("ul.grid.shelves", site.collection.styles.map((style) =>
  h("li", h("a.tile", { href: href(style) }, h("span.mount", thumbnail(style.cover)),
    h("bdi.style", style.name), h("span.quiet", counted(style.photos, "photo"))))));
