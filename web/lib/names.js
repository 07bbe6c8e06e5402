// Names for the ids in the server's messages, the trash's too.

import { exchange } from "./api.js";
import { inPlainWords, mayHaveIds, withNames } from "./wording.js";

/** The trash is first, so that what is in the library wins. */
const LISTS = ["trash", "creature", "fixture", "robot", "animation", "playlist", "sequence", "trigger", "scene"];

/** @type {Promise<Map<string, string>> | undefined} */
let known;

/** After an edit. They are read again when a message next needs them. */
export function forgetNames() {
  known = undefined;
}

async function readNames() {
  /** @type {(kind: string) => Promise<Record<string, string>[]>} */
  const itemsOf = async (kind) => (await (await exchange("GET", `/${kind}`)).json()).items ?? [];
  const lists = await Promise.all(LISTS.map((kind) => itemsOf(kind).catch(() => [])));
  return new Map(
    lists.flat().map((item) => [`${item.id ?? item.animation_id}`.toLowerCase(), item.name ?? item.title]),
  );
}

/**
 * The message with names in place of its ids, and otherwise as it is.
 * @param {string} message
 */
export async function named(message) {
  if (!mayHaveIds(message)) return message;
  known ??= readNames();
  return withNames(message, await known);
}

/**
 * For whatever the server says outside an error, which is worded already: a notice, a problem, a firing, a warning.
 * @param {string} message
 */
export const worded = async (message) => inPlainWords(await named(message));
