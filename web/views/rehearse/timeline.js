// A bake's result, gathered from the server.

import { api, path } from "../../lib/api.js";
import { worded } from "../../lib/names.js";

/** @typedef {{start: number, end: number}} Span Seconds. */
/** @typedef {{name: string, edges: [time: number, level: boolean][]}} Lane */
/** @typedef {Span & {figure: string, joint: string, limit: string}} LimitHit */

/**
 * @typedef {object} Report
 * @property {string} id
 * @property {number} duration
 * @property {number} run_out
 * @property {string | null} scenario
 * @property {string[]} robots
 * @property {(Span & {name: string})[]} step_spans
 * @property {Lane[]} signals
 * @property {Record<string, number>} utilizations
 * @property {string[]} [unmet]
 * @property {string[]} [waiting]
 * @property {string[]} warnings
 */

/** @typedef {{figure: string, joint: string, limit_hits: (Span & {limit: string})[]}} JointReport */
/** @typedef {Awaited<ReturnType<typeof gather>>} Timeline */

/**
 * @template Answer
 * @param {{id: string}} timeline
 * @param {string} name
 * @param {Record<string, string>} [query]
 * @returns {Promise<Answer>}
 */
export const member = ({ id }, name, query = {}) =>
  api.get(`${path`/timeline/${id}/${name}`}?${new URLSearchParams(query)}`);

/** @param {Report} report */
export async function gather(report) {
  /** @type {{joint_report: JointReport[]}} */
  const { joint_report: joints } = await member(report, "joint_report");
  const driven = Object.keys(report.utilizations).filter((figure) => report.utilizations[figure] > 0);
  const movesOf = async (/** @type {string} */ figure) => {
    /** @type {{moves: (Span & {label: string})[]}} */
    const { moves } = await member(report, "moves", { robot: figure });
    return { figure, moves };
  };
  return {
    ...report,
    warnings: await Promise.all(report.warnings.map(worded)),
    /** With the motion that outlasts the last step. */
    duration: report.duration + report.run_out,
    /** Those with joints. */
    figures: [...new Set(joints.map((row) => row.figure))],
    driven: await Promise.all(driven.map(movesOf)),
    /** @type {LimitHit[]} */
    hits: joints.flatMap(({ figure, joint, limit_hits }) => limit_hits.map((hit) => ({ figure, joint, ...hit }))),
  };
}

export const seconds = (/** @type {number} */ time) => `${time.toFixed(2)} s`;

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string} nameOf
 */
export function grouped(items, nameOf) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    if (!groups.get(nameOf(item))?.push(item)) groups.set(nameOf(item), [item]);
  }
  return [...groups];
}

/**
 * A span gives way to the next at its end, unless that is the end of the bake.
 * @type {(span: Span, time: number, duration: number) => boolean}
 */
export const covers = ({ start, end }, time, duration) => start <= time && (time < end || end === duration);
