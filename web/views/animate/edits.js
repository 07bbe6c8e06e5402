// What can be done to a range of frames. Each edit gives new values, and leaves the old ones alone.

import { rangeOf } from "../../lib/joints.js";
import { clamp, heldAt } from "./clip.js";
import { trimJointTrack } from "./joint-tracks.js";

/** @import { Input } from "../../lib/joints.js" */
/** @import { Clip } from "./clip.js" */

/** @typedef {{from: number, to: number}} Range Frames, without `to` itself. */
/** @typedef {(values: Float32Array, input: Input) => Float32Array} Change */

/**
 * @param {Float32Array} values
 * @param {Range} range
 * @param {(frame: number) => number} valueAt
 */
function replace(values, { from, to }, valueAt) {
  const result = new Float32Array(Math.max(values.length, to)).fill(values[values.length - 1]);
  result.set(values);
  for (let frame = Math.max(from, 0); frame < to; frame++) result[frame] = valueAt(frame);
  return result;
}

/**
 * Keeps only the range, of every kind of track. One that has ended by then keeps its last pose.
 * @param {Clip} clip
 * @param {Range} range
 * @returns {Clip}
 */
export function trim(clip, { from, to }) {
  const [start, end] = [from, to].map((frame) => (frame * clip.metadata.milliseconds_per_frame) / 1000);
  return {
    ...clip,
    tracks: clip.tracks.map((track) => ({
      ...track,
      frames: track.frames.slice(Math.min(from, track.frames.length - 1), to),
    })),
    ...(clip.joint_tracks && { joint_tracks: clip.joint_tracks.map((track) => trimJointTrack(track, start, end)) }),
  };
}

/**
 * Moves the range in time, over whatever is there. Where it was, the joint waits.
 * @type {(range: Range, frames: number) => Change}
 */
export const shift =
  ({ from, to }, frames) =>
  (values) =>
    replace(values, { from: from + Math.min(frames, 0), to: to + Math.max(frames, 0) }, (frame) =>
      heldAt(values, clamp(frame - frames, from, to - 1)),
    );

/**
 * A moving average. Its window narrows towards the range's ends, so that they still meet their neighbours.
 * @type {(range: Range, radius: number) => Change}
 */
export const smooth = (range, radius) => (values, input) => {
  if (input.step) return values;
  const { from } = range;
  const to = Math.min(range.to, values.length);
  const sums = new Float64Array(values.length + 1);
  for (let frame = 0; frame < values.length; frame++) sums[frame + 1] = sums[frame] + values[frame];
  return replace(values, { from, to }, (frame) => {
    const reach = Math.min(radius, frame - from, to - 1 - frame);
    return (sums[frame + reach + 1] - sums[frame - reach]) / (2 * reach + 1);
  });
};

/**
 * Redraws the range as a straight line. A `step` joint has nothing between its values, so it changes half way.
 * @type {(range: Range, first: number, last: number) => Change}
 */
export const line = (range, first, last) => (values, input) =>
  replace(values, range, (frame) => {
    const part = (frame - range.from) / Math.max(range.to - 1 - range.from, 1);
    return clamp(first + (last - first) * (input.step ? Math.round(part) : part), ...rangeOf(input));
  });

/**
 * Puts other values in, from a frame on.
 * @type {(from: number, others: ArrayLike<number>) => Change}
 */
export const overwrite = (from, others) => (values) =>
  replace(values, { from, to: from + others.length }, (frame) => others[frame - from]);
