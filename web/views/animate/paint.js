// Paints the visible part of the timeline.

import { clock } from "../../lib/format.js";
import { heldAt } from "./clip.js";
import { envelopeOf } from "./envelopes.js";
import { HEAD, RULER } from "./viewport.js";

/** @import { Editor } from "./editor.js" */
/** @import { Row, Viewport } from "./viewport.js" */

/** @typedef {{row: Row, from: number, values: number[]}} Stroke What is being drawn by hand. */

const TICKS_MS = [100, 200, 500, 1000, 2000, 5000, 10_000, 30_000, 60_000, 120_000, 300_000, 900_000, 3_600_000];
const LEAST_TICK_GAP = 70;
const CURVE_WIDTH = 1.5;

export class Painter {
  /** @type {Stroke | null} */
  stroke = null;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Editor} editor
   * @param {Viewport} view
   */
  constructor(canvas, editor, view) {
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
    this.editor = editor;
    this.view = view;
    const style = getComputedStyle(document.documentElement);
    const names = ["page", "panel", "raised", "line", "edge", "text", "muted", "accent", "live", "info"];
    this.colors = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  }

  paint() {
    const { pen, view, editor, colors } = this;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.textBaseline = "middle";
    this.#box(colors.page, 0, 0, view.width, view.height);
    const rows = view.visibleRows;
    for (const row of rows) this.#lane(row);
    if (this.stroke) this.#stroke(this.stroke);
    for (const row of rows) this.#label(row);
    this.#head();
    const x = view.xOf(editor.playhead);
    if (x >= view.gutter) this.#box(editor.mode === "editing" ? colors.text : colors.live, x, 0, 2, view.height);
  }

  /** @param {Row} row */
  #lane(row) {
    if (!row.lane) return;
    const { view, editor, colors } = this;
    const top = row.top - view.top;
    const isSelected = row.group.track && row.lane.key.startsWith(editor.target);
    if (isSelected) this.#range(top, row.height);
    this.#box(colors.line, 0, top + row.height - 1, view.width, 1);

    const { levels, min, max } = row.lane.curve();
    const { values } = levels;
    if (!values.length) return;
    const yOf = (/** @type {number} */ value) => view.yOf(row, (value - min) / (max - min || 1));
    const end = view.xOf((values.length - 1) * editor.period);
    // A track that has ended holds its last pose.
    const held = Math.max(end, view.gutter);
    this.#box(colors.edge, held, yOf(values[values.length - 1]), Math.max(view.xOf(editor.duration) - held, 0), 1);

    const color = !row.group.track ? colors.muted : isSelected && editor.target ? colors.accent : colors.info;
    const frameAt = (/** @type {number} */ x) => Math.floor(view.timeAt(x) / editor.period);
    if (view.scale * editor.period > 1) {
      const from = Math.max(frameAt(view.gutter), 0);
      this.#polyline(color, from, values.subarray(from, frameAt(view.width) + 2), yOf, row.lane.input.step);
    } else {
      this.pen.drawImage(envelopeOf(view, row, row.lane, editor.period, color), view.gutter, top);
    }
  }

  /** @param {Stroke} stroke */
  #stroke({ row, from, values }) {
    const { min = 0, max = 1 } = row.lane?.curve() ?? {};
    this.#polyline(this.colors.text, from, values, (value) => this.view.yOf(row, (value - min) / (max - min || 1)));
  }

  /** @type {(color: string, from: number, values: ArrayLike<number>, yOf: (value: number) => number, isStepped?: boolean | null) => void} */
  #polyline(color, from, values, yOf, isStepped) {
    const { pen, view, editor } = this;
    pen.beginPath();
    for (let index = 0; index < values.length; index++) {
      const x = view.xOf((from + index) * editor.period);
      if (isStepped && index) pen.lineTo(x, yOf(values[index - 1]));
      pen.lineTo(x, yOf(values[index]));
    }
    Object.assign(pen, { strokeStyle: color, lineWidth: CURVE_WIDTH, lineJoin: "bevel" }).stroke();
  }

  /** @param {Row} row */
  #label({ top, height, group, lane }) {
    const { view, editor, colors } = this;
    const y = top - view.top;
    const color = editor.target === (lane ?? group).key ? colors.accent : colors.text;
    if (!lane) {
      this.#box(colors.raised, 0, y, view.width, height);
      this.#text(
        color,
        group.remark ? `${group.name} (${group.remark})` : group.name,
        10,
        y + height / 2,
        view.width,
        600,
      );
      return;
    }
    this.#box(colors.panel, 0, y, view.gutter, height - 1);
    this.#text(color, lane.name, 10, y + height / 2 - 8, view.gutter - 14);
    const value = heldAt(lane.curve().levels.values, editor.frame);
    if (value !== undefined) this.#text(colors.muted, `${Math.round(value)}`, 10, y + height / 2 + 10, view.gutter);
  }

  #head() {
    const { view, editor, colors } = this;
    this.#box(colors.panel, 0, 0, view.width, HEAD);
    this.#range(0, HEAD);
    const tick = TICKS_MS.find((ms) => ms * view.scale >= LEAST_TICK_GAP) ?? LEAST_TICK_GAP / view.scale;
    for (let time = Math.floor(view.timeAt(view.gutter) / tick) * tick; view.xOf(time) < view.width; time += tick) {
      const x = Math.round(view.xOf(time));
      this.#box(colors.edge, x, 6, 1, RULER - 6);
      this.#text(colors.muted, clock(time, tick < 1000 ? 1 : 0), x + 5, RULER / 2, LEAST_TICK_GAP);
    }
    const { peaks, remark } = editor.waveform;
    const [middle, reach] = [(RULER + HEAD) / 2, (HEAD - RULER) / 2 - 4];
    if (!peaks) this.#text(colors.muted, remark, view.gutter + 10, middle, view.room - 10);
    this.pen.fillStyle = colors.muted;
    for (let x = view.gutter; peaks && x < view.width && view.timeAt(x) < peaks.values.length; x++) {
      const to = Math.min(Math.floor(view.timeAt(x + 1)) + 1, peaks.values.length);
      const half = Math.round(peaks.extent(Math.max(Math.floor(view.timeAt(x)), 0), to).high * reach);
      this.pen.fillRect(x, middle - half, 1, 2 * half + 1);
    }
    this.#box(colors.panel, 0, 0, view.gutter, HEAD);
    this.#text(colors.text, "Sound", 10, middle, view.gutter, 600);
    for (const y of [RULER, HEAD]) this.#box(colors.line, 0, y - 1, view.width, 1);
  }

  /** @type {(top: number, height: number) => void} */
  #range(top, height) {
    const { range, period } = this.editor;
    if (!range) return;
    const [left, right] = [range.from, range.to].map((frame) => this.view.xOf(frame * period));
    this.#box(`${this.colors.accent}2a`, left, top, Math.max(right - left, 1), height);
  }

  /** @type {(color: string, x: number, y: number, width: number, height: number) => void} */
  #box(color, x, y, width, height) {
    this.pen.fillStyle = color;
    this.pen.fillRect(x, y, width, height);
  }

  /** @type {(color: string, text: string, x: number, y: number, room: number, weight?: number) => void} */
  #text(color, text, x, y, room, weight = 400) {
    const { pen } = this;
    Object.assign(pen, { fillStyle: color, font: `${weight} 14px system-ui, sans-serif` });
    let shown = text;
    for (let kept = text.length - 1; kept > 0 && pen.measureText(shown).width > room; kept--) {
      shown = `${text.slice(0, kept)}…`;
    }
    pen.fillText(shown, x, y);
  }
}
