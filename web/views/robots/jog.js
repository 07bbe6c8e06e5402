// Where each joint and the tool are, with a pair of jog buttons for each.

import { field, h, select, setText } from "../../lib/dom.js";
import { frameOfPose } from "../../lib/scene/frames.js";
import { Jogger } from "./jogger.js";
import { measure, TOOL_AXES } from "./robot.js";

/** @import { Axis, Robot, Runtime } from "./robot.js" */

const PERCENTS = [2, 5, 10, 25, 50, 100];

const TURNING =
  "The wrist is straight, so it must turn before the tool can go that way. Keep holding; a higher jog speed is quicker.";

/**
 * Whether the joints have turned against each other, and left the tool where it was.
 * @type {(before: Runtime, after: Runtime) => boolean}
 */
function hasOnlyTurned(before, after) {
  if (!before.pose || !after.pose) return false;
  /** @type {(one: number[], other: number[]) => number} */
  const gap = (one, other) => Math.max(...one.map((value, index) => Math.abs(value - other[index])));
  const frames = [before.pose, after.pose].map((pose) => frameOfPose([0, 0, 0, ...pose.slice(3)]));
  const isStill = gap(before.pose.slice(0, 3), after.pose) < 0.1 && gap(frames[0], frames[1]) < 0.002;
  return isStill && gap(before.joints, after.joints) > 1;
}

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
  const note = h("p", { class: "news turning", role: "status" });
  const element = h(
    "section",
    { class: "panel", "aria-label": "Jog" },
    h("div", { class: "row spread heading" }, h("h2", {}, "Jog"), field("Jog speed", speed)),
    h("div", { class: "groups" }, groups),
    h("p", { class: "muted" }, "It moves while you hold a button, or Space or Enter on one."),
    note,
  );

  /** The latest press, and the arm as it found it. */
  let pressed = { jog: jogger.jog, live: runtime };
  const show = (/** @type {Runtime} */ live) => {
    if (!live.ready) jogger.release();
    if (pressed.jog !== jogger.jog) pressed = { jog: jogger.jog, live };
    setText(note, pressed.jog && "tool" in pressed.jog && hasOnlyTurned(pressed.live, live) ? TURNING : "");
    for (const group of groups) group.disabled = !live.ready;
    for (const [index, shown] of joints.entries()) shown.show(live.joints[index]);
    for (const [index, shown] of tool.entries()) shown.show(live.pose?.[index] ?? 0);
  };
  return { element, show };
}
