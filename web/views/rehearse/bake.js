// Bakes a scenario, and lays out what came of it.

import { api, path } from "../../lib/api.js";
import { button, empty, field, fill, h, select, setText } from "../../lib/dom.js";
import { timingChart } from "./chart.js";
import { diffPanel } from "./diff.js";
import { findings } from "./findings.js";
import { posePanel } from "./pose.js";
import { scrubber } from "./scrubber.js";
import { gather, seconds } from "./timeline.js";

/** @import { Editor } from "./editor.js" */
/** @import { Timeline } from "./timeline.js" */

/**
 * @param {Timeline} timeline
 * @param {string} sequenceId
 * @param {AbortSignal} signal
 */
function results(timeline, sequenceId, signal) {
  const seek = (/** @type {number} */ time) => clock.seek(time);
  const [chart, pose] = [timingChart(timeline, seek), posePanel(timeline, signal)];
  const showMoment = (/** @type {number} */ time) => {
    chart.show(time);
    pose?.show(time);
  };
  const clock = scrubber(timeline, showMoment, signal);
  const title = `${timeline.scenario ?? "baseline"}, ${seconds(timeline.duration)}`;
  const heading = h(
    "div",
    { class: "row spread" },
    h("h2", {}, title),
    h("span", { class: "badge" }, "Baked, not live"),
  );
  return [
    h(
      "section",
      { class: "panel", "aria-label": "Result" },
      heading,
      findings(timeline, seek),
      chart.element,
      clock.element,
      pose?.element,
    ),
    diffPanel(timeline, sequenceId, chart.markDifferences),
  ];
}

/**
 * @param {string} id
 * @param {Editor} editor
 * @param {AbortSignal} signal
 */
export function bakePanel(id, editor, signal) {
  const scenario = select([]);
  const limit = h("input", { type: "number", min: 1, value: 120, required: true });
  const note = h("p", { role: "alert" });
  const advice = "A bake shows what the sequence would do, step by step. It moves nothing real.";
  const unbaked = () => empty("Nothing is baked yet", advice);
  const output = h("div", { class: "stack" }, unbaked());
  let [shown, bakedText] = [new AbortController(), ""];
  signal.addEventListener("abort", () => shown.abort());

  /** @type {(text: string, tone?: string) => void} */
  const say = (text, tone = "") => {
    setText(note, text);
    note.className = tone;
  };

  const refresh = () => {
    const [{ value }, names] = [scenario, [...Object.keys(editor.stored().scenarios ?? {}), "baseline"]];
    fill(
      scenario,
      names.map((name) => h("option", { value: name, selected: name === value }, name)),
    );
    const isStale = bakedText && bakedText !== JSON.stringify(editor.stored());
    say(isStale ? "The sequence has changed since this bake. Bake it again." : "", "warning");
  };

  const bake = async () => {
    if (!limit.reportValidity()) return;
    const { answer, refusal } = await editor.whenSaved(async () => {
      say("Baking…", "muted");
      const request = { scenario: scenario.value, max_duration: limit.valueAsNumber };
      return gather(await api.post(path`/sequence/${id}/bake`, request));
    });
    if (signal.aborted) return;
    shown.abort();
    shown = new AbortController();
    bakedText = answer ? JSON.stringify(editor.stored()) : "";
    say(refusal ? `It did not bake. ${refusal}` : "", "danger");
    fill(output, answer ? results(answer, id, shown.signal) : unbaked());
  };

  refresh();
  const controls = [
    field("Scenario", scenario),
    field("At most (s)", limit),
    button("Bake", bake, { class: "primary" }),
  ];
  const form = h("section", { class: "panel", "aria-label": "Bake" }, h("div", { class: "row" }, controls), note);
  return { element: h("div", { class: "stack" }, form, output), refresh };
}
