// All that outlasts a page. The view itself is in the address.

import { recall } from "./remembered.js";

/**
 * @typedef {object} Photo
 * @property {string} sha256
 * @property {string | null} style
 * @property {boolean} by_model Whether the style is the model's label and no curator's.
 * @property {string | null} path
 * @property {string | null} sent_from The folder from which it was uploaded.
 * @property {Record<string, string>} fields
 * @property {Record<string, string>} metadata
 * @property {number | null} similarity
 * @property {number | null} score
 * @property {number[] | null} region
 *
 * @typedef {{ name: string, photos: number, by_model: number, cover: string | null, words: string }} Shelf
 * @typedef {{ revision: number, photos: number, unlabelled: number, styles: Shelf[], filters: Record<string, string[]> }} Overview
 * @typedef {{ name?: string, read_only?: boolean, max_upload_mb?: number, word_model?: boolean, collection?: Overview }} Site
 * @typedef {{ id: number, kind: string, title: string, state: string, stage: string, done: number, total: number,
 *   seconds_left: number | null, result: any, error: string | null, resumed: boolean }} Job
 *
 * @typedef {object} Upload At most one of these is set.
 * @property {{ done: number, total: number }} [sending]
 * @property {Job} [job] The learning, while it runs.
 * @property {{ result: any, change?: { revision: number, time: string } }} [finished]
 * @property {string} [failure]
 *
 * @typedef {object} Intake What the Register page holds. It is cleared only once the photos have been learned.
 * @property {string} name
 * @property {import("./folders.js").Chosen[]} files
 * @property {string | null} folders What subfolders name, or null for the likeliest meaning.
 * @property {string[] | null} catalogues The files to read as catalogues, or null for the likeliest.
 * @property {Record<string, string>} columns How to read them.
 * @property {{ address: string, limit: number | null, style_column: string | null }} remote What to fetch, in place of files.
 */

/** What the server last said of itself and the collection. @type {Site} */
export const site = {};

/** @returns {Intake} */
export const emptyIntake = () => ({ name: "", files: [], folders: null, catalogues: null, columns: {}, remote: { address: "", limit: null, style_column: null } });

export const tab = {
  intake: emptyIntake(),
  /** @type {Upload} */
  upload: recall("sessionStorage", "upload") ?? {},
  /** The photos searched with, which an address can only point to. @type {Map<string, { photo: File, src: Promise<string> }>} */
  queries: new Map(),
};

/** @typedef {"site" | "collection" | "upload"} Topic `site` was read again, a change was made, or `tab.upload` moved on. */

/** @param {Topic} topic */
export const announce = (topic) => dispatchEvent(new Event(`${topic}change`));

/** @type {(topic: Topic, listener: () => void, signal?: AbortSignal) => void} */
export const watch = (topic, listener, signal) => addEventListener(`${topic}change`, () => listener(), { signal });
