// A schedule: opening hours, their exceptions, what opening starts, and firings by the clock.

import { button, h } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { actionFields } from "./actions.js";
import { catalog } from "./catalog.js";
import { dateFields, dateWords, today } from "./dates.js";
import { check, choice, derived, edited, reference, seconds, text } from "./form.js";
import { entries, hint, line, panel } from "./layout.js";
import { bySun, placeFields, timeFields, timeWords } from "./times.js";
import { actionsOf, upcoming } from "./upcoming.js";

/** @import { Action } from "./actions.js" */
/** @typedef {{days?: string[] | null, from?: string | null, until?: string | null, open: string, close: string}} Hours */
/** @typedef {{playlist?: string, universe?: number | null, sequence?: string, do?: Action[]}} Opener */

/**
 * @typedef {object} Schedule
 * @property {string} [id]
 * @property {string} name
 * @property {string} time_zone
 * @property {number[] | null} [location]
 * @property {boolean | null} [enabled]
 * @property {Hours[]} [hours]
 * @property {string[]} [except]
 * @property {Opener | null} [start]
 * @property {number | null} [finish_ms]
 * @property {{at: string, trigger: string, when_closed?: boolean}[]} [cron]
 */

const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const SEASONS = Object.entries({ all: "All year", one: "One day", range: "From one day until another" });
const CRON_EXAMPLES = Object.entries({
  "*/15 * * * *": "Every quarter of an hour",
  "0 * * * *": "On the hour",
  "30 19 * * *": "At 19:30",
  "0 12 * * sat,sun": "At noon on weekends",
});

const EVENING_CLOSE = "23:00";
const usualHours = () => ({ open: "10:00", close: "18:00" });

const daysOf = (/** @type {Hours} */ { days }) =>
  DAYS.filter((day) => days?.some((given) => given.trim().toLowerCase().startsWith(day.toLowerCase())) ?? true);

const seasonOf = (/** @type {Hours} */ { from, until }) => (from || until ? (from === until ? "one" : "range") : "all");

/** @param {Hours} hours */
function hoursWords(hours) {
  const [days, times] = [daysOf(hours), `${timeWords(hours.open)} to ${timeWords(hours.close)}`];
  const [from, until] = [hours.from, hours.until].map((date) => date && dateWords(date));
  const weekly = days.length === DAYS.length ? "" : days.join(", ") || "Never";
  if (seasonOf(hours) === "one") return `On ${from}${weekly && ` (${weekly})`}, ${times}`;
  return `${weekly || "Daily"} ${times}${from ? `, from ${from}` : ""}${until ? ` until ${until}` : ""}`;
}

/** @param {Hours} hours */
function dayFields(hours) {
  const chosen = Object.fromEntries(DAYS.map((day) => [day, daysOf(hours).includes(day)]));
  const after = () => {
    const days = DAYS.filter((day) => chosen[day]).map((day) => day.toLowerCase());
    hours.days = days.length === DAYS.length ? null : days;
  };
  const days = DAYS.map((day) => check(day, chosen, day, { after }));
  return h("div", { class: "row days", role: "group", "aria-label": "Days" }, days);
}

/** @param {Hours} hours */
function hoursFields(hours) {
  const chosen = { season: seasonOf(hours) };
  const after = () => {
    const date = chosen.season === "all" ? null : (hours.from ?? hours.until ?? today());
    Object.assign(hours, { from: date, until: date }, chosen.season === "one" && { days: null });
  };
  /** @type {(label: string, key: "from" | "until") => HTMLElement} */
  const end = (label, key) => {
    const given = hours[key];
    if (given) return dateFields(label, given, (date) => Object.assign(hours, { [key]: date }));
    const set = () => {
      hours[key] = hours.from ?? hours.until;
      edited(element);
    };
    const element = button(key === "from" ? "Set a first day" : "Set a last day", set);
    return element;
  };
  // For half of the year the sun sets after the usual closing, and then the show would not open at all.
  const closeLater = () => {
    if (/^(sunset|dusk)/.test(hours.open) && hours.close === usualHours().close) hours.close = EVENING_CLOSE;
  };
  const dates = () => [
    chosen.season === "one" &&
      dateFields("On", hours.from ?? "", (date) => Object.assign(hours, { from: date, until: date })),
    chosen.season === "range" && [end("From", "from"), end("Until", "until")],
    (chosen.season !== "one" || hours.days) && dayFields(hours),
  ];
  return [
    h(
      "div",
      { class: "stack period" },
      line(
        choice("Dates", chosen, "season", SEASONS, { after }),
        derived(
          () => [chosen.season, !hours.from, !hours.until],
          () => dates().flat(),
        ),
      ),
      line(timeFields("Opens", hours, "open", closeLater), timeFields("Closes", hours, "close")),
      derived(
        () => hours,
        () => hint(`${hoursWords(hours)}.`),
      ),
    ),
  ];
}

/** A stored playlist or sequence shows as an action, and is written as one once the list is edited. */
async function startFields(/** @type {Schedule} */ schedule) {
  const actions = actionsOf(schedule.start);
  const oninput = () => {
    schedule.start = actions.length > 0 ? { do: actions } : null;
  };
  return h("div", { oninput }, await actionFields(actions));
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
    const [start, triggers] = await Promise.all([startFields(schedule), catalog("trigger")]);
    const { hours = [], except = [], cron = [] } = schedule;
    Object.assign(schedule, { hours, except, cron });
    const usesSun = () => hours.some(({ open, close }) => bySun(open) || bySun(close));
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
        hint("Hours may run past midnight. Their days and dates are those on which they open."),
        entries("Period", hours, { blank: usualHours, fields: hoursFields }),
      ),
      derived(usesSun, () => usesSun() && panel("Where the show is", placeFields(schedule))),
      panel(
        "Opening and closing",
        hint(
          "Opening does these things, and closing ends them. For music all night, play a sound with Loop and As music.",
        ),
        start,
        line(seconds("Time for a scene to finish after closing", schedule, "finish_ms", { placeholder: 300 })),
      ),
      panel(
        "Exceptions",
        hint("It does not open on these days."),
        entries("Exception", except, {
          blank: today,
          fields: (date, index) => [dateFields("Closed on", date, (date) => except.splice(index, 1, date))],
        }),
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
