// Ways to hand over photos: choose, take, drop or paste.

import { button, h } from "./dom.js";

/** @typedef {import("./folders.js").Chosen} Chosen */

/** @type {(file: File) => Chosen} */
const chosen = (file) => ({ file, name: file.webkitRelativePath || file.name });

export function picker(label, take, attributes = {}, kind = "") {
  const input = h("input", { type: "file", hidden: true, ...attributes, onchange() {
    const files = [...input.files].map(chosen);
    input.value = "";
    if (files.length) take(files);
  } });
  return [button(label, () => input.click(), kind), input];
}

/** @returns {Promise<Chosen[]>} */
async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ file, name: entry.fullPath.slice(1) }];
  }
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const inner of batch) files.push(...await filesUnder(inner));
  }
}

/** Until `signal` aborts, pass on the files and folders dropped or pasted anywhere on the page. */
export function receive(take, signal) {
  const highlight = (on) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", () => highlight(true), { signal });
  addEventListener("dragleave", () => highlight(false), { signal });
  addEventListener("drop", async ({ dataTransfer }) => {
    highlight(false);
    const found = [...dataTransfer.items].filter(({ kind }) => kind === "file").map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesUnder(entry) : chosen(item.getAsFile());
    });
    const files = (await Promise.all(found)).flat();
    if (files.length) take(files);
  }, { signal });
  addEventListener("paste", ({ clipboardData }) => {
    if (clipboardData.files.length) take([...clipboardData.files].map(chosen));
  }, { signal });
}
