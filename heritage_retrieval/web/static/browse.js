// The styles, and the photos of one.

import { NO_STYLE, styleAddress } from "./address.js";
import { dissolve, merge, removeStyle, rename } from "./changes.js";
import { action, ask, counted, empty, field, fill, form, h, heading, option } from "./dom.js";
import { paged, photoGrid } from "./grid.js";
import { shelves } from "./photos.js";
import { site } from "./server.js";
import { knownStyle } from "./styles.js";

const allStyles = () => h("a", { href: "#/browse" }, "All styles");

export function browse(name, signal) {
  if (name) return photosOf(name === NO_STYLE ? null : name, signal);
  const { unlabelled } = site.collection;
  const rest = unlabelled > 0 && h("p", h("a", { href: styleAddress(null) }, `${counted(unlabelled, "photo")} without a style`));
  return [heading("Styles"), shelves((style) => styleAddress(style.name)), rest];
}

function photosOf(name, signal) {
  if (name && !knownStyle(name)) {
    return [heading("No such style", `There is no style “${name}”. It may have been renamed or merged, or the address cut off. `, allStyles())];
  }
  const size = () => name ? knownStyle(name)?.photos ?? 0 : site.collection.unlabelled;
  const tally = h("span", counted(size(), "photo"));
  addEventListener("sitechange", () => fill(tally, counted(size(), "photo")), { signal });
  const listed = paged("photos", { style: name });
  const fetch = async (count) => size() ? listed(count) : { photos: [], more: false };
  const grid = photoGrid({ fetch, first: 60, nothing: () => empty("No photos here") }, signal);
  grid.reload();
  return [heading(name ?? "Without a style", tally, " · ", allStyles()), name && managing(name, size), grid.element];
}

/** `size` gives the number of photos that the page says the style has. */
function managing(name, size) {
  const notice = h("div");
  const newName = h("input", { value: name, required: true, maxlength: 200 });
  const others = site.collection.styles.filter((style) => style !== knownStyle(name));
  const target = h("select", { required: true }, option("", "Choose a style"), others.map((style) => option(style.name)));

  async function renaming() {
    await rename(name, newName.value);
    location.hash = styleAddress(knownStyle(newName.value)?.name ?? newName.value);
  }

  async function merging() {
    const [photos, into] = [size(), target.value];
    const text = `Its ${counted(photos, "photo")} will have the style ${into}. History can undo this.`;
    if (!await ask(`Merge ${name} into ${into}?`, text, [["Merge the styles", true]])) return;
    await merge({ name, photos }, into);
    location.hash = styleAddress(into);
  }

  async function deleting() {
    const photos = size();
    const change = await ask(`Delete the style ${name}?`, `It has ${counted(photos, "photo")}. Their files stay where they are, and History can undo this.`,
      [["Keep the photos, without a style", dissolve], ["Remove the photos too", removeStyle]]);
    if (!change) return;
    await change({ name, photos });
    location.hash = "#/browse";
  }

  return h("details", h("summary", "Rename, merge or delete"), h(".actions.managing",
    form(field("New name", newName), "Save", notice, renaming),
    others.length > 0 && form(field("Merge into", target), "Merge", notice, merging),
    action("Delete the style", notice, deleting)), notice);
}
