// The sequence in the real show: its start and stop, the step that it is in, and its signals.

import { api, list, path } from "../../lib/api.js";
import { ask } from "../../lib/ask.js";
import { button, fill, h, setText } from "../../lib/dom.js";
import { keepFresh } from "../../lib/fresh.js";
import { worded } from "../../lib/names.js";
import { remedyFor, toast } from "../../lib/toasts.js";
import { keyOf, signalsOf } from "./uses.js";

/** @import { Editor } from "./editor.js" */
/** @typedef {{id: string, state: string, step: string | null, error: string | null, seed: number | null}} Status */
/** @typedef {{name: string, label?: string, kind: string, value: boolean}} Level */

/** @type {Record<string, [label: string, tone: string]>} */
const STATES = {
  idle: ["Not running", ""],
  running: ["Running", "live"],
  finished: ["Finished", ""],
  stopped: ["Stopped", ""],
  failed: ["Failed", "danger"],
};

const SWITCH_OFF = "Switch off and start";

/** @type {(name: string, value: boolean) => Promise<unknown>} */
const setSignal = (name, value) => api.put(path`/signal/${name}`, { value });

/**
 * Sensors and movers cannot be set, and are left out.
 * @param {Set<string>} keys
 */
async function levelsOf(keys) {
  /** @type {Level[]} */
  const levels = await list("/signal");
  return levels.filter(({ name, kind }) => keys.has(keyOf(name)) && kind !== "sensor" && kind !== "device");
}

/**
 * @param {string} id
 * @param {Editor} editor
 * @param {AbortSignal} signal
 */
export function livePanel(id, editor, signal) {
  const route = path`/sequence/${id}`;
  const [badge, failure] = [h("span", { role: "status" }), h("p", { class: "danger", role: "alert" })];
  const switches = h("div", { class: "row", role: "group", "aria-label": "Live signals" });
  /** @type {HTMLElement[]} */
  let toggles = [];
  let shownNames = "";

  const showStatus = async () => {
    // The editor says that it has been deleted.
    const ifGone = (/** @type {{status: number}} */ error) =>
      error.status === 404 ? { state: "idle" } : Promise.reject(error);
    const { state, step, error } = /** @type {Status} */ (await api.get(`${route}/status`).catch(ifGone));
    const [label, tone] = STATES[state];
    setText(failure, error ? await worded(error) : "");
    setText(badge, step && tone ? `${label}: ${step}` : label);
    badge.className = `badge ${tone}`;
    start.disabled = state === "running";
  };

  const toggle = (/** @type {Level} */ { name, label }) => {
    const element = button(label ?? name, () => setSignal(name, element.ariaPressed !== "true"), { class: "signal" });
    return element;
  };
  const showLevels = async () => {
    const levels = await levelsOf(signalsOf(editor.stored()).all);
    const names = JSON.stringify(levels.map(({ name, label }) => [name, label]));
    if (names !== shownNames) {
      [shownNames, toggles] = [names, levels.map(toggle)];
      fill(switches, toggles.length > 0 && h("span", { class: "muted" }, "Signals"), toggles);
    }
    for (const [index, { value }] of levels.entries()) toggles[index].ariaPressed = `${value}`;
  };

  /** A signal that is still on from the last run would never rise. Switching it off may fire a trigger, so this asks. */
  const startAfresh = async () => {
    const high = (await levelsOf(signalsOf(editor.stored()).awaited)).filter(({ value }) => value);
    if (high.length) {
      const title = `Still on: ${high.map(({ name, label }) => label ?? name).join(", ")}`;
      const detail = "The sequence waits for that to come on, which cannot happen until it has gone off.";
      const answer = await ask(title, detail, SWITCH_OFF, "Start as it is");
      if (!answer) return;
      if (answer === SWITCH_OFF) await Promise.all(high.map(({ name }) => setSignal(name, false)));
    }
    await api.post(`${route}/start`);
  };
  const begin = async () => {
    const { refusal } = await editor.whenSaved(startAfresh);
    if (refusal) toast(`It did not start. ${refusal.message}`, "danger", remedyFor(refusal));
  };
  const start = button("Start live", begin);
  const stop = button("Stop sequence", () => api.post(`${route}/stop`));
  keepFresh(showStatus, { news: ["sequence-status"] }, signal);

  const element = h(
    "section",
    { class: "panel", "aria-label": "Live" },
    h("div", { class: "row spread" }, h("h2", {}, "Live"), badge),
    h("div", { class: "row" }, start, stop, h("span", { class: "muted" }, "This moves the real figures.")),
    switches,
    failure,
  );
  return { element, refresh: keepFresh(showLevels, { edits: ["sequence"], news: ["signal"] }, signal) };
}
