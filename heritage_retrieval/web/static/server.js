// Calls to the server. A failure is an Error whose message can be shown as it is.

import { h } from "./dom.js";

export const site = {};

/** The server's answer that it will not do something. Any other Error means that there was no answer. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Whether a change was refused because the collection is no longer as this page shows it. */
export const isConflict = (error) => error instanceof Refusal && error.status === 409;

async function call(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server does not answer. Check the network, and that the server is still running.");
  });
  if (!response.ok) {
    const body = await response.json().catch(() => ({}));
    throw new Refusal(response.status, body.detail ?? `The server answered with status ${response.status}.`);
  }
  return response.headers.get("content-type") === "image/jpeg" ? response.blob() : response.json();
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

export async function send(path, values) {
  if (values.photo?.size > site.max_upload_mb * 1e6) {
    throw new Refusal(413, `This file is larger than the limit of ${site.max_upload_mb} MB.`);
  }
  return call(path, { method: "POST", body: gathered(new FormData(), values) });
}

export async function refreshSite() {
  Object.assign(site, await get("site"));
  dispatchEvent(new Event("sitechange"));
}

export function progress({ stage, done, total }) {
  const count = total ? ` ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "";
  const bar = h("progress", { "aria-label": stage, max: total || null, value: total ? done : null });
  return h(".progress", bar, h("p", { role: "status" }, stage, count));
}

/** Pass a job to `show` again and again until it ends, and return it as it ended. */
export async function follow(job, show) {
  while (job?.state === "running") {
    show(job);
    await new Promise((resolve) => setTimeout(resolve, 300));
    const jobs = await get("jobs").catch(() => [{ ...job, stage: "Waiting for the server to answer", total: 0 }]);
    job = jobs.find(({ id }) => id === job.id);
  }
  if (!job) throw new Error("The server was restarted meanwhile. Unless the history lists this work, start it again.");
  if (job.error) throw new Error(job.error);
  return job;
}
