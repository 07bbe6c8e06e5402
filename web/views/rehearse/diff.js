// Compares a bake with what really happened: the last live run, or a trace from a file.

import { ApiError, api, path } from "../../lib/api.js";
import { button, field, fill, h, select } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";

/** @import { SignalDiff } from "./chart.js" */
/** @import { Timeline } from "./timeline.js" */

/**
 * @typedef {object} Diff
 * @property {boolean} ok
 * @property {number} max_offset
 * @property {(SignalDiff & {matched: number})[]} signals
 * @property {{severity: string, message: string}[]} findings
 */

const MOST_FINDINGS = 50;

/**
 * @param {Diff} diff
 * @param {string} title
 */
function report({ ok, max_offset, signals, findings }, title) {
  const matched = signals.reduce((sum, signal) => sum + signal.matched, 0);
  const tally = `${counted(matched, "edge")} matched${matched ? `, within ${max_offset.toFixed(3)} s` : ""}.`;
  const items = findings
    .slice(0, MOST_FINDINGS)
    .map(({ severity, message }) => h("li", { class: severity === "error" ? "danger" : "muted" }, message));
  const more = findings.length - items.length;
  return [
    h("p", {}, h("strong", {}, `${title} ${ok ? "agrees with" : "differs from"} the bake.`), ` ${tally}`),
    h("ul", { class: "findings" }, items, more > 0 && h("li", { class: "muted" }, `And ${more} more.`)),
  ];
}

/**
 * @param {Timeline} timeline
 * @param {string} sequenceId
 * @param {(signals: SignalDiff[]) => void} mark
 */
export function diffPanel({ id, signals }, sequenceId, mark) {
  const advice = "Or drop a CSV file here, with the columns t, name and value.";
  const output = h("div", { class: "stack", role: "status" });
  /** @type {{title: string, source: {live: string} | {trace: string}} | undefined} */
  let subject;
  let asked = 0;

  const compare = async (next = subject) => {
    subject = next;
    if (!next || !tolerance.reportValidity()) return;
    const turn = ++asked;
    const request = { ...next.source, tolerance: tolerance.valueAsNumber, align_on: anchor.value || undefined };
    try {
      /** @type {Diff} */
      const diff = await api.post(path`/timeline/${id}/diff`, request);
      if (turn !== asked) return;
      fill(output, report(diff, next.title));
      mark(diff.signals);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      fill(output, h("p", { class: "danger" }, `${next.title} cannot be compared: ${error.message}`));
      mark([]);
    }
  };
  const compareLive = () => compare({ title: "The last live run", source: { live: sequenceId } });
  const compareFile = async (/** @type {File | undefined} */ file) => {
    if (file) await compare({ title: file.name, source: { trace: await file.text() } });
    // Choosing the same file again is then a change too.
    chooser.value = "";
  };

  const onchange = () => compare();
  const tolerance = h("input", { type: "number", min: 0, step: "any", value: 0.05, required: true, onchange });
  const rising = signals.filter(({ edges }) => edges.slice(1).some(([, level]) => level));
  /** @type {[string, string][]} */
  const anchors = rising.map(({ name }) => [name, `First rise of ${name}`]);
  const anchor = select([["", "The start"], ...anchors], { onchange });
  const chooser = h("input", { type: "file", hidden: true, onchange: () => compareFile(chooser.files?.[0]) });

  const ondragover = (/** @type {DragEvent} */ event) => event.preventDefault();
  const ondrop = (/** @type {DragEvent} */ event) => {
    event.preventDefault();
    return compareFile(event.dataTransfer?.files[0]);
  };
  return h(
    "section",
    { class: "panel", "aria-label": "Trace", ondragover, ondrop },
    h("h2", {}, "Compare with a trace"),
    h("div", { class: "row" }, field("Align on", anchor), field("Tolerance (s)", tolerance)),
    h(
      "div",
      { class: "row" },
      button("Last live run", compareLive),
      button("Choose a file…", () => chooser.click()),
      chooser,
      h("span", { class: "muted" }, advice),
    ),
    output,
  );
}
