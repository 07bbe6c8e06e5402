// What is playing, and how far it has got.

import { api, path } from "../../lib/api.js";
import { button, h, setText } from "../../lib/dom.js";
import { clock } from "../../lib/format.js";
import { on, subscribe } from "../../lib/link.js";

/**
 * @typedef {object} Playback
 * @property {string} session_id
 * @property {string} title
 * @property {string} reason
 * @property {number} position_ms
 * @property {number} duration_ms
 * @property {boolean} loop
 * @property {boolean} paused
 */

/** @type {Record<string, string>} */
const REASONS = { play: "Play", ad_hoc: "Interrupt", playlist: "Playlist", idle: "Idle" };

/** @param {Playback} first */
function row({ session_id, reason, loop }) {
  const route = path`/playback/${session_id}`;
  const [name, bar, time] = [h("strong"), h("progress"), h("span", { class: "number muted" })];
  const pause = button("Pause", () => api.patch(route, { paused: pause.ariaPressed !== "true" }));
  const end = button(reason === "playlist" ? "Skip" : "End", () => api.delete(route));
  const element = h(
    "li",
    { class: "stack" },
    h("div", { class: "row spread" }, name, h("span", { class: "badge" }, loop ? "Loop" : REASONS[reason])),
    h("div", { class: "row" }, bar, time, reason !== "idle" && [pause, end]),
  );
  const show = (/** @type {Playback} */ { title, position_ms, duration_ms, paused }) => {
    // A loop takes up an edit as it plays.
    setText(name, title);
    Object.assign(bar, { ariaLabel: title, max: duration_ms, value: position_ms });
    pause.ariaPressed = `${paused}`;
    setText(time, `${clock(position_ms)} / ${clock(duration_ms)}`);
  };
  return { element, show };
}

/** @param {AbortSignal} signal */
export function playingList(signal) {
  const [items, more] = [h("ul", { class: "playing stack" }), h("p", { class: "muted" })];
  /** @type {Map<string, ReturnType<typeof row>>} */
  const rows = new Map();
  const show = (/** @type {{count: number, items: Playback[]}} */ { count, items: playbacks }) => {
    // Rows that stay are left in place, so that they keep the focus.
    for (const [session, { element }] of rows) {
      if (!playbacks.some((playback) => playback.session_id === session) && rows.delete(session)) element.remove();
    }
    for (const playback of playbacks) {
      const shown = rows.get(playback.session_id) ?? row(playback);
      if (!rows.has(playback.session_id)) items[playback.reason === "idle" ? "append" : "prepend"](shown.element);
      rows.set(playback.session_id, shown);
      shown.show(playback);
    }
    const hidden = count - playbacks.length;
    more.hidden = count > 0 && hidden === 0;
    setText(more, count ? `And ${hidden} more.` : "Nothing is playing. Start a scene in Run.");
  };
  on("live-playbacks", show, signal);
  subscribe({ playbacks: true }, signal);
  return h("section", { class: "panel" }, h("h2", {}, "Playing"), items, more);
}
