// Limits on the matches, by style and by catalogue column.

import { button, field, fill, h, option } from "./dom.js";
import { site } from "./server.js";

/** Edits `chosen`, which has `style`, `rank` and `where`, and then calls `changed`. */
export function filters(chosen, changed, ranked) {
  const { styles, filters: columns } = site.collection;
  if (!styles.some(({ name }) => name === chosen.style)) chosen.style = null;
  const select = (key, options) => {
    const control = h("select", { onchange() {
      chosen[key] = control.value || null;
      changed();
    } }, options);
    control.value = chosen[key] ?? "";
    return control;
  };
  const chips = h(".actions.chips");
  const limit = (where) => {
    chosen.where = [...new Set(where)];
    showChips();
    changed();
  };
  const showChips = () => fill(chips, chosen.where.map((condition) =>
    button([condition.replace("=", ": "), h("span", { role: "img", "aria-label": "remove" }, " ×")],
      () => limit(chosen.where.filter((other) => other !== condition)), ".chip")));
  showChips();
  // On a phone the matches matter more than these.
  return h("details.limits", { open: matchMedia("(min-width: 56rem)").matches }, h("summary", "Filters"), h(".filters",
    field("Style", select("style", [option("", "All styles"), styles.map(({ name }) => option(name))])),
    ranked && field("Order", select("rank", [option("style", "Likely style first"), option("look", "Closest look first")])),
    Object.keys(columns).length > 0 && byColumn(columns, (condition) => limit([...chosen.where, condition])),
    chips));
}

function byColumn(columns, add) {
  const values = h("datalist", { id: "column-values" });
  const suggest = () => fill(values, columns[column.value].map((value) => option(value)));
  const column = h("select", { onchange: suggest }, Object.keys(columns).map((name) => option(name)));
  const value = h("input", { list: "column-values", required: true, size: 12 });
  suggest();
  return h("form", { onsubmit(event) {
    event.preventDefault();
    add(`${column.value}=${value.value}`);
    value.value = "";
  } }, field("Column", column), field("Value", value), values, h("button", "Filter"));
}
