// A button that fires a stored trigger, and what became of its last firings.

import { api, list, path } from "../../lib/api.js";
import { ask } from "../../lib/ask.js";
import { attempt, button, fill, h } from "../../lib/dom.js";
import { on } from "../../lib/link.js";
import { hint } from "./layout.js";

/** @typedef {{trigger_id: string, time: string, cause: string, ran: boolean, reason: string | null, message: string, count: number}} Firing */

const MOST_SHOWN = 8;

/** @type {Record<string, string>} */
const CAUSES = { request: "Button", signal: "Signal", osc: "OSC", mqtt: "MQTT", sacn: "sACN", schedule: "Schedule" };

const WHEN = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  hour: "numeric",
  minute: "2-digit",
  second: "2-digit",
});

const entry = (/** @type {Firing} */ { time, cause, ran, message, count }) =>
  h(
    "li",
    {},
    h("span", { class: "number muted" }, `${WHEN.format(new Date(time))} · ${CAUSES[cause]}`),
    h("span", { class: ran ? "" : "warning" }, ran ? "Ran" : message, count > 1 && ` (${count} times)`),
  );

/**
 * @param {string} id
 * @param {AbortSignal} signal
 */
export function firings(id, signal) {
  const log = h("div", { "aria-live": "polite" });
  let asked = 0;
  const refresh = async () => {
    const turn = ++asked;
    /** @type {Firing[]} */
    const all = await list(path`/firing?trigger=${id}`);
    if (turn !== asked) return;
    const items = all.slice(0, MOST_SHOWN).map(entry);
    fill(log, items.length ? h("ul", { class: "events" }, items) : hint("It has not fired since the server started."));
  };
  const fire = async () => {
    const route = path`/trigger/${id}/fire`;
    /** @type {Firing} */
    const { reason } = await api.post(route, {});
    if (reason === "closed" && (await ask("The show is closed", "Fire it outside opening hours?", "Fire anyway"))) {
      await api.post(route, { when_closed: true });
    }
    await refresh();
  };
  on("trigger-firing", (/** @type {Firing} */ firing) => firing.trigger_id === id && refresh(), signal);
  on("link-up", refresh, signal);
  attempt(refresh);
  return [h("div", { class: "row" }, button("Fire now", fire), hint("It runs as it was last saved, on stage.")), log];
}
