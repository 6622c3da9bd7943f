// Every change that a page can ask for. Each tells the server what the user has seen, and is
// refused if a colleague or another tab has changed that since.

import { post, refreshSite } from "./server.js";

/**
 * @typedef {{ sha256: string, style: string | null }} Seen A photo as it was shown.
 * @typedef {{ name: string, isNew: boolean }} Target A style that photos are to get.
 * @typedef {{ revision: number, summary: string }} Change
 */

/** @param {Seen[]} photos */
const stylesOf = (photos) => Object.fromEntries(photos.map(({ sha256, style }) => [sha256, style]));
/** @param {Seen[]} photos */
const hashesOf = (photos) => photos.map(({ sha256 }) => sha256);

/** @param {Target[]} targets */
export function expectStyles(targets) {
  const names = (wanted) => targets.filter(({ isNew }) => isNew === wanted).map(({ name }) => name);
  return { styles: names(false), new_styles: names(true) };
}

/** @returns {Promise<Change>} */
async function change(path, values) {
  try {
    return await post(path, values);
  } finally {
    // Whether the change was made must not be hidden by a failure to count the styles.
    await refreshSite().catch(() => {});
  }
}

/** @type {(photos: Seen[], target: Target) => Promise<Change>} */
export const relabel = (photos, target) =>
  change("relabel", { photos: hashesOf(photos), style: target.name, expect: { photos: stylesOf(photos), ...expectStyles([target]) } });

/** @type {(photos: Seen[]) => Promise<Change>} */
export const remove = (photos) => change("remove", { photos: hashesOf(photos), expect: { photos: stylesOf(photos) } });

/** @type {(copy: Seen, kept: Seen) => Promise<Change>} */
export const removeCopy = (copy, kept) => change("remove", { photos: [copy.sha256], expect: { photos: stylesOf([copy, kept]) } });

/** @type {(key: string, photos: Seen[]) => Promise<Change>} */
export const dismiss = (key, photos) => change(`review/${key}`, { expect: { photos: stylesOf(photos) } });

/** @type {(old: string, name: string) => Promise<Change>} */
export const rename = (old, name) => change("rename", { old, new: name, expect: { styles: [old] } });

/** @type {(made: { revision: number }) => Promise<Change>} */
export const undo = ({ revision }) => change("undo", { revision });
