// Joins two people's edits of an animation joint by joint, and says in which joints two versions differ.

import { isEqual, mergeWhole } from "../../lib/merge.js";
import { heldAt, rewrite, unpack, valuesOf, withMetadata } from "./clip.js";
import { soundsOf, withSounds } from "./sound-clips.js";
import { ownerOf, storedKeys, withStoredKeys } from "./tracks.js";

/** @import { Merged } from "../../lib/merge.js" */
/** @import { Clip, Figure, Track } from "./clip.js" */

/** What a person can change. The server fills in the other keys. */
const METADATA = /** @type {const} */ ([
  ["title", "The title"],
  ["sound_file", "The main sound"],
  ["multitrack_audio", "The sound's channels"],
]);

/**
 * Each track by its figure. A second one for the same figure has a key of its own.
 * @param {Clip} clip
 * @param {Figure[]} figures
 */
export function tracksByFigure({ tracks }, figures) {
  /** @type {Map<string, Track>} */
  const all = new Map();
  for (const track of tracks) {
    let key = ownerOf(track, figures)?.id ?? `${track.creature_id}/${track.fixture_id}`;
    while (all.has(key)) key += "+";
    all.set(key, track);
  }
  return all;
}

/**
 * @param {string[]} one
 * @param {string[]} other
 * @param {Figure} figure
 */
export function jointsThatDiffer(one, other, figure) {
  const unpacked = [one, other].map(unpack).sort((first, second) => second.length - first.length);
  return (figure.inputs ?? []).filter((input) => {
    const [longer, shorter] = unpacked.map((frames) => valuesOf(frames, figure, input));
    return longer.some((value, frame) => value !== heldAt(shorter, frame));
  });
}

/**
 * @param {(Track | undefined)[]} sides
 * @param {Figure | undefined} figure
 * @returns {Merged<Track | undefined>}
 */
function mergeTrack([base, mine, theirs], figure) {
  const [was, my, their] = [base, mine, theirs].map(
    (track) => track && { frames: track.frames, keys: track.keys ?? {} },
  );
  const { value, clashes } = mergeWhole([was, my, their], `The track of ${figure?.name ?? "a figure that is gone"}`);
  const whole = { value: value && { ...(theirs ?? mine), ...value }, clashes };
  if (!clashes.length || !base || !mine || !theirs || !figure?.inputs?.length) return whole;
  // After a trim the same frame is another moment.
  if (Math.min(mine.frames.length, theirs.frames.length) < base.frames.length) return whole;
  const { inputs } = figure;
  const changed = (/** @type {Track} */ one, /** @type {Track} */ other) => {
    const moved = jointsThatDiffer(one.frames, other.frames, figure);
    return inputs.filter(
      (input) => moved.includes(input) || !isEqual(storedKeys(one, input), storedKeys(other, input)),
    );
  };
  const [myJoints, theirJoints] = [changed(base, mine), changed(base, theirs)];
  const clashing = changed(mine, theirs).filter((input) => myJoints.includes(input) && theirJoints.includes(input));
  const unpacked = unpack(mine.frames);
  /** @type {Track} */
  let track = {
    ...theirs,
    frames: rewrite(theirs.frames, figure, myJoints, (_, input) => valuesOf(unpacked, figure, input)),
  };
  for (const input of myJoints) track = withStoredKeys(track, input, storedKeys(mine, input));
  return {
    value: { ...track, keys: track.keys ?? {} },
    clashes: clashing.map(({ name }) => `${figure.name}: ${name}`),
  };
}

/**
 * Sounds and markers have no ids, so a changed one counts as removed and added. Two changes of one clash.
 * @template Item
 * @param {Item[][]} sides
 * @param {(item: Item) => string} nameOf
 * @returns {Merged<Item[]>}
 */
function mergeItems([base, mine, theirs], nameOf) {
  const without = (/** @type {Item[]} */ items, /** @type {Item[]} */ others) =>
    items.filter((item) => !others.some((other) => isEqual(item, other)));
  const [removed, added, theyAdded] = [without(base, mine), without(mine, base), without(theirs, base)];
  const [myOwn, theirOwn] = [without(added, theyAdded), without(theyAdded, added)];
  const clashes = [...new Set(without(removed, theirs).map(nameOf))].filter((name) =>
    [...myOwn, ...theirOwn].some((item) => nameOf(item) === name),
  );
  const overruled = theirOwn.filter((item) => clashes.includes(nameOf(item)));
  return { value: [...without(theirs, [...removed, ...overruled]), ...myOwn], clashes };
}

/**
 * @param {[base: Clip, mine: Clip, theirs: Clip]} sides
 * @param {Figure[]} figures
 * @returns {Merged<Clip>}
 */
export function mergeClips(sides, figures) {
  const [base, mine, theirs] = sides;
  if (mine.metadata.milliseconds_per_frame !== theirs.metadata.milliseconds_per_frame) {
    return { value: mine, clashes: ["The whole animation, whose frame rate is another now"] };
  }
  const metadata = METADATA.map(([key, name]) => {
    const [was, my, their] = sides.map((clip) => clip.metadata[key] || undefined);
    return { key, ...mergeWhole([was, my, their], name) };
  });
  const byFigure = sides.map((clip) => tracksByFigure(clip, figures));
  const tracks = [...new Set([...byFigure[2].keys(), ...byFigure[1].keys()])].map((key) => {
    const all = byFigure.map((side) => side.get(key));
    const track = all[2] ?? all[1];
    return mergeTrack(all, track && ownerOf(track, figures));
  });
  const robots = mergeWhole([base.joint_tracks, mine.joint_tracks, theirs.joint_tracks], "The robots' tracks");
  const sounds = mergeItems(sides.map(soundsOf), ({ file }) => `The sound ${file}`);
  const markers = mergeItems(
    sides.map((clip) => clip.markers ?? []),
    ({ name }) => `The marker ${name}`,
  );
  const value = {
    ...theirs,
    metadata: { ...theirs.metadata, ...Object.fromEntries(metadata.map(({ key, value }) => [key, value])) },
    tracks: tracks.flatMap(({ value: track }) => track ?? []),
    joint_tracks: robots.value,
    ...((mine.markers || theirs.markers) && { markers: markers.value.sort((one, other) => one.at - other.at) }),
  };
  const heard = withSounds(value, sounds.value);
  return {
    // A save that left them out would keep theirs.
    value: soundsOf(theirs).length && !theirs.sounds ? withMetadata(heard, { sounds: sounds.value }) : heard,
    clashes: [...metadata, ...tracks, robots, sounds, markers].flatMap(({ clashes }) => clashes),
  };
}
