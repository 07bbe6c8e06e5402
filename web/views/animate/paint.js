// Paints the visible part of the timeline.

import { clock } from "../../lib/format.js";
import { heldAt } from "./clip.js";
import { colourAt } from "./colours.js";
import { isSwitch } from "./curves.js";
import { offValue } from "./edits.js";
import { envelopeOf } from "./envelopes.js";
import { handlesAround, visibleKeys } from "./handles.js";
import { valueAt } from "./keys.js";
import { allSoundsOf, soundsOf, spanOf } from "./sound-clips.js";
import { HEAD, RULER, VOICE_HEIGHT } from "./viewport.js";

/** @import { Editor } from "./editor.js" */
/** @import { Range } from "./edits.js" */
/** @import { Key } from "./keys.js" */
/** @import { Lane } from "./lanes.js" */
/** @import { Levels } from "./levels.js" */
/** @import { SoundClip } from "./sound-clips.js" */
/** @import { Row, Viewport, Voice } from "./viewport.js" */

/**
 * What is being dragged or drawn. The animation itself changes once, when the drag ends.
 * @typedef {object} Ghost
 * @property {Lane} [lane] Where the stroke, the keys or the block is.
 * @property {{from: number, values: number[]}} [stroke]
 * @property {Key[]} [keys]
 * @property {Range} [block]
 * @property {SoundClip[]} [sounds]
 * @property {import("./clip.js").Marker[]} [markers]
 */

const TICKS_MS = [100, 200, 500, 1000, 2000, 5000, 10_000, 30_000, 60_000, 120_000, 300_000, 900_000, 3_600_000];
const LEAST_TICK_GAP = 70;
const CURVE_WIDTH = 1.5;
const COLOUR_STEP = 3;
const MARKER_WIDTH = 120;
export const MARKER_HEIGHT = 20;

export class Painter {
  /** @type {Ghost} */
  ghost = {};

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
    const names = ["page", "panel", "raised", "line", "edge", "text", "muted", "accent", "live", "info", "danger"];
    this.colors = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  }

  paint() {
    const { pen, view, editor, colors } = this;
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.textBaseline = "middle";
    this.#box(colors.page, 0, 0, view.width, view.height);
    const rows = view.visibleRows;
    for (const row of rows) this.#lane(row);
    for (const [index, voice] of view.voices.entries()) this.#voice(voice, HEAD + index * VOICE_HEIGHT - view.top);
    for (const row of rows) this.#label(row);
    this.#head();
    this.#markers();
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

    const { lane } = row;
    const { values, levels, limited } = lane.curve();
    const yOf = (/** @type {number} */ value) => view.yOfValue(row, value);
    const end = view.xOf((values.length - 1) * editor.period);
    // A track that has ended holds its last pose.
    const held = Math.max(end, view.gutter);
    this.#box(colors.edge, held, yOf(values[values.length - 1]), Math.max(view.xOf(editor.duration) - held, 0), 1);

    const color = !row.group.track ? colors.muted : isSelected && editor.target ? colors.accent : colors.info;
    const [from, to] = [Math.max(this.#frameAt(view.gutter), 0), this.#frameAt(view.width) + 2];
    const isClose = view.scale * editor.period > 1;
    if (limited) {
      const bar = (/** @type {number} */ x, /** @type {number} */ width) => {
        this.#box(`${colors.danger}33`, x, top, width, row.height - 1);
        this.#box(colors.danger, x, top, width, 2);
      };
      this.#runs(limited.hits, ({ high }) => high, bar);
      if (isClose) this.#polyline(colors.danger, from, limited.played.subarray(from, to), yOf, lane.input.step);
    }
    if (isSwitch(lane.input)) {
      const off = offValue(lane.input);
      this.#runs(
        levels,
        ({ low, high }) => Math.abs(yOf(high === off ? low : high) - yOf(off)),
        (x, width, height) => this.#box(`${color}99`, x, view.yOf(row, 0) - height, width, height),
      );
    } else if (isClose) {
      this.#polyline(color, from, values.subarray(from, to), yOf);
    } else {
      this.pen.drawImage(envelopeOf(view, row, lane, editor.period, color), view.gutter, top);
    }
    if (this.ghost.lane === lane) this.#ghost(row);
    if (!isSwitch(lane.input) || lane === editor.lane) this.#keys(row, lane, color);
  }

  /** @param {number} x */
  #frameAt(x) {
    return Math.floor(this.view.timeAt(x) / this.editor.period);
  }

  /**
   * Draws each run of columns that have the same measure, unless that is 0.
   * @param {Levels} levels
   * @param {(extent: {low: number, high: number}) => number} measure
   * @param {(x: number, width: number, measure: number) => void} draw
   */
  #runs(levels, measure, draw) {
    const { view } = this;
    let [start, known] = [0, 0];
    for (let x = view.gutter; x <= view.width; x++) {
      const [from, { length }] = [Math.max(this.#frameAt(x), 0), levels.values];
      const isOver = x === view.width || from >= length;
      const now = isOver ? 0 : measure(levels.extent(from, Math.min(Math.max(this.#frameAt(x + 1), from + 1), length)));
      if (now !== known && known) draw(start, x - start, known);
      if (now !== known) [start, known] = [x, now];
    }
  }

  /** @param {Row} row */
  #ghost(row) {
    const { view, pen, colors, editor } = this;
    const { stroke, keys, block } = this.ghost;
    if (stroke) this.#polyline(colors.text, stroke.from, stroke.values, (value) => view.yOfValue(row, value));
    if (block) {
      const [left, right] = [block.from, block.to].map((frame) => view.xOf(frame * editor.period));
      this.#box(`${colors.text}88`, left, row.top - view.top + 3, right - left, row.height - 7);
    }
    if (!keys) return;
    pen.beginPath();
    for (let x = view.gutter; x < view.width; x++)
      pen.lineTo(x, view.yOfValue(row, valueAt(keys, view.timeAt(x) / editor.period)));
    Object.assign(pen, { strokeStyle: colors.text, lineWidth: CURVE_WIDTH }).stroke();
  }

  /** @type {(row: Row, lane: Lane, color: string) => void} */
  #keys(row, lane, color) {
    const { view, pen, colors, editor, ghost } = this;
    const keys = (ghost.lane === lane && ghost.keys) || lane.curve().keys;
    if (!keys) return;
    /** @type {(x: number, y: number, size: number) => void} */
    const diamond = (x, y, size) => {
      pen.moveTo(x - size, y);
      for (const [across, down] of [
        [0, -size],
        [size, 0],
        [0, size],
      ])
        pen.lineTo(x + across, y + down);
    };
    pen.beginPath();
    for (const { x, y } of visibleKeys(view, row, keys, editor.period)) diamond(x, y, 5);
    Object.assign(pen, { fillStyle: color }).fill();
    const picked = lane === editor.lane ? editor.picked("key") : -1;
    if (picked < 0) return;
    const placeOf = (/** @type {Key} */ { at, value }) => [view.xOf(at * editor.period), view.yOfValue(row, value)];
    const [x, y] = placeOf(keys[picked]);
    Object.assign(pen, { fillStyle: colors.text, strokeStyle: colors.text, lineWidth: 1 });
    for (const handle of handlesAround(view, row, keys, picked, editor.period)) {
      pen.beginPath();
      pen.moveTo(x, y);
      pen.lineTo(handle.x, handle.y);
      pen.stroke();
      pen.beginPath();
      pen.arc(handle.x, handle.y, 4, 0, 2 * Math.PI);
      pen.fill();
    }
    pen.beginPath();
    diamond(x, y, 7);
    pen.fill();
  }

  /** @type {(voice: Voice, top: number) => void} */
  #voice({ name, sounds }, top) {
    const { view, editor, colors } = this;
    if (top + VOICE_HEIGHT < HEAD || top > view.height) return;
    if (!editor.target) this.#range(top, VOICE_HEIGHT);
    for (const index of sounds) {
      const sound = (this.ghost.sounds ?? soundsOf(editor.clip))[index];
      const [start, end] = spanOf(sound, editor.bank.lengthOf).map((seconds) => view.xOf(seconds * 1000));
      const [left, right] = [Math.max(start, view.gutter - 3), Math.min(end, view.width + 3)];
      if (right < left) continue;
      const { peaks, remark } = editor.bank.get(sound.file);
      const color = editor.picked("sound") === index ? colors.accent : colors.live;
      this.#box(`${color}30`, left, top + 2, right - left, VOICE_HEIGHT - 5);
      this.#waveform(`${color}88`, sound, top + VOICE_HEIGHT - 16, 12);
      for (const x of [left, right - 3]) this.#box(color, x, top + 2, 3, VOICE_HEIGHT - 5);
      if (right - left > 30)
        this.#text(colors.text, peaks ? sound.file : remark, left + 8, top + 12, right - left - 14);
    }
    this.#box(colors.panel, 0, top, view.gutter, VOICE_HEIGHT);
    this.#text(colors.text, name, 10, top + VOICE_HEIGHT / 2, view.gutter - 14, 600);
    this.#box(colors.line, 0, top + VOICE_HEIGHT - 1, view.width, 1);
  }

  /**
   * @param {string} color
   * @param {SoundClip} sound
   * @param {number} middle
   * @param {number} reach
   */
  #waveform(color, sound, middle, reach) {
    const { view, pen, editor } = this;
    const { peaks } = editor.bank.get(sound.file);
    if (!peaks) return;
    const [start, end] = spanOf(sound, editor.bank.lengthOf).map((seconds) => view.xOf(seconds * 1000));
    const lag = ((sound.at ?? 0) - (sound.from ?? 0)) * 1000;
    pen.fillStyle = color;
    for (let x = Math.ceil(Math.max(start, view.gutter)); x < Math.min(end, view.width); x++) {
      const [from, to] = [x, x + 1].map((edge) => Math.max(Math.floor(view.timeAt(edge) - lag), 0));
      if (from >= peaks.values.length) return;
      const half = Math.round(peaks.extent(from, Math.min(to + 1, peaks.values.length)).high * reach);
      pen.fillRect(x, middle - half, 1, 2 * half + 1);
    }
  }

  #markers() {
    const { view, editor, colors } = this;
    for (const [index, { at, name }] of (this.ghost.markers ?? editor.clip.markers ?? []).entries()) {
      const x = Math.round(view.xOf(at * 1000));
      if (x < view.gutter || x > view.width) continue;
      const color = editor.picked("marker") === index ? colors.accent : colors.info;
      this.#box(`${color}88`, x, RULER, 1, view.height);
      this.#box(color, x, RULER, Math.min(this.pen.measureText(name).width, MARKER_WIDTH) + 10, MARKER_HEIGHT);
      this.#text(colors.page, name, x + 4, RULER + MARKER_HEIGHT / 2, MARKER_WIDTH);
    }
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
      const [lamp] = group.lamps;
      for (let x = view.gutter; lamp && x < Math.min(view.width, view.xOf(editor.duration)); x += COLOUR_STEP) {
        this.#box(colourAt(lamp, Math.max(this.#frameAt(x), 0)), x, y + 4, COLOUR_STEP, height - 8);
      }
      const name = group.remark ? `${group.name} (${group.remark})` : group.name;
      this.#text(color, name, 10, y + height / 2, lamp ? view.gutter - 14 : view.width, 600);
      return;
    }
    this.#box(colors.panel, 0, y, view.gutter, height - 1);
    this.#text(color, lane.name, 10, y + height / 2 - 8, view.gutter - 14);
    const value = heldAt(lane.curve().values, editor.frame);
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
    const [middle, reach] = [(RULER + HEAD) / 2, (HEAD - RULER) / 2 - 4];
    // The clips' own rows scroll away, and keys further down have to be timed by them.
    for (const sound of allSoundsOf(editor.clip)) this.#waveform(colors.muted, sound, middle, reach);
    const main = editor.clip.metadata.sound_file ?? "";
    const { peaks, remark } = editor.bank.get(main);
    if (!peaks && (main || !soundsOf(editor.clip).length)) {
      this.#text(colors.muted, remark, view.gutter + 10, middle, view.room - 10);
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
