// Whether the show is open, and what the stored schedules will do next.

import { api } from "../../lib/api.js";
import { attempt, fill, h } from "../../lib/dom.js";
import { follow } from "../../lib/library.js";
import { on } from "../../lib/link.js";
import { catalog, lookUp } from "./catalog.js";
import { hint } from "./layout.js";

/** @import { Opener } from "./hours.js" */
/** @typedef {{time: string, local_time: string, event: string, schedule: string, start?: Opener, trigger?: string}} Occasion */
/** @typedef {{now: string, open: boolean, has_hours: boolean, events: Occasion[]}} Outlook */

const MOST_SHOWN = 8;

/** A longer delay would overflow a timer. */
const LONGEST_WAIT_MS = 3_600_000;

const WALL_CLOCK = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "short", timeZone: "UTC" });

/** The time on the schedule's own wall, wherever this browser is. */
const wallClock = (/** @type {string} */ localTime) => WALL_CLOCK.format(new Date(`${localTime.slice(0, 19)}Z`));

/** @param {AbortSignal} signal */
export function upcoming(signal) {
  const [badge, content] = [h("span"), h("div", { class: "stack" })];
  let [asked, timer] = [0, 0];
  signal.addEventListener("abort", () => clearTimeout(timer));

  const refresh = async () => {
    const turn = ++asked;
    const [{ now, open, has_hours, events }, playlists, sequences, triggers] = await Promise.all([
      /** @type {Promise<Outlook>} */ (api.get(`/upcoming?count=${MOST_SHOWN}`)),
      ...["playlist", "sequence", "trigger"].map(catalog),
    ]);
    if (turn !== asked || signal.aborted) return;
    const words = (/** @type {Occasion} */ { event, start, trigger }) => {
      if (event === "fire") return `Fires ${lookUp(triggers, trigger)?.name ?? `${trigger} (missing)`}`;
      if (!start) return event === "open" ? "Opens" : "Closes";
      const started = lookUp(playlists, start.playlist) ?? lookUp(sequences, start.sequence);
      return `Opens, and starts ${started?.name ?? `${start.playlist ?? start.sequence} (missing)`}`;
    };
    const items = events.map((occasion) =>
      h(
        "li",
        {},
        h("span", { class: "muted" }, wallClock(occasion.local_time)),
        h("span", {}, words(occasion), h("span", { class: "muted" }, ` · ${occasion.schedule}`)),
      ),
    );
    fill(badge, has_hours ? (open ? "Open now" : "Closed now") : "Always open");
    badge.className = `badge ${open ? "live" : "warning"}`;
    const advice = items.length ? "As saved, and in each schedule's own time zone." : "Nothing is scheduled.";
    fill(content, hint(advice), items.length > 0 && h("ul", { class: "events" }, items));

    clearTimeout(timer);
    const wait = events.length ? Date.parse(events[0].time) - Date.parse(now) + 1000 : LONGEST_WAIT_MS;
    timer = setTimeout(() => attempt(refresh), Math.min(wait, LONGEST_WAIT_MS));
  };
  follow("schedule", refresh, signal);
  on("opening", refresh, signal);
  const head = h("div", { class: "row spread" }, h("h2", {}, "What happens next"), badge);
  return h("section", { class: "panel", "aria-label": "What happens next" }, head, content);
}
