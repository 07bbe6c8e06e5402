// The stored things that a form can refer to.

import { list } from "../../lib/api.js";

/** @typedef {{id: string, name: string}} Named */
/** @typedef {{name: string, kind: string, value: boolean, label?: string}} Signal Only a switch has a label. */

/**
 * As the server compares ids and names.
 * @param {string} one
 * @param {string} other
 */
export const isSame = (one, other) => one.trim().toLowerCase() === other.trim().toLowerCase();

/**
 * A document may refer to a thing by its id or by its name.
 * @template {{id?: string, name: string}} Item
 * @param {Item[]} items
 * @param {string | null} [reference]
 */
export function lookUp(items, reference) {
  if (!reference) return undefined;
  return items.find(({ id }) => id && isSame(id, reference)) ?? items.find(({ name }) => isSame(name, reference));
}

/**
 * @param {string} kind
 * @returns {Promise<Named[]>}
 */
export async function catalog(kind) {
  /** @type {Record<string, string>[]} */
  const items = await list(`/${kind}`);
  return items.map((item) => {
    const name = { animation: item.title, sound: item.file_name }[kind] ?? item.name;
    return { id: item.id ?? item.animation_id ?? name, name };
  });
}

/** @returns {Promise<Signal[]>} */
export const signalCatalog = () => list("/signal");
