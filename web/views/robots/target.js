// The form that says where a move goes, and how.

import { button, field, fill, h, select } from "../../lib/dom.js";
import { SYMBOLS, TOOL_AXES } from "./robot.js";

/** @import { Runtime } from "./robot.js" */

/** @type {{label: string, route: string, key: "angles" | "pose"}[]} */
const KINDS = [
  { label: "Joint positions", route: "move_j", key: "angles" },
  { label: "Tool pose, in a straight line", route: "move_l", key: "pose" },
  { label: "Tool pose, by the joints", route: "move_j", key: "pose" },
];

/**
 * @param {() => Runtime} live
 * @param {() => void} onChange
 */
export function targetFields(live, onChange) {
  const kinds = KINDS.filter((kind) => kind.key === "angles" || live().pose);
  const choice = select(kinds.map((kind, index) => [`${index}`, kind.label]));
  const speed = h("input", { type: "number", min: 1, max: 100, value: 25, required: true });
  const numbers = h("div", { class: "target" });
  const chosen = () => kinds[choice.selectedIndex];
  let shownKey = "";

  const copyPresent = () => {
    const { axes, joints, pose } = live();
    shownKey = chosen().key;
    const [parts, values] = shownKey === "pose" && pose ? [TOOL_AXES, pose] : [axes, joints];
    const fields = parts.map(({ name, unit }, index) => {
      const value = Number(values[index].toFixed(2));
      return field(`${name} (${SYMBOLS[unit]})`, h("input", { type: "number", step: "any", required: true, value }));
    });
    fill(numbers, fields);
  };
  const useHere = () => {
    copyPresent();
    onChange();
  };
  copyPresent();
  choice.addEventListener("change", () => chosen().key !== shownKey && copyPresent());

  const how = [field("Move to", choice), field("Speed (%)", speed), button("Use present position", useHere)];
  return {
    element: h("div", { class: "stack", oninput: onChange }, h("div", { class: "row" }, how), numbers),
    read() {
      const { route, key } = chosen();
      const target = [...numbers.querySelectorAll("input")].map((input) => input.valueAsNumber);
      return { route, body: { [key]: target, speed: speed.valueAsNumber / 100 } };
    },
  };
}
