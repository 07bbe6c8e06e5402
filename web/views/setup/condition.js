// The form of a trigger's `if`. Conditions within conditions are put in words, and kept.

import { conditionWords, levelOf, partsOf } from "../../lib/conditions.js";
import { button, h } from "../../lib/dom.js";
import { hrefOf } from "../../lib/place.js";
import { choice, derived, edited, onOrOff, reference } from "./form.js";
import { entries, hint, line } from "./layout.js";

/** @import { Condition, Level, Signal } from "../../lib/conditions.js" */

const JOINS = Object.entries({ all_of: "All of them hold", any_of: "Any of them holds" });

/**
 * @param {{if?: Condition | null}} trigger
 * @param {Signal[]} signals
 */
function levelFields(trigger, signals) {
  const levels = trigger.if ? (partsOf(trigger.if) ?? [trigger.if]).map(levelOf) : [];
  const chosen = { join: trigger.if?.any_of ? "any_of" : "all_of" };
  const oninput = () => {
    const copies = levels.map((level) => ({ ...level }));
    trigger.if = copies.length > 1 ? { [chosen.join]: copies } : (copies[0] ?? null);
  };
  const switchesFirst = () =>
    [...signals]
      .sort((one, other) => Number(!one.label) - Number(!other.label))
      .map(({ name, label }) => ({ id: name, name: label ?? name }));
  const fields = (/** @type {Level} */ level) => [
    derived(switchesFirst, () => reference("Only while", level, "signal", switchesFirst())),
    onOrOff("Is", level, "value"),
  ];
  return h(
    "div",
    { class: "stack", oninput },
    entries("Condition", levels, { blank: () => ({ signal: "", value: false }), fields }),
    derived(
      () => levels.length > 1,
      () => levels.length > 1 && line(choice("It runs while", chosen, "join", JOINS)),
    ),
  );
}

/**
 * @param {{if?: Condition | null}} trigger
 * @param {Signal[]} signals
 */
export function conditionFields(trigger, signals) {
  const isNested = () => Boolean(trigger.if && partsOf(trigger.if)?.some(partsOf));
  const remove = () => {
    trigger.if = null;
    edited(element);
  };
  const words = () => (trigger.if ? `It runs ${conditionWords(trigger.if, signals)}.` : "");
  const isWhole = () => !JSON.stringify(trigger.if ?? {}).includes('"signal":""');
  const advice = () =>
    hint(
      "It runs whenever it is fired. A condition holds it back by a signal, or by one of the ",
      h("a", { href: hrefOf("setup", "switches") }, "switches"),
      ".",
    );
  const element = h(
    "div",
    { class: "stack" },
    derived(words, () => (trigger.if ? isWhole() && h("p", {}, words()) : advice())),
    derived(isNested, () =>
      isNested() ? line(button("Remove the condition", remove)) : levelFields(trigger, signals),
    ),
  );
  return element;
}
