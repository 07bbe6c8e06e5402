// The universe on which this browser puppeteers, records and plays. By default that is each creature's home.

import { field, h } from "./dom.js";

/** @import { Creature } from "./joints.js" */

const KEY = "menagerie.working-universe";
const HIGHEST = 63999;

const isUniverse = (/** @type {number} */ number) => Number.isInteger(number) && number >= 1 && number <= HIGHEST;

// Read once, so that a choice in another tab cannot change what this one drives.
let chosen = [Number(localStorage.getItem(KEY))].find(isUniverse);

/** Undefined for each creature's home. */
export const workingUniverse = () => chosen;

/** @param {Creature} creature */
export const universeFor = (creature) => chosen ?? creature.universe;

/** @param {() => unknown} changed */
export function universeChooser(changed) {
  const onchange = () => {
    if (!input.reportValidity()) {
      input.value = `${chosen ?? ""}`;
      throw new Error(`A universe is a whole number from 1 to ${HIGHEST}. Leave it empty for each creature's home.`);
    }
    chosen = input.value ? input.valueAsNumber : undefined;
    localStorage.setItem(KEY, input.value);
    return changed();
  };
  const input = h("input", { type: "number", min: 1, max: HIGHEST, placeholder: "Home", value: chosen, onchange });
  const element = field("Working universe", input);
  element.classList.add("working-universe");
  return { element, input };
}
