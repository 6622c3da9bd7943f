// This tab's own upload. It goes on while other pages are shown, and is taken up after an interruption.

import { expectStyles } from "./changes.js";
import { t } from "./language.js";
import { recall, remember } from "./remembered.js";
import { follow, get, post, refreshSite, Refusal, send } from "./server.js";
import { announce, emptyIntake, tab } from "./state.js";
import { targetOf } from "./styles.js";

/** The statuses by which the server refuses one file. After any other failure, the next would fare no better. */
const UNUSABLE = [400, 413, 422];
const IN_ENGLISH = { "Accept-Language": "en" };

export const isUploading = () => Boolean(tab.upload.sending || tab.upload.job);
/** The server's key for each file that has arrived, so that another try sends only the rest. @type {Map<string, string>} */
const arrived = new Map(recall("localStorage", "arrived") ?? []);
const markOf = ({ name, file }) => [name, file.size, file.lastModified].join();
/** Scans from two folders can agree in name, size and time, and then have to be sent each time. */
function sharedMarks(files) {
  const [seen, shared] = [new Set(), new Set()];
  for (const mark of files.map(markOf)) (seen.has(mark) ? shared : seen).add(mark);
  return shared;
}
/** Starts the last upload again, if the network stopped it. @type {(() => void) | null} */
let again = null;

/** @param {import("./state.js").Upload} next */
function report(next) {
  tab.upload = next;
  remember("sessionStorage", "upload", next);
  announce("upload");
}

/** @param {import("./plan.js").Plan} plan */
async function sendAll({ files, refused: known }, retry) {
  const [uploads, refused, shared] = [[], [], sharedMarks(files)];
  for (const [done, chosen] of files.entries()) {
    const [{ file: photo, name, style, site }, mark] = [chosen, markOf(chosen)];
    report({ sending: { done, total: files.length } });
    try {
      // The receipt keeps a refusal in English, and the server words it for each reader.
      if (!arrived.has(mark) || shared.has(mark)) arrived.set(mark, (await send("uploads", { photo: new File([photo], name) }, IN_ENGLISH)).key);
      uploads.push({ key: arrived.get(mark), name, style, site });
    } catch (error) {
      if (!(error instanceof Refusal && UNUSABLE.includes(error.status))) {
        again = retry;
        throw new Error(t("The upload stopped at {name}, and nothing was added yet. {cause} Then try again, and it goes on from there.", { name, cause: error.message }));
      }
      refused.push({ path: name, reason: error.message });
    }
  }
  if (!uploads.length) throw new Error(t("Nothing was uploaded, because none of these files is a photo that can be used."));
  return { uploads, refused: [...refused, ...known] };
}

function forgetArrivals() {
  arrived.clear();
  remember("localStorage", "arrived", []);
}

/** @param {import("./state.js").Job} started */
async function learn(started) {
  const { result } = await follow(started, (job) => report({ job }));
  tab.intake = emptyIntake();
  forgetArrivals();
  const [changes] = await Promise.all([get("history"), refreshSite()]);
  return { finished: { result, change: changes.find(({ revision }) => revision === result.revision) } };
}

/** Follow a request for learning to its end. @param {Promise<import("./state.js").Job>} asked */
export async function conclude(asked) {
  report(await asked.then(learn).catch(async (error) => {
    // The keys may be those of another collection that was served at this address.
    if (error instanceof Refusal && error.status === 400) forgetArrivals();
    await refreshSite().catch(() => {});
    return { failure: error.message };
  }));
}

/**
 * @param {import("./plan.js").Plan} plan
 * @param {import("./changes.js").Target | null} target The style of them all, if they have one.
 */
export function startUpload(plan, target) {
  const targets = target ? [target] : Object.keys(plan.outline.styles).map(targetOf);
  const values = { ...plan.request, style: target?.name ?? "", expect: expectStyles(targets) };
  const { files, name } = tab.intake;
  const retry = () => tab.intake.files === files && tab.intake.name === name && startUpload(plan, target);
  again = null;
  conclude(sendAll(plan, retry).then((sent) => post(target?.isNew ? "register" : "add", { ...values, ...sent })));
}

addEventListener("online", () => !isUploading() && again?.());
addEventListener("beforeunload", (event) => tab.upload.sending && event.preventDefault());
addEventListener("pagehide", () => (tab.upload.sending || again) && remember("localStorage", "arrived", [...arrived]));
if (tab.upload.job) conclude(Promise.resolve(tab.upload.job));
else if (tab.upload.sending || arrived.size) {
  report({ failure: t("An upload was interrupted after {n} file, and nothing was added. Choose the same photos again, and it goes on from there.|An upload was interrupted after {n} files, and nothing was added. Choose the same photos again, and it goes on from there.", { n: arrived.size }) });
  remember("localStorage", "arrived", []);
}
