// The present or the last night at a glance: firings by the hour, and what went wrong.

import { api } from "../../lib/api.js";
import { fill, h, setText } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { keepFresh } from "../../lib/fresh.js";
import { on } from "../../lib/link.js";
import { worded } from "../../lib/names.js";
import { summaryPanel } from "./summary.js";

/** @typedef {{time: string, local_time: string, firings: number, refusals: number}} Hour */
/** @typedef {{time: string, kind: string, name: string, message: string, count?: number}} Trouble */
/** @typedef {{since: string, until: string, hours: Hour[], troubles: Trouble[]}} Night */

const RECHECK_MS = 30_000;
const MOST_TROUBLES = 20;

const WALL = /** @type {const} */ ({ timeZone: "UTC", timeStyle: "short", hourCycle: "h23" });
const CLOCK = new Intl.DateTimeFormat(undefined, WALL);
const DAY_AND_CLOCK = new Intl.DateTimeFormat(undefined, { ...WALL, dateStyle: "medium" });

/**
 * A time by the clock on the show's wall, wherever this browser is. Each hour tells how far that is from UTC.
 * @param {string} time
 * @param {Hour[]} hours
 */
function onWall(time, hours) {
  const hour = hours.filter((one) => Date.parse(one.time) <= Date.parse(time)).at(-1) ?? hours[0];
  return Date.parse(time) + Date.parse(`${hour.local_time.slice(0, 19)}Z`) - Date.parse(hour.time);
}

/** @param {Hour[]} hours */
function chart(hours) {
  const most = Math.max(1, ...hours.map(({ firings }) => firings));
  const row = (/** @type {Hour} */ { time, firings, refusals }) => {
    const bar = h("span", { class: "bar-of-hour" });
    bar.style.setProperty("--share", `${firings / most}`);
    const cells = [h("td", {}, h("span", {}, firings), bar), h("td", { class: "muted" }, refusals)];
    return h("tr", {}, h("th", { scope: "row" }, CLOCK.format(onWall(time, hours))), cells);
  };
  const heads = ["Hour", "Firings", "Refused"].map((words) => h("th", { scope: "col" }, words));
  return h("table", { class: "hours number" }, h("thead", {}, h("tr", {}, heads)), h("tbody", {}, hours.map(row)));
}

/** @param {AbortSignal} signal */
export function nightPanel(signal) {
  const { element, headline, lines } = summaryPanel("Night");
  const ask = async () => {
    /** @type {Night} */
    const { since, until, hours, troubles } = await api.get("/history/night");
    const firings = hours.reduce((sum, hour) => sum + hour.firings, 0);
    const troubleLine = async (/** @type {Trouble} */ { time, message, count }) =>
      h(
        "li",
        { class: "warning" },
        `${CLOCK.format(onWall(time, hours))} ${await worded(message)}`,
        count && ` (${count} times)`,
      );
    const listed = await Promise.all(troubles.slice(0, MOST_TROUBLES).map(troubleLine));
    const wrong = troubles.length ? counted(troubles.length, "trouble") : "no trouble";
    // A show without opening hours is summed up over a whole day, most of which is empty.
    const first = hours.findIndex((hour) => hour.firings + hour.refusals > 0);
    setText(headline, `${counted(firings, "firing")}, ${wrong}`);
    headline.className = `brief ${troubles.length ? "warning" : ""}`;
    fill(
      lines,
      h("li", { class: "muted" }, DAY_AND_CLOCK.formatRange(onWall(since, hours), onWall(until, hours))),
      listed,
      troubles.length > listed.length && h("li", { class: "muted" }, `And ${troubles.length - listed.length} more.`),
      first >= 0 && h("li", {}, chart(hours.slice(first))),
    );
  };
  const refresh = keepFresh(ask, { news: ["opening", "notice"], everyMs: RECHECK_MS }, signal);
  // Refusals wait for the next look, since a chattering sensor makes many a second.
  on("trigger-firing", (/** @type {{ran: boolean}} */ { ran }) => ran && refresh(), signal);
  element.addEventListener("toggle", refresh);
  return element;
}
