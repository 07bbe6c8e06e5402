// What can be done to one joint's curve. Each edit gives a new curve, and keeps the keys that it does not touch.

import { rangeOf } from "../../lib/joints.js";
import { clamp } from "./clip.js";
import { flat, isSwitch, join, keysOf, lengthened, overlay, slice, throughKeys, waiting } from "./curves.js";
import { EXACT, fit } from "./fit.js";
import { withKey } from "./keys.js";

/** @import { Curve, Joint } from "./curves.js" */
/** @import { Key } from "./keys.js" */
/** @import { Change } from "./tracks.js" */

/** @typedef {{from: number, to: number}} Range Frames, without `to` itself. */

/** The server takes no more in one animation. */
const MOST_KEYS = 100_000;

/**
 * Puts other values in, from a frame on.
 * @type {(from: number, values: ArrayLike<number>) => Change}
 */
export const overwrite = (from, values) => (curve, joint) =>
  overlay(curve, from, { values: Float32Array.from(values, Math.round) }, joint);

/** @type {(range: Range, valueAt: (frame: number) => number) => Change} */
const replace = ({ from, to }, valueAt) =>
  overwrite(
    from,
    Array.from({ length: to - from }, (_, index) => valueAt(from + index)),
  );

/**
 * Moves the range in time, over whatever is there. Where it was, the joint waits.
 * @type {(range: Range, frames: number) => Change}
 */
export const shift =
  ({ from, to }, frames) =>
  (curve, joint) => {
    const piece = slice(lengthened(curve, to, joint), from, to);
    const gap = waiting(piece, frames > 0 ? 0 : Infinity, Math.abs(frames), joint);
    return overlay(curve, from + Math.min(frames, 0), join(frames > 0 ? [gap, piece] : [piece, gap], joint), joint);
  };

/**
 * A moving average. Its window narrows towards the range's ends, so that they still meet their neighbours.
 * @type {(range: Range, radius: number) => Change}
 */
export const smooth = (range, radius) => (curve, joint) => {
  const [{ values }, { from }] = [curve, range];
  const to = Math.min(range.to, values.length);
  if (isSwitch(joint) || to <= from) return curve;
  const sums = new Float64Array(values.length + 1);
  for (let frame = 0; frame < values.length; frame++) sums[frame + 1] = sums[frame] + values[frame];
  return replace({ from, to }, (frame) => {
    const reach = Math.min(radius, frame - from, to - 1 - frame);
    return (sums[frame + reach + 1] - sums[frame - reach]) / (2 * reach + 1);
  })(curve, joint);
};

/**
 * Redraws the range as a straight line. A `step` joint has nothing between its values, so it changes half way.
 * @type {(range: Range, first: number, last: number) => Change}
 */
export const line = (range, first, last) => (curve, joint) =>
  replace(range, (frame) => {
    const part = (frame - range.from) / Math.max(range.to - 1 - range.from, 1);
    return clamp(first + (last - first) * (joint.step ? Math.round(part) : part), ...rangeOf(joint));
  })(curve, joint);

/**
 * Describes the range by a few keys. Recorded motion outside it gets as many as it takes to stay as it is.
 * @type {(range: Range, share: number) => Change} `share` is the tolerance, as a part of the joint's travel.
 */
export const intoKeys = (range, share) => (curve, joint) => {
  const [[min, max], inner] = [rangeOf(joint), slice(curve, range.from, range.to)];
  if (!inner.values.length) return curve;
  // The frames are rounded afterwards, and must be within the tolerance then.
  const tolerance = Math.floor((max - min) * share) + EXACT;
  const exactly = (/** @type {Curve} */ piece) =>
    piece.values.length ? { ...piece, keys: keysOf(piece, joint, MOST_KEYS) } : piece;
  const few = { ...inner, keys: fit(inner.values, tolerance, isSwitch(joint), MOST_KEYS) };
  const result = join([exactly(slice(curve, 0, range.from)), few, exactly(slice(curve, range.to))], joint);
  if (result.keys && result.keys.length <= MOST_KEYS) return result;
  throw new Error(`${joint.name} would need too many keys. Choose a longer range, or a larger tolerance.`);
};

/**
 * Changes the keys. A joint that has none gets them first, if a few describe it.
 * @type {(change: (keys: Key[], joint: Joint) => Key[]) => Change}
 */
export const rekey = (change) => (curve, joint) => {
  const before = keysOf(curve, joint);
  if (!before) throw new Error(`${joint.name} has recorded motion. Use “Turn into keys” on it first.`);
  const [keys, { length }] = [change(before, joint), curve.values];
  return keys.length ? throughKeys(keys, length, joint) : flat(joint.off ?? curve.values[0], length);
};

/**
 * @param {number} frame
 * @param {number} [value] By default, what the joint has there.
 * @returns {Change}
 */
export const setKey = (frame, value) => (curve, joint) => {
  const whole = lengthened(curve, frame + 1, joint);
  return rekey((keys) => withKey(keys, frame, value ?? whole.values[frame]))(whole, joint);
};

/** @type {(range: Range) => Change} */
export const removeKeys = (range) => (curve, joint) =>
  curve.keys ? rekey((keys) => keys.filter(({ at }) => at < range.from || at >= range.to))(curve, joint) : curve;

/**
 * Holds a value over the range. A switch gets a frame after it, in which it is off again.
 * @type {(range: Range, value: number) => Change}
 */
export const hold =
  ({ from, to }, value) =>
  (curve, joint) => {
    /** @type {Key[]} */
    const keys = [{ at: 0, value, ease: isSwitch(joint) ? "step" : undefined, isSeam: true }];
    const whole = lengthened(curve, isSwitch(joint) ? to + 1 : to, joint);
    return overlay(whole, from, { ...flat(value, to - from), keys }, joint);
  };

/** @param {Joint} joint */
export const offValue = (joint) => joint.off ?? rangeOf(joint)[0];

/** @param {Joint} joint */
export const onValue = (joint) => rangeOf(joint)[offValue(joint) === rangeOf(joint)[1] ? 0 : 1];

/**
 * The run of frames around this one in which a switch is on, with its value at this one.
 * @param {Float32Array} values
 * @param {number} frame
 * @param {Joint} joint
 * @returns {(Range & {value: number}) | undefined}
 */
export function blockAt(values, frame, joint) {
  const isOn = (/** @type {number} */ at) => at in values && values[at] !== offValue(joint);
  if (!isOn(frame)) return undefined;
  let [from, to] = [frame, frame + 1];
  while (isOn(from - 1)) from--;
  while (isOn(to)) to++;
  return { from, to, value: values[frame] };
}

/** @type {(block: Range & {value: number}, place: Range) => Change} */
export const moveBlock = (block, place) => (curve, joint) =>
  hold(place, block.value)(hold(block, offValue(joint))(curve, joint), joint);
