// The styles, and the photos of one.

import { rename } from "./changes.js";
import { counted, field, form, h, heading } from "./dom.js";
import { pagedGrid, shelves } from "./photos.js";
import { get, site } from "./server.js";

// No style's name starts with a space.
const NO_STYLE = " ";
export const addressOf = (name) => `#/browse/${encodeURIComponent(name)}`;

export function browse(name) {
  const { unlabelled, styles } = site.collection;
  if (!name) {
    const rest = unlabelled > 0 && h("p", h("a", { href: addressOf(NO_STYLE) }, `${counted(unlabelled, "photo")} without a style`));
    return [heading("Styles"), shelves((style) => addressOf(style.name)), rest];
  }
  const style = name === NO_STYLE ? null : name;
  const count = style ? styles.find((one) => one.name === name)?.photos ?? 0 : unlabelled;
  return [
    heading(style ?? "Without a style", counted(count, "photo"), " · ", h("a", { href: "#/browse" }, "All styles")),
    style && renaming(style),
    pagedGrid((start) => get("photos", { style, start })),
  ];
}

function renaming(old) {
  const [input, notice] = [h("input", { value: old, maxlength: 200 }), h("div")];
  return h("details", h("summary", "Rename"), form(field("New name", input), "Save", notice, async () => {
    await rename(old, input.value);
    location.hash = "#/browse";
  }), notice);
}
