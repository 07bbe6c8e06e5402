// Bakes a scenario, and lays out what came of it.

import { api, path } from "../../lib/api.js";
import { button, empty, field, fill, h, select } from "../../lib/dom.js";
import { staleNote, watchGrounds } from "../../lib/fresh.js";
import { remedyFor } from "../../lib/toasts.js";
import { timingChart } from "./chart.js";
import { diffPanel } from "./diff.js";
import { findings } from "./findings.js";
import { posePanel } from "./pose.js";
import { scrubber } from "./scrubber.js";
import { gather, seconds } from "./timeline.js";
import { groundsOf } from "./uses.js";

/** @import { Editor } from "./editor.js" */
/** @import { Timeline } from "./timeline.js" */
/** @typedef {{scenario: string, max_duration: number, seed?: number}} Request */

/**
 * @param {Timeline} timeline
 * @param {string} title
 * @param {AbortSignal} signal
 */
function results(timeline, title, signal) {
  const seek = (/** @type {number} */ time) => clock.seek(time);
  const [chart, pose] = [timingChart(timeline, seek), posePanel(timeline, signal)];
  const showMoment = (/** @type {number} */ time) => {
    chart.show(time);
    pose?.show(time);
  };
  const clock = scrubber(timeline, showMoment, signal);
  const element = h(
    "section",
    { class: "panel", "aria-label": "Result" },
    h("div", { class: "row spread" }, h("h2", {}, title), h("span", { class: "badge" }, "Baked, not live")),
    findings(timeline, seek),
    chart.element,
    clock.element,
    pose?.element,
  );
  return { element, mark: chart.markDifferences };
}

/**
 * @param {string} id
 * @param {Editor} editor
 * @param {AbortSignal} signal
 */
export function bakePanel(id, editor, signal) {
  const scenario = select([]);
  const limit = h("input", { type: "number", min: 1, value: 120, required: true });
  const advice = "A bake shows what the sequence would do, step by step. It moves nothing real.";
  const output = h("div", { class: "stack" }, empty("Nothing is baked yet", advice));
  const stale = staleNote("Bake again", () => bake());
  /** The latest bake, and what has changed under it. */
  let latest = { life: new AbortController(), changes: /** @type {string[]} */ ([]) };
  signal.addEventListener("abort", () => latest.life.abort());

  const showStale = () =>
    stale.show(latest.changes.length || !editor.hasEdits() ? latest.changes : ["the steps were edited"]);
  const refresh = () => {
    const [{ value }, names] = [scenario, [...Object.keys(editor.stored().scenarios ?? {}), "baseline"]];
    fill(
      scenario,
      names.map((name) => h("option", { value: name, selected: name === value }, name)),
    );
    showStale();
  };

  /**
   * Bakes what is stored.
   * @param {Request} request
   */
  const make = async (request) => {
    latest.life.abort();
    const own = { life: new AbortController(), changes: /** @type {string[]} */ ([]) };
    latest = own;
    const hear = (/** @type {string[]} */ changes) => {
      own.changes = changes;
      showStale();
    };
    const life = AbortSignal.any([signal, own.life.signal]);
    showStale();
    await watchGrounds(await groundsOf(editor.stored()), hear, life);
    const timeline = await gather(await api.post(path`/sequence/${id}/bake`, request));
    life.throwIfAborted();
    const choices = request.seed === undefined ? "" : ", choosing as the live run did";
    const { element, mark } = results(timeline, `${request.scenario}, ${seconds(timeline.duration)}${choices}`, life);
    // The comparison stays in place, so that its button keeps the focus.
    if (diff.element.isConnected) stale.element.nextElementSibling?.replaceWith(element);
    else fill(output, stale.element, element, diff.element);
    const plan = editor.stored().scenarios?.[request.scenario];
    const baked = { timeline, mark, plan, again: (/** @type {number} */ seed) => make({ ...request, seed }) };
    diff.reset(baked);
    return baked;
  };

  const bake = async () => {
    if (!limit.reportValidity()) return;
    const { refusal } = await editor.whenSaved(() => {
      fill(output, h("p", { class: "panel muted", role: "status" }, "Baking…"));
      return make({ scenario: scenario.value, max_duration: limit.valueAsNumber });
    });
    if (!refusal) return;
    const allowLonger = () => {
      limit.valueAsNumber *= 2;
      return bake();
    };
    const remedy =
      Object(refusal).code === "unfinished"
        ? [
            h("p", {}, "Choose a scenario in which that happens, or allow it longer."),
            button("Allow twice as long", allowLonger),
          ]
        : remedyFor(refusal);
    const words = h("p", { class: "danger", role: "alert" }, `It did not bake. ${refusal.message}`);
    fill(output, stale.element, h("div", { class: "panel" }, words, h("div", { class: "row" }, remedy)));
  };

  const diff = diffPanel(id, signal);
  editor.element.addEventListener("input", showStale);
  refresh();
  const controls = [
    field("Scenario", scenario),
    field("Time limit (s)", limit),
    button("Bake", bake, { class: "primary" }),
  ];
  const form = h("section", { class: "panel", "aria-label": "Bake" }, h("div", { class: "row" }, controls));
  return { element: h("div", { class: "stack" }, form, output), refresh };
}
