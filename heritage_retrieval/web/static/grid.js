// The photo grid. It grows on request, follows changes, and lets curators choose photos to change.

import { button, counted, h, isRepeat, load } from "./dom.js";
import { editing } from "./editing.js";
import { openPhoto } from "./opened.js";
import { framed, outline, previewOf, styleOf, thumbnail, titleOf } from "./photos.js";
import { get, site } from "./server.js";

const MOST_AT_ONCE = 1000;

/**
 * @typedef {object} Source
 * @property {(count: number, show: (content: any) => void) => Promise<{ photos: any[], more: boolean }>} fetch
 *   Returns the first `count` photos. It may `show` its progress meanwhile.
 * @property {number} first How many to show at first.
 * @property {() => Node} nothing What to show in place of no photos.
 */

/** The `fetch` of a route that takes `start` and `count`. */
export const paged = (path, values) => async (count) => {
  const photos = [];
  for (;;) {
    const page = await get(path, { ...values, start: photos.length, count: Math.min(count - photos.length, MOST_AT_ONCE) });
    photos.push(...page.photos);
    if (photos.length >= Math.min(count, page.total)) return { photos, more: photos.length < page.total };
  }
};

function caption(photo) {
  const score = photo.score ?? photo.similarity;
  const place = [photo.fields.title && photo.fields.site, photo.fields.period].filter(Boolean).join(", ");
  return [
    h("span.mount", photo.region ? framed(previewOf(photo.sha256), "", outline(photo.region)) : thumbnail(photo.sha256)),
    h("span.line", h("bdi.style", styleOf(photo)), score != null && h("span.score", score.toFixed(2))),
    h("bdi.quiet", titleOf(photo)), place && h("bdi.quiet", place),
  ];
}

/**
 * Returns the grid, and `reload`, which starts it afresh.
 * @param {Source} source
 */
export function photoGrid(source, signal) {
  const [sheet, notice, tally] = [h("div"), h("div", { role: "status" }), h("b")];
  let [photos, boxes, count, anchor, latest] = [[], [], source.first, null, {}];
  const chosen = () => photos.filter((_, at) => boxes[at].checked);
  const selectAll = (on) => () => {
    for (const box of boxes) box.checked = on;
    showSelection();
  };
  const all = button("", selectAll(true), ".chip");
  const tools = h(".tools", h(".actions", tally, button("Deselect", selectAll(false), ".chip")), editing(chosen, notice));

  function showSelection() {
    const size = chosen().length;
    tally.textContent = `${counted(size, "photo")} selected`;
    all.textContent = `Select all ${photos.length.toLocaleString("en")} shown`;
    [all.hidden, tools.hidden] = [size === photos.length, !size];
  }

  /** With Shift, the photos since the last one chosen follow this one. */
  function choose(at, on, { shiftKey }) {
    const from = shiftKey ? anchor ?? at : at;
    for (const box of boxes.slice(Math.min(from, at), Math.max(from, at) + 1)) box.checked = on;
    anchor = at;
    showSelection();
  }

  function tile(photo, at) {
    const onclick = (click) => {
      if (!site.read_only && (click.shiftKey || chosen().length)) choose(at, !boxes[at].checked, click);
      else if (!isRepeat(click)) openPhoto(photo.sha256);
    };
    return h("li", h("button.tile", { type: "button", onclick }, caption(photo)), !site.read_only && h("label.tick", boxes[at]));
  }

  const checkbox = (photo, at, checked) => h("input", { type: "checkbox", checked, "aria-label": `Select ${titleOf(photo)}`,
    onclick: (click) => choose(at, click.target.checked, click) });

  /** Show the first `count` photos, with those in `kept` still selected unless their style has changed. */
  async function show(wanted, kept = new Map()) {
    const turn = latest = {};
    [photos, boxes, count, anchor] = [[], [], wanted, null];
    showSelection();
    // The page keeps its length meanwhile, and so its place.
    sheet.style.minHeight = `${sheet.offsetHeight}px`;
    await load(sheet, "Loading photos", async (interim) => {
      const found = await source.fetch(count, interim);
      if (turn !== latest) return null;
      photos = found.photos;
      boxes = photos.map((photo, at) => checkbox(photo, at, kept.has(photo.sha256) && kept.get(photo.sha256) === photo.style));
      showSelection();
      const more = () => show(2 * count, new Map(chosen().map(({ sha256, style }) => [sha256, style])));
      return photos.length ? [h("ul.grid", photos.map(tile)), h(".more", found.more && button("Show more", more))] : source.nothing();
    });
    if (turn === latest) sheet.style.minHeight = "";
  }

  addEventListener("collectionchange", () => show(count), { signal });
  showSelection();
  const element = site.read_only ? sheet : h("div", h(".selecting-all", all), sheet, h(".workbench", notice, tools));
  return { element, reload: () => show(source.first) };
}
