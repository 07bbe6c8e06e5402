// Which of a schedule's hours begin today, in its own time zone. `/upcoming` cannot tell of an opening that is past.

/** @typedef {{days?: string[], from?: string, until?: string, open: string, close: string}} Hours */
/** @typedef {{name: string, time_zone: string, enabled?: boolean, hours?: Hours[], except?: string[]}} Schedule */

const isYearly = (/** @type {string} */ date) => date.length === "MM-DD".length;

/**
 * @param {Hours} hours
 * @param {string} date
 */
function isInSeason({ from, until }, date) {
  const like = (/** @type {string} */ bound) => date.slice(-bound.length);
  const [hasBegun, goesOn] = [!from || from <= like(from), !until || like(until) <= until];
  const spansNewYear = from && until && isYearly(from) && isYearly(until) && from > until;
  return spansNewYear ? hasBegun || goesOn : hasBegun && goesOn;
}

/**
 * @param {Schedule} schedule
 * @param {Date} now
 */
export function hoursToday({ time_zone, enabled, hours = [], except = [] }, now) {
  const format = new Intl.DateTimeFormat("en", {
    timeZone: time_zone,
    weekday: "short",
    year: "numeric",
    month: "2-digit",
    day: "2-digit",
  });
  const { weekday, year, month, day } = Object.fromEntries(format.formatToParts(now).map((it) => [it.type, it.value]));
  const date = `${year}-${month}-${day}`;
  if (enabled === false || except.some((excepted) => date.endsWith(excepted))) return [];
  const isToday = (/** @type {string} */ name) => name.toLowerCase().startsWith(weekday.toLowerCase());
  return hours.filter((entry) => (entry.days?.some(isToday) ?? true) && isInSeason(entry, date));
}
