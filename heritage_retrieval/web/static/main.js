// Shows the page that the address names.

import { hasMoved, here } from "./address.js";
import { browse } from "./browse.js";
import { closeDialogs, counted, load } from "./dom.js";
import { history } from "./history.js";
import { map } from "./map.js";
import { closePhoto, followAddress } from "./opened.js";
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

const route = () => hasMoved() ? draw() : followAddress();

async function draw() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  closePhoto();
  closeDialogs();
  await load(main, "Opening the collection", async () => {
    await refreshSite();
    if (signal.aborted) return null;
    const { page, argument } = here();
    const name = pageFor(page);
    for (const link of nav.querySelectorAll("a")) {
      const current = link.hash === `#/${name}`;
      link.ariaCurrent = current ? "page" : null;
      if (current) document.title = `${link.textContent} · Heritage retrieval`;
    }
    return PAGES[name](name === page ? argument : "", signal);
  });
  if (signal.aborted) return;
  main.focus({ preventScroll: true });
  followAddress();
}

addEventListener("sitechange", () => {
  const { photos, styles } = site.collection;
  // An empty collection has one page, and its history if it has been emptied.
  nav.hidden = site.read_only || !site.collection.revision;
  const holdings = photos ? `${counted(photos, "photo")}, ${counted(styles.length, "style")}` : "";
  document.querySelector("#holdings").textContent = holdings;
});
addEventListener("hashchange", route);
// A link to the page on show changes no address, yet should bring that page up to date.
nav.addEventListener("click", ({ target }) => target instanceof HTMLAnchorElement && target.hash === location.hash && draw());
// A held Enter would press one button after another.
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
// A file dropped beside its target would otherwise replace the app.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
route();
