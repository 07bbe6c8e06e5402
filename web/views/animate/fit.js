// Finds a few keys whose curve stays near recorded values.

import { eased, mix } from "./keys.js";

/** @import { Ease, Key } from "./keys.js" */

/** Within this, every frame rounds to what it was. */
export const EXACT = 0.49;
/** A longer stretch is not split near its ends, which would take time by the square of its length. */
const LONG = 256;

/**
 * The handles' heights that fit best, by least squares. They stay between the keys, so nothing overshoots.
 * @param {Float32Array} values
 */
function bestHandles(values) {
  const [last, rise] = [values.length - 1, values[values.length - 1] - values[0]];
  let [aa, ab, bb, ay, by] = [0, 0, 0, 0, 0];
  for (let frame = 1; frame < last; frame++) {
    const t = frame / last;
    const [a, b, y] = [3 * (1 - t) ** 2 * t, 3 * (1 - t) * t ** 2, (values[frame] - values[0]) / rise - t ** 3];
    [aa, ab, bb, ay, by] = [aa + a * a, ab + a * b, bb + b * b, ay + a * y, by + b * y];
  }
  const [y1, y2] = [ay * bb - by * ab, by * aa - ay * ab].map(
    (sum) => Number(Math.min(Math.max(sum / (aa * bb - ab * ab), 0), 1).toFixed(4)) || 0,
  );
  return [1 / 3, y1, 2 / 3, y2];
}

/**
 * The plainest ease that leads from the first value to the last, if any does.
 * @param {Float32Array} values
 * @param {number} tolerance
 */
function easeThrough(values, tolerance) {
  const last = values.length - 1;
  const fits = (/** @type {Ease} */ ease) =>
    values.every(
      (value, frame) =>
        frame === last || Math.abs(mix(values[0], values[last], eased(ease, frame / last)) - value) <= tolerance,
    );
  /** @type {Ease[]} */
  const named = ["smooth", "linear", "step"];
  return named.find(fits) ?? [bestHandles(values)].find(fits);
}

/**
 * The frame that is furthest from a straight line, which is mostly a peak.
 * @param {Float32Array} values
 */
function peakOf(values) {
  const last = values.length - 1;
  const margin = last > LONG ? last >> 3 : 1;
  let [peak, furthest] = [margin, -1];
  for (let frame = margin; frame <= last - margin; frame++) {
    const distance = Math.abs(mix(values[0], values[last], frame / last) - values[frame]);
    if (distance > furthest) [peak, furthest] = [frame, distance];
  }
  return peak;
}

/**
 * @param {Float32Array} values At least one.
 * @param {number} tolerance In the joint's own values.
 * @param {boolean} isSwitch A switch gets a key at each change.
 * @param {number} most With more keys than this, it gives up.
 * @returns {Key[] | undefined}
 */
export function fit(values, tolerance, isSwitch, most) {
  /** @type {Key[]} */
  const keys = [];
  const last = values.length - 1;
  if (isSwitch) {
    for (const [at, value] of values.entries()) if (value !== values[at - 1]) keys.push({ at, value, ease: "step" });
  } else {
    const ends = last ? [last] : [];
    for (let at = 0; ends.length && keys.length <= most; ) {
      const stretch = values.subarray(at, ends[ends.length - 1] + 1);
      const ease = easeThrough(stretch, tolerance);
      if (ease) {
        keys.push({ at, value: values[at], ease: ease === "smooth" ? undefined : ease });
        at = ends.pop() ?? last;
      } else {
        ends.push(at + peakOf(stretch));
      }
    }
    if (keys.at(-1)?.value !== values[last]) keys.push({ at: last, value: values[last] });
  }
  return keys.length > most ? undefined : keys.with(0, { ...keys[0], isSeam: true });
}
