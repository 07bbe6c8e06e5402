// A joint's slider, with a mark where its stick is.

import { h, setText } from "../dom.js";
import { rangeOf } from "../joints.js";
import { fractionOf } from "./joint.js";
import { aimOf } from "./stick.js";

/** @param {import("./joint.js").Joint} joint */
export function slider(joint) {
  const { input } = joint.binding;
  const [min, max] = rangeOf(input);
  const oninput = () => joint.move(range.valueAsNumber);
  // The arrow keys would take minutes over sixteen bits.
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const direction = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
    if (!direction || input.width !== 2 || event.shiftKey) return;
    event.preventDefault();
    joint.move(joint.get() + direction * Math.ceil((max - min) / 256));
  };
  const range = h("input", { type: "range", min, max, "aria-label": input.name, oninput, onkeydown });
  const [number, hint, mark] = [h("span", { class: "number" }), h("span", { class: "hint" }), h("i")];
  const element = h(
    "div",
    { class: "slider" },
    h("div", { class: "caption" }, h("strong", {}, input.name), hint, number),
    h("div", { class: "track" }, range, mark),
  );

  /**
   * @param {boolean} isHeld
   * @param {Gamepad | undefined} gamepad
   */
  const draw = (isHeld, gamepad) => {
    const [value, aim] = [joint.get(), aimOf(gamepad, joint.binding)];
    const isMet = joint.stick.hasJoint || aim === value;
    range.disabled = !isHeld;
    if (range.valueAsNumber !== value) range.valueAsNumber = value;
    setText(number, `${value}`);
    setText(hint, !isHeld || aim === undefined ? "" : isMet ? "On the gamepad" : "Move the stick to meet it");
    element.classList.toggle("is-met", isHeld && isMet);
    mark.hidden = aim === undefined;
    if (aim !== undefined) mark.style.setProperty("--at", `${fractionOf(input, aim)}`);
  };
  return { element, draw };
}
