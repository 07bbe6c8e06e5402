// The channel map: who takes which channels of a universe, and where they overlap.

import { empty, field, fill, h, nextStep, select } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { follow } from "../../lib/library.js";
import { go, hrefOf } from "../../lib/place.js";
import { hint } from "./layout.js";
import { CHANNELS, loadPatch, overlapsOf, spanWords } from "./patch.js";

/** @import { Footprint } from "./patch.js" */

/**
 * Neighbours are far apart on the colour wheel, and none is red, which marks an overlap.
 * @param {HTMLElement} element
 * @param {number} index
 */
function tinted(element, index) {
  element.style.setProperty("--hue", `${40 + ((index * 103) % 270)}`);
  return element;
}

const linkTo = (/** @type {Footprint} */ { place, id, name }) =>
  h("a", { href: hrefOf("setup", place, id ?? name) }, name);

/** @param {Footprint[]} figures Those of one universe. */
function grid(figures) {
  const owners = Array.from({ length: CHANNELS }, (_, index) =>
    figures.filter(({ first, last }) => first <= index + 1 && index + 1 <= last),
  );
  const cells = owners.map((those, index) => {
    const title = `Channel ${index + 1}: ${those.map(({ name }) => name).join(" and ") || "free"}`;
    const cell = h("span", { title, class: those.length > 1 ? "shared" : those.length ? "owned" : null }, index + 1);
    return those.length === 1 ? tinted(cell, figures.indexOf(those[0])) : cell;
  });
  const [free, shared] = [owners.filter((those) => !those.length), owners.filter((those) => those.length > 1)];
  const totals = `${counted(free.length, "channel")} free, ${shared.length || "none"} shared.`;
  const map = h("div", { class: "map number", role: "img", "aria-label": `Channel map: ${totals}` }, cells);
  return h("div", { class: "panel" }, hint(totals), map);
}

/** @param {Footprint[]} figures Those of one universe. */
function legend(figures) {
  const items = figures.map((figure, index) =>
    h(
      "li",
      {},
      tinted(h("span", { class: "swatch owned" }), index),
      h(
        "div",
        {},
        linkTo(figure),
        hint(`${figure.place === "fixtures" ? "Fixture" : "Creature"} on ${spanWords(figure)}`),
        overlapsOf(figure, figures).map((overlap) => h("p", { class: "danger" }, overlap)),
      ),
    ),
  );
  return h("ul", { class: "legend stack", "aria-label": "Figures" }, items);
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {string} [wanted] A universe.
 */
export async function channelMap(root, signal, wanted) {
  const show = async () => {
    const patch = await loadPatch();
    const on = (/** @type {number} */ universe) => patch.filter((figure) => (figure.universe ?? 0) === universe);
    const universes = [...new Set(patch.flatMap(({ universe }) => universe ?? []))].sort((one, other) => one - other);
    const homeless = on(0).flatMap((figure, index) => [index ? ", " : "On no universe: ", linkTo(figure)]);
    if (universes.length === 0) {
      const advice = "Give a creature or a fixture a universe, and the channels that it takes show here.";
      return fill(
        root,
        empty("No channels are in use", advice, nextStep("Add a creature", "setup/creatures/")),
        hint(...homeless),
      );
    }
    const shown = universes.includes(Number(wanted)) ? Number(wanted) : universes[0];
    const hasOverlaps = (/** @type {Footprint[]} */ all) => all.some((figure) => overlapsOf(figure, all).length > 0);
    const picker = select(
      universes.map((universe) => [`${universe}`, `${universe}${hasOverlaps(on(universe)) ? " (has overlaps)" : ""}`]),
      { value: shown, onchange: () => go("setup", "channels", picker.value) },
    );
    const side = h("div", { class: "panel" }, field("Universe", picker), legend(on(shown)), hint(...homeless));
    fill(root, h("div", { class: "patch" }, side, grid(on(shown))));
  };
  await Promise.all([follow("creature", show, signal), follow("fixture", show, signal)]);
}
