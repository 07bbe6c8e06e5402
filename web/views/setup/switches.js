// A switch: a signal that an operator throws, and that keeps its level.

import { NOTE } from "../../lib/on-run.js";
import { onOrOff, text } from "./form.js";
import { hint, line, panel } from "./layout.js";
import { isAnythingOnRun, runPanel } from "./on-run.js";
import { signalBench } from "./signals.js";

/** @typedef {{id?: string, name: string, label?: string | null, default?: boolean} & import("../../lib/on-run.js").Placed} Switch */

/** @type {import("./editor.js").Kind<Switch>} */
export const switches = {
  noun: "switch",
  place: "switches",
  title: "Switches",
  advice: "A switch, such as “No scares”, is thrown in Run and stays as it is left. A trigger can depend on it.",

  // Once Run shows only what is chosen, a switch that is left off it could not be thrown.
  blank: async () => ({ name: "", default: false, ...((await isAnythingOnRun()) && { [NOTE]: {} }) }),

  summary: ({ label, default: level }) =>
    `${label ? `Shown as ${label}. ` : ""}${level ? "On" : "Off"} until it is first thrown.`,

  overview(signal) {
    const all = signalBench(signal, (signals) => signals.map(({ name }) => name));
    const advice = hint("Every switch is here, and every signal that a trigger, a sequence or a fixture names.");
    return panel("Levels now", advice, all.element);
  },

  form: async (document) => [
    panel(
      "Switch",
      line(
        text("Name", document, "name", { required: true }),
        text("Shown as", document, "label", { placeholder: "its name" }),
        onOrOff("Until it is first thrown", document, "default"),
      ),
      hint("It keeps its level through a stop and a restart. To use it, give a trigger a condition."),
    ),
    await runPanel(document),
  ],
};
