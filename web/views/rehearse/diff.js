// Compares a bake with what really happened: the last live run, or a trace from a file.

import { ApiError, api, path } from "../../lib/api.js";
import { button, field, fill, h, select } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { staleNote } from "../../lib/fresh.js";
import { on } from "../../lib/link.js";
import { worded } from "../../lib/names.js";
import { seconds } from "./timeline.js";
import { keyOf, signalsSetIn } from "./uses.js";

/** @import { SignalDiff } from "./chart.js" */
/** @import { Status } from "./live.js" */
/** @import { Timeline } from "./timeline.js" */

/**
 * @typedef {object} Diff
 * @property {boolean} ok
 * @property {number} shift
 * @property {number} max_offset
 * @property {(SignalDiff & {matched: number})[]} signals
 * @property {{severity: string, code: string, message: string}[]} findings
 */

/**
 * @typedef {object} Baked
 * @property {Timeline} timeline
 * @property {{seed?: number}} [plan] Its scenario.
 * @property {(signals: SignalDiff[]) => void} mark
 * @property {(seed: number) => Promise<Baked>} again
 */

/** @typedef {{title: string, source: {live: string} | {trace: string}}} Subject */

const MOST_FINDINGS = 50;

/**
 * @param {Diff} diff
 * @param {string} title
 * @param {string} anchor
 */
async function report({ ok, shift, max_offset, signals, findings }, title, anchor) {
  const matched = signals.reduce((sum, signal) => sum + signal.matched, 0);
  const tally = `${counted(matched, "edge")} matched${matched ? `, within ${max_offset.toFixed(3)} s` : ""}.`;
  const items = await Promise.all(
    findings
      .slice(0, MOST_FINDINGS)
      .map(async ({ severity, message }) =>
        h("li", { class: severity === "error" ? "danger" : "muted" }, await worded(message)),
      ),
  );
  const more = findings.length - items.length;
  return [
    h("p", {}, h("strong", {}, `${title} ${ok ? "agrees with" : "differs from"} the bake.`), ` ${tally}`),
    anchor &&
      h(
        "p",
        { class: "muted" },
        `Its clock was moved by ${seconds(Math.abs(shift))}, so that ${anchor} first rises as in the bake.`,
      ),
    h("ul", { class: "findings" }, items, more > 0 && h("li", { class: "muted" }, `And ${more} more.`)),
  ];
}

/**
 * The signals that rise, the earliest first.
 * @param {Timeline} timeline
 */
const risers = ({ signals }) =>
  signals
    .flatMap(({ name, edges }) =>
      edges
        .slice(1)
        .filter(([, level]) => level)
        .slice(0, 1)
        .map(([at]) => ({ name, at })),
    )
    .sort((one, other) => one.at - other.at)
    .map(({ name }) => name);

/**
 * @param {string} sequenceId
 * @param {AbortSignal} signal
 */
export function diffPanel(sequenceId, signal) {
  const advice = "Or drop a CSV file here, with the columns t, name and value.";
  const [output, stale] = [
    h("div", { class: "stack", role: "status" }),
    staleNote("Compare again", () => compareLive()),
  ];
  /** @type {Baked} */
  let baked;
  /** @type {Subject | undefined} */
  let subject;
  /** @type {Status | undefined} The live run that the verdict is about. */
  let run;
  /** @type {string | undefined} The user's own choice, which outlasts a bake. */
  let chosen;
  let asked = 0;

  const clear = () => {
    asked++;
    subject = run = undefined;
    fill(output);
    stale.show([]);
  };
  /** @type {(title: string, error: unknown) => void} */
  const refuse = (title, error) => {
    if (!(error instanceof ApiError)) throw error;
    const isForgotten = error.status === 404 && error.original.includes("timeline");
    const why = isForgotten ? "The server no longer has this bake. Bake it again." : error.message;
    fill(output, h("p", { class: "danger" }, `${title} cannot be compared. ${why}`));
    baked.mark([]);
  };

  /** @type {(source: Subject["source"], alignOn: string) => Promise<[Diff, string]>} */
  const judge = async (source, alignOn) => {
    const request = { ...source, tolerance: tolerance.valueAsNumber, align_on: alignOn || undefined };
    try {
      return [await api.post(path`/timeline/${baked.timeline.id}/diff`, request), alignOn];
    } catch (error) {
      // Our own guess at an anchor may be one that the trace lacks.
      if (chosen === undefined && alignOn && Object(error).original?.startsWith("align_on")) return judge(source, "");
      throw error;
    }
  };

  /** A rise that each side has at a time of its own may be only a difference of clocks. */
  const alignment = (/** @type {Diff} */ { signals }) => {
    const hasRise = (/** @type {SignalDiff["extra"]} */ edges) => edges.some(({ kind }) => kind === "rose");
    const moved = signals.filter(({ missing, extra }) => hasRise(missing) && hasRise(extra)).map(({ name }) => name);
    const name = risers(baked.timeline).find((riser) => moved.includes(riser));
    if (!name) return null;
    const align = () => {
      anchor.value = chosen = name;
      return compare();
    };
    return h("div", { class: "row" }, "Did its clock start at another time?", button(`Align on ${name}`, align));
  };

  const compare = async () => {
    if (!subject || !tolerance.reportValidity()) return;
    const [turn, { title, source }] = [++asked, subject];
    try {
      const [diff, alignedOn] = await judge(source, anchor.value);
      const lines = await report(diff, title, alignedOn);
      if (turn !== asked) return;
      const isOverruled = !diff.ok && run && baked.plan?.seed !== undefined && baked.plan.seed !== run.seed;
      const warning = "This scenario has a seed of its own, so the bake may have chosen differently.";
      fill(output, lines, isOverruled && h("p", { class: "warning" }, warning), !alignedOn && alignment(diff));
      baked.mark(diff.signals);
    } catch (error) {
      if (turn === asked) refuse(title, error);
    }
  };

  /** @type {() => Promise<Status>} */
  const status = () => api.get(path`/sequence/${sequenceId}/status`);
  const hearStatus = (/** @type {Status} */ { id, state, step, seed }) => {
    if (!run || id !== sequenceId || (state === run.state && step === run.step && seed === run.seed)) return;
    const isTheSameRun = run.state === "running" && seed === run.seed;
    stale.show([
      state === "idle" ? "the server has restarted" : isTheSameRun ? "the run has gone on" : "it has run again",
    ]);
  };
  const checkRun = async () => run && hearStatus(await status());
  on("sequence-status", hearStatus, signal);
  on("link-up", checkRun, signal);

  const compareLive = async () => {
    const title = "The last live run";
    clear();
    try {
      const latest = await status();
      if (latest.seed === null) throw new ApiError(409, "conflict", "It has not run since the server started.");
      // With any other seed, the bake would not make the run's choices.
      await baked.again(latest.seed);
      [subject, run] = [{ title, source: { live: sequenceId } }, latest];
    } catch (error) {
      return refuse(title, error);
    }
    await compare();
    await checkRun();
  };
  const compareFile = async (/** @type {File | undefined} */ file) => {
    if (!file) return;
    const trace = await file.text();
    // Choosing the same file again is then a change too.
    chooser.value = "";
    clear();
    subject = { title: file.name, source: { trace } };
    await compare();
  };

  const tolerance = h("input", { type: "number", min: 0, step: "any", value: 0.05, required: true, onchange: compare });
  const choose = () => {
    chosen = anchor.value;
    return compare();
  };
  const anchor = select([], { onchange: choose });
  const chooser = h("input", { type: "file", hidden: true, onchange: () => compareFile(chooser.files?.[0]) });

  const ondragover = (/** @type {DragEvent} */ event) => event.preventDefault();
  const ondrop = (/** @type {DragEvent} */ event) => {
    event.preventDefault();
    return compareFile(event.dataTransfer?.files[0]);
  };
  const element = h(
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
    stale.element,
    output,
  );

  /** @param {Baked} latest */
  const reset = (latest) => {
    baked = latest;
    clear();
    const names = risers(baked.timeline);
    const options = names.map((name) => h("option", { value: name }, `First rise of ${name}`));
    fill(anchor, h("option", { value: "" }, "The start"), options);
    if (chosen && !names.includes(chosen)) chosen = undefined;
    // A guest comes when they like. What the sequence itself sets is no anchor, since that would hide its being late.
    const inputs = signalsSetIn(baked.plan);
    anchor.value = chosen ?? names.find((name) => inputs.includes(keyOf(name))) ?? "";
  };
  return { element, reset };
}
