// Where a lane's keys and their handles are on the canvas.

import { handlesOf, indexAt, mix } from "./keys.js";

/** @import { Key } from "./keys.js" */
/** @import { Row, Viewport } from "./viewport.js" */

/** Keys that are closer than this on average would hide the curve, and could not be told apart. */
const LEAST_SPACING = 8;

/** @type {(view: Viewport, row: Row, keys: Key[], period: number) => {index: number, x: number, y: number}[]} */
export function visibleKeys(view, row, keys, period) {
  const [before, last] = [view.gutter - 1, view.width].map((x) => indexAt(keys, view.timeAt(x) / period));
  if (last - before > view.room / LEAST_SPACING) return [];
  return keys.slice(before + 1, last + 1).map(({ at, value }, offset) => ({
    index: before + 1 + offset,
    x: view.xOf(at * period),
    y: view.yOfValue(row, value),
  }));
}

/**
 * The handles by which the curve reaches a key and leaves it. Each is one half of the ease of the key at `index`.
 * @param {Viewport} view
 * @param {Row} row
 * @param {Key[]} keys
 * @param {number} picked
 * @param {number} period
 */
export function handlesAround(view, row, keys, picked, period) {
  return [picked - 1, picked].flatMap((index) => {
    const [from, to, half] = [keys[index], keys[index + 1], index === picked ? 0 : 2];
    if (!from || !to || from.ease === "step" || from.value === to.value) return [];
    const [across, up] = handlesOf(from.ease).slice(half);
    const [x, y] = [view.xOf(mix(from.at, to.at, across) * period), view.yOfValue(row, mix(from.value, to.value, up))];
    return [{ index, half, x, y }];
  });
}
