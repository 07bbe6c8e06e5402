// Where a joint cannot do what its curve asks, because of its range or its speed limit.

import { rangeOf } from "../../lib/joints.js";
import { clamp } from "./clip.js";

/** @import { Input } from "../../lib/joints.js" */

/** A joint that lags by less than this is as near as rounding leaves it anyway. */
const SLACK = 1;

/**
 * What the joint does, and a 1 for each frame in which that is not what was asked. Nothing if it keeps up throughout.
 * @param {Float32Array} values
 * @param {Input} input
 * @param {number} period
 */
export function limitHits(values, input, period) {
  const [min, max] = rangeOf(input);
  const stride = input.max_speed && !input.step ? (input.max_speed * period) / 1000 : Infinity;
  const [played, hits] = [new Float32Array(values.length), new Float32Array(values.length)];
  let position = clamp(values[0], min, max);
  for (let frame = 0; frame < values.length; frame++) {
    const wanted = clamp(values[frame], min, max);
    position = clamp(wanted, position - stride, position + stride);
    played[frame] = position;
    if (wanted !== values[frame] || Math.abs(position - wanted) > SLACK) hits[frame] = 1;
  }
  return hits.includes(1) ? { played, hits } : undefined;
}

/**
 * The first frame of the next hit after this frame, going round at the end.
 * @param {Float32Array} hits
 * @param {number} frame
 */
export function nextHit(hits, frame) {
  const next = hits.findIndex((hit, at) => at > frame && hit > 0 && !hits[at - 1]);
  return next < 0 ? hits.indexOf(1) : next;
}
