// Calls to the server. A failure is an Error whose message can be shown as it is.

import { fill, h } from "./dom.js";

export const site = {};

async function call(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server does not answer. Check that `heritage serve` is still running.");
  });
  if (!response.ok) {
    const body = await response.json().catch(() => ({}));
    throw new Error(body.detail ?? `The server answered with status ${response.status}.`);
  }
  if (response.status === 204) return null;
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
    throw new Error(`This file is larger than the limit of ${site.max_upload_mb} MB.`);
  }
  return call(path, { method: "POST", body: gathered(new FormData(), values) });
}

export async function refreshSite() {
  Object.assign(site, await get("site"));
  dispatchEvent(new Event("sitechange"));
}

export function progress(stage, done, total) {
  const count = total ? ` ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "";
  const bar = h("progress", { "aria-label": stage, max: total || null, value: total ? done : null });
  return h(".progress", bar, h("p", { role: "status" }, stage, count));
}

/** Show a job's progress in `element` until it ends, and return it as it ended. */
export async function follow(job, element) {
  while (job?.state === "running") {
    fill(element, progress(job.stage, job.done, job.total));
    await new Promise((resolve) => setTimeout(resolve, 300));
    job = (await get("jobs")).find(({ id }) => id === job.id);
  }
  if (!job) throw new Error("The server was restarted before this finished. Start it again.");
  if (job.error) throw new Error(job.error);
  return job;
}
