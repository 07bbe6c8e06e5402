// The button that comes with each kind of error.

import { button, h } from "../lib/dom.js";
import { hrefOf } from "../lib/place.js";
import { remedies } from "../lib/toasts.js";
import { reset } from "./stop.js";

/** @type {[code: string, label: string, ...place: string[]][]} */
const PLACES = [
  ["not_homed", "Open Robots", "robots"],
  ["disconnected", "Open Robots", "robots"],
  ["streaming", "See who holds it", "stage"],
  ["not_found", "Look in the trash", "setup", "trash"],
  ["database_unavailable", "See Health", "run"],
  ["internal", "See Health", "run"],
];

/** @param {string[]} views Those that this user may open. */
export function offerRemedies(views) {
  remedies.set("stopped", () => button("Reset the stop…", reset));
  remedies.set("unauthorized", () => button("Sign in again", () => location.reload()));
  for (const [code, label, ...place] of PLACES.filter(([, , view]) => views.includes(view))) {
    remedies.set(code, () => h("a", { class: "button", href: hrefOf(...place) }, label));
  }
}
