// Stage: every figure's joints and holder, what is playing, and a universe's slots.

import { list } from "../../lib/api.js";
import { empty, field, fill, h, nextStep, select } from "../../lib/dom.js";
import { decode } from "../../lib/joints.js";
import { follow } from "../../lib/library.js";
import { on, subscribe } from "../../lib/link.js";
import { go } from "../../lib/place.js";
import { figureCards, robotCards } from "./figures.js";
import { playingList } from "./playing.js";
import { slotGrid } from "./slots.js";

/** @import { UniverseReport } from "../../lib/joints.js" */

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {string[]} parts
 */
export async function mount(root, signal, [wanted]) {
  const [figures, slots, picker] = [figureCards(signal), slotGrid(), h("div")];
  const advice = "Add a creature, and its joints show here as they move.";
  const nobody = empty("The stage is empty", advice, nextStep("Add a creature", "setup/creatures/"));
  const side = h(
    "div",
    { class: "stack" },
    playingList(signal),
    h("section", { class: "panel" }, picker, slots.element),
  );
  const cards = h("div", { class: "cards" }, figures.element, robotCards(signal));
  const layout = h("div", { class: "layout" }, h("section", { "aria-label": "Figures" }, cards), side);

  let [shown, watching] = [0, new AbortController()];
  signal.addEventListener("abort", () => watching.abort());
  const choose = async () => {
    const live = /** @type {{universe: number}[]} */ (await list("/universe")).map(({ universe }) => universe);
    const universe = live.includes(Number(wanted)) ? Number(wanted) : (live[0] ?? 0);
    const isEmpty = !universe && (await list("/robot")).length === 0;
    if (signal.aborted) return;
    const onchange = () => go("stage", choice.value);
    const choice = select(
      live.map((number) => [`${number}`, `${number}`]),
      { value: universe, onchange },
    );
    fill(picker, h("div", { class: "row spread" }, h("h2", {}, "Slots"), live.length > 0 && field("Universe", choice)));
    const content = isEmpty ? nobody : layout;
    if (!content.isConnected) fill(root, content);
    if (universe === shown) return;
    shown = universe;
    watching.abort();
    watching = new AbortController();
    subscribe({ universes: universe ? [universe] : [] }, watching.signal);
  };

  const show = (/** @type {UniverseReport} */ report) => {
    if (report.universe !== shown) return;
    const values = decode(report.data);
    figures.show(report, values);
    slots.show(report, values);
  };
  on("live-universe", show, signal);
  await Promise.all([follow("creature", choose, signal), follow("fixture", choose, signal)]);
}
