// From unlabelled photos to one answer for each monument.

import { here } from "./address.js";
import { photosOfCard } from "./cards.js";
import { describing } from "./describing.js";
import { h, heading, load, tabs } from "./dom.js";
import { groups, suggestions } from "./labelling.js";
import { t } from "./language.js";
import { monuments } from "./monuments.js";
import { sites } from "./sites.js";
import { watch } from "./state.js";

/**
 * @typedef {object} Step What a step of the survey gets from the page.
 * @property {HTMLElement} notice For the outcome of a change.
 * @property {(content: any) => void} show Shows something while the step is loading.
 * @property {string | null} opened A photo of the card whose photos are all to be shown.
 * @property {AbortSignal} signal Ends when the step is drawn again, or left.
 * @property {AbortSignal} visit Ends only when it is left.
 */

/** @type {Record<string, (step: Step) => any>} */
const LISTS = { groups, sites, monuments };

/** @type {(view: string, signal: AbortSignal) => any} */
export function survey(view, signal) {
  const titles = { words: t("Describe"), "": t("Label"), groups: t("Groups"), sites: t("Sites"), monuments: t("Monuments") };
  const current = Object.hasOwn(titles, view) ? view : "";
  const [sheet, notice, opened] = [h("div"), h(".latest", { role: "status" }), here().params.get("with")];
  let drawing = new AbortController();
  const draw = async () => {
    drawing.abort();
    drawing = new AbortController();
    const untilRedrawn = AbortSignal.any([signal, drawing.signal]);
    // The page keeps its length meanwhile, and so its place.
    sheet.style.minHeight = `${sheet.offsetHeight}px`;
    await load(sheet, t("Loading"), async (show) => {
      if (!current) return suggestions(signal);
      if (current === "words") return describing(notice);
      const list = await LISTS[current]({ notice, show, opened, signal: untilRedrawn, visit: signal });
      return opened ? photosOfCard(list, current, signal) : list;
    });
    sheet.style.minHeight = "";
  };
  // A grid follows changes by itself.
  if (current && !opened) watch("collection", draw, signal);
  draw();
  return [heading(t("Survey")), tabs("survey", current, titles), sheet, notice];
}
