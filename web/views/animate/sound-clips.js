// An animation's sounds as clips in time. All times here are in seconds.

import { withMetadata } from "./clip.js";

/** @import { Clip } from "./clip.js" */

/**
 * @typedef {object} SoundClip
 * @property {string} file
 * @property {number} [at]
 * @property {string} [creature] It comes from this creature's speaker, and moves its mouth.
 * @property {number} [volume]
 * @property {number} [from] Where in the file it starts.
 * @property {number} [to]
 */

/** @typedef {(file: string) => number} LengthOf Infinity for a file whose length is not known. */

export const SHORTEST_CLIP = 0.02;

/** @param {number} seconds */
export const rounded = (seconds) => Number(seconds.toFixed(3));

/** @param {Clip} clip */
export const soundsOf = (clip) => clip.metadata.sounds ?? clip.sounds ?? [];

/** @type {(clip: Clip, sounds: SoundClip[]) => Clip} */
export const withSounds = (clip, sounds) =>
  clip.sounds && !clip.metadata.sounds
    ? { ...clip, sounds }
    : withMetadata(clip, { sounds: sounds.length ? sounds : undefined });

/**
 * The clips, after the main sound as one more.
 * @param {Clip} clip
 * @returns {SoundClip[]}
 */
export function allSoundsOf(clip) {
  const file = clip.metadata.sound_file;
  return file ? [{ file }, ...soundsOf(clip)] : soundsOf(clip);
}

/**
 * When it starts and ends in the animation.
 * @type {(sound: SoundClip, lengthOf: LengthOf) => [start: number, end: number]}
 */
export const spanOf = ({ file, at = 0, from = 0, to }, lengthOf) => [
  at,
  at + Math.max(Math.min(to ?? Infinity, lengthOf(file)) - from, 0),
];

/**
 * What is heard of it between two times of the animation, if anything, moved by `later`.
 * @param {SoundClip} sound
 * @param {number[]} times
 * @param {number} later
 * @param {LengthOf} lengthOf
 * @returns {SoundClip[]}
 */
export function partOf(sound, [first, last], later, lengthOf) {
  const [[start, end], { from = 0 }] = [spanOf(sound, lengthOf), sound];
  if (Math.min(end, last) - Math.max(start, first) < SHORTEST_CLIP / 2) return [];
  const part = { ...sound };
  if (first > start) part.from = rounded(from + first - start);
  if (last < end) part.to = rounded(from + last - start);
  if (later || first > start) part.at = rounded(Math.max(start, first) + later);
  return [part];
}

/**
 * Moves one end of a clip to a time of the animation, as far as the file and the other end allow.
 * @param {SoundClip} sound
 * @param {"start" | "end"} edge
 * @param {number} time
 * @param {LengthOf} lengthOf
 * @returns {SoundClip}
 */
export function withEdgeAt(sound, edge, time, lengthOf) {
  const [[start, end], { from = 0 }] = [spanOf(sound, lengthOf), sound];
  if (edge === "end") {
    const to = from + Math.max(time - start, SHORTEST_CLIP);
    return { ...sound, to: to < lengthOf(sound.file) ? rounded(to) : undefined };
  }
  const at = Math.max(Math.min(time, end - SHORTEST_CLIP), start - from, 0);
  return { ...sound, at: rounded(at), from: rounded(from + at - start) || undefined };
}
