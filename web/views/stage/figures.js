// A card for each figure, with a bar for each joint.

import { fill, h, setText } from "../../lib/dom.js";
import { HOLDERS } from "../../lib/format.js";
import { decode, fullScale, read } from "../../lib/joints.js";
import { follow } from "../../lib/library.js";
import { on, subscribe } from "../../lib/link.js";

/** @import { Creature, Input, UniverseReport } from "../../lib/joints.js" */
/** @typedef {UniverseReport["figures"][0] & {universe: number, values: Uint8Array}} Placed */
/** @typedef {{name: string, min: number, max: number}} Scale */
/** @typedef {{name: string, holder: string, joints: number[], axes: Scale[], connected: boolean}} LiveRobot */

/**
 * @param {string} name
 * @param {string} detail
 * @param {Scale[]} scales
 * @param {number} decimals
 */
function card(name, detail, scales, decimals) {
  const badge = h("span");
  const rows = scales.map(({ name, min, max }) => {
    const bar = h("progress", { max: max - min, "aria-label": name });
    return { label: h("span", {}, name), bar, number: h("span", { class: "number muted" }) };
  });
  const element = h(
    "article",
    { class: "panel figure" },
    h("div", { class: "row spread" }, h("h2", {}, name), badge),
    h("div", { class: "joints" }, rows.flatMap(Object.values)),
    h("p", { class: "muted" }, detail),
  );
  /**
   * @param {[label: string, tone: string]} holder
   * @param {number[]} values
   */
  const show = ([label, tone], values) => {
    setText(badge, label);
    badge.className = `badge ${tone}`;
    for (const [index, { bar, number }] of rows.entries()) {
      bar.value = (values[index] ?? 0) - scales[index].min;
      setText(number, (values[index] ?? 0).toFixed(decimals));
    }
  };
  return { element, show };
}

/**
 * Cards are made again only when their cast has changed.
 * @template Member
 * @param {(member: Member) => Parameters<typeof card>} describe
 */
function troupe(describe) {
  const element = h("div", { class: "troupe" });
  /** @type {ReturnType<typeof card>[]} */
  let cards = [];
  let cast = "";
  const cardsOf = (/** @type {Member[]} */ members) => {
    const descriptions = members.map(describe);
    if (cast !== JSON.stringify(descriptions)) {
      cast = JSON.stringify(descriptions);
      cards = descriptions.map((description) => card(...description));
      fill(
        element,
        cards.map((made) => made.element),
      );
    }
    return cards;
  };
  return { element, cardsOf };
}

/** @param {AbortSignal} signal */
export function figureCards(signal) {
  /** @type {Record<string, Map<string, Input[]>>} */
  const inputs = { creature: new Map(), fixture: new Map() };
  const inputsOf = (/** @type {UniverseReport["figures"][0]} */ { kind, id }) => inputs[kind].get(id) ?? [];
  const { element, cardsOf } = troupe((/** @type {Placed} */ figure) => [
    figure.name,
    `${figure.kind === "fixture" ? "Fixture" : "Creature"} on universe ${figure.universe}, slots ${figure.slots.first} to ${figure.slots.last}`,
    inputsOf(figure).map((input) => ({ name: input.name, min: 0, max: fullScale(input) })),
    0,
  ]);

  let draw = () => {};
  /** @param {UniverseReport[]} reports */
  const show = (reports) => {
    const figures = reports.flatMap(({ universe, figures, data }) => {
      const values = decode(data);
      return figures.map((figure) => ({ ...figure, universe, values }));
    });
    draw = () => {
      for (const [index, shown] of cardsOf(figures).entries()) {
        const figure = figures[index];
        const frame = figure.uncalibrated
          ? decode(figure.uncalibrated)
          : figure.values.subarray(figure.slots.first - 1);
        const values = inputsOf(figure).map((input) => read(input, frame));
        shown.show(HOLDERS[figure.holder], values);
      }
    };
    draw();
  };
  const learnCreatures = (/** @type {Creature[]} */ creatures) => {
    inputs.creature = new Map(creatures.map(({ id, inputs }) => [id, inputs ?? []]));
    draw();
  };
  const learnFixtures = (/** @type {{id: string, channels: {name: string, offset: number}[]}[]} */ fixtures) => {
    inputs.fixture = new Map(
      fixtures.map(({ id, channels }) => [id, channels.map(({ name, offset }) => ({ name, slot: offset }))]),
    );
    draw();
  };
  follow("creature", learnCreatures, signal);
  follow("fixture", learnFixtures, signal);
  return { element, show };
}

/** @param {AbortSignal} signal */
export function robotCards(signal) {
  const { element, cardsOf } = troupe((/** @type {LiveRobot} */ robot) => [robot.name, "Robot", robot.axes, 1]);
  const show = (/** @type {{robots: LiveRobot[]}} */ { robots }) => {
    for (const [index, shown] of cardsOf(robots).entries()) {
      const { connected, holder, joints } = robots[index];
      shown.show(connected ? HOLDERS[holder] : ["Not connected", "danger"], joints);
    }
  };
  on("live-robots", show, signal);
  subscribe({ robots: true }, signal);
  return element;
}
