// The sequence in the real show: its start and stop, the step that it is in, and its signals.

import { api, list, path } from "../../lib/api.js";
import { attempt, button, fill, h, setText } from "../../lib/dom.js";
import { on } from "../../lib/link.js";

/** @import { Editor } from "./editor.js" */
/** @typedef {{id: string, state: string, step: string | null, error: string | null}} Status */
/** @typedef {{name: string, value: boolean}} Level */

/** @type {Record<string, [label: string, tone: string]>} */
const STATES = {
  idle: ["Not running", ""],
  running: ["Running", "live"],
  finished: ["Finished", ""],
  stopped: ["Stopped", ""],
  failed: ["Failed", "danger"],
};

/**
 * @param {string} id
 * @param {Editor} editor
 * @param {AbortSignal} signal
 */
export function livePanel(id, editor, signal) {
  const route = path`/sequence/${id}`;
  const badge = h("span", { role: "status" });
  const alert = () => h("p", { class: "danger", role: "alert" });
  const [failure, problem] = [alert(), alert()];
  const switches = h("div", { class: "row", role: "group", "aria-label": "Live signals" });
  /** @type {Map<string, HTMLElement>} */
  let toggles = new Map();
  let heard = 0;

  const showStatus = (/** @type {Status} */ { state, step, error }) => {
    const [label, tone] = STATES[state];
    setText(badge, step && tone ? `${label}: ${step}` : label);
    badge.className = `badge ${tone}`;
    setText(failure, error ?? "");
    start.disabled = state === "running";
  };
  const showLevel = (/** @type {Level} */ { name, value }) => {
    toggles.get(name.toLowerCase())?.setAttribute("aria-pressed", `${value}`);
  };

  const toggle = (/** @type {string} */ name) => {
    const flip = () => api.put(path`/signal/${name}`, { value: element.ariaPressed !== "true" });
    const element = button(name, flip, { class: "signal" });
    return element;
  };
  const refresh = async () => {
    const names = Object.keys(editor.stored().signals ?? {});
    toggles = new Map(names.map((name) => [name.toLowerCase(), toggle(name)]));
    fill(switches, names.length > 0 && h("span", { class: "muted" }, "Signals"), [...toggles.values()]);
    const turn = heard;
    /** @type {Status} */
    const status = await api.get(`${route}/status`);
    if (turn === heard) showStatus(status);
    /** @type {Level[]} */
    const levels = await list("/signal");
    levels.forEach(showLevel);
  };

  const begin = async () => {
    const { refusal } = await editor.whenSaved(() => api.post(`${route}/start`));
    setText(problem, refusal ? `It did not start. ${refusal}` : "");
  };
  const start = button("Start live", begin);
  const stop = button("Stop sequence", () => api.post(`${route}/stop`));

  const hearStatus = (/** @type {Status} */ status) => {
    if (status.id !== id) return;
    heard++;
    showStatus(status);
  };
  on("sequence-status", hearStatus, signal);
  on("signal", showLevel, signal);
  on("link-up", refresh, signal);
  attempt(refresh);

  const element = h(
    "section",
    { class: "panel", "aria-label": "Live" },
    h("div", { class: "row spread" }, h("h2", {}, "Live"), badge),
    h("div", { class: "row" }, start, stop, h("span", { class: "muted" }, "This moves the real figures.")),
    switches,
    failure,
    problem,
  );
  return { element, refresh: () => attempt(refresh) };
}
