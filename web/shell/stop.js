// The stop, its reset, and the banners that say when the show is stopped or out of reach.

import { api } from "../lib/api.js";
import { ask } from "../lib/ask.js";
import { attempt, button, h, setText } from "../lib/dom.js";
import { keepFresh } from "../lib/fresh.js";
import { on, state } from "../lib/link.js";

/** @typedef {{stopped: boolean, stopped_creatures: string[], robots: {name: string, stopped: boolean}[]}} Stops */

const STOPPED = "The show is stopped. Nothing moves until a reset.";

/** Over HTTP, which needs no open socket. Every press is sent, even while another waits. */
const stop = () =>
  api.post("/stop").catch((error) => {
    throw error.status ? error : new Error("THE STOP DID NOT GET THROUGH. The server cannot be reached.");
  });

export function stopButton() {
  addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && attempt(stop), { capture: true });
  const attributes = {
    type: "button",
    class: "stop",
    "aria-label": "Stop",
    "aria-keyshortcuts": "Escape",
    onclick: stop,
  };
  return h("button", attributes, "STOP");
}

export async function reset() {
  const detail =
    "Figures and arms may move at once: creatures idle, and a scheduled show starts again. Is everyone clear?";
  if (await ask("Reset the stop?", detail, "Reset")) await api.post("/stop/reset");
}

export function stopBanner() {
  const words = h("span");
  const banner = h("div", { class: "banner row", role: "alert", hidden: true }, words, button("Reset…", reset));
  const show = (/** @type {string} */ text) => {
    setText(words, text);
    banner.hidden = !text;
  };
  const read = async () => {
    /** @type {Stops} */
    const { stopped, stopped_creatures, robots } = await api.get("/status");
    const alone = [...stopped_creatures, ...robots.filter((robot) => robot.stopped).map((robot) => robot.name)];
    show(stopped || state.isStopped ? STOPPED : alone.length ? `Stopped until a reset: ${alone.join(", ")}.` : "");
  };
  // A single figure's stop and reset come only as a notice.
  const refresh = keepFresh(read, { edits: ["creature", "robot"], news: ["notice"] }, new AbortController().signal);
  let wasStopped = false;
  on("status-lights", () => {
    if (state.isStopped) show(STOPPED);
    if (wasStopped !== state.isStopped) refresh();
    wasStopped = state.isStopped;
  });
  return banner;
}

export function lostBanner() {
  const words = "No connection to the server. Nothing here is live, and the stop may not get through. Reconnecting…";
  const banner = h("div", { class: "banner lost row", role: "alert", hidden: true }, words);
  const show = () => {
    banner.hidden = state.isUp;
    document.body.classList.toggle("is-lost", !state.isUp);
  };
  on("link-up", show);
  on("link-down", show);
  return banner;
}
