// Calls to the server. A failure is an Error whose message can be shown as it is.

import { h } from "./dom.js";
import { language, t } from "./language.js";
import { announce, site } from "./state.js";

/** The server's answer that it will not do something. Any other Error means that there was no answer. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Whether a change was refused because the collection is no longer as this page shows it. */
export const isConflict = (error) => error instanceof Refusal && error.status === 409;

/** @returns {never} */
function unanswered() {
  throw new Error(t("The server does not answer. Check the network, and that the server is still running."));
}

/** @type {(path: string, options?: RequestInit) => Promise<any>} */
async function call(path, { headers = {}, ...options } = {}) {
  const response = await fetch(`api/${path}`, { ...options, headers: { "Accept-Language": language, ...headers } }).catch(unanswered);
  if (!response.ok) {
    const body = await response.json().catch(() => ({}));
    throw new Refusal(response.status, body.detail ?? t("The server answered with status {status}.", { status: response.status }));
  }
  return (response.headers.get("content-type") === "application/json" ? response.json() : response.blob()).catch(unanswered);
}

function gathered(into, values) {
  for (const [name, value] of Object.entries(values)) {
    for (const one of [value].flat()) if (one != null) into.append(name, one);
  }
  return into;
}

export const get = (path, values = {}) => call(`${path}?${gathered(new URLSearchParams(), values)}`);

export const post = (path, values = {}) =>
  call(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(values) });

export async function send(path, values, headers = {}) {
  if (values.photo?.size > site.max_upload_mb * 1e6) {
    throw new Refusal(413, t("An upload can be {n} MB at most. Use a smaller copy.", { n: site.max_upload_mb }));
  }
  return call(path, { method: "POST", headers, body: gathered(new FormData(), values) });
}

/** Save what a route gives as a file. Unlike a link, this can report a failure in the page. */
export async function download(name, path, values) {
  const href = URL.createObjectURL(await get(path, values));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function refreshSite() {
  Object.assign(site, await get("site"));
  announce("site");
}

/** @param {number} seconds */
function timeLeft(seconds) {
  const [unit, length] = seconds < 90 ? ["second", 1] : seconds < 90 * 60 ? ["minute", 60] : ["hour", 3600];
  const time = (seconds / length).toLocaleString(language, { style: "unit", unit, unitDisplay: "long", maximumSignificantDigits: 2 });
  return h("p.quiet", t("About {time} left", { time }));
}

/** @param {{ stage: string, done: number, total: number, seconds_left?: number | null }} job */
export function progress({ stage, done, total, seconds_left: left }) {
  const bar = h("progress", { "aria-label": stage, max: total || null, value: total ? done : null });
  const status = h("p", { role: "status" }, stage, total > 0 && [" ", t("{done} of {total}", { done, total })]);
  return h(".progress", bar, status, left > 0 && timeLeft(left));
}

/** @param {import("./state.js").Job} job */
export const jobProgress = (job) => [
  h("h2", job.title), job.resumed && h("p", t("The server was restarted, and this goes on from where it stopped.")), progress(job)];

/**
 * Pass a job to `show` again and again until it ends, and return it as it ended.
 * @param {import("./state.js").Job} job
 * @param {(job: import("./state.js").Job) => void} show
 * @param {AbortSignal} [signal] Ends the following, and not the job.
 */
export async function follow(job, show, signal) {
  for (let pause = 25; job?.state === "running"; pause = Math.min(2 * pause, 400)) {
    show(job);
    await new Promise((resolve) => setTimeout(resolve, pause));
    signal?.throwIfAborted();
    const jobs = await get("jobs").catch(() => [{ ...job, stage: t("Waiting for the server to answer"), total: 0 }]);
    job = jobs.find(({ id }) => id === job.id);
  }
  if (!job) throw new Error(t("The server was restarted meanwhile. Unless History lists this work, start it again."));
  if (job.error) throw new Error(job.error);
  return job;
}
