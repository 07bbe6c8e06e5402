// Edits of time itself, which keep every track, sound and marker in step: insert, remove, stretch and trim.

import { heldAt, withMetadata } from "./clip.js";
import { isSwitch, join, slice, stretched, waiting } from "./curves.js";
import { retimeJointTrack, trimJointTrack } from "./joint-tracks.js";
import { allSoundsOf, partOf, rounded, soundsOf, spanOf, withSounds } from "./sound-clips.js";
import { figureOf, reader, secondsIn, storedKeys, withCurves } from "./tracks.js";

/** @import { Clip, Figure, Track } from "./clip.js" */
/** @import { Joint } from "./curves.js" */
/** @import { Range } from "./edits.js" */
/** @import { LengthOf, SoundClip } from "./sound-clips.js" */

/** @typedef {{figures: Figure[], lengthOf: LengthOf}} Library What an edit must know besides the animation. */
/** @typedef {Range & {length: number}} Retiming The range gets this length. An empty range is an insertion. */

/**
 * Gives a function that says where a time goes.
 * @type {(retiming: Retiming) => (at: number) => number}
 */
export const timeMap =
  ({ from, to, length }) =>
  (at) =>
    at >= to ? at + from + length - to : at <= from ? at : from + ((at - from) * length) / (to - from);

/**
 * @param {Track} track
 * @param {Figure} figure
 * @param {Retiming} retiming
 * @param {number} period
 */
function retimeTrack(track, figure, retiming, period) {
  const [{ frames }, { from }, isPause] = [track, retiming, retiming.from === retiming.to];
  if (!frames.length || from > frames.length || (from === frames.length && !isPause)) return track;
  const to = Math.min(retiming.to, frames.length);
  const length = isPause ? retiming.length : Math.round((retiming.length * (to - from)) / (retiming.to - from));
  // A track that would be left with nothing keeps its last pose.
  if (from === 0 && to === frames.length && !length) {
    return retimeTrack(track, figure, { from, to: to - 1, length }, period);
  }
  const sourceOf = (/** @type {number} */ frame) =>
    isPause ? from - 1 : from + Math.floor((frame * (to - from)) / length);
  const middle = Array.from({ length }, (_, frame) => heldAt(frames, sourceOf(frame)));

  const read = reader(track, figure, period);
  const retimed = (/** @type {Joint} */ joint) => {
    const curve = read(joint);
    const inner = isPause ? waiting(curve, from - 1, length, joint) : stretched(slice(curve, from, to), length, joint);
    return join([slice(curve, 0, from), inner, slice(curve, to)], joint);
  };
  const isStretch = !isPause && length > 0;
  const joints = (figure.inputs ?? []).filter((joint) => isStretch || isSwitch(joint) || storedKeys(track, joint));
  const moved = { ...track, frames: frames.slice(0, from).concat(middle, frames.slice(to)) };
  return withCurves(moved, figure, new Map(joints.map((joint) => [joint, retimed(joint)])), period);
}

/**
 * A sound keeps its pace. One that starts in a stretched range moves with its start. Any other is cut where time is
 * added or taken away, so that what follows stays in step.
 * @param {SoundClip} sound
 * @param {Retiming} retiming In seconds.
 * @param {LengthOf} lengthOf
 */
function retimeSound(sound, { from, to, length }, lengthOf) {
  const [start, end] = spanOf(sound, lengthOf);
  if (length && start <= from && end <= to) return [sound];
  if (length && start > from && start < to) return [{ ...sound, at: rounded(timeMap({ from, to, length })(start)) }];
  return [
    ...partOf(sound, [0, Math.min(to, from + length)], 0, lengthOf),
    ...(to < Infinity ? partOf(sound, [to, Infinity], from + length - to, lengthOf) : []),
  ];
}

/**
 * @param {Clip} clip
 * @param {Retiming} retiming
 * @param {Library} library
 * @returns {Clip}
 */
export function retime(clip, retiming, { figures, lengthOf }) {
  const period = clip.metadata.milliseconds_per_frame;
  if (retiming.length === retiming.to - retiming.from) return clip;
  const [from, to, length] = [retiming.from, retiming.to, retiming.length].map((frames) => secondsIn(frames, period));
  const timeOf = timeMap({ from, to, length });
  const markers = clip.markers?.filter(({ at }) => length || at < from || at >= to);
  const result = {
    ...clip,
    tracks: clip.tracks.map((track) => retimeTrack(track, figureOf(track, figures), retiming, period)),
    ...(markers && { markers: markers.map((marker) => ({ ...marker, at: rounded(timeOf(marker.at)) })) }),
    ...(clip.joint_tracks && {
      joint_tracks: clip.joint_tracks.map((track) => retimeJointTrack(track, { from, to, length }, timeOf)),
    }),
  };
  // The main sound can only play whole and from the start, so it becomes a clip when it has to be cut or moved.
  const file = clip.metadata.sound_file;
  const isCut = file && lengthOf(file) > (length ? to : from);
  const sounds = (isCut ? allSoundsOf(clip) : soundsOf(clip)).flatMap((sound) =>
    retimeSound(sound, { from, to, length }, lengthOf),
  );
  return withSounds(isCut ? withMetadata(result, { sound_file: "" }) : result, sounds);
}

/**
 * Keeps only the range.
 * @type {(clip: Clip, range: Range, library: Library) => Clip}
 */
export const trim = (clip, { from, to }, library) => {
  const [start, end] = [from, to].map((frame) => secondsIn(frame, clip.metadata.milliseconds_per_frame));
  const head = retime(clip, { from: to, to: Infinity, length: 0 }, library);
  return {
    ...retime(head, { from: 0, to: from, length: 0 }, library),
    // The first cut would bend an arm's path before the second is made.
    ...(clip.joint_tracks && { joint_tracks: clip.joint_tracks.map((track) => trimJointTrack(track, start, end)) }),
  };
};
