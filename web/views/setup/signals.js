// Signals in forms: naming one, and trying it.

import { text } from "./form.js";

/** @import { Signal } from "./catalog.js" */
/** @import { Options } from "./form.js" */

/**
 * Any name will do, since naming a signal is what makes one.
 * @template {object} Owner
 * @param {string} label
 * @param {Owner} owner
 * @param {keyof Owner} key
 * @param {Signal[]} signals
 * @param {Options} [options]
 */
export const signalField = (label, owner, key, signals, options) =>
  text(label, owner, key, { required: true, suggestions: signals.map(({ name, label }) => [name, label]), ...options });
