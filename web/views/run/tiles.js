// The large buttons.

import { button, h, setText } from "../../lib/dom.js";

/** @import { Placed } from "../../lib/on-run.js" */
/** @typedef {{id: string, name: string} & Placed} Named */

/**
 * @typedef {object} Look
 * @property {string} text
 * @property {"" | "live" | "warning" | "danger"} [tone]
 * @property {string} [note]
 * @property {number} [progress] From 0 to 1.
 * @property {boolean} [isOn] Only a switch has this.
 * @property {() => unknown} [end] While it has this, it can be ended and not started.
 */

/**
 * One kind of button.
 * @template {Named} Item
 * @typedef {object} Buttons
 * @property {() => Item[]} items
 * @property {(item: Item) => Look} look
 * @property {(item: Item) => unknown} press
 */

/**
 * What a kind of button calls when its list has changed, and when only the looks have.
 * @typedef {{arrange: () => void, paint: () => void}} Board
 */

/**
 * @param {string} name
 * @param {() => unknown} start
 */
export function tile(name, start) {
  /** @type {Look["end"]} */
  let end;
  const [words, aside] = [h("span", { class: "state" }), h("span", { class: "note" })];
  const problems = h("span", { class: "problems" });
  // Not `disabled`, which would lose the focus.
  const main = button([h("strong", {}, name), aside, problems, words], () => end || start(), { class: "start" });
  const ender = button("End", () => end?.(), { class: "end", "aria-label": `End ${name}`, hidden: true });
  const element = h("li", { class: "tile" }, main, ender);

  const show = (/** @type {Look} */ look) => {
    end = look.end;
    if (!end && document.activeElement === ender) main.focus({ preventScroll: true });
    setText(words, look.text);
    setText(aside, look.note ?? "");
    element.dataset.tone = look.tone ?? "";
    element.style.setProperty("--progress", `${look.progress ?? 0}`);
    main.ariaDisabled = end ? "true" : null;
    ender.hidden = !end;
    if (look.isOn === undefined) return;
    main.setAttribute("role", "switch");
    main.setAttribute("aria-checked", `${look.isOn}`);
  };
  return { element, show, problems };
}
