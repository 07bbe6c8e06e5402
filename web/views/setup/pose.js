// A place and a turn in the world, as a robot's base and an obstacle have.

import { h } from "../../lib/dom.js";
import { number } from "./form.js";

const PARTS = ["X (mm)", "Y (mm)", "Z (mm)", "RX (°)", "RY (°)", "RZ (°)"];

/** For a number that may be negative, or have a fraction. */
export const ANY_NUMBER = { min: null, step: "any" };

/**
 * A pose that is left out is all zeros, and stays left out until it is edited.
 * @template {string} Key
 * @param {string} label
 * @param {{[key in Key]?: number[] | null}} owner
 * @param {Key} key
 */
export function poseFields(label, owner, key) {
  /** @type {(number | null)[]} */
  const typed = [...(owner[key] ?? [])];
  const after = () => {
    owner[key] = PARTS.map((_, index) => typed[index] ?? 0);
  };
  const fields = PARTS.map((part, index) => number(part, typed, index, { ...ANY_NUMBER, placeholder: 0, after }));
  return h("div", { class: "line", role: "group", "aria-label": label }, fields);
}
