// A fixture's red, green and blue channels, taken together as one colour.

/** @import { Lane } from "./lanes.js" */

const PRIMARIES = ["red", "green", "blue"];

/**
 * Which primary a channel is, by its kind or its name, and what else its name says: `left red` goes with `left blue`.
 * @param {{name: string, kind?: string}} channel
 */
function primaryOf({ name, kind }) {
  const words = name.toLowerCase().match(/\p{L}+|\d+/gu) ?? [];
  const isIt = (/** @type {string} */ primary) => (/** @type {string} */ word) =>
    word === primary || word === primary[0];
  const named = PRIMARIES.findIndex((primary) => words.some(isIt(primary)));
  if (named >= 0) return { index: named, lamp: words.filter((word) => !isIt(PRIMARIES[named])(word)).join(" ") };
  return { index: PRIMARIES.findIndex((primary) => kind === `color_${primary}`), lamp: "" };
}

/**
 * Each lamp's three lanes, in the order red, green, blue.
 * @template {{input: {name: string, kind?: string}}} Channel
 * @param {Channel[]} lanes
 */
export function lampsOf(lanes) {
  /** @type {Map<string, Channel[]>} */
  const lamps = new Map();
  for (const lane of lanes) {
    const { index, lamp } = primaryOf(lane.input);
    if (index >= 0) lamps.set(lamp, Object.assign(lamps.get(lamp) ?? [], { [index]: lane }));
  }
  return [...lamps.values()].filter((lamp) => lamp.filter(Boolean).length === 3);
}

/**
 * As `#rrggbb`.
 * @param {Lane[]} lamp
 * @param {number} frame
 */
export function colourAt(lamp, frame) {
  const levels = lamp.map(({ curve }) => curve().values).map((values) => values[Math.min(frame, values.length - 1)]);
  return `#${levels.map((level) => level.toString(16).padStart(2, "0")).join("")}`;
}

/** @param {string} colour As `#rrggbb`. */
export const levelsOf = (colour) => [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
