// Photos with their captions and catalogue records.

import { button, counted, dialog, empty, h, load } from "./dom.js";
import { site } from "./server.js";

export const previewOf = (sha256) => `api/previews/${sha256}`;
export const fileName = (path) => path?.split(/[\\/]/).pop();
export const titleOf = (card) => card.fields.title ?? card.fields.site ?? fileName(card.path) ?? "Untitled";
export const styleOf = (card) => card.style ?? "No style";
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

function tile(card, open) {
  const score = card.score ?? card.similarity;
  const place = [card.fields.title && card.fields.site, card.fields.period].filter(Boolean).join(", ");
  return h("li", h("button.tile", { type: "button", onclick: () => open(card) },
    h("span.mount", card.region ? framed(previewOf(card.sha256), "", outline(card.region)) : thumbnail(card.sha256)),
    h("span.line", h("bdi.style", styleOf(card)), score != null && h("span.score", score.toFixed(2))),
    h("bdi.quiet", titleOf(card)), place && h("bdi.quiet", place)));
}

export const grid = (cards, open = showPhoto) => h("ul.grid", cards.map((card) => tile(card, open)));

/** A grid that grows by a page at a time. `fetchPage` takes the number of photos to skip. */
export function pagedGrid(fetchPage) {
  const list = grid([]);
  const more = h(".more");
  const next = () => load(more, "Loading photos", async () => {
    const { total, photos } = await fetchPage(list.children.length);
    list.append(...photos.map((card) => tile(card, showPhoto)));
    const left = total - list.children.length;
    return total ? left > 0 && button(`Show more (${counted(left, "photo")} left)`, next) : empty("No photos here");
  });
  next();
  return [list, more];
}

export function record(card) {
  const named = Object.entries(card.fields).map(([name, value]) => [name[0].toUpperCase() + name.slice(1), value]);
  const others = Object.entries(card.metadata).filter(([, value]) => !Object.values(card.fields).includes(value));
  const rows = [["Style", styleOf(card)], ...named, ...others, ["File", card.path]].filter(([, value]) => value);
  return h("dl.record", rows.map(([name, value]) => [h("dt", name), h("dd", h("bdi", value))]));
}

export const searchLink = (card) => h("a.button.primary", { href: `#/search/${card.sha256}` }, "Search from this photo");

export function showPhoto(card) {
  dialog(titleOf(card), h(".pair",
    h(".stage", framed(previewOf(card.sha256), titleOf(card))),
    h("div", record(card), h(".actions", searchLink(card)))));
}

export const shelves = (href) => h("ul.grid.shelves", site.collection.styles.map((style) =>
  h("li", h("a.tile", { href: href(style) }, h("span.mount", thumbnail(style.cover)),
    h("bdi.style", style.name), h("span.quiet", counted(style.photos, "photo"))))));
