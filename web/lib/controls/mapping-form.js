// The form for a creature's mapping.

import { button, field, fill, h, select, setText } from "../dom.js";
import { defaultMapping, SWIPES, saveMapping, WIDEST_DEAD_ZONE } from "./mapping.js";

/** @import { Creature } from "../joints.js" */
/** @import { Binding } from "./mapping.js" */

/** @type {Record<string, string>} Where these are on a standard gamepad. The rest go by their numbers. */
const PLACES = {
  "axis 0": "Left stick across",
  "axis 1": "Left stick up",
  "axis 2": "Right stick across",
  "axis 3": "Right stick up",
  "button 4": "Left bumper",
  "button 5": "Right bumper",
  "button 6": "Left trigger",
  "button 7": "Right trigger",
};

const SOURCES = [
  ...Array.from({ length: 8 }, (_, index) => `axis ${index}`),
  ...Array.from({ length: 16 }, (_, index) => `button ${index}`),
];

const describe = (/** @type {string} */ source) => PLACES[source] ?? source[0].toUpperCase() + source.slice(1);

/**
 * @param {string[]} values
 * @param {string} chosen It is offered even if it is none of them.
 * @param {(value: string) => string} labelOf
 */
function optional(values, chosen, labelOf) {
  const offered = [...new Set(["", ...values, chosen])];
  return select(
    offered.map((value) => [value, value ? labelOf(value) : "None"]),
    { value: chosen },
  );
}

/**
 * @param {Binding} binding
 * @param {() => void} changed
 */
function jointFields(binding, changed) {
  const source = optional(SOURCES, binding.source, describe);
  const swipe = optional(SWIPES, binding.swipe, String);
  const inverted = h("input", { type: "checkbox", checked: binding.inverted });
  const deadZone = h("input", { type: "range", max: WIDEST_DEAD_ZONE * 100, value: binding.deadZone * 100 });
  const deadZoneField = field("Dead zone", deadZone);
  const showDeadZone = () => setText(deadZoneField.children[0], `Dead zone: ${deadZone.value}%`);
  const oninput = () => {
    binding.source = source.value;
    binding.swipe = swipe.value;
    binding.inverted = inverted.checked;
    binding.deadZone = deadZone.valueAsNumber / 100;
    showDeadZone();
    changed();
  };
  showDeadZone();
  return h(
    "fieldset",
    { oninput },
    h("legend", {}, binding.input.name),
    field("Gamepad", source),
    field("Touch pad", swipe),
    deadZoneField,
    field("Invert", inverted),
  );
}

/**
 * @param {Creature} creature
 * @param {Binding[]} bindings Edited in place.
 * @param {(binding: Binding) => void} changed
 */
export function mappingForm(creature, bindings, changed) {
  const joints = h("div", { class: "bindings" });
  const keep = (/** @type {Binding[]} */ edited) => {
    for (const binding of edited) changed(binding);
    saveMapping(creature, bindings);
  };
  const show = () =>
    fill(
      joints,
      bindings.map((binding) => jointFields(binding, () => keep([binding]))),
    );
  const restore = () => {
    for (const [index, binding] of defaultMapping(creature).entries()) Object.assign(bindings[index], binding);
    keep(bindings);
    show();
  };
  show();
  const note = h("p", { class: "muted" }, `This browser remembers the mapping for ${creature.name}.`);
  return h(
    "details",
    { class: "mapping" },
    h("summary", {}, "Mapping"),
    h("div", { class: "stack" }, joints, h("div", { class: "row spread" }, note, button("Restore defaults", restore))),
  );
}
