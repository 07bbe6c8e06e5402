// The 512 slots of a universe, each with its value and its owner's colour.

import { fill, h, setText } from "../../lib/dom.js";
import { decode } from "../../lib/joints.js";

/** @import { UniverseReport } from "../../lib/joints.js" */

/** Sixteen numbers of a readable size do not fit on a phone. */
const narrow = matchMedia("(width < 34rem)");

/** Neighbours are far apart on the colour wheel. */
const hueOf = (/** @type {number} */ index) => `${(40 + index * 137.5) % 360}`;

/** @param {AbortSignal} signal */
export function slotGrid(signal) {
  const cells = Array.from({ length: 512 }, () => h("td"));
  const [legend, body] = [h("ul", { class: "legend row" }), h("tbody")];
  const table = h("table", { class: "slots number" }, body);
  const layOut = () => {
    const columns = narrow.matches ? 8 : 16;
    const rows = Array.from({ length: cells.length / columns }, (_, row) =>
      h("tr", {}, h("th", { scope: "row" }, row * columns + 1), cells.slice(row * columns, (row + 1) * columns)),
    );
    fill(body, rows);
    table.ariaLabel = `Slots, ${columns} to a row`;
  };
  narrow.addEventListener("change", layOut, { signal });
  layOut();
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

  /** @param {UniverseReport} report */
  const show = (report) => {
    const values = decode(report.data);
    const present = JSON.stringify(report.figures.map(({ name, slots }) => [name, slots]));
    if (cast !== present) showOwners(report);
    cast = present;
    for (const [index, cell] of cells.entries()) setText(cell, `${values[index]}`);
  };
  return { element: h("div", { class: "stack" }, legend, table), show };
}
