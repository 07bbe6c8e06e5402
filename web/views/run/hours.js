// Whether the show is open, today's hours, and what the schedule does next.

import { api } from "../../lib/api.js";
import { follow } from "../../lib/library.js";
import { on } from "../../lib/link.js";
import { poll } from "./poll.js";
import { summaryPanel } from "./summary.js";
import { hoursToday } from "./today.js";

/** @import { Line } from "./summary.js" */
/** @import { Schedule } from "./today.js" */
/** @typedef {{time: string, local_time: string, event: "open" | "close" | "fire", trigger?: string}} Upcoming */
/** @typedef {{now: string, open: boolean, has_hours: boolean, events: Upcoming[]}} Outlook */

const RECHECK_MS = 60_000;
const EVENTS_SHOWN = 5;

const isEdge = (/** @type {Upcoming} */ { event }) => event !== "fire";

async function lookAhead() {
  /** @type {Outlook} */
  const near = await api.get("/upcoming");
  // Frequent firings can crowd the closing out of a short list.
  const isCrowded = near.has_hours && near.events.length > 0 && !near.events.some(isEdge);
  return isCrowded ? /** @type {Outlook} */ (await api.get("/upcoming?count=1000")) : near;
}

/**
 * By the clock on the show's wall, wherever this browser is: `18:00`, or on another day `Fri, Oct 8, 18:00`.
 * @param {Upcoming} event
 * @param {string} now
 */
function whenOf({ time, local_time }, now) {
  const wall = new Date(`${local_time.slice(0, 19)}Z`);
  const wallNow = new Date(Date.parse(now) + wall.getTime() - Date.parse(time));
  const clock = local_time.slice(11, 16);
  if (local_time.startsWith(wallNow.toISOString().slice(0, 10))) return clock;
  return `${wall.toLocaleDateString([], { timeZone: "UTC", weekday: "short", day: "numeric", month: "short" })}, ${clock}`;
}

/**
 * @param {Outlook} outlook
 * @returns {Line}
 */
function headlineOf({ now, open, has_hours, events }) {
  if (!has_hours) return ["Always open"];
  const edge = events.find(isEdge);
  return [`${open ? "Open" : "Closed"}${edge ? ` until ${whenOf(edge, now)}` : ""}`, open ? "live" : "warning"];
}

/**
 * @param {Outlook} outlook
 * @param {Schedule[]} schedules
 * @returns {Line}
 */
function todayOf({ now, has_hours }, schedules) {
  if (!has_hours) return ["No opening hours are set. They can be added in Set up."];
  const spans = schedules.flatMap((schedule) => hoursToday(schedule, new Date(now)));
  const words = spans.map(({ open, close }) => `${open}–${close}`).sort();
  return [words.length ? `Today: ${words.join(", ")}` : "It does not open today."];
}

/** @param {AbortSignal} signal */
export function hoursPanel(signal) {
  const { element, show } = summaryPanel("Hours");
  /** @type {Schedule[] | null} */
  let schedules = null;
  const ask = async () => {
    if (!schedules) return;
    const outlook = await lookAhead();
    /** @type {Line[]} */
    const next = outlook.events.slice(0, EVENTS_SHOWN).map((upcoming) => {
      const what = { open: "opens", close: "closes", fire: `fires ${upcoming.trigger}` }[upcoming.event];
      return [`${whenOf(upcoming, outlook.now)} ${what}`, "muted"];
    });
    show(headlineOf(outlook), [todayOf(outlook, schedules), ...next]);
  };
  const refresh = poll(ask, RECHECK_MS, signal);
  const learn = (/** @type {Schedule[]} */ stored) => {
    schedules = stored;
    refresh();
  };
  on("opening", refresh, signal);
  follow("schedule", learn, signal);
  return element;
}
