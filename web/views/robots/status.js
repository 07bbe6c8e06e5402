// What state a robot is in, and the ways out of a bad one.

import { ApiError, api, path } from "../../lib/api.js";
import { ask } from "../../lib/ask.js";
import { button, h, setText } from "../../lib/dom.js";
import { HOLDERS } from "../../lib/format.js";
import { state } from "../../lib/link.js";
import { hrefOf } from "../../lib/place.js";
import { inPlainWords } from "../../lib/wording.js";

/** @import { Robot, Runtime } from "./robot.js" */

/**
 * @param {Runtime} live
 * @returns {[label: string, tone: string, advice?: string]}
 */
function condition({ connected, stopped, homed, holder, trouble, problem }) {
  if (!connected) return ["Not connected", "danger", problem ?? "Its controller does not answer."];
  if (trouble) return ["Stopped", "danger", `It stopped by itself: ${trouble}. Clear the cause, then reset it.`];
  if (stopped) return ["Stopped", "danger", "It will not move until a reset."];
  if (!homed) return ["Not homed", "warning", "Home it before it can move."];
  return [...HOLDERS[holder], problem];
}

/** @param {Robot} robot */
export function statusPanel({ id, name, link }) {
  const goHome = async () => {
    const detail = "This ends whatever is moving it, and it travels to its home position. Is everyone clear?";
    if (await ask(`Home ${name}?`, detail, "Home")) await api.post(path`/robot/${id}/home`);
  };
  const clearLatch = async () => {
    if (state.isStopped) throw new ApiError(409, "stopped", "The whole show is stopped. Reset that first.");
    const detail = "Anything in the show may then move it again. Is everyone clear?";
    if (await ask(`Reset ${name}?`, detail, "Reset")) await api.post(path`/robot/${id}/reset`);
  };
  const [home, reset] = [button("Home…", goHome), button("Reset robot…", clearLatch)];
  const stop = button("Stop this robot", () => api.post("/stop", { robot_id: id }), { class: "danger" });
  const edit = h("a", { class: "button", href: hrefOf("setup", "robots", id) }, "Edit or delete");
  const [badge, advice] = [h("span", { role: "status" }), h("p", { role: "alert" })];
  const wiring = link.kind === "sim" ? "Simulated: no hardware moves" : `Real hardware, on a ${link.kind} link`;
  const title = h("div", { class: "row" }, h("h2", {}, name), badge, h("span", { class: "muted" }, wiring));
  const element = h(
    "section",
    { class: "panel", "aria-label": "Robot" },
    h("div", { class: "row spread" }, title, h("div", { class: "row" }, edit, home, reset, stop)),
    advice,
  );

  const show = (/** @type {Runtime} */ live) => {
    const [label, tone, words = ""] = condition(live);
    setText(badge, label);
    setText(advice, inPlainWords(words));
    badge.className = `badge ${tone}`;
    Object.assign(advice, { className: tone, hidden: !words });
    home.disabled = live.stopped || !live.connected;
    reset.disabled = !live.stopped;
  };
  return { element, show };
}
