// Where times and lanes are on the timeline's canvas, in CSS pixels.

import { clamp } from "./clip.js";

/** @import { Group, Lane } from "./lanes.js" */

/** @typedef {{top: number, height: number, group: Group, lane?: Lane}} Row A group's heading, or a lane. */
/** @typedef {{name: string, sounds: number[]}} Voice A row of sound clips, with their indexes. */

export const RULER = 26;
/** The ruler and the waveform, which stay while the lanes scroll. */
export const HEAD = RULER + 62;
export const VOICE_HEIGHT = 44;
const HEADING = 26;
const LOWEST_LANE = 44;
const TALLEST_LANE = 110;
const LANE_PADDING = 5;

export class Viewport {
  width = 0;
  height = 0;
  /** How far it has been scrolled. */
  left = 0;
  top = 0;
  /** Pixels for a millisecond. */
  scale = 1;
  /** @type {Row[]} */
  rows = [];
  /** @type {Voice[]} They lie above the other rows. */
  voices = [];

  /** The width of the names. */
  get gutter() {
    return this.width < 600 ? 84 : 156;
  }

  /** The width of the curves. */
  get room() {
    return Math.max(this.width - this.gutter, 1);
  }

  /**
   * Lays out the rows, taller if they are few, and gives the height of it all.
   * @param {Group[]} groups
   * @param {number} height What there is room for without scrolling.
   * @param {boolean} isRoomy Whether the lanes must be tall enough to draw in.
   */
  arrange(groups, height, isRoomy) {
    const count = groups.reduce((sum, { lanes }) => sum + lanes.length, 0);
    let bottom = HEAD + this.voices.length * VOICE_HEIGHT;
    const share = Math.floor((height - bottom - groups.length * HEADING) / count);
    const laneHeight = isRoomy ? TALLEST_LANE : clamp(share, LOWEST_LANE, TALLEST_LANE);
    this.rows = groups.flatMap((group) =>
      [undefined, ...group.lanes].map((lane) => {
        const row = { top: bottom, height: lane ? laneHeight : HEADING, group, lane };
        bottom += row.height;
        return row;
      }),
    );
    return bottom;
  }

  get visibleRows() {
    return this.rows.filter(({ top, height }) => top + height > this.top + HEAD && top < this.top + this.height);
  }

  /** @param {number} milliseconds */
  xOf(milliseconds) {
    return this.gutter + milliseconds * this.scale - this.left;
  }

  /** @param {number} x */
  timeAt(x) {
    return (x - this.gutter + this.left) / this.scale;
  }

  /** @param {number} y */
  rowAt(y) {
    const place = y + this.top;
    return y < HEAD ? undefined : this.visibleRows.find(({ top, height }) => top <= place && place < top + height);
  }

  /**
   * @param {number} y
   * @returns {Voice | undefined}
   */
  voiceAt(y) {
    return y < HEAD ? undefined : this.voices[Math.floor((y + this.top - HEAD) / VOICE_HEIGHT)];
  }

  /**
   * @param {Row} row
   * @param {number} value One of its lane's.
   */
  yOfValue(row, value) {
    const { min = 0, max = 1 } = row.lane?.curve() ?? {};
    return this.yOf(row, (value - min) / (max - min || 1));
  }

  /**
   * @param {Row} row
   * @param {number} y
   */
  valueAt(row, y) {
    const { min = 0, max = 1 } = row.lane?.curve() ?? {};
    return (
      min + (max - min) * clamp(1 - (y + this.top - row.top - LANE_PADDING) / (row.height - 2 * LANE_PADDING), 0, 1)
    );
  }

  /**
   * @param {Row} row
   * @param {number} part From 0 at the lane's foot to 1 at its top.
   */
  yOf({ top, height }, part) {
    return top - this.top + LANE_PADDING + (1 - clamp(part, 0, 1)) * (height - 2 * LANE_PADDING);
  }
}
