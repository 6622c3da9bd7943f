// The audit's questions, one at a time.

import { amend, here } from "./address.js";
import { attention } from "./attention.js";
import { undo } from "./changes.js";
import { button, empty, field, fill, h, heading, isRepeat, load, loading, problem } from "./dom.js";
import { aboutCopies, aboutStyle, answers, relabel } from "./questions.js";
import { get, isConflict, site } from "./server.js";
import { confirmedTarget, styleInput } from "./styles.js";

const KINDS = { label: "Doubtful labels", unlabelled: "Without a style", copy: "Near copies" };

export function review(_, signal) {
  const desk = h("div");
  load(desk, "Looking for doubtful labels and copies", async () => queue(await questions(), signal));
  return [heading("Review"), desk];
}

const questions = async () => site.collection.photos ? get("review") : [];

/** On a keyboard without Latin letters, a key means what an English one has in its place. */
const shortcutOf = ({ key = "", code = "" }) => (/^(\w|Arrow.*)$/.test(key) ? key : code.replace(/^(Key|Digit)/, "")).toLowerCase();

function queue(open, signal) {
  const [tabs, sheet, notice] = [h(".actions.tabs"), h(".sheet", { tabindex: -1 }), h(".latest", { role: "status" })];
  const settled = [];
  const of = (one) => open.filter((question) => question.kind === one);
  const kinds = Object.keys(KINDS);
  const asked = kinds.find((one) => one === here().params.get("kind"));
  let [kind, place, saving] = [asked ?? kinds.find((one) => of(one).length) ?? "label", 0, false];
  /** @type {Record<string, () => void>} */
  let keys = {};
  const gate = attention(sheet, () => {
    sheet.ariaBusy = !gate.ready;
    for (const control of sheet.querySelectorAll("button:not(.turning)")) control.ariaDisabled = !gate.ready;
  });

  /** Do `work`, which returns what to say, and show the question that is then due. */
  async function save(work) {
    saving = true;
    gate.suspend();
    fill(notice, loading("Saving"));
    try {
      fill(notice, h("p.notice", `${await work()}.`));
    } catch (error) {
      fill(notice, problem(error));
      if (isConflict(error)) open = await questions().catch(() => open);
    }
    saving = false;
    draw();
  }

  const settle = (answer) => save(async () => {
    const { change, left, outdates } = await answer();
    settled.push({ change, before: [open, kind, place] });
    open = left(open);
    // Settling the last question of a kind can raise others, as among four copies of one picture.
    if (outdates || !of(kind).length) open = await questions();
    return change.summary;
  });

  const takeBack = () => save(async () => {
    const { change, before } = settled.at(-1);
    await undo(change);
    settled.pop();
    [open, kind, place] = before;
    return `Undone: ${change.summary}`;
  });

  function go(nextKind, nextPlace) {
    if (saving) return;
    [kind, place] = [nextKind, nextPlace];
    draw();
  }

  function keyed(key, label, run, look = "") {
    keys[key.toLowerCase()] = run;
    const turning = key.startsWith("Arrow");
    const shown = { ArrowLeft: "←", ArrowRight: "→" }[key] ?? key;
    const onclick = (click) => (turning || (gate.admits() && !isRepeat(click))) && run();
    const control = button([h("kbd", { "aria-hidden": "true" }, shown), label], onclick, turning ? ".turning" : look);
    control.setAttribute("aria-keyshortcuts", key);
    return control;
  }

  function otherStyle(question) {
    const [name, list] = styleInput({ required: true, onkeydown: ({ key }) => key === "Escape" && sheet.focus() });
    keys.s = () => name.focus();
    return h("form.actions", { async onsubmit(event) {
      event.preventDefault();
      const target = gate.admits() && await confirmedTarget(name.value);
      if (target) settle(() => relabel(question, target));
    } }, field([h("kbd", { "aria-hidden": "true" }, "S"), "Another style"], name), list, h("button", "Relabel"));
  }

  function ask(question) {
    const choices = h(".actions", answers(question).map(([key, label, answer], index) =>
      keyed(key, label, () => settle(answer), index ? "" : ".primary")));
    return question.other ? aboutCopies(question, choices) : aboutStyle(question, [choices, otherStyle(question)]);
  }

  function draw() {
    if (signal.aborted) return;
    amend({ kind }, { step: false });
    keys = {};
    const total = of(kind).length;
    place = total && (place + total) % total;
    fill(tabs, Object.entries(KINDS).map(([one, title]) =>
      h("button", { type: "button", "aria-pressed": String(one === kind), onclick: () => go(one, 0) }, `${title} (${of(one).length})`)));
    fill(sheet, total ? ask(of(kind)[place]) : empty("Nothing left to review here"), h(".actions.paging",
      total > 1 && [keyed("ArrowLeft", "Previous", () => go(kind, place - 1)), keyed("ArrowRight", "Skip", () => go(kind, place + 1))],
      settled.length > 0 && keyed("Z", "Undo", takeBack),
      total > 0 && h("span.quiet", `${place + 1} of ${total}`)));
    sheet.focus({ preventScroll: true });
    gate.resume();
  }

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    const [key, typing] = [shortcutOf(event), event.target instanceof HTMLInputElement];
    // Every other key is shown to the gate, so that the rest of a word being typed is held back too.
    const counts = key.startsWith("arrow") || gate.admits();
    if (!counts || !keys[key] || typing || event.repeat) return;
    event.preventDefault();
    keys[key]();
  }, { signal });
  draw();
  return [tabs, sheet, notice];
}
