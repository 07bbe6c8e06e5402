// A schedule's times, by the clock or by the sun, and the place that the sun is seen from.

import { h } from "../../lib/dom.js";
import { choice, derived, number, text } from "./form.js";

/** @import { Schedule } from "./hours.js" */

/** @type {[string, string][]} */
const EVENTS = [
  ["", "The clock"],
  ["sunset", "Sunset"],
  ["dusk", "Dusk (nearly dark)"],
  ["dawn", "Dawn (first light)"],
  ["sunrise", "Sunrise"],
];
const SIDES = Object.entries({ "-": "Before", "+": "After" });
const MOST_MINUTES = 360;

/** A map's `41.88, -87.63`, or `41.88° N, 87.63° W`. */
const PLACE = /^\s*([-−+]?\d+(?:\.\d+)?)\s*°?\s*([NS])?[\s,;]+([-−+]?\d+(?:\.\d+)?)\s*°?\s*([EW])?\s*$/i;

/** Gives null for a time by the clock. */
export function bySun(/** @type {string} */ time) {
  const [, event, side = "-", hours = 0, minutes = 0] =
    time.toLowerCase().match(/^\s*(sunset|sunrise|dusk|dawn)\s*(?:([-+])\s*(\d+):(\d+))?/) ?? [];
  return event ? { event, side, minutes: 60 * Number(hours) + Number(minutes) } : null;
}

export function timeWords(/** @type {string} */ time) {
  const sun = bySun(time);
  if (!sun) return time;
  return sun.minutes ? `${sun.minutes} min ${sun.side === "-" ? "before" : "after"} ${sun.event}` : sun.event;
}

/**
 * @param {string} label
 * @param {{open: string, close: string}} hours
 * @param {"open" | "close"} key
 * @param {() => void} [afterEvent] Called when the clock or another of the sun's events is chosen.
 */
export function timeFields(label, hours, key, afterEvent) {
  const sun = bySun(hours[key]);
  const chosen = { event: sun?.event ?? "", side: sun?.side ?? "-", minutes: sun?.minutes || null };
  let byClock = sun ? { open: "18:00", close: "22:00" }[key] : hours[key];
  const after = () => {
    const minutes = chosen.minutes ?? 0;
    const offset = [Math.floor(minutes / 60), minutes % 60].map((part) => `${part}`.padStart(2, "0")).join(":");
    hours[key] = chosen.event ? chosen.event + (minutes ? chosen.side + offset : "") : byClock;
  };
  const details = () => {
    if (chosen.event) {
      return [
        number("Minutes", chosen, "minutes", { max: MOST_MINUTES, placeholder: 0, after }),
        choice("Before or after", chosen, "side", SIDES, { after }),
      ];
    }
    // A time picker cannot show all that the server takes, such as 24:00.
    const type = /^(([01]\d|2[0-3]):\d\d)?$/.test(hours[key]) ? "time" : "text";
    const remember = () => {
      byClock = hours[key];
    };
    return text(label, hours, key, { required: true, type, after: remember });
  };
  return h(
    "div",
    { class: "line", role: "group", "aria-label": key === "open" ? "Opening time" : "Closing time" },
    choice(`${label} by`, chosen, "event", EVENTS, {
      after() {
        after();
        afterEvent?.();
      },
    }),
    derived(() => Boolean(chosen.event), details),
  );
}

/** Whether noon by the sun is hours away from noon by the clock, as it is when a minus is forgotten. */
function isFarFromZone(/** @type {Schedule} */ { location, time_zone }) {
  if (!location || !Intl.supportedValuesOf("timeZone").includes(time_zone)) return false;
  const clock = new Intl.DateTimeFormat("en", { timeZone: time_zone, hour: "numeric", hourCycle: "h23" });
  const noonBySun = Math.floor(Date.now() / 86_400_000) * 86_400_000 + (12 - location[1] / 15) * 3_600_000;
  return Math.abs(Number(clock.format(noonBySun)) - 12) > 3;
}

/** @param {Schedule} schedule */
export function placeFields(schedule) {
  const typed = { place: schedule.location?.join(", ") ?? null };
  const field = text("Latitude and longitude", typed, "place", { required: true, placeholder: "41.88, -87.63" });
  const input = /** @type {HTMLInputElement} */ (field.querySelector("input"));
  input.addEventListener("input", () => {
    const [, north, isSouth, east, isWest] = input.value.toUpperCase().replaceAll("−", "-").match(PLACE) ?? [];
    const location = [isSouth === "S" ? -Math.abs(+north) : +north, isWest === "W" ? -Math.abs(+east) : +east];
    const isOnEarth = Math.abs(location[0]) <= 90 && Math.abs(location[1]) <= 180;
    input.setCustomValidity(isOnEarth ? "" : "Give two numbers, the latitude first, such as 41.88, -87.63.");
    schedule.location = isOnEarth ? location : null;
  });
  const doubt =
    "That place is far from this time zone. A longitude west of Greenwich, as in the Americas, needs a minus.";
  return [
    h("p", { class: "muted" }, "The sun's times depend on where the show is. Copy the two numbers from any map."),
    h("div", { class: "line" }, field),
    derived(
      () => [schedule.location, schedule.time_zone],
      () => isFarFromZone(schedule) && h("p", { class: "warning" }, doubt),
    ),
  ];
}
