// The timing chart: a row for each step, driven figure, limited joint and signal, under one playhead.

import { h } from "../../lib/dom.js";
import { covers, grouped, seconds } from "./timeline.js";

/** @import { Lane, Span, Timeline } from "./timeline.js" */
/** @typedef {{kind: string, name: string, spans: (Span & {label?: string})[]}} Row */
/** @typedef {{name: string, missing: {t: number}[], extra: {t: number}[]}} SignalDiff */

/** A row has about this many bars at most, however long the bake is. */
const RESOLUTION = 400;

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
 * Joins bars that are too small to tell apart.
 * @type {(spans: Row["spans"], least: number) => Row["spans"]}
 */
function coarsened(spans, least) {
  /** @type {Row["spans"]} */
  const bars = [];
  for (const span of spans) {
    const last = bars.at(-1);
    if (last && span.end - last.end < least) last.end = Math.max(last.end, span.end);
    else bars.push({ ...span });
  }
  return bars;
}

/** Round times, about five of them. */
function ticksOf(/** @type {number} */ duration) {
  const power = 10 ** Math.floor(Math.log10(duration / 6));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 6 >= duration) ?? 10);
  return Array.from({ length: Math.ceil((0.92 * duration) / step) }, (_, index) => Number((index * step).toFixed(3)));
}

/**
 * @param {Timeline} timeline
 * @param {(time: number) => void} seek
 */
export function timingChart(timeline, seek) {
  // A sequence that waits for nothing takes no time.
  const length = timeline.duration || 1;
  const percent = (/** @type {number} */ time) => `${(100 * Math.min(Math.max(time, 0), length)) / length}%`;
  /** @type {(element: HTMLElement, start: number, end?: number) => HTMLElement} */
  const at = (element, start, end) => {
    element.style.left = percent(start);
    if (end !== undefined) element.style.width = percent(end - start);
    return element;
  };

  const rows = rowsOf(timeline).map((row) => {
    const bars = coarsened(row.spans, length / RESOLUTION).map(({ start, end, label }) => {
      const title = `${label ?? row.name}: ${seconds(start)} to ${seconds(end)}`;
      return at(h("span", { class: "span", title }, label), start, end);
    });
    const told = bars.slice(0, 5).map((bar) => bar.title);
    const track = h("div", { class: "track", role: "img", "aria-label": told.join("; ") || "Never on" }, bars);
    const name = h("div", { class: "name", title: row.name }, h("small", {}, row.kind), row.name);
    return { ...row, track, element: h("div", { class: `lane of-${row.kind}` }, name, track) };
  });

  const playhead = h("div", { class: "playhead" });
  const follow = (/** @type {PointerEvent} */ event) => {
    if (event.type === "pointerdown") overlay.setPointerCapture(event.pointerId);
    if (overlay.hasPointerCapture(event.pointerId)) seek((length * event.offsetX) / overlay.clientWidth);
  };
  const ticks = ticksOf(length).map((time) => at(h("span", { class: "tick" }, `${time} s`), time));
  const overlay = h("div", { class: "overlay", onpointerdown: follow, onpointermove: follow }, ticks, playhead);
  const lanes = rows.map((row) => row.element);

  return {
    element: h("div", { class: "chart", role: "group", "aria-label": "Timing chart" }, lanes, overlay),
    /** @param {number} time */
    show(time) {
      at(playhead, time);
      for (const { element, spans } of rows) {
        element.classList.toggle(
          "now",
          spans.some((span) => covers(span, time, timeline.duration)),
        );
      }
    },
    /** @param {SignalDiff[]} signals */
    markDifferences(signals) {
      for (const { name, track } of rows.filter((row) => row.kind === "signal")) {
        for (const old of track.querySelectorAll(".difference")) old.remove();
        const { missing = [], extra = [] } = signals.find((signal) => signal.name === name) ?? {};
        const edges = [...missing, ...extra].slice(0, RESOLUTION);
        track.append(...edges.map(({ t }) => at(h("span", { class: "difference" }), t)));
      }
    },
  };
}
