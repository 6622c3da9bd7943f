// The collection in two dimensions: a dot for each photo, and a picture for each neighbourhood.

import { amend, here, NO_STYLE } from "./address.js";
import { button, counted, fill, h, heading, load } from "./dom.js";
import { openPhoto } from "./opened.js";
import { styleOf, thumbnail } from "./photos.js";
import { get, site } from "./server.js";

const PICTURE_SPACING = 84;
const GOLDEN_ANGLE = 137.5;

export function map(_, signal) {
  const sheet = h("div");
  const draw = () => load(sheet, "Laying out the map", async () => chart(await get("map")));
  addEventListener("collectionchange", draw, { signal });
  draw();
  return [heading("Map", "Photos that look alike lie close together. Directions and long distances mean nothing."), sheet];
}

const open = ({ sha256 }) => openPhoto(sha256);

function chart(points) {
  const names = [...new Set(points.map(({ style }) => style))].sort();
  const colour = (name) => {
    const index = names.indexOf(name);
    return name == null ? "#777" : `oklch(${[56, 72, 42, 76, 50][index % 5]}% 0.14 ${35 + index * GOLDEN_ANGLE})`;
  };
  const at = (point) => ({ left: `${100 * point.x}%`, top: `${100 * point.y}%`, "--colour": colour(point.style) });
  const [plane, legend] = [h(".plane"), h(".actions.legend")];
  let only = names.find((name) => (name ?? NO_STYLE) === here().params.get("style"));

  function draw() {
    const wanted = (point) => only === undefined || point.style === only;
    const width = document.querySelector("main").clientWidth;
    const [across, down] = [width, 0.6 * innerHeight].map((side) => side / (width < 700 ? 0.8 * PICTURE_SPACING : PICTURE_SPACING));
    const pictured = [];
    for (const point of points.filter(wanted)) {
      const clear = ({ x, y }) => Math.abs(x - point.x) * across > 1 || Math.abs(y - point.y) * down > 1;
      if (pictured.every(clear)) pictured.push(point);
    }
    fill(plane,
      points.map((point) => h(wanted(point) ? "span.dot" : "span.dot.faint", { style: at(point), title: styleOf(point), onclick: () => open(point) })),
      pictured.map((point) => h("button.pin", { type: "button", style: at(point), "aria-label": styleOf(point), onclick: () => open(point) }, thumbnail(point.sha256))));
    [...legend.children].forEach((control, index) => { control.ariaPressed = names[index] === only; });
  }

  fill(legend, names.map((name) => button([h("span.dot", { style: { "--colour": colour(name) } }), h("bdi", name ?? "No style")], () => {
    only = only === name ? undefined : name;
    amend({ style: only === null ? NO_STYLE : only });
    draw();
  }, ".chip")));
  draw();
  const sampled = points.length < site.collection.photos;
  return [legend, h(".chart", plane), sampled && h("p.quiet", `A sample of ${counted(points.length, "photo")}.`)];
}
