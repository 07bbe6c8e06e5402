// What a view must end on the server when the user leaves it: for another view, by signing out, or with the page.

import { attempt } from "./dom.js";

/** A server that does not answer must not keep the user signed in. */
const MOST_WAIT_MS = 5000;

/** @type {Set<Promise<void>>} */
const underWay = new Set();

/**
 * @param {() => Promise<void>} cleanUp
 * @param {AbortSignal} signal The view's.
 */
export function onLeaving(cleanUp, signal) {
  const run = async () => {
    const done = attempt(cleanUp);
    underWay.add(done);
    await done;
    underWay.delete(done);
  };
  signal.addEventListener("abort", run);
  addEventListener("pagehide", run, { signal });
}

export async function cleanedUp() {
  await Promise.race([Promise.all(underWay), new Promise((resolve) => setTimeout(resolve, MOST_WAIT_MS))]);
}
