// Animate: the list of animations, or at `#/animate/ID` the editor for one of them.

import { ApiError } from "../../lib/api.js";
import { empty, fill, nextStep } from "../../lib/dom.js";
import { shelf } from "./shelf.js";
import { workbench } from "./workbench.js";

/** @type {import("../../main.js").Mount} */
export async function mount(root, signal, [id]) {
  if (!id) return shelf(root, signal);
  try {
    await workbench(root, signal, id);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    fill(root, empty("This animation cannot be opened", error.message, nextStep("All animations", "animate")));
  }
}
