// Deleting, and the questions that say what it would break.

import { ApiError, list, path, request } from "./api.js";
import { ask } from "./ask.js";
import { bullets, h } from "./dom.js";

/** @typedef {ApiError["users"]} Users */

/** The answers must stay within sight. */
const MOST_NAMED = 8;

/** @param {Users} users */
const breakage = (users) => [
  h("p", { class: "warning" }, "These use it, and would stop working:"),
  bullets(users.slice(0, MOST_NAMED).map(({ kind, name }) => `The ${kind} ${name}`)),
  users.length > MOST_NAMED && h("p", {}, `And ${users.length - MOST_NAMED} more.`),
];

/**
 * Sends a request that may remove something that is in use. If it does, this asks, and then forces it.
 * @template Answer
 * @param {(query: string) => Promise<Answer>} send
 * @param {string} title
 * @param {string} answer
 * @returns {Promise<Answer | undefined>} Undefined if the user has thought better of it.
 */
export async function askIfInUse(send, title, answer) {
  try {
    return await send("");
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "in_use")) throw error;
    return (await ask(title, breakage(error.users), answer)) ? send("?force=true") : undefined;
  }
}

/**
 * Asks first, and says whether it was deleted.
 * @param {string} kind
 * @param {string} id
 * @param {string} name
 * @param {() => Promise<Record<string, string> | null>} [precondition] Asked after a yes. Null calls it off.
 */
export async function remove(kind, id, name, precondition = async () => ({})) {
  const route = path`/${kind}/${id}`;
  const users = /** @type {Users} */ (await list(`${route}/user`));
  const isUsed = users.length > 0;
  const detail = [...(isUsed ? breakage(users) : []), h("p", {}, "It stays in the trash for 30 days, under Set up.")];
  if (!(await ask(`Delete the ${kind} ${name}?`, detail, isUsed ? "Delete anyway" : "Delete"))) return false;
  const headers = await precondition();
  if (!headers) return false;
  const send = (/** @type {string} */ query) => request("DELETE", route + query, undefined, { headers });
  // Something may have begun to use it while the question was open.
  return Boolean(await (isUsed ? send("?force=true") : askIfInUse(send, `${name} is in use`, "Delete anyway")));
}
