// What a sequence uses, found in its text.

import { list } from "../../lib/api.js";

/** @import { Ground } from "../../lib/fresh.js" */
/** @import { Sequence } from "./editor.js" */

/**
 * Every key with its value, at any depth.
 * @param {unknown} node
 * @returns {[key: string, value: unknown][]}
 */
const entriesIn = (node) =>
  node && typeof node === "object" ? Object.entries(node).flatMap((entry) => [entry, ...entriesIn(entry[1])]) : [];

/** As the server compares names. */
export const keyOf = (/** @type {unknown} */ name) => `${name}`.trim().toLowerCase();

/** @type {(node: unknown, keys: string[]) => unknown[]} */
const valuesOf = (node, keys) => entriesIn(node).flatMap(([key, value]) => (keys.includes(key) ? [value] : []));

/** The signals that the steps or the scenario's events below `node` set. */
export const signalsSetIn = (/** @type {unknown} */ node) =>
  valuesOf(node, ["set"]).flatMap((levels) => Object.keys(levels ?? {}).map(keyOf));

/** @param {Sequence} sequence */
export function signalsOf({ signals = {}, steps }) {
  const [set, read] = [signalsSetIn(steps), valuesOf(steps, ["signal", "rising", "falling"]).map(keyOf)];
  return {
    all: new Set([...Object.keys(signals).map(keyOf), ...read, ...set]),
    /** Those whose rise it waits for, and that only something outside it can switch off. */
    awaited: new Set(valuesOf(steps, ["rising"]).flatMap((name) => (set.includes(keyOf(name)) ? [] : [keyOf(name)]))),
  };
}

/**
 * The documents on which a bake depends. It has the whole stage, with every creature's idle clips.
 * @param {Sequence} sequence
 * @returns {Promise<Ground[]>}
 */
export async function groundsOf(sequence) {
  const lists = await Promise.all(["/creature", "/playlist", "/animation"].map(list));
  const [creatures, playlists, animations] = /** @type {Record<string, string>[][]} */ (lists);
  /** @type {Set<string>} */
  const mentioned = new Set();
  const mention = (/** @type {unknown} */ node) => {
    for (const [, value] of entriesIn(node)) if (typeof value === "string") mentioned.add(keyOf(value));
  };
  const isMentioned = (/** @type {string[]} */ ...names) => names.some((name) => mentioned.has(keyOf(name)));
  mention([sequence.steps, creatures.map((creature) => creature.idle_animation_ids)]);
  mention(playlists.filter(({ id, name }) => isMentioned(id, name)));
  const played = animations.filter(({ animation_id, title }) => isMentioned(animation_id, title));
  mention(played);
  return [
    { kind: "sequence", id: sequence.id },
    ...played.map(({ animation_id }) => ({ kind: "animation", id: animation_id })),
    ...["playlist", "sound"].map((kind) => ({ kind, only: isMentioned })),
    ...["creature", "fixture", "robot", "obstacle", "scene", "switch"].map((kind) => ({ kind })),
  ];
}
