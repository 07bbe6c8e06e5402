// Keys and the curve through them. Here their times are in frames; a stored track has them in seconds.

/** @typedef {"smooth" | "linear" | "step" | number[]} Ease Four numbers are a Bézier curve's two handles. */

/**
 * @typedef {object} Key
 * @property {number} at
 * @property {number} value
 * @property {Ease} [ease] The way to the next key.
 * @property {boolean} [isSeam] An edit made it, at a cut. It goes again if the curve is the same without it.
 */

const [THIRD, TWO_THIRDS] = [1 / 3, 2 / 3];
const BISECTIONS = 40;

/** @type {(from: number, to: number, part: number) => number} */
export const mix = (from, to, part) => from + (to - from) * part;

/** @type {(first: number, second: number, t: number) => number} */
const cubic = (first, second, t) => 3 * (1 - t) * t * ((1 - t) * first + t * second) + t ** 3;

/** @param {Ease} [ease] */
export const handlesOf = (ease) =>
  Array.isArray(ease) ? ease : ease === "linear" ? [THIRD, THIRD, TWO_THIRDS, TWO_THIRDS] : [THIRD, 0, TWO_THIRDS, 1];

/**
 * The Bézier curve's own parameter, at a part of the time.
 * @param {number[]} handles
 * @param {number} part
 */
function parameterAt([x1, , x2], part) {
  if (x1 === THIRD && x2 === TWO_THIRDS) return part;
  let [low, high] = [0, 1];
  for (let round = 0; round < BISECTIONS; round++) {
    const middle = (low + high) / 2;
    if (cubic(x1, x2, middle) < part) low = middle;
    else high = middle;
  }
  return (low + high) / 2;
}

/**
 * How much of the way is done after a part of the time.
 * @param {Ease | undefined} ease
 * @param {number} part
 */
export function eased(ease, part) {
  if (ease === "step" || part === 0) return 0;
  if (ease === "linear") return part;
  if (!Array.isArray(ease)) return part * part * (3 - 2 * part);
  return cubic(ease[1], ease[3], parameterAt(ease, part));
}

/**
 * The last key that is not after this time, or -1.
 * @param {Key[]} keys
 * @param {number} at
 */
export function indexAt(keys, at) {
  let [low, high] = [-1, keys.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (keys[middle].at <= at) low = middle;
    else high = middle;
  }
  return low;
}

/**
 * @param {Key[]} keys At least one.
 * @param {number} at
 */
export function valueAt(keys, at) {
  const index = indexAt(keys, at);
  const [from, to] = [keys[index], keys[index + 1]];
  if (!from || !to) return (from ?? to).value;
  return mix(from.value, to.value, eased(from.ease, (at - from.at) / (to.at - from.at)));
}

/**
 * The eases before and after a cut, which together have the shape of the whole.
 * @param {Ease | undefined} ease
 * @param {number} part
 * @returns {(Ease | undefined)[]}
 */
function splitEase(ease, part) {
  if (ease === "step" || ease === "linear") return [ease, ease];
  const handles = handlesOf(ease);
  const t = parameterAt(handles, part);
  const [x, y] = [0, 1].map((axis) => {
    const [first, second] = [handles[axis], handles[axis + 2]];
    const [start, middle, end] = [first * t, mix(first, second, t), mix(second, 1, t)];
    const [before, after] = [mix(start, middle, t), mix(middle, end, t)];
    const cut = mix(before, after, t);
    return [start / cut, before / cut, (after - cut) / (1 - cut), (end - cut) / (1 - cut)];
  });
  return [0, 2].map((side) => {
    const half = [x[side], y[side], x[side + 1], y[side + 1]].map((number) => Number(number.toFixed(6)) + 0);
    return half.every((number) => Math.abs(number) <= MOST_HANDLE) ? half : "linear";
  });
}

/** How far a handle may reach, in rises from one key to the next. */
export const MOST_HANDLE = 10;

/**
 * The same curve, with a key at this time.
 * @param {Key[]} keys
 * @param {number} at
 * @returns {Key[]}
 */
export function cutAt(keys, at) {
  const index = indexAt(keys, at);
  const [from, to] = [keys[index], keys[index + 1]];
  if (from?.at === at) return keys;
  const key = { at, value: Math.round(valueAt(keys, at)), ease: (from ?? to).ease, isSeam: true };
  if (!from || !to || from.value === to.value) return keys.toSpliced(index + 1, 0, key);
  const [before, after] = splitEase(from.ease, (at - from.at) / (to.at - from.at));
  return keys.toSpliced(index, 1, { ...from, ease: before }, { ...key, ease: after });
}

/**
 * Adds a key, or changes the one that is there. A new one has the named ease of the stretch that it is in.
 * @param {Key[]} keys
 * @param {number} at
 * @param {number} value
 */
export function withKey(keys, at, value) {
  const index = indexAt(keys, at);
  if (keys[index]?.at === at) return keys.with(index, { ...keys[index], value });
  const { ease } = keys[Math.max(index, 0)];
  return keys.toSpliced(index + 1, 0, { at, value, ease: Array.isArray(ease) ? undefined : ease });
}

/**
 * Moves a key in time, but not onto or past its neighbours.
 * @param {Key[]} keys
 * @param {number} index
 * @param {Partial<Key>} changes
 */
export function withChangedKey(keys, index, changes) {
  const key = { ...keys[index], ...changes };
  const [earliest, latest] = [(keys[index - 1]?.at ?? -1) + 1, (keys[index + 1]?.at ?? Infinity) - 1];
  const isFixed = changes.at === undefined || earliest > latest;
  return keys.with(index, { ...key, at: isFixed ? keys[index].at : Math.min(Math.max(key.at, earliest), latest) });
}

/** @param {Key[]} keys */
export function withoutIdleSeams(keys) {
  /** @type {Key[]} */
  const kept = [];
  for (const [index, key] of keys.entries()) {
    const [before, after] = [kept.at(-1), keys[index + 1]];
    const isLevel = (before || after) && [before, after].every((other) => !other || other.value === key.value);
    const isHeld = before?.value === key.value && before.ease === "step" && key.ease === "step";
    if (!key.isSeam || !(isLevel || isHeld) || (!before && key.at === 0)) kept.push(key);
  }
  return kept;
}
