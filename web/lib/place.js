// Where the user is: `#/view/and/more`, so that a reload and the back button work.

import { ask } from "./ask.js";

/** @type {Set<() => boolean>} */
const guards = new Set();

/** @param {string} [hash] */
export function place(hash = location.hash) {
  const decoded = (/** @type {string} */ part) => new URLSearchParams(`part=${part}`).get("part") ?? "";
  return hash.split("/").slice(1).map(decoded);
}

/** @param {string[]} parts */
export const hrefOf = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;

/**
 * Mounts the view afresh there.
 * @param {string[]} parts
 */
export function go(...parts) {
  location.hash = hrefOf(...parts);
}

/**
 * Has the user asked before leaving, for as long as there are edits that would be lost.
 * @param {() => boolean} hasEdits
 * @param {AbortSignal} signal
 */
export function guardEdits(hasEdits, signal) {
  guards.add(hasEdits);
  signal.addEventListener("abort", () => guards.delete(hasEdits));
  addEventListener("beforeunload", (event) => hasEdits() && event.preventDefault(), { signal });
}

export async function mayLeave() {
  if (![...guards].some((hasEdits) => hasEdits())) return true;
  return (await ask("Leave without saving?", "Your changes here would be lost.", "Leave")) !== null;
}
