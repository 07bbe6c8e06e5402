// What the sliders and pads know of a joint.

import { rangeOf } from "../joints.js";

/** @import { Input } from "../joints.js" */

/**
 * @typedef {object} Joint
 * @property {import("./stick.js").Stick} stick
 * @property {import("./mapping.js").Binding} binding
 * @property {() => number} get What we send while we hold it, and otherwise what is on the wire.
 * @property {(value: number) => void} move By hand, within its range. It does nothing unless we hold it.
 */

/**
 * How far along its range a value is, from 0 to 1.
 * @param {Input} input
 * @param {number} value
 */
export function fractionOf(input, value) {
  const [min, max] = rangeOf(input);
  return max > min ? Math.min(Math.max((value - min) / (max - min), 0), 1) : 0.5;
}
