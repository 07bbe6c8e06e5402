// Stage: every figure's joints and holder, what is playing, and a universe's slots.

import { list } from "../../lib/api.js";
import { empty, field, fill, h, nextStep, select } from "../../lib/dom.js";
import { keepFresh } from "../../lib/fresh.js";
import { on, subscribe } from "../../lib/link.js";
import { go } from "../../lib/place.js";
import { figureCards, robotCards } from "./figures.js";
import { playingList } from "./playing.js";
import { slotGrid } from "./slots.js";

/** @import { UniverseReport } from "../../lib/joints.js" */

/** What one connection may subscribe to. */
const MOST_WATCHED = 16;

/** The server does not announce that a play has made a universe live, or that one was terminated. */
const POLL_MS = 1000;

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {string[]} parts
 */
export function mount(root, signal, [wanted]) {
  const [figures, slots] = [figureCards(signal), slotGrid(signal)];
  const advice = "Add a creature, and its joints show here as they move.";
  const nobody = empty("The stage is empty", advice, nextStep("Add a creature", "setup/creatures/"));
  const choice = select([], { onchange: () => go("stage", choice.value) });
  const heading = h("div", { class: "row spread" }, h("h2", {}, "Slots"), field("Universe", choice));
  const slotPanel = h("section", { class: "panel" }, heading, slots.element);
  const side = h("div", { class: "stack" }, playingList(signal), slotPanel);
  const more = h(
    "p",
    { class: "warning" },
    `These are on ${MOST_WATCHED} universes. Choose another to see its figures.`,
  );
  const cards = h("div", { class: "cards" }, figures.element, robotCards(signal));
  const layout = h("div", { class: "layout" }, h("section", { "aria-label": "Figures" }, cards, more), side);

  /** @type {Map<number, UniverseReport | null>} The watched universes in their order, and the latest of each. */
  let watched = new Map();
  let [shownLive, watching] = ["none yet", new AbortController()];
  signal.addEventListener("abort", () => watching.abort());

  /** @param {UniverseReport} [news] */
  const draw = (news) => {
    const reports = [...watched.values()].filter((report) => report !== null);
    figures.show(reports);
    // A universe stays live after its last figure has left it.
    const chosen = watched.get(Number(wanted)) ?? reports.find((report) => report.figures.length) ?? reports.at(0);
    slotPanel.hidden = !chosen;
    if (!chosen) return;
    const isOther = slotPanel.dataset.universe !== `${chosen.universe}`;
    if (isOther || !news) choice.value = slotPanel.dataset.universe = `${chosen.universe}`;
    if (isOther || chosen === news) slots.show(chosen);
  };

  const choose = async () => {
    const live = /** @type {{universe: number}[]} */ (await list("/universe")).map(({ universe }) => universe);
    const content = live.length || (await list("/robot")).length ? layout : nobody;
    if (signal.aborted) return;
    if (!content.isConnected) fill(root, content);
    if (`${live}` === shownLive) return;
    shownLive = `${live}`;
    fill(
      choice,
      live.map((universe) => h("option", {}, universe)),
    );
    const first = Math.max(Math.min(live.indexOf(Number(wanted)), live.length - MOST_WATCHED), 0);
    const universes = live.slice(first, first + MOST_WATCHED);
    more.hidden = universes.length === live.length;
    watched = new Map(universes.map((universe) => [universe, watched.get(universe) ?? null]));
    watching.abort();
    watching = new AbortController();
    subscribe({ universes }, watching.signal);
    draw();
  };

  const hear = (/** @type {UniverseReport} */ report) => {
    if (!watched.has(report.universe)) return;
    watched.set(report.universe, report);
    draw(report);
  };
  on("live-universe", hear, signal);
  keepFresh(choose, { edits: ["creature", "fixture", "robot"], everyMs: POLL_MS }, signal);
}
