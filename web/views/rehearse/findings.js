// What a bake has to complain of: unmet expectations, what it left out, and limits that held a joint back.

import { button, h } from "../../lib/dom.js";
import { grouped, seconds } from "./timeline.js";

/** @import { Timeline } from "./timeline.js" */

/**
 * @param {Timeline} timeline
 * @param {(time: number) => void} seek
 */
export function findings({ unmet = [], waiting = [], warnings, hits }, seek) {
  const limits = grouped(hits, ({ figure, joint, limit }) => `${joint} of ${figure} hits its ${limit} limit`);
  const items = [
    ...unmet.map((sentence) => h("li", { class: "danger" }, `Unmet expectation: ${sentence}`)),
    ...warnings.map((sentence) => h("li", { class: "warning" }, sentence)),
    ...limits.map(([sentence, spans]) => {
      const { start } = spans[0];
      const link = button(seconds(start), () => seek(start), { class: "link" });
      const when = spans.length > 1 ? `${spans.length} times, first at` : "at";
      return h("li", { class: "warning" }, `${sentence} ${when} `, link);
    }),
    ...waiting.map((sentence) => h("li", { class: "muted" }, `It repeats for ever, and was cut where ${sentence}`)),
  ];
  if (items.length === 0) return h("p", { class: "muted" }, "No limit is hit, and no expectation is unmet.");
  return h("ul", { class: "findings", "aria-label": "Warnings" }, items);
}
