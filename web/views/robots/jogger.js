// Jogging: an arm moves for as long as a button is held, and anything that casts doubt on that lets go.

import { h } from "../../lib/dom.js";
import { on, send } from "../../lib/link.js";

/** @typedef {({joint: number} | {tool: string}) & {speed: number}} Jog */

/** The server brakes after three of these are missed. */
const REPEAT_MS = 100;

/** A finger that is only scrolling has moved on by then, which cancels its pointer. */
const TOUCH_DELAY_MS = 200;

const isPress = (/** @type {KeyboardEvent} */ { key }) => key === " " || key === "Enter";

export class Jogger {
  /** @type {{button: HTMLElement, jog: Jog, timer: number} | null} */
  #held = null;
  #robot;
  #touchTimer = 0;

  /**
   * @param {string} robotId
   * @param {AbortSignal} signal
   */
  constructor(robotId, signal) {
    this.#robot = robotId;
    const release = () => this.release();
    signal.addEventListener("abort", release);
    document.addEventListener("visibilitychange", release, { signal });
    addEventListener("blur", release, { signal });
    on("link-down", release, signal);
  }

  /**
   * @param {string} text
   * @param {string} label
   * @param {() => Jog} jog Asked at each press.
   */
  button(text, label, jog) {
    const release = (/** @type {Event} */ event) => {
      if (event.type !== "blur") clearTimeout(this.#touchTimer);
      if (this.#held?.button === button) this.release();
    };
    const onpointerdown = (/** @type {PointerEvent} */ event) => {
      if (event.button !== 0 || button.matches(":disabled")) return;
      button.setPointerCapture(event.pointerId);
      this.release();
      if (event.pointerType !== "touch") this.#hold(button, jog());
      else this.#touchTimer = setTimeout(() => this.#hold(button, jog()), TOUCH_DELAY_MS);
    };
    const handlers = {
      onpointerdown,
      onpointerup: release,
      onpointercancel: release,
      onlostpointercapture: release,
      // A key that is still down after a release by other means must not take hold again.
      onkeydown: (/** @type {KeyboardEvent} */ event) => isPress(event) && !event.repeat && this.#hold(button, jog()),
      onkeyup: release,
      onblur: release,
      // A long touch would open it.
      oncontextmenu: (/** @type {Event} */ event) => event.preventDefault(),
    };
    const button = h("button", { type: "button", class: "jog", "aria-label": label, ...handlers }, text);
    return button;
  }

  /** It is a new object for each press. */
  get jog() {
    return this.#held?.jog;
  }

  release() {
    clearTimeout(this.#touchTimer);
    if (!this.#held) return;
    const { button, jog, timer } = this.#held;
    this.#held = null;
    clearInterval(timer);
    button.classList.remove("held");
    this.#send({ ...jog, speed: 0 });
  }

  /**
   * @param {HTMLElement} button
   * @param {Jog} jog
   */
  #hold(button, jog) {
    this.release();
    if (document.hidden || !this.#send(jog)) return;
    this.#held = { button, jog, timer: setInterval(() => this.#send(jog) || this.release(), REPEAT_MS) };
    button.classList.add("held");
  }

  /** @param {Jog} jog */
  #send(jog) {
    return send("jog", { robot_id: this.#robot, ...jog });
  }
}
