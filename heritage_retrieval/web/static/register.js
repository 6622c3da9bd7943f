// Teach the collection a style from uploaded photos.

import { undo } from "./changes.js";
import { action, button, counted, field, fill, h, heading, load, problem } from "./dom.js";
import { picker, receive } from "./files.js";
import { hasSubfolders, placed, tally } from "./folders.js";
import { receipt } from "./receipt.js";
import { get, progress, site } from "./server.js";
import { confirmedTarget, knownStyle, nameKey, styleInput } from "./styles.js";
import { isUploading, selection, startUpload, upload } from "./upload.js";

const SHOWN = 12;
const LITTER = /(^|\/)(\.|@eaDir\/|__MACOSX\/|thumbs\.db$|desktop\.ini$)/i;

export function register(_, signal) {
  const outcome = h("section.outcome", { "aria-label": "Outcome" });
  const [chosen, reading, submit, fields] = [h("div"), h("div"), h("button.primary"), h("fieldset")];
  const [name, names] = styleInput({ oninput() {
    selection.name = name.value;
    showPlan();
  } });

  function showPlan() {
    const [known, styles] = [knownStyle(selection.name), tally(placedFiles(), "style")];
    fill(reading, hasSubfolders(selection.files) && folderChoice(showPlan));
    submit.disabled = !selection.files.length;
    submit.textContent = known ? `Add to ${known.name}`
      : nameKey(selection.name) || !selection.files.length ? "Register the style"
      : styles.length ? `Add ${counted(styles.length, "style")}` : "Add with no style";
  }

  function showSelection() {
    const { files } = selection;
    name.value = selection.name;
    fill(chosen, files.length > 0 && [h(".strip", files.slice(0, SHOWN).map(glimpse)),
      h(".actions", h("p", { role: "status" }, `${counted(files.length, "file")} chosen`), button("Clear", () => choose([])))]);
    showPlan();
  }

  function choose(files) {
    if (isUploading()) return;
    selection.files = files;
    showSelection();
  }

  async function onsubmit(event) {
    event.preventDefault();
    const target = nameKey(selection.name) ? await confirmedTarget(selection.name) : null;
    if (target !== undefined && !isUploading()) startUpload(placedFiles(), target);
  }

  function onUploadChange() {
    const beganOrEnded = isUploading() !== fields.disabled;
    showUpload(outcome);
    fields.disabled = isUploading();
    if (!isUploading()) showSelection();
    if (beganOrEnded) outcome.scrollIntoView({ block: "nearest" });
  }

  const take = (more) => choose([...selection.files, ...more.filter((file) => !LITTER.test(file.name))]);
  receive(take, signal);
  addEventListener("uploadchange", onUploadChange, { signal });
  showSelection();
  onUploadChange();
  fill(fields, field("Name of the style", name), names,
    h(".dropzone", h("p", "Drop photos or a folder here."),
      h(".actions", picker("Choose photos", take, { multiple: true }), picker("Choose a folder", take, { webkitdirectory: true }, ".mouse")),
      h("p.quiet", `Up to ${site.max_upload_mb} MB each. The originals are kept in the collection.`)),
    chosen, reading, submit);
  return [
    site.collection.photos
      ? heading("Register a style", "Only the new photos are learned. Afterwards you see how every style fares, and can undo it.")
      : heading("Start a collection", "Name a first style and give it photos, or choose a folder with a subfolder for each style. Twenty photos a style, of several buildings, work well."),
    h(".registering", h("form", { onsubmit }, fields), outcome),
  ];
}

/** Under one named style, subfolders are sites. Otherwise they are styles, and theirs are sites. */
const placedFiles = () => placed(selection.files, !selection.byFolder ? [] : nameKey(selection.name) ? ["site"] : ["style", "site"]);

function folderChoice(changed) {
  const box = h("input", { type: "checkbox", checked: selection.byFolder, onchange() {
    selection.byFolder = box.checked;
    changed();
  } });
  const listed = (title, level) => {
    const found = tally(placedFiles(), level).map(([name, photos]) => `${name} (${photos})`);
    const rest = found.length > SHOWN ? ` and ${found.length - SHOWN} more` : "";
    return found.length > 0 && h("p.quiet", `${title}: ${found.slice(0, SHOWN).join(", ")}${rest}`);
  };
  const meaning = nameKey(selection.name) ? "Each subfolder shows one monument" : "Each subfolder is a style";
  return [h("label.choice", box, meaning), listed("Styles", "style"), listed("Monuments", "site")];
}

function glimpse({ file }) {
  const src = URL.createObjectURL(file);
  return h("img", { src, alt: "", onload: () => URL.revokeObjectURL(src), onerror: ({ target }) => target.remove() });
}

function showUpload(outcome) {
  const { sending, job, finished, failure } = upload;
  if (finished) return load(outcome, "Loading the receipt", () => ownReceipt(finished, () => showUpload(outcome)));
  return fill(outcome,
    sending && progress({ stage: "Uploading. Keep this tab open:", ...sending }),
    job && [h("h2", job.title), progress(job), h("p.quiet", "You can search meanwhile, or close this tab. History keeps the receipt.")],
    failure && problem({ message: failure }));
}

async function ownReceipt(finished, redraw) {
  const { result, change: own } = finished;
  // The time tells this change from one of the same number in another collection at this address.
  const changes = own && site.collection.revision ? await get("history") : [];
  const change = changes.find(({ revision, time }) => revision === own.revision && time === own.time);
  if (own && !change) return null;
  if (change?.undone) return h("p.notice", { role: "status" }, `Undone: ${change.summary}. The uploaded originals are kept.`);
  const notice = h("div");
  return [receipt(result), h(".actions", h("a.button", { href: "#/search" }, "Go to search"),
    change && action("Undo", notice, () => undo(change).then(redraw))), notice];
}
