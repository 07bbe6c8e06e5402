// A robot as the API tells of it, and its numbers in people's words.

/** @typedef {{name: string, unit: "deg" | "mm", min: number, max: number}} Axis */

/**
 * @typedef {object} Runtime
 * @property {number[]} joints
 * @property {number[] | null} pose Null without geometry.
 * @property {Axis[]} axes
 * @property {boolean} connected
 * @property {boolean} homed
 * @property {boolean} stopped
 * @property {boolean} ready
 * @property {boolean} moving
 * @property {string} holder
 * @property {string} [trouble]
 * @property {string} [problem]
 */

/** @typedef {{id: string, name: string, link: {kind: string}, runtime: Runtime}} Robot */
/** @typedef {Runtime & {id: string, name: string}} LiveRobot */

/**
 * The parts of a pose, in its order.
 * @type {Pick<Axis, "name" | "unit">[]}
 */
export const TOOL_AXES = [
  { name: "X", unit: "mm" },
  { name: "Y", unit: "mm" },
  { name: "Z", unit: "mm" },
  { name: "RX", unit: "deg" },
  { name: "RY", unit: "deg" },
  { name: "RZ", unit: "deg" },
];

export const SYMBOLS = { deg: "°", mm: "mm" };

/**
 * `12.5°` or `12.5 mm`, and never a negative zero.
 * @param {number} value
 * @param {Axis["unit"]} unit
 */
export const measure = (value, unit) => `${(Math.round(value * 10) / 10).toFixed(1)}${unit === "mm" ? " mm" : "°"}`;
