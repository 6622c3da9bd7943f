// Photos that seem to show one monument, for the curator to confirm.

import { card, CARDS, prepared } from "./cards.js";
import { acceptSites, dismiss } from "./changes.js";
import { action, button, empty, field, fill, form, h, load } from "./dom.js";
import { report, siteInput } from "./editing.js";
import { photoCount, t } from "./language.js";
import { get } from "./server.js";

/** @typedef {{ key: string, hashes: string[], basis: string[], joins: string | null }} Proposal */
/** @typedef {{ keys: string[], complete: boolean, sites: Proposal[] }} Proposals */

const CLUES = { time: t("time of capture"), position: t("position"), pictures: t("similar looks") };

const MOST_KEPT = 100;
/** The keys on show, for each visit to the page. They keep their places, whatever is found later. @type {WeakMap<AbortSignal, string[]>} */
const onShow = new WeakMap();

/** @param {import("./survey.js").Step} step */
export async function sites(step) {
  const { notice, opened, signal, visit } = step;
  /** @returns {Promise<Proposals>} */
  const listed = () => get("survey/sites", { first: onShow.get(visit)?.slice(0, MOST_KEPT), photo: opened });
  const listedAfterJob = (show) => prepared("sites", { ...step, show }).then(listed);
  let first = await listed();
  while (!first.sites.length && !first.complete) first = await listedAfterJob(step.show);
  if (opened) return first.sites[0]?.hashes;
  if (!first.keys.length) return empty(t("No site to propose"), h("p", t("To name a monument yourself, select its photos in any grid and set their site.")));

  const [list, more, state] = [h("ul.cards"), h(".more"), h(".finding")];
  /** @type {Map<string, ReturnType<typeof proposed>>} */
  const shown = new Map();
  /** @param {Proposal} proposal */
  function enter(proposal) {
    shown.set(proposal.key, proposed(proposal, notice));
    onShow.set(visit, [...shown.keys()]);
    return shown.get(proposal.key).element;
  }

  /** Add cards below those on show. @type {(found: Proposals, count: number) => Promise<void>} */
  async function extend({ keys, sites: known }, count) {
    const wanted = keys.filter((key) => !shown.has(key)).slice(0, Math.max(0, count));
    const among = (some) => some.filter(({ key }) => wanted.includes(key) && !shown.has(key));
    const next = among(known).length < wanted.length ? (await get("survey/sites", { first: wanted })).sites : known;
    signal.throwIfAborted();
    list.append(...among(next).map(enter));
    fill(more, keys.some((key) => !shown.has(key)) && action(t("Show more"), notice, async () => extend(await listed(), CARDS)));
  }

  /** An early proposal may be part of a larger one, which takes its place only on request. */
  async function offerLarger({ proposal, element, name, actions }) {
    const [larger] = (await get("survey/sites", { photo: proposal.hashes[0] })).sites;
    if (!larger || larger.key === proposal.key) return;
    const widen = () => {
      // Other early cards may be parts of it too.
      for (const [key, other] of shown) {
        if (!other.proposal.hashes.some((sha256) => larger.hashes.includes(sha256))) continue;
        shown.delete(key);
        if (other.element !== element) other.element.remove();
      }
      element.replaceWith(enter(larger));
      Object.assign(shown.get(larger.key).name, name.value && { value: name.value }).focus();
    };
    actions.append(button(t("Show the whole proposal: {photos}", { photos: photoCount(larger.hashes.length) }), widen, ".chip"));
  }

  await extend(first, CARDS);
  load(state, first.complete ? "" : t("Looking for more"), async (show) => {
    // A change made meanwhile can call for a second run.
    for (let found = first; !found.complete;) {
      found = await listedAfterJob(show);
      await extend(found, CARDS - shown.size);
    }
    const { keys } = await get("survey/sites");
    await Promise.all([...shown.values()].filter(({ proposal }) => !keys.includes(proposal.key)).map(offerLarger));
    return keys.length > 0 && action(t("Confirm {n} site|Confirm all {n} sites", { n: keys.length }), notice, async () => report(notice, await acceptSites(keys)));
  });
  return [h("p", t("Each of these seems to show one monument, which then gets one answer.")), state, list, more];
}

/** @param {Proposal} proposal */
function proposed(proposal, notice) {
  const { key, hashes, basis, joins } = proposal;
  const [name, names] = siteInput({ value: joins, size: 14 });
  const reject = async () => {
    const photos = await Promise.all(hashes.slice(0, 8).map((sha256) => get(`photos/${sha256}`)));
    report(notice, await dismiss(key, photos));
  };
  const actions = h(".actions", action(t("Not one monument"), notice, reject, ".chip"));
  const element = card(hashes,
    h("p.quiet", t("Linked by: {clues}", { clues: basis.map((clue) => CLUES[clue]).join(", ") })),
    form([field(t("Its name, if you know it"), name), names], t("Confirm"), notice, async () => report(notice, await acceptSites([key], name.value.trim() || null))),
    actions);
  return { proposal, element, name, actions };
}
