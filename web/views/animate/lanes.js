// The timeline's rows: a group for each track, with a lane for each joint.

import { rangeOf } from "../../lib/joints.js";
import { findNamed, frameCount, unpack, valuesOf } from "./clip.js";
import { positionAt } from "./joint-tracks.js";
import { Levels } from "./levels.js";

/** @import { Input } from "../../lib/joints.js" */
/** @import { Clip, Figure, Track } from "./clip.js" */
/** @import { JointTrack } from "./joint-tracks.js" */

/** @typedef {{id: string, name: string, channels: {name: string, offset: number}[]}} Fixture */
/** @typedef {{levels: Levels, min: number, max: number}} Curve */
/** @typedef {{key: string, name: string, input: Input, curve: () => Curve}} Lane */

/**
 * @typedef {object} Group
 * @property {string} key Its lanes' keys start with it.
 * @property {string} name
 * @property {string} remark
 * @property {Lane[]} lanes
 * @property {{index: number, figure: Figure}} [track] Only if it can be edited.
 */

/**
 * Decoding waits until it is needed, so that an edit shows at once.
 * @template Made
 * @param {() => Made} make
 */
function once(make) {
  /** @type {Made | undefined} */
  let made;
  return () => {
    made ??= make();
    return made;
  };
}

/**
 * @param {Track} track
 * @param {number} index
 * @param {Figure[]} creatures
 * @param {Fixture[]} fixtures
 * @returns {Group}
 */
function trackGroup({ creature_id, fixture_id, frames }, index, creatures, fixtures) {
  const [creature, fixture] = [findNamed(creatures, creature_id), findNamed(fixtures, fixture_id)];
  const name = (creature ?? fixture)?.name ?? (creature_id || fixture_id || "");
  const declared = creature?.inputs ?? fixture?.channels.map(({ name, offset }) => ({ name, slot: offset, rest: 0 }));
  const inputs = declared?.length
    ? declared
    : [...atob(frames[0] ?? "")].map((_, slot) => ({ name: `+${slot}`, slot }));
  const figure = { id: name, name, channel_offset: 1, ...creature, inputs };
  const unpacked = once(() => unpack(frames));
  const lane = (/** @type {Input} */ input) => {
    const [min, max] = rangeOf(input);
    const curve = once(() => ({ levels: new Levels(valuesOf(unpacked(), figure, input)), min, max }));
    return { key: `${index}/${input.slot}/`, name: input.name, input, curve };
  };
  return {
    key: `${index}/`,
    name,
    remark: fixture_id ? "fixture, not edited here" : creature ? "" : "no such creature",
    lanes: inputs.map(lane),
    track: fixture_id ? undefined : { index, figure },
  };
}

/**
 * @param {JointTrack} track
 * @param {number} index
 * @param {Clip} clip
 * @param {{id: string, name: string}[]} robots
 * @returns {Group}
 */
function robotGroup(track, index, clip, robots) {
  const period = clip.metadata.milliseconds_per_frame / 1000;
  const lane = (/** @type {number} */ _, /** @type {number} */ joint) => {
    const curve = once(() => {
      const sample = (/** @type {number} */ _, /** @type {number} */ frame) => positionAt(track, joint, frame * period);
      const levels = new Levels(new Float32Array(frameCount(clip)).map(sample));
      const { low, high } = levels.extent(0, levels.values.length);
      return { levels, min: low - 1, max: high + 1 };
    });
    const name = `joint ${joint + 1}`;
    return { key: `robot ${index}/${joint}/`, name, input: { name, slot: joint }, curve };
  };
  const name = findNamed(robots, track.robot_id)?.name ?? track.robot_id;
  return { key: `robot ${index}/`, name, remark: "robot, not edited here", lanes: track.positions[0].map(lane) };
}

/** @typedef {{creatures: Figure[], fixtures: Fixture[], robots: {id: string, name: string}[]}} Cast */

/**
 * @param {Clip} clip
 * @param {Cast} cast
 */
export const groupsOf = (clip, { creatures, fixtures, robots }) => [
  ...clip.tracks.map((track, index) => trackGroup(track, index, creatures, fixtures)),
  ...(clip.joint_tracks ?? []).map((track, index) => robotGroup(track, index, clip, robots)),
];
