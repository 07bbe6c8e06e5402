// A schedule: opening hours, their exceptions, what opening starts, and firings by the clock.

import { h } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { catalog } from "./catalog.js";
import { check, choice, derived, reference, seconds, text, universe } from "./form.js";
import { entries, hint, line, panel } from "./layout.js";
import { upcoming } from "./upcoming.js";

/** @import { Named } from "./catalog.js" */
/** @typedef {{days?: string[] | null, from?: string | null, until?: string | null, open: string, close: string}} Hours */
/** @typedef {{playlist?: string, universe?: number | null, sequence?: string}} Opener */

/**
 * @typedef {object} Schedule
 * @property {string} [id]
 * @property {string} name
 * @property {string} time_zone
 * @property {boolean | null} [enabled]
 * @property {Hours[]} [hours]
 * @property {string[]} [except]
 * @property {Opener | null} [start]
 * @property {number | null} [finish_ms]
 * @property {{at: string, trigger: string, when_closed?: boolean}[]} [cron]
 */

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const DATE = { pattern: String.raw`\s*(\d{4}-)?\d\d?-\d\d?\s*`, title: "Such as 2027-10-31, or 10-31", class: "date" };
const DATE_ADVICE = "Write a date as 2027-10-31, or as 10-31 for every year.";
const STARTS = Object.entries({ nothing: "Nothing", playlist: "A playlist", sequence: "A sequence" });
const CRON_EXAMPLES = Object.entries({
  "*/15 * * * *": "Every quarter of an hour",
  "0 * * * *": "On the hour",
  "30 19 * * *": "At 19:30",
  "0 12 * * sat,sun": "At noon on weekends",
});

const usualHours = () => ({ open: "10:00", close: "18:00" });

const daysOf = (/** @type {Hours} */ { days }) =>
  DAYS.filter((day) => days?.some((given) => given.trim().toLowerCase().startsWith(day.toLowerCase())) ?? true);

/** @param {Hours} hours */
function hoursWords(hours) {
  const days = daysOf(hours);
  return `${days.length === DAYS.length ? "Daily" : days.join(", ") || "Never"} ${hours.open} to ${hours.close}`;
}

/** @param {Hours} hours */
function hoursFields(hours) {
  const chosen = Object.fromEntries(DAYS.map((day) => [day, daysOf(hours).includes(day)]));
  const after = () => {
    const days = DAYS.filter((day) => chosen[day]).map((day) => day.toLowerCase());
    hours.days = days.length === DAYS.length ? null : days;
  };
  // A time picker cannot show all that the server takes, such as 24:00.
  const time = (/** @type {string} */ label, /** @type {"open" | "close"} */ key) =>
    text(label, hours, key, { required: true, type: /^([01]\d|2[0-3]):\d\d$/.test(hours[key]) ? "time" : "text" });
  const days = DAYS.map((day) => check(day, chosen, day, { after }));
  return [
    h("div", { class: "row days", role: "group", "aria-label": "Days" }, days),
    time("Opens", "open"),
    time("Closes", "close"),
    text("From date", hours, "from", { ...DATE, placeholder: "any" }),
    text("Until date", hours, "until", { ...DATE, placeholder: "any" }),
  ];
}

/**
 * @param {Schedule} schedule
 * @param {Named[]} playlists
 * @param {Named[]} sequences
 */
function startFields(schedule, playlists, sequences) {
  const chosen = { kind: schedule.start ? (schedule.start.sequence ? "sequence" : "playlist") : "nothing" };
  const after = () => {
    schedule.start = chosen.kind === "nothing" ? null : {};
  };
  const details = () => {
    const { start } = schedule;
    if (!start) return null;
    if (chosen.kind === "sequence") return reference("Sequence", start, "sequence", sequences);
    return [
      reference("Playlist", start, "playlist", playlists),
      universe("Universe", start, "universe", { placeholder: "home" }),
    ];
  };
  return [choice("Opening starts", chosen, "kind", STARTS, { after }), derived(() => chosen.kind, details)];
}

/** @type {import("./editor.js").Kind<Schedule>} */
export const hours = {
  noun: "schedule",
  place: "hours",
  title: "Opening hours",
  advice: "A schedule opens and closes the show by the clock. While it is closed, nothing idles and triggers are off.",

  blank: () => ({ name: "", time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone, hours: [usualHours()] }),

  summary({ enabled, hours = [], cron = [], time_zone }) {
    const firings = cron.length > 0 && counted(cron.length, "timed firing");
    return `${[enabled === false && "Not in use", ...hours.map(hoursWords), firings, time_zone].filter(Boolean).join(". ")}.`;
  },

  overview: upcoming,

  async form(schedule, { signal }) {
    const [playlists, sequences, triggers] = await Promise.all(["playlist", "sequence", "trigger"].map(catalog));
    const { hours = [], except = [], cron = [] } = schedule;
    Object.assign(schedule, { hours, except, cron });
    /** @type {[string][]} */
    const zones = Intl.supportedValuesOf("timeZone").map((zone) => [zone]);
    return [
      panel(
        "Schedule",
        line(
          text("Name", schedule, "name", { required: true }),
          text("Time zone", schedule, "time_zone", { required: true, suggestions: zones }),
          check("In use", schedule, "enabled", { byDefault: true }),
        ),
      ),
      panel(
        "Hours",
        hint("A closing time that is not after the opening time is on the next day. ", DATE_ADVICE),
        entries("Period", hours, { blank: usualHours, fields: hoursFields }),
      ),
      h(
        "div",
        { class: "pair" },
        panel(
          "Opening and closing",
          line(startFields(schedule, playlists, sequences)),
          line(seconds("Time for a scene to finish after closing", schedule, "finish_ms", { placeholder: 300 })),
        ),
        panel(
          "Exceptions",
          hint("It does not open on these days. ", DATE_ADVICE),
          entries("Exception", except, {
            blank: () => "",
            fields: (_, index) => [text("Date", except, index, { ...DATE, required: true })],
          }),
        ),
      ),
      panel(
        "Timed firings",
        hint("Give minute, hour, day, month and weekday, with * for any: 30 19 * * * is every day at 19:30."),
        entries("Timed firing", cron, {
          blank: () => ({ at: "", trigger: "" }),
          fields: (entry) => [
            text("At", entry, "at", { required: true, suggestions: CRON_EXAMPLES }),
            reference("Trigger", entry, "trigger", triggers),
            check("Also while closed", entry, "when_closed"),
          ],
        }),
      ),
      upcoming(signal),
    ];
  },
};
