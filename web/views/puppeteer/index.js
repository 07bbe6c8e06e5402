// Puppeteer: choose a creature, and move it live.

import { puppetControls } from "../../lib/controls/index.js";
import { empty, fill, h, nextStep } from "../../lib/dom.js";
import { follow } from "../../lib/library.js";
import { hrefOf } from "../../lib/place.js";
import { toast } from "../../lib/toasts.js";
import { universeChooser, universeFor } from "../../lib/working-universe.js";

/** @import { Creature } from "../../lib/joints.js" */

/**
 * What stands in for the controls while there is nothing to move.
 * @param {Creature | undefined} creature
 * @param {boolean} hasOthers
 */
function obstacleTo(creature, hasOthers) {
  if (!creature && hasOthers) return empty("That creature is gone", "Choose another one above.");
  if (!creature) {
    const advice = "Add a creature, then move it here with a gamepad, touch pads or sliders.";
    return empty("There is nobody to puppeteer", advice, nextStep("Add a creature", "setup/creatures/"));
  }
  const setUp = nextStep("Open Set up", `setup/creatures/${encodeURIComponent(creature.id)}`);
  if (!creature.inputs?.length) return empty(`${creature.name} has no joints`, "Add its joints in Set up.", setUp);
  if (universeFor(creature)) return null;
  return empty(`${creature.name} has no home universe`, "Give it one in Set up, or choose a working universe.", setUp);
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {string[]} parts
 */
export async function mount(root, signal, [wanted]) {
  const [cast, desk] = [h("nav", { class: "cast", "aria-label": "Creatures" }), h("div")];
  let [chosenId, shownCast, shownCreature, showing] = [wanted, "", "", new AbortController()];
  /** @type {import("../../lib/controls/index.js").PuppetControls | null} */
  let controls = null;
  /** @type {Creature[]} */
  let known = [];

  const showCast = (/** @type {Creature[]} */ creatures) => {
    const present = JSON.stringify(creatures.map(({ id, name }) => [id, name]));
    if (present === shownCast) return;
    shownCast = present;
    cast.hidden = creatures.every(({ id }) => id === chosenId);
    const link = (/** @type {Creature} */ { id, name }) =>
      h("a", { class: "button", href: hrefOf("puppeteer", id), "aria-current": id === chosenId }, name);
    fill(cast, creatures.map(link));
  };

  const show = (/** @type {Creature[]} */ creatures) => {
    known = creatures;
    chosenId ||= creatures[0]?.id;
    showCast(creatures);
    const creature = creatures.find(({ id }) => id === chosenId);
    // An edit of anything else must not take the creature out of the puppeteer's hands.
    const { name, channel_offset, inputs } = creature ?? {};
    const universe = creature && universeFor(creature);
    const present = JSON.stringify([name, universe, channel_offset, inputs, creatures.length > 0]);
    if (present === shownCreature) return;
    shownCreature = present;
    if (controls?.hold) toast(`Let go, because ${controls.hold.creature.name} was changed in Set up.`, "warning");
    showing.abort();
    showing = new AbortController();
    const obstacle = obstacleTo(creature, creatures.length > 0);
    controls = creature && !obstacle ? puppetControls(creature, AbortSignal.any([signal, showing.signal])) : null;
    fill(desk, controls?.element ?? obstacle);
  };

  const chooser = universeChooser(() => {
    controls?.release();
    show(known);
  });
  fill(root, h("div", { class: "row spread" }, cast, chooser.element), desk);
  await follow("creature", show, signal);
}
