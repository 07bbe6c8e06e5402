// What a trigger does. The common actions have fields, and any other is shown and kept as it is.

import { list } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { catalog, lookUp } from "./catalog.js";
import { check, choice, derived, number, reference, seconds, text, universe } from "./form.js";
import { entries } from "./layout.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Named } from "./catalog.js" */
/** @typedef {Record<string, unknown>} Action Its one key is its kind. */
/** @typedef {Record<string, string | null>} Arguments */

/**
 * @typedef {object} Stock
 * @property {Named[]} animations
 * @property {Named[]} sounds
 * @property {Named[]} playlists
 * @property {Named[]} sequences
 * @property {Named[]} signals
 * @property {(Named & {patterns: Named[]})[]} fixtures
 */

/**
 * `alone` is the argument that a stored action may have in the place of an object.
 * @type {Record<string, {label: string, alone?: string, fields: (given: Arguments, stock: Stock) => Child[]}>}
 */
const KINDS = {
  play: {
    label: "Play an animation",
    alone: "animation",
    fields: (given, { animations }) => [
      reference("Animation", given, "animation", animations),
      number("Speed", given, "speed", { min: 0.01, max: 100, step: "any", placeholder: 1 }),
      universe("Universe", given, "universe", { placeholder: "home" }),
      check("Loop", given, "loop"),
    ],
  },
  sound: {
    label: "Play a sound",
    alone: "file",
    fields: (given, { sounds }) => [reference("Sound", given, "file", sounds), check("As music", given, "background")],
  },
  pattern: {
    label: "Run a pattern",
    fields: (given, { fixtures }) => [
      reference("Fixture", given, "fixture", fixtures, { after: () => Object.assign(given, { pattern: null }) }),
      derived(
        () => given.fixture,
        () => reference("Pattern", given, "pattern", lookUp(fixtures, given.fixture)?.patterns ?? []),
      ),
      seconds("Stop after", given, "stop_after_ms", { min: 0.001, max: 600, placeholder: "never" }),
    ],
  },
  start_playlist: {
    label: "Start a playlist",
    alone: "playlist",
    fields: (given, { playlists }) => [
      reference("Playlist", given, "playlist", playlists),
      universe("Universe", given, "universe", { placeholder: "home" }),
    ],
  },
  stop_playlist: {
    label: "Stop a playlist",
    alone: "playlist",
    fields: (given, { playlists }) => [
      reference("Playlist", given, "playlist", playlists),
      check("Let the clip finish", given, "finish"),
    ],
  },
  start_sequence: { label: "Start a sequence", alone: "sequence", fields: sequenceFields },
  stop_sequence: { label: "Stop a sequence", alone: "sequence", fields: sequenceFields },
  set: { label: "Set a signal", fields: signalFields },
};

/**
 * @param {Arguments} given
 * @param {Stock} stock
 */
function sequenceFields(given, { sequences }) {
  return [reference("Sequence", given, "sequence", sequences)];
}

/**
 * The signal's name is the key here, and not a value that a control could be bound to.
 * @param {Record<string, unknown>} given
 * @param {Stock} stock
 */
function signalFields(given, { signals }) {
  const [name, level] = Object.entries(given)[0] ?? ["", true];
  const chosen = { name, level };
  const after = () => {
    for (const old of Object.keys(given)) delete given[old];
    given[chosen.name] = chosen.level;
  };
  /** @type {[boolean, string][]} */
  const levels = [
    [true, "On"],
    [false, "Off"],
  ];
  return [
    text("Signal", chosen, "name", { required: true, after, suggestions: signals.map((signal) => [signal.name]) }),
    choice("To", chosen, "level", levels, { after }),
  ];
}

/**
 * @param {Action} action
 * @param {Stock} stock
 */
function fields(action, stock) {
  const [[kind, given]] = Object.entries(action);
  if (!(kind in KINDS) || (kind === "set" && Object.keys(Object(given)).length > 1)) {
    const words = h("p", { class: "muted" }, "This action has no form, and is kept as it is.");
    return [h("div", { class: "kept" }, words, h("code", {}, `${kind} ${JSON.stringify(given)}`))];
  }
  const { alone } = KINDS[kind];
  if (alone && typeof given === "string") action[kind] = { [alone]: given };
  const chosen = { kind };
  const after = () => {
    for (const old of Object.keys(action)) delete action[old];
    action[chosen.kind] = {};
  };
  /** @type {[string, string][]} */
  const kinds = Object.entries(KINDS).map(([name, { label }]) => [name, label]);
  return [
    choice("Do", chosen, "kind", kinds, { after }),
    derived(
      () => chosen.kind,
      () => KINDS[chosen.kind].fields(/** @type {Arguments} */ (action[chosen.kind]), stock),
    ),
  ];
}

/**
 * @param {Action[]} actions
 * @param {Named[]} signals
 */
export async function actionFields(actions, signals) {
  const [fixtures, animations, sounds, playlists, sequences] = await Promise.all([
    /** @type {Promise<Stock["fixtures"]>} */ (list("/fixture")),
    ...["animation", "sound", "playlist", "sequence"].map(catalog),
  ]);
  const stock = { fixtures, animations, sounds, playlists, sequences, signals };
  return entries("Action", actions, { blank: () => ({ play: {} }), fields: (action) => fields(action, stock) });
}
