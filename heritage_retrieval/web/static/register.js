// Teach the collection a style from uploaded photos.

import { button, counted, field, fill, h, heading, load } from "./dom.js";
import { picker, receive } from "./files.js";
import { styleNames } from "./photos.js";
import { receipt } from "./receipt.js";
import { follow, get, post, progress, refreshSite, send, site } from "./server.js";

const SHOWN = 12;
const LITTER = /^(\..*|thumbs\.db|desktop\.ini)$/i;
const key = (name) => name.normalize("NFKC").toLowerCase().replace(/\s/g, "");
const holdTab = (event) => event.preventDefault();

export async function register(_, signal) {
  let files = [];
  const outcome = h("section.outcome", { "aria-label": "Outcome" });
  const chosen = h("div");
  const name = h("input", { list: "style-names", maxlength: 200, autocomplete: "off", oninput: update });
  const submit = h("button.primary");
  const known = () => site.collection.styles.find((style) => key(style.name) === key(name.value));
  const isNew = () => key(name.value) && !known();

  function update() {
    submit.disabled = !files.length;
    submit.textContent = known() ? `Add to ${known().name}` : isNew() || !files.length ? "Register the style" : "Add with no style";
  }

  function choose(next) {
    files = next;
    fill(chosen, files.length > 0 && [h(".strip", files.slice(0, SHOWN).map(glimpse)),
      h(".actions", h("p", { role: "status" }, `${counted(files.length, "file")} chosen`), button("Clear", () => choose([])))]);
    update();
  }

  function onsubmit(event) {
    event.preventDefault();
    const [path, style, given] = [isNew() ? "register" : "add", name.value.trim(), files];
    name.value = "";
    choose([]);
    load(outcome, "Uploading", async (show) => {
      try {
        const { uploads, refused } = await upload(given, show);
        return await watch(await post(path, { style, uploads }), show, refused);
      } catch (error) {
        if (!files.length) {
          name.value = style;
          choose(given);
        }
        throw error;
      }
    });
    outcome.scrollIntoView({ block: "nearest" });
  }

  const take = (more) => choose([...files, ...more.filter((file) => !LITTER.test(file.name))]);
  receive(take, signal);
  update();
  const last = (await get("jobs")).findLast(({ kind }) => kind === "learn");
  if (last) load(outcome, "Loading", (show) => watch(last, show, []));
  return [
    site.collection.photos
      ? heading("Register a style", "Only the new photos are learned. Afterwards you see how every style fares, and can undo it.")
      : heading("Start a collection", "Name a first style and give it some photos. Twenty or more, of several buildings, work well."),
    h(".registering", h("form", { onsubmit }, field("Name of the style", name), styleNames(),
      h(".dropzone", h("p", "Drop photos or a folder here."),
        h(".actions", picker("Choose photos", take, { multiple: true }), picker("Choose a folder", take, { webkitdirectory: true }, ".mouse")),
        h("p.quiet", `Up to ${site.max_upload_mb} MB each. The originals are kept in the collection.`)),
      chosen, submit), outcome),
  ];
}

function glimpse(file) {
  const src = URL.createObjectURL(file);
  return h("img", { src, alt: "", onload: () => URL.revokeObjectURL(src), onerror: ({ target }) => target.remove() });
}

async function upload(files, show) {
  const [uploads, refused] = [[], []];
  addEventListener("beforeunload", holdTab);
  for (const [done, photo] of files.entries()) {
    show(progress("Uploading. Keep this tab open:", done, files.length));
    try {
      uploads.push((await send("uploads", { photo })).key);
    } catch (error) {
      refused.push({ path: photo.name, reason: error.message });
    }
  }
  removeEventListener("beforeunload", holdTab);
  if (!uploads.length) throw new Error(`Nothing was uploaded. ${refused[0].path}: ${refused[0].reason}`);
  return { uploads, refused };
}

async function watch(job, show, refused) {
  const bar = h("div");
  show(h("h2", job.title), bar, h("p.quiet", "You can search meanwhile, or close this tab."));
  const { result } = await follow(job, bar);
  const [changes] = await Promise.all([get("history"), refreshSite()]);
  return receipt(result, changes.find(({ revision }) => revision === result.revision), refused);
}
