// Search by a photo, a detail of it, or words.

import { compare } from "./compare.js";
import { cropper } from "./cropper.js";
import { button, empty, fill, h, heading, load, percent } from "./dom.js";
import { picker, receive } from "./files.js";
import { filters } from "./filters.js";
import { grid, previewOf, shelves, showPhoto } from "./photos.js";
import { follow, get, post, progress, refreshSite, send, site } from "./server.js";

const PAGE = 24;
const MOST = 200;
const chosen = { style: null, rank: "style", where: [] };
// The last upload or phrase, which an address cannot hold. It is there again after "Back".
let own = null;

export function search(argument, signal) {
  const page = h("div");
  const begin = (query) => {
    if (own?.photo) own.src.then(URL.revokeObjectURL, () => {});
    own = query;
    history.pushState(null, "", "#/search/own");
    fill(page, results(own, tools));
  };
  const take = ([photo]) => begin({ photo, src: send("previews", { photo }).then(URL.createObjectURL) });
  const tools = {
    pickers: () => h(".actions", picker("Choose a photo", take, {}, ".primary"),
      picker("Take a photo", take, { accept: "image/*", capture: "environment" }, ".touch")),
    words: (text) => (site.word_model || !site.read_only) && wordsForm(text, begin),
  };
  receive(take, signal);
  if (!site.collection.photos) return [heading("Search"), empty("There are no public photos yet")];
  const query = argument === "own" ? own : argument && { sha256: argument, src: previewOf(argument) };
  return fill(page, query ? results(query, tools) : welcome(tools));
}

function wordsForm(text, begin) {
  const input = h("input", { type: "search", required: true, value: text, maxlength: 300,
    "aria-label": "Words to search for", placeholder: "Words: bell-shaped stupa, gilded" });
  return h("form.words", { role: "search", onsubmit(event) {
    event.preventDefault();
    begin({ text: input.value });
  } }, input, h("button", { "aria-label": "Search by words" }, "Search", h("span.wide", " by words")));
}

function welcome(tools) {
  return [
    h(".dropzone.welcome", h("h1", "Search the collection"),
      h("p", "Drop or paste a photo to learn its style and see others like it."), tools.pickers(),
      h("p.quiet", `Up to ${site.max_upload_mb} MB. A photo you search with is not kept.`), tools.words()),
    site.collection.styles.length > 0 && h("h2", "Or start from a typical photo"),
    shelves(({ cover }) => `#/search/${cover}`),
  ];
}

function results(query, tools) {
  const [picture, verdict, matches] = [h("div"), h(".verdict", { "aria-live": "polite" }), h("div")];
  const subject = () => ({ photo: query.photo, sha256: query.sha256, crop: query.crop?.join(",") });
  const open = query.text ? showPhoto : async (card) => compare(card, subject(), await query.src, query.crop);

  async function ask(k, show) {
    const limits = { k, style: chosen.style, where: chosen.where };
    const index = query.text ? "words" : query.crop && "details";
    const job = index && await post(`indexes/${index}`);
    if (job) {
      const bar = h("div");
      show(empty(`Preparing the search by ${index}`, h("p", "Each photo needs this only once."), bar));
      await follow(job, (now) => fill(bar, progress(now)));
      await refreshSite();
    }
    if (query.text) return get("words", { text: query.text, ...limits });
    return send("search", { ...subject(), ...limits, rank: chosen.rank });
  }

  let latest = null;
  function run(k = PAGE) {
    const turn = latest = {};
    matches.style.minHeight = k > PAGE ? `${matches.offsetHeight}px` : "";
    load(matches, "Searching", async (show) => {
      const found = await ask(k, show);
      if (turn === latest && !query.text) fill(verdict, describe(found, query.crop));
      if (!found.matches.length) return empty("No photo meets the filters");
      const more = found.matches.length === k && k < MOST && button("Show more", () => run(Math.min(2 * k, MOST)));
      return [grid(found.matches, open), h(".more", more)];
    });
  }

  const limits = h("div");
  const showFilters = () => fill(limits, filters(chosen, run, !query.text && !query.crop));
  showFilters();
  if (query.text) fill(picture, h("p.phrase", `“${query.text}”`));
  else load(picture, "Reading the photo", async () => cropper(await query.src, query.crop, (crop) => {
    query.crop = crop;
    showFilters();
    run();
  }));
  if (query.text && !site.word_model) fill(matches, askToDownload(run));
  else run();
  return [
    h(".searchbar", h("h1", "Search"), tools.pickers(), tools.words(query.text)),
    h(".results", h("section.query", { "aria-label": "Query" }, picture, verdict),
      h("section", { "aria-label": "Matches" }, limits, matches)),
  ];
}

const askToDownload = (run) => empty("Search by words needs another model",
  h("p", "It is downloaded once, and takes up to 1.5 GB. Your photos and words stay on this machine."),
  button("Download and search", () => run(), ".primary"));

function describe({ style, styles }, crop) {
  const guesses = styles.slice(0, 3).map(({ style: name, probability }) =>
    h("li", { style: { "--share": percent(probability, 1) } }, h("bdi", name), h("span", percent(probability))));
  return [
    h("p.eyebrow", crop ? "Style of the detail" : "Style"),
    h("h2", h("bdi", style ?? "Unknown")),
    !style && h("p.quiet", "It is not close enough to any registered style.", styles.length > 0 && " If it is one of them:"),
    h("ul.guesses", guesses),
  ];
}
