// A touch pad. Joints follow a finger's movement and not its place, so that touching it moves nothing.

import { h, setText } from "../dom.js";
import { rangeOf } from "../joints.js";
import { fractionOf } from "./joint.js";

/** @import { Joint } from "./joint.js" */

/** @type {Record<string, [across: number, up: number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ARROW_STEP = 0.02;

/**
 * @param {string} name As the mapping has it.
 * @param {Joint[]} joints All of the creature's.
 */
export function pad(name, joints) {
  const along = (/** @type {string} */ direction) =>
    joints.filter((joint) => joint.binding.swipe === `${name} ${direction}`);

  /** @type {Map<Joint, number>} What rounding has left over, without which a slow finger would move nothing. */
  const remainders = new Map();
  /**
   * @param {string} direction
   * @param {number} distance In widths of the pad.
   */
  const push = (direction, distance) => {
    for (const joint of distance ? along(direction) : []) {
      const [min, max] = rangeOf(joint.binding.input);
      const exact = distance * (max - min) * (joint.binding.inverted ? -1 : 1) + (remainders.get(joint) ?? 0);
      remainders.set(joint, exact - Math.round(exact));
      joint.move(joint.get() + Math.round(exact));
    }
  };

  /** @type {PointerEvent | null} The latest news of the finger that is down. */
  let finger = null;
  const onpointerdown = (/** @type {PointerEvent} */ event) => {
    if (finger || event.button !== 0 || surface.ariaDisabled === "true") return;
    finger = event;
    surface.setPointerCapture(event.pointerId);
  };
  const onpointermove = (/** @type {PointerEvent} */ event) => {
    if (event.pointerId !== finger?.pointerId) return;
    push("across", (event.clientX - finger.clientX) / surface.clientWidth);
    push("up", (finger.clientY - event.clientY) / surface.clientHeight);
    finger = event;
  };
  const onlostpointercapture = (/** @type {PointerEvent} */ event) => {
    if (event.pointerId === finger?.pointerId) finger = null;
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    push("across", ARROWS[event.key][0] * ARROW_STEP);
    push("up", ARROWS[event.key][1] * ARROW_STEP);
  };

  const [puck, caption] = [h("i"), h("p", { class: "muted" })];
  const handlers = { onpointerdown, onpointermove, onlostpointercapture, onkeydown };
  const surface = h("div", { class: "surface", role: "application", ...handlers }, puck);
  const element = h("div", { class: "pad" }, surface, caption);

  const placeOf = (/** @type {Joint[]} */ [first]) => {
    const fraction = first ? fractionOf(first.binding.input, first.get()) : 0.5;
    return first?.binding.inverted ? 1 - fraction : fraction;
  };
  const namesOf = (/** @type {Joint[]} */ some) =>
    some.map((joint) => joint.binding.input.name).join(", ") || "nothing";

  const draw = (/** @type {boolean} */ isHeld) => {
    const [across, up] = [along("across"), along("up")];
    if (!isHeld) finger = null;
    element.hidden = across.length + up.length === 0;
    surface.ariaLabel = `${name}: left and right move ${namesOf(across)}; up and down move ${namesOf(up)}`;
    surface.ariaDisabled = `${!isHeld}`;
    surface.tabIndex = isHeld ? 0 : -1;
    setText(caption, `↔\u00a0${namesOf(across)}\u2003↕\u00a0${namesOf(up)}`);
    puck.style.setProperty("--across", `${placeOf(across)}`);
    puck.style.setProperty("--up", `${placeOf(up)}`);
  };
  return { element, draw };
}
