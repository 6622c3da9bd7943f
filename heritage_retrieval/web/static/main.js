// Shows the page that the address names.

import { browse } from "./browse.js";
import { closeDialogs, counted, load } from "./dom.js";
import { history } from "./history.js";
import { map } from "./map.js";
import { register } from "./register.js";
import { report } from "./report.js";
import { review } from "./review.js";
import { search } from "./search.js";
import { refreshSite, site } from "./server.js";

const PAGES = { search, browse, map, register, review, report, history };
const main = document.querySelector("main");
const nav = document.querySelector("nav");
let visit = new AbortController();

function pageFor(asked) {
  if (site.read_only) return "search";
  if (!site.collection.photos && asked !== "history") return "register";
  return Object.hasOwn(PAGES, asked) ? asked : "search";
}

async function route() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  closeDialogs();
  await load(main, "Opening the collection", async () => {
    await refreshSite();
    if (signal.aborted) return null;
    const [, asked, argument] = location.hash.split("/");
    const name = pageFor(asked);
    for (const link of nav.querySelectorAll("a")) {
      const current = link.hash === `#/${name}`;
      link.ariaCurrent = current ? "page" : null;
      if (current) document.title = `${link.textContent} · Heritage retrieval`;
    }
    return PAGES[name](argument && decodeURIComponent(argument), signal);
  });
}

addEventListener("sitechange", () => {
  const { photos, styles } = site.collection;
  // An empty collection has one page, and its history if it has been emptied.
  nav.hidden = site.read_only || !site.collection.revision;
  const holdings = photos ? `${counted(photos, "photo")}, ${counted(styles.length, "style")}` : "";
  document.querySelector("#holdings").textContent = holdings;
});
addEventListener("hashchange", () => route().then(() => main.focus({ preventScroll: true })));
// A held Enter would press one button after another.
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
// A file dropped beside its target would otherwise replace the app.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
route();
