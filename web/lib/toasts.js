// Short messages in the corner, which a screen reader reads out.

const MOST_SHOWN = 4;

export const toasts = Object.assign(document.createElement("div"), { className: "toasts stack", role: "status" });

/**
 * For each `error_code`, what makes the button that helps. The shell fills it in.
 * @type {Map<string, () => HTMLElement>}
 */
export const remedies = new Map();

/**
 * The button to show beside an error's message, if there is one.
 * @param {unknown} error
 */
export const remedyFor = (error) => remedies.get(Object(error).code)?.();

/**
 * @param {string} message
 * @param {"" | "warning" | "danger"} [tone]
 * @param {HTMLElement} [remedy]
 */
export function toast(message, tone = "", remedy) {
  const shown = [...toasts.children];
  for (const old of shown.filter(
    (other, index) => other.firstChild?.textContent === message || index <= shown.length - MOST_SHOWN,
  )) {
    old.remove();
  }
  const element = Object.assign(document.createElement("p"), { className: `toast ${tone}`, textContent: message });
  if (remedy) element.append(remedy);
  element.addEventListener("click", () => element.remove());
  toasts.append(element);
  setTimeout(() => element.remove(), tone ? 10_000 : 4000);
}

/** @param {unknown} error */
export function report(error) {
  if (error instanceof DOMException && error.name === "AbortError") return;
  // Any other kind is a mistake of ours, and belongs in the browser's log too.
  if (error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError) reportError(error);
  toast(error instanceof Error ? error.message : String(error), "danger", remedyFor(error));
}
