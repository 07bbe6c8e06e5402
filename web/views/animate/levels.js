// A curve with its lows and highs at every power of two, so that drawing costs the same at any length and zoom.

/**
 * @param {Float32Array} values
 * @param {(one: number, other: number) => number} choose
 */
function pyramid(values, choose) {
  const levels = [values];
  for (let below = values; below.length > 1; below = levels[levels.length - 1]) {
    const level = new Float32Array(below.length >> 1);
    for (let index = 0; index < level.length; index++) level[index] = choose(below[2 * index], below[2 * index + 1]);
    levels.push(level);
  }
  return levels;
}

export class Levels {
  #lows;
  #highs;

  /** @param {Float32Array} values */
  constructor(values) {
    this.values = values;
    this.#lows = pyramid(values, Math.min);
    this.#highs = pyramid(values, Math.max);
  }

  /**
   * The least and greatest value from one index up to, but without, another.
   * @param {number} from
   * @param {number} to
   */
  extent(from, to) {
    let [low, high] = [Infinity, -Infinity];
    for (let level = 0; from < to; level++, from >>= 1, to >>= 1) {
      if (from & 1) {
        low = Math.min(low, this.#lows[level][from]);
        high = Math.max(high, this.#highs[level][from++]);
      }
      if (to & 1) {
        low = Math.min(low, this.#lows[level][--to]);
        high = Math.max(high, this.#highs[level][to]);
      }
    }
    return { low, high };
  }
}
