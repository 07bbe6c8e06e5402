// Chooses a moment of a bake, or plays through it, and says what the steps and signals are then.

import { button, h, setText } from "../../lib/dom.js";
import { covers, seconds } from "./timeline.js";

/** @import { Timeline } from "./timeline.js" */

const TICKS_A_SECOND = 50;

/**
 * @param {Timeline} timeline
 * @param {(time: number) => void} show
 * @param {AbortSignal} signal
 */
export function scrubber({ duration, step_spans, signals }, show, signal) {
  const slider = h("input", {
    type: "range",
    "aria-label": "Time in the bake",
    max: duration,
    step: 1 / TICKS_A_SECOND,
    oninput: () => seek(slider.valueAsNumber),
  });
  const [clock, steps, levels] = [h("span", { class: "number" }), h("dd"), h("dd")];
  let request = 0;

  const moveTo = (/** @type {number} */ wanted) => {
    const time = Math.min(Math.max(Math.round(wanted * TICKS_A_SECOND) / TICKS_A_SECOND, 0), duration);
    Object.assign(slider, { valueAsNumber: time, ariaValueText: seconds(time) });
    const within = step_spans.filter((span) => covers(span, time, duration));
    const high = signals.filter(({ edges }) => edges.findLast(([at]) => at <= time)?.[1]);
    setText(clock, seconds(time));
    setText(steps, within.map((span) => span.name).join(" › ") || "none");
    setText(levels, high.map((lane) => lane.name).join(", ") || "none");
    show(time);
  };
  const pause = () => {
    cancelAnimationFrame(request);
    play.ariaPressed = "false";
  };
  const seek = (/** @type {number} */ time) => {
    pause();
    moveTo(time);
  };
  const playOn = () => {
    const zero = performance.now() - (slider.valueAsNumber < duration ? slider.valueAsNumber * 1000 : 0);
    const advance = () => {
      moveTo((performance.now() - zero) / 1000);
      if (slider.valueAsNumber < duration) request = requestAnimationFrame(advance);
      else pause();
    };
    play.ariaPressed = "true";
    advance();
  };
  const play = button("Watch", () => (play.ariaPressed === "true" ? pause() : playOn()));
  signal.addEventListener("abort", pause);
  seek(0);

  const element = h(
    "div",
    { class: "stack" },
    h("div", { class: "scrubber" }, h("div", { class: "row spread" }, play, clock), slider),
    h("dl", { class: "moment" }, h("dt", {}, "Step"), steps, h("dt", {}, "Signals on"), levels),
  );
  return { element, seek };
}
