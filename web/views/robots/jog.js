// Where each joint and the tool are, with a pair of jog buttons for each.

import { field, h, select, setText } from "../../lib/dom.js";
import { Jogger } from "./jogger.js";
import { measure, TOOL_AXES } from "./robot.js";

/** @import { Axis, Robot, Runtime } from "./robot.js" */

const PERCENTS = [2, 5, 10, 25, 50, 100];

/**
 * @param {Robot} robot
 * @param {AbortSignal} signal
 */
export function jogPanel({ id, runtime }, signal) {
  const jogger = new Jogger(id, signal);
  const speed = select(
    PERCENTS.map((percent) => [`${percent / 100}`, `${percent} %`]),
    { value: "0.1" },
  );

  /**
   * @param {Pick<Axis, "name" | "unit"> & Partial<Axis>} axis
   * @param {{joint: number} | {tool: string}} what
   */
  const row = ({ name, unit, min, max }, what) => {
    const number = h("span", { class: "number" });
    const range = "joint" in what && h("meter", { min, max, "aria-label": `${name} within its range` });
    const towards = (/** @type {number} */ sign) => () => ({ ...what, speed: sign * Number(speed.value) });
    const element = h(
      "div",
      { class: "axis" },
      jogger.button("−", `Jog ${name} minus`, towards(-1)),
      h("div", {}, h("div", { class: "row spread" }, h("strong", {}, name), number), range),
      jogger.button("+", `Jog ${name} plus`, towards(1)),
    );
    const show = (/** @type {number} */ value) => {
      setText(number, measure(value, unit));
      if (range) range.value = value;
    };
    return { element, show };
  };
  const joints = runtime.axes.map((axis, joint) => row(axis, { joint }));
  const tool = runtime.pose ? TOOL_AXES.map((axis) => row(axis, { tool: axis.name.toLowerCase() })) : [];

  const groups = Object.entries({ Joints: joints, "Tool, in the world": tool })
    .filter(([, rows]) => rows.length > 0)
    .map(([title, rows]) =>
      h(
        "fieldset",
        {},
        h("legend", { class: "muted" }, title),
        rows.map((made) => made.element),
      ),
    );
  const element = h(
    "section",
    { class: "panel", "aria-label": "Jog" },
    h("div", { class: "row spread heading" }, h("h2", {}, "Jog"), field("Jog speed", speed)),
    h("div", { class: "groups" }, groups),
    h("p", { class: "muted" }, "It moves while you hold a button, or Space or Enter on one."),
  );

  const show = (/** @type {Runtime} */ live) => {
    if (!live.ready) jogger.release();
    for (const group of groups) group.disabled = !live.ready;
    for (const [index, shown] of joints.entries()) shown.show(live.joints[index]);
    for (const [index, shown] of tool.entries()) shown.show(live.pose?.[index] ?? 0);
  };
  return { element, show };
}
