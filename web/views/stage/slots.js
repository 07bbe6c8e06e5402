// The 512 slots of a universe, each with its value and its owner's colour.

import { fill, h, setText } from "../../lib/dom.js";

/** @import { UniverseReport } from "../../lib/joints.js" */

const COLUMNS = 16;

/** Neighbours are far apart on the colour wheel. */
const hueOf = (/** @type {number} */ index) => `${(40 + index * 137.5) % 360}`;

export function slotGrid() {
  const cells = Array.from({ length: 512 }, () => h("td"));
  const rows = Array.from({ length: cells.length / COLUMNS }, (_, row) =>
    h("tr", {}, h("th", { scope: "row" }, row * COLUMNS + 1), cells.slice(row * COLUMNS, (row + 1) * COLUMNS)),
  );
  const legend = h("ul", { class: "legend row" });
  const table = h("table", { class: "slots number", "aria-label": "Slots, sixteen to a row" }, h("tbody", {}, rows));
  let cast = "";

  const showOwners = (/** @type {UniverseReport} */ { figures, overlaps }) => {
    const covers = (/** @type {{first: number, last: number}} */ { first, last }, /** @type {number} */ slot) =>
      first <= slot && slot <= last;
    for (const [index, cell] of cells.entries()) {
      const owners = figures.filter((figure) => covers(figure.slots, index + 1));
      cell.className = owners.length > 1 ? "shared" : owners.length ? "owned" : "";
      cell.style.setProperty("--hue", hueOf(figures.indexOf(owners[0])));
      cell.title = `Slot ${index + 1}: ${owners.map((owner) => owner.name).join(" and ") || "free"}`;
    }
    const entries = figures.map(({ name, slots }, index) => {
      const entry = h("li", { class: "owned" }, `${name} ${slots.first}–${slots.last}`);
      entry.style.setProperty("--hue", hueOf(index));
      return entry;
    });
    fill(legend, entries, overlaps.length > 0 && h("li", { class: "shared" }, "Overlap"));
  };

  /**
   * @param {UniverseReport} report
   * @param {Uint8Array} values
   */
  const show = (report, values) => {
    const present = JSON.stringify(report.figures.map(({ name, slots }) => [name, slots]));
    if (cast !== present) showOwners(report);
    cast = present;
    for (const [index, cell] of cells.entries()) setText(cell, `${values[index]}`);
  };
  return { element: h("div", { class: "stack" }, legend, table), show };
}
