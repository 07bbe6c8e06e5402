// Questions. They leave the bar with the stop within reach, which a modal dialog would not.

import { button, h } from "./dom.js";
import { toasts } from "./toasts.js";

/**
 * Gives the label of the answer, or null for Cancel, which has the focus.
 * @param {string} title
 * @param {import("./dom.js").Child | import("./dom.js").Child[]} detail
 * @param {string[]} answers
 * @returns {Promise<string | null>}
 */
export function ask(title, detail, ...answers) {
  const [opener, main] = [document.activeElement, document.querySelector("main")];
  document.querySelector(".veil")?.dispatchEvent(new Event("cancel"));
  return new Promise((resolve) => {
    const close = (/** @type {string | null} */ answer) => {
      removeEventListener("keydown", onkeydown);
      veil.replaceWith(toasts);
      if (main) main.inert = false;
      if (opener instanceof HTMLElement) opener.focus();
      resolve(answer);
    };
    const cancel = button("Cancel", () => close(null));
    const choices = answers.map((answer, index) =>
      button(answer, () => close(answer), { class: index ? "" : "primary" }),
    );
    const dialog = h(
      "div",
      { class: "panel", role: "alertdialog", "aria-label": title },
      h("h2", {}, title),
      h("div", { class: "stack" }, detail),
      h("div", { class: "row" }, choices, cancel),
      h("p", { class: "muted for-keys" }, "Esc cancels this, and also stops the show."),
    );
    // Escape is the stop's key too, and the stop has heard it already. The focus may be anywhere.
    const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && close(null);
    const veil = h("div", { class: "veil", oncancel: () => close(null) }, dialog, toasts);
    addEventListener("keydown", onkeydown);
    if (main) main.inert = true;
    document.body.append(veil);
    cancel.focus();
  });
}
