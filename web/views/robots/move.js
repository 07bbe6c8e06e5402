// A planned move: previewed first, and run only while that preview is still true.

import { ApiError, api, path } from "../../lib/api.js";
import { button, field, fill, h, setText } from "../../lib/dom.js";
import { staleNote, watchGrounds } from "../../lib/fresh.js";
import { on } from "../../lib/link.js";
import { remedyFor } from "../../lib/toasts.js";
import { measure } from "./robot.js";
import { targetFields } from "./target.js";

/** @import { LiveRobot, Robot } from "./robot.js" */
/** @typedef {{duration: number, times: number[], joints: number[][]}} Plan */
/** @typedef {{plan: Plan, index: number}} Preview With the moment of it to show. */

const UNHEARD = "The connection was lost. If the move got through, the arm goes on to its target.";
const UNSETTLED = "Wait until it stands still: a plan starts from where it is.";
const FIRST_ADVICE = "Set a target and preview it. Nothing moves until you run it.";

/**
 * @param {Robot} robot
 * @param {(preview: Preview | null) => void} showPreview
 * @param {AbortSignal} signal
 */
export function movePanel({ id, runtime }, showPreview, signal) {
  let live = runtime;
  /** @type {LiveRobot[]} */
  let arms = [];
  /**
   * Where each arm stood when the verdict that is shown was asked for.
   * @type {{life: AbortController, places: Map<string, string>} | null}
   */
  let verdict = null;
  signal.addEventListener("abort", () => verdict?.life.abort());
  /**
   * The latest preview, which has no plan until the server has answered.
   * @type {{route: string, body: object, plan?: Plan} | null}
   */
  let offer = null;
  let isRunning = false;

  const [words, moment] = [h("p", { role: "status" }), h("p", { class: "muted" })];
  const [remedy, stale] = [h("div", { class: "row" }), staleNote("Preview again", () => element.requestSubmit())];
  const slider = h("input", { type: "range", min: 0, oninput: () => showMoment() });
  const along = h("div", {}, field("Look along the plan", slider), moment);

  /** @type {(text: string, tone?: string) => void} */
  const say = (text, tone = "muted") => {
    setText(words, text);
    words.className = tone;
    fill(remedy);
    along.hidden = !offer?.plan;
    showButtons();
  };
  const showButtons = () => {
    preview.disabled = isRunning;
    run.disabled = !offer?.plan || !live.ready;
    brake.disabled = !isRunning && live.holder !== "move";
  };
  const showMoment = () => {
    if (!offer?.plan) return;
    const [plan, index] = [offer.plan, slider.valueAsNumber];
    const joints = live.axes.map(({ name, unit }, joint) => `${name} ${measure(plan.joints[index][joint], unit)}`);
    slider.ariaValueText = `${plan.times[index].toFixed(2)} s`;
    setText(moment, `At ${slider.ariaValueText}: ${joints.join(", ")}`);
    showPreview({ plan, index });
  };
  const dropVerdict = () => {
    verdict?.life.abort();
    verdict = offer = null;
    stale.show([]);
  };
  /** @type {(why: string, tone?: string) => void} */
  const withdraw = (why, tone) => {
    dropVerdict();
    showPreview(null);
    say(why, tone);
  };
  const expire = (/** @type {string[]} */ causes) => {
    withdraw("");
    stale.show(causes);
  };
  /** @type {(lead: string, error: Error) => void} */
  const refuse = (lead, error) => {
    offer = null;
    say(`${lead} ${error.message}`, "danger");
    fill(remedy, remedyFor(error));
  };

  const propose = async (/** @type {Event} */ event) => {
    event.preventDefault();
    if (live.moving) return withdraw(UNSETTLED, "warning");
    const { route, body } = target.read();
    withdraw("Planning…");
    const asked = { route: path`/robot/${id}/${route}`, body };
    offer = asked;
    verdict = { life: new AbortController(), places: new Map(arms.map((arm) => [arm.id, `${arm.joints}`])) };
    try {
      await watchGrounds([{ kind: "obstacle" }, { kind: "robot" }], expire, verdict.life.signal);
      /** @type {Plan} */
      const plan = await api.post(asked.route, { ...body, dry_run: true });
      if (offer !== asked) return;
      offer.plan = plan;
      slider.max = `${plan.times.length - 1}`;
      slider.value = slider.max;
      showMoment();
      say(`The way is clear, and takes ${plan.duration.toFixed(2)} s. Nothing has moved yet.`, "warning");
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (offer === asked) refuse("It cannot make this move.", error);
    }
  };

  const carryOut = async () => {
    if (!offer?.plan) return;
    const { route, body } = offer;
    // The plan stays in the picture while the arm follows it.
    dropVerdict();
    isRunning = true;
    say("Moving…", "live");
    brake.focus();
    const failure = await api.post(route, body).then(
      () => null,
      (/** @type {Error} */ error) => error,
    );
    isRunning = false;
    const hasFocus = document.activeElement === brake;
    withdraw("It has arrived.");
    if (failure instanceof ApiError && failure.status === 0) say(UNHEARD, "warning");
    else if (failure) refuse("The move did not finish.", failure);
    if (hasFocus) preview.focus();
  };

  const target = targetFields(
    () => live,
    () => isRunning || withdraw(FIRST_ADVICE),
  );
  const preview = h("button", {}, "Preview");
  const run = button("Run this move", carryOut, { class: "primary" });
  const brake = button("Cancel moves", () => api.post(path`/robot/${id}/stop`));
  const buttons = h("div", { class: "row" }, preview, run, brake);
  const form = { class: "panel", "aria-label": "Move", onsubmit: propose };
  /** @type {HTMLFormElement} */
  const element = h("form", form, h("h2", {}, "Move"), target.element, buttons, stale.element, words, remedy, along);
  say(FIRST_ADVICE);
  on("link-down", () => offer && withdraw(FIRST_ADVICE), signal);

  /**
   * @param {LiveRobot} latest
   * @param {LiveRobot[]} all
   */
  const show = (latest, all) => {
    const goesOn = (latest.ready && !live.ready) || (latest.moving && !live.moving);
    // "It has arrived" and "it is stopped" hold only until the next move or reset.
    const isOver = words.textContent === UNSETTLED ? !latest.moving : goesOn && words.textContent !== UNHEARD;
    [live, arms] = [latest, all.filter((arm) => arm.pose || arm.id === id)];
    const places = verdict?.places;
    const moved = arms.filter((arm) => places?.has(arm.id) && places.get(arm.id) !== `${arm.joints}`);
    if (moved.some((arm) => arm.id === id)) expire(["it has moved since that preview"]);
    // The server checks the move again when it is run, so an arm that never rests does not forbid it.
    else if (moved.length) stale.show(moved.map(({ name }) => `${name} has moved`));
    else if (isOver && !offer && !isRunning) withdraw(FIRST_ADVICE);
    showButtons();
  };
  return { element, show };
}
