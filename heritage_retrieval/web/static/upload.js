// This tab's own upload. It goes on while other pages are shown, and is remembered over a reload.

import { expectStyles } from "./changes.js";
import { tally } from "./folders.js";
import { follow, get, post, refreshSite, Refusal, send } from "./server.js";
import { targetOf } from "./styles.js";

/**
 * @typedef {object} Progress At most one of these is set.
 * @property {{ done: number, total: number }} [sending]
 * @property {object} [job] The learning, while it runs.
 * @property {{ result: object, change?: { revision: number, time: string } }} [finished]
 * @property {string} [failure]
 */

const KEY = `upload ${location.pathname}`;
const INTERRUPTED = "The upload was interrupted, and nothing was added. Choose the photos again.";
/** The statuses by which the server refuses one file. After any other failure, the next would fare no better. */
const UNUSABLE = [400, 413, 422];

/** What the form holds. It is cleared only once the photos have been learned. */
export const selection = { name: "", files: [], byFolder: true };
/** @type {Progress} */
export let upload = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
export const isUploading = () => Boolean(upload.sending || upload.job);
/** The server's key for each file that has arrived, so that another try sends only the rest. */
const arrived = new WeakMap();

/** @param {Progress} next */
function report(next) {
  upload = next;
  sessionStorage.setItem(KEY, JSON.stringify(next));
  dispatchEvent(new Event("uploadchange"));
}

/** @param {import("./folders.js").Placed[]} files */
async function sendAll(files) {
  const [uploads, refused] = [[], []];
  for (const [done, { file: photo, name, style, site }] of files.entries()) {
    report({ sending: { done, total: files.length } });
    try {
      if (!arrived.has(photo)) arrived.set(photo, (await send("uploads", { photo })).key);
      uploads.push({ key: arrived.get(photo), name, style, site });
    } catch (error) {
      if (!(error instanceof Refusal && UNUSABLE.includes(error.status))) {
        throw new Error(`The upload stopped at ${name}, and nothing was added yet. ${error.message} Then try again.`);
      }
      refused.push({ path: name, reason: error.message });
    }
  }
  if (!uploads.length) throw new Error(`Nothing was uploaded. ${refused[0].path}: ${refused[0].reason}`);
  return { uploads, refused };
}

async function learn(started) {
  const { result } = await follow(started, (job) => report({ job }));
  Object.assign(selection, { name: "", files: [] });
  const [changes] = await Promise.all([get("history"), refreshSite()]);
  return { finished: { result, change: changes.find(({ revision }) => revision === result.revision) } };
}

async function conclude(work) {
  report(await work.catch(async (error) => {
    await refreshSite().catch(() => {});
    return { failure: error.message };
  }));
}

/**
 * @param {import("./folders.js").Placed[]} files
 * @param {import("./changes.js").Target | null} target The style of them all, if they have one.
 */
export function startUpload(files, target) {
  const targets = target ? [target] : tally(files, "style").map(([name]) => targetOf(name));
  const values = { style: target?.name ?? "", expect: expectStyles(targets) };
  conclude(sendAll(files).then((sent) => post(target?.isNew ? "register" : "add", { ...values, ...sent })).then(learn));
}

addEventListener("beforeunload", (event) => upload.sending && event.preventDefault());
if (upload.sending) report({ failure: INTERRUPTED });
if (upload.job) conclude(learn(upload.job));
