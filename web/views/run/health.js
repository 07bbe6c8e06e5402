// How the server is doing, with its problems first.

import { api } from "../../lib/api.js";
import { counted } from "../../lib/format.js";
import { keepFresh } from "../../lib/fresh.js";
import { worded } from "../../lib/names.js";
import { summaryPanel } from "./summary.js";

/** @import { Line } from "./summary.js" */

/**
 * @typedef {object} Status
 * @property {boolean} stopped
 * @property {string[]} stopped_creatures
 * @property {{name: string, connected: boolean, homed: boolean, stopped: boolean, trouble?: string, problem?: string}[]} robots
 * @property {{interface: string, loopback: boolean, unicast: string[], problems: string[]}} sacn
 * @property {{available: boolean, device?: string, problem?: string}} sound
 * @property {{available: boolean, problem?: string}} database
 * @property {number} ticks
 * @property {number} missed_ticks
 * @property {number} problem_count
 * @property {import("../../lib/problems.js").Problem[]} problems The first of them.
 * @property {string[]} warnings These end with the problems' messages.
 */

const RECHECK_MS = 5000;

/** @param {Status["robots"][0]} robot */
function troubleOf({ name, connected, homed, stopped, trouble, problem }) {
  const state = !connected ? "is not connected" : stopped ? "is stopped" : !homed ? "is not homed" : "";
  const cause = trouble ?? problem;
  return state || cause ? [`${name} ${state || "has a problem"}${cause ? `: ${cause}` : ""}`] : [];
}

/** @param {Status} status */
function faultsOf({ sacn, database, robots, stopped_creatures, problems }) {
  return [
    ...sacn.problems.map((problem) => `Output: ${problem}`),
    ...(database.available ? [] : [`The database is away: ${database.problem}`]),
    ...stopped_creatures.map((name) => `${name} is stopped`),
    ...robots.flatMap(troubleOf),
    ...problems.filter(({ severity }) => severity === "error").map(({ message }) => message),
  ];
}

/** @param {Status} status */
function warningsOf({ sacn, sound, warnings, problems }) {
  return [
    ...(sacn.loopback && !sacn.unicast.length ? ["Output stays on the server, and reaches no figure."] : []),
    ...(sound.available ? [] : [`No sound: ${sound.problem ?? "still looking for a device"}`]),
    ...warnings.filter((warning) => !problems.some(({ message }) => message === warning)),
    ...problems.filter(({ severity }) => severity !== "error").map(({ message }) => message),
  ];
}

/** @param {Status} status */
function factsOf({ sacn, sound, ticks, missed_ticks }) {
  return [
    `Output on ${[sacn.interface, ...sacn.unicast].join(", ")}`,
    ...(sound.available ? [`Sound on ${sound.device}`] : []),
    `${missed_ticks.toLocaleString()} of ${ticks.toLocaleString()} frames missed since the start`,
  ];
}

/** @param {AbortSignal} signal */
export function healthPanel(signal) {
  const { element, show } = summaryPanel("Health");
  /** @type {(tone: string, texts: string[]) => Line[]} */
  const inTone = (tone, texts) => texts.map((text) => [text, tone]);
  const ask = async () => {
    /** @type {Status} */
    const status = await api.get("/status");
    const inWords = (/** @type {string[]} */ texts) => Promise.all(texts.map(worded));
    const [faults, warnings] = [await inWords(faultsOf(status)), await inWords(warningsOf(status))];
    const unlisted = status.problem_count - status.problems.length;
    const counts = [
      status.stopped && "Stopped",
      faults.length && counted(faults.length, "fault"),
      warnings.length && counted(warnings.length, "warning"),
      unlisted && `and ${unlisted} more on their cards`,
    ].filter(Boolean);
    const tone = status.stopped || faults.length ? "danger" : warnings.length ? "warning" : "live";
    const lines = [...inTone("danger", faults), ...inTone("warning", warnings), ...inTone("muted", factsOf(status))];
    show([counts.join(", ") || "All is well", tone], lines);
  };
  // A stop, a reset and most new warnings come with a notice.
  keepFresh(ask, { news: ["notice"], edits: ["problem"], everyMs: RECHECK_MS }, signal);
  return element;
}
