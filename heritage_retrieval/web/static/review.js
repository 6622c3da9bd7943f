// The audit's questions, one at a time.

import { button, empty, field, fill, h, heading, load, percent, problem } from "./dom.js";
import { framed, previewOf, styleNames, styleOf, thumbnail, titleOf } from "./photos.js";
import { get, post, refreshSite, site } from "./server.js";

const KINDS = { label: "Doubtful labels", unlabelled: "Without a style", copy: "Near copies" };

export function review(_, signal) {
  const desk = h("div");
  load(desk, "Looking for doubtful labels and copies", async () => queue(await get("review"), signal));
  return [heading("Review"), desk];
}

/** Each way to settle a question returns what it says, its `undo`, and the questions it ends. */
async function change(path, values, ends) {
  const { revision, summary } = await post(path, values);
  await refreshSite();
  return { summary, ends, undo: () => post("undo", { revision }).then(refreshSite) };
}

const relabel = (question, style) =>
  change("relabel", { photos: [question.photo.sha256], style }, (other) => other === question);

const remove = ({ sha256 }) =>
  change("remove", { photos: [sha256] }, ({ photo, other }) => [photo.sha256, other?.sha256].includes(sha256));

async function dismiss(question) {
  const mark = (dismissed) => post(`review/${question.key}`, { dismissed });
  await mark(true);
  return { summary: "Left as it is", ends: (other) => other === question, undo: () => mark(false) };
}

function answers(question) {
  const { photo, other, suggested } = question;
  if (other) {
    return [["K", "Keep both", () => dismiss(question)],
      ["1", "Keep only the first", () => remove(other)], ["2", "Keep only the second", () => remove(photo)]];
  }
  return [
    suggested && ["A", `Accept ${suggested}`, () => relabel(question, suggested)],
    ["K", photo.style ? `Keep ${photo.style}` : "Leave without a style", () => dismiss(question)],
    ["X", "Remove the photo", () => remove(photo)],
  ].filter(Boolean);
}

const plate = (card, lead = "") => h("figure", h(".stage", framed(previewOf(card.sha256), titleOf(card))),
  h("figcaption", lead, h("bdi", styleOf(card)), " · ", h("bdi", titleOf(card))));

function example(role, name) {
  const style = site.collection.styles.find((one) => one.name === name);
  return style && h("figure", h("span.mount", thumbnail(style.cover)), h("figcaption", `${role}: `, h("bdi", name)));
}

function queue(open, signal) {
  const [tabs, sheet, notice] = [h(".actions.tabs"), h("div", { tabindex: -1 }), h("div", { role: "status" })];
  const settled = [];
  let [kind, place, busy] = [Object.keys(KINDS).find((one) => open.some((q) => q.kind === one)) ?? "label", 0, false];
  /** @type {Record<string, () => void>} */
  let keys = {};

  async function attempt(work) {
    if (busy) return;
    busy = true;
    fill(notice, h("p.loading", "Saving"));
    try {
      fill(notice, h("p.notice", `${await work()}.`));
      draw();
      sheet.focus({ preventScroll: true });
    } catch (error) {
      fill(notice, problem(error));
    }
    busy = false;
  }

  const settle = (answer) => attempt(async () => {
    const { summary, ends, undo } = await answer();
    settled.push({ summary, undo, before: [open, kind, place] });
    open = open.filter((question) => !ends(question));
    return summary;
  });

  const takeBack = () => attempt(async () => {
    await settled.at(-1).undo();
    const { summary, before } = settled.pop();
    [open, kind, place] = before;
    return `Undone: ${summary}`;
  });

  function go(nextKind, nextPlace) {
    if (busy) return;
    [kind, place] = [nextKind, nextPlace];
    draw();
    sheet.focus({ preventScroll: true });
  }

  function keyed(key, label, run, look = "") {
    keys[key.toLowerCase()] = run;
    const shown = { ArrowLeft: "←", ArrowRight: "→" }[key] ?? key;
    const control = button([h("kbd", { "aria-hidden": "true" }, shown), label], run, look);
    control.setAttribute("aria-keyshortcuts", key);
    return control;
  }

  function otherStyle(question) {
    const name = h("input", { list: "style-names", required: true, maxlength: 200, autocomplete: "off",
      onkeydown: ({ key }) => key === "Escape" && sheet.focus() });
    keys.s = () => name.focus();
    return h("form.actions", { onsubmit(event) {
      event.preventDefault();
      settle(() => relabel(question, name.value));
    } }, field([h("kbd", { "aria-hidden": "true" }, "S"), "Another style"], name), styleNames(), h("button", "Relabel"));
  }

  function ask(question) {
    const { photo, other, suggested, probability } = question;
    const choices = h(".actions", answers(question).map(([key, label, answer], index) =>
      keyed(key, label, () => settle(answer), index ? "" : ".primary")));
    if (other) return [h("h2", "These two are nearly the same picture"), h(".pair", plate(photo, "1. "), plate(other, "2. ")), choices];
    return h(".pair", plate(photo), h("div",
      h("h2", suggested ? ["Looks like ", h("bdi", suggested), ` (${percent(probability)})`] : "Like no registered style"),
      h(".examples", example("Suggested", suggested), example("Labelled", photo.style)), choices, otherStyle(question)));
  }

  function draw() {
    keys = {};
    const of = (one) => open.filter((question) => question.kind === one);
    const total = of(kind).length;
    place = total && (place + total) % total;
    fill(tabs, Object.entries(KINDS).map(([one, title]) =>
      h("button", { type: "button", "aria-pressed": String(one === kind), onclick: () => go(one, 0) }, `${title} (${of(one).length})`)));
    fill(sheet, total ? ask(of(kind)[place]) : empty("Nothing left to review here"), h(".actions.paging",
      total > 1 && [keyed("ArrowLeft", "Previous", () => go(kind, place - 1)), keyed("ArrowRight", "Skip", () => go(kind, place + 1))],
      settled.length > 0 && keyed("Z", "Undo", takeBack),
      total > 0 && h("span.quiet", `${place + 1} of ${total}`)));
  }

  addEventListener("keydown", (event) => {
    const run = keys[event.key.toLowerCase()];
    const typing = event.target instanceof HTMLInputElement;
    if (!run || event.repeat || event.ctrlKey || event.metaKey || event.altKey || typing) return;
    event.preventDefault();
    run();
  }, { signal });
  draw();
  return [tabs, sheet, notice];
}
