// The timing chart: a row for each step, driven figure, limited joint and signal, under one playhead.

import { button, fill, h, setText } from "../../lib/dom.js";
import { covers, grouped, seconds } from "./timeline.js";

/** @import { Lane, Span, Timeline } from "./timeline.js" */
/** @typedef {{kind: string, name: string, spans: (Span & {label?: string})[]}} Row */
/** @typedef {{t: number, kind: "rose" | "fell"}} Edge */
/** @typedef {{name: string, missing: Edge[], extra: Edge[]}} SignalDiff */

/** A row has about this many bars at most, however long the bake is. */
const RESOLUTION = 100;

/** Ten ticks. */
const NARROWEST_SECONDS = 0.2;
const ZOOM_STEP = 4;

/** @type {(lane: Lane, duration: number) => Span[]} */
const highSpans = ({ edges }, duration) =>
  edges.flatMap(([start, level], index) => (level ? [{ start, end: edges[index + 1]?.[0] ?? duration }] : []));

/** @type {(timeline: Timeline) => Row[]} */
function rowsOf({ step_spans, driven, hits, signals, duration }) {
  const limited = grouped(hits, ({ figure, joint }) => `${figure} ${joint}`);
  return [
    ...grouped(step_spans, (span) => span.name).map(([name, spans]) => ({ kind: "step", name, spans })),
    ...driven.map(({ figure, moves }) => ({ kind: "figure", name: figure, spans: moves })),
    ...limited.map(([name, spans]) => ({ kind: "limit", name, spans: spans.toSorted((a, b) => a.start - b.start) })),
    ...signals.map((lane) => ({ kind: "signal", name: lane.name, spans: highSpans(lane, duration) })),
  ];
}

/**
 * Joins bars that are too small to tell apart, and counts them.
 * @param {Row["spans"]} spans
 * @param {number} least
 */
function coarsened(spans, least) {
  /** @type {(Row["spans"][0] & {count: number, lastStart: number})[]} */
  const bars = [];
  for (const span of spans) {
    const last = bars.at(-1);
    if (last && span.start - last.lastStart < least && span.end - span.start < least) {
      Object.assign(last, { end: Math.max(last.end, span.end), count: last.count + 1, lastStart: span.start });
    } else bars.push({ ...span, count: 1, lastStart: span.start });
  }
  return bars;
}

/**
 * Round times, about five of them.
 * @type {(from: number, width: number) => number[]}
 */
function ticksOf(from, width) {
  const power = 10 ** Math.floor(Math.log10(width / 6));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 6 >= width) ?? 10);
  const [first, end] = [Math.ceil(from / step), Math.ceil((from + 0.92 * width) / step)];
  return Array.from({ length: end - first }, (_, index) => Number(((first + index) * step).toFixed(3)));
}

/**
 * @param {Timeline} timeline
 * @param {(time: number) => void} seek
 */
export function timingChart(timeline, seek) {
  // A sequence that waits for nothing takes no time.
  const length = timeline.duration || 1;
  let [from, width, now] = [0, length, 0];
  /** @type {SignalDiff[]} */
  let differences = [];

  const share = (/** @type {number} */ time) => Math.min(Math.max((time - from) / width, 0), 1);
  /** @type {(element: HTMLElement, start: number, end?: number) => HTMLElement} */
  const at = (element, start, end) => {
    element.style.left = `${100 * share(start)}%`;
    if (end !== undefined) element.style.width = `${100 * (share(end) - share(start))}%`;
    return element;
  };
  /** @type {(start: number, end?: number) => boolean} */
  const isInView = (start, end = start) => end >= from && start <= from + width;

  const rows = rowsOf(timeline).map((row) => {
    const track = h("div", { class: "track", role: "img" });
    const name = h("div", { class: "name", title: row.name }, h("small", {}, row.kind), row.name);
    return { ...row, track, element: h("div", { class: `lane of-${row.kind}` }, name, track) };
  });

  /** @param {(typeof rows)[0]} row */
  const drawRow = ({ kind, name, spans, track }) => {
    const inView = spans.filter(({ start, end }) => isInView(start, end));
    const bars = coarsened(inView, width / RESOLUTION).map(({ start, end, label, count }) => {
      const times = `${seconds(start)} to ${seconds(end)}`;
      const bar =
        count > 1
          ? h("span", { class: "span dense", title: `${name}: ${count} times from ${times}` })
          : h("span", { class: "span", title: `${label ?? name}: ${times}` }, label);
      return at(bar, start, end);
    });
    const told = bars.slice(0, 5).map((bar) => bar.title);
    track.ariaLabel = told.join("; ") || (spans.length ? "Not on here" : "Never on");
    const { missing = [], extra = [] } = differences.find((signal) => kind === "signal" && signal.name === name) ?? {};
    // An edge beyond either end of the bake is marked at that end.
    const edges = [...missing, ...extra].filter(({ t }) => isInView(Math.min(Math.max(t, 0), length)));
    fill(
      track,
      bars,
      edges.slice(0, 4 * RESOLUTION).map(({ t }) => at(h("span", { class: "difference" }), t)),
    );
  };

  /** Puts the playhead in the middle, as far as the ends allow. */
  const draw = () => {
    from = Math.min(Math.max(now - width / 2, 0), length - width);
    rows.forEach(drawRow);
    const ticks = ticksOf(from, width).map((time) => at(h("span", { class: "tick" }, `${time} s`), time));
    fill(overlay, ticks, at(playhead, now));
    [zoomOut.disabled, zoomIn.disabled] = [width >= length, width <= NARROWEST_SECONDS];
    setText(hint, chart.querySelector(".dense") ? "A striped bar is many short ones. Zoom in to tell them apart." : "");
  };
  const zoom = (/** @type {number} */ factor) => () => {
    width = Math.min(Math.max(width * factor, NARROWEST_SECONDS), length);
    draw();
  };
  const zoomOut = button("−", zoom(ZOOM_STEP), { "aria-label": "Zoom the chart out" });
  const zoomIn = button("+", zoom(1 / ZOOM_STEP), { "aria-label": "Zoom the chart in" });

  const [playhead, hint] = [h("div", { class: "playhead" }), h("span", { class: "muted" })];
  const follow = (/** @type {PointerEvent} */ event) => {
    if (event.type === "pointerdown") overlay.setPointerCapture(event.pointerId);
    const along = Math.min(Math.max(event.offsetX / overlay.clientWidth, 0), 1);
    if (overlay.hasPointerCapture(event.pointerId)) seek(from + width * along);
  };
  const overlay = h("div", { class: "overlay", onpointerdown: follow, onpointermove: follow });
  const lanes = rows.map((row) => row.element);
  const chart = h("div", { class: "chart", role: "group", "aria-label": "Timing chart" }, lanes, overlay);
  draw();

  return {
    element: h("div", { class: "stack" }, h("div", { class: "row zoom" }, hint, zoomOut, zoomIn), chart),
    /** @param {number} time */
    show(time) {
      now = time;
      if (isInView(time)) at(playhead, time);
      else draw();
      for (const { element, spans } of rows) {
        element.classList.toggle(
          "now",
          spans.some((span) => covers(span, time, timeline.duration)),
        );
      }
    },
    /** @param {SignalDiff[]} signals */
    markDifferences(signals) {
      differences = signals;
      rows.forEach(drawRow);
    },
  };
}
