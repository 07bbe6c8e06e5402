// Stored documents: lists that keep themselves up to date, and edits that never overwrite someone else's.

import { ApiError, list, path, request } from "./api.js";
import { ask } from "./ask.js";
import { attempt } from "./dom.js";
import { on } from "./link.js";

/** The server names only these in its news of an edit. */
const CACHES = new Map([
  ["creature", "creature"],
  ["fixture", "fixture"],
  ["animation", "animation"],
  ["playlist", "playlist"],
  ["sound", "sound-list"],
]);

/**
 * Shows a kind's list now, and again after every edit and reconnection. It settles after the first time.
 * @template [Item=unknown]
 * @param {string} kind
 * @param {(items: Item[]) => unknown} show
 * @param {AbortSignal} signal
 */
export function follow(kind, show, signal) {
  let [asked, shown] = [0, 0];
  const refresh = async () => {
    const turn = ++asked;
    /** @type {Item[]} */
    const items = await list(`/${kind}`);
    if (turn < shown || signal.aborted) return;
    shown = turn;
    await show(items);
  };
  const isOurs = (/** @type {{cache_type: string}} */ { cache_type }) => cache_type === (CACHES.get(kind) ?? "unknown");
  on("cache-invalidation", (/** @type {{cache_type: string}} */ news) => isOurs(news) && refresh(), signal);
  on("link-up", refresh, signal);
  return attempt(refresh);
}

/**
 * A document that is being edited, and the stored revision that it started from.
 * @template {{id?: string}} Document
 */
export class Draft {
  /** @type {string | null} */
  #revision = null;
  #stored = "";

  /**
   * One that is not stored yet.
   * @param {string} kind
   * @param {Document} document
   */
  constructor(kind, document) {
    this.kind = kind;
    this.document = document;
  }

  /**
   * @template {{id?: string}} Stored
   * @param {string} kind
   * @param {string} id
   */
  static async open(kind, id) {
    const draft = new Draft(kind, /** @type {Stored} */ ({ id }));
    await draft.reload();
    return draft;
  }

  get isNew() {
    return this.#revision === null;
  }

  /** Drops the edits. */
  async reload() {
    ({ text: this.#stored, revision: this.#revision } = await this.#fetch());
    this.document = JSON.parse(this.#stored);
  }

  /**
   * Stores it. If someone else has saved it meanwhile, the user chooses between the two.
   * @returns {Promise<"saved" | "reloaded" | "cancelled">} After `reloaded`, `document` is the other person's.
   */
  async save() {
    const { kind } = this;
    if (await this.#post()) return "saved";
    if (this.isNew) throw new Error(`There is already a ${kind} with this name. Choose another.`);
    const theirs = await this.#fetch().catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    // A restart of the server changes every revision, and no document.
    if (theirs?.text !== this.#stored) {
      const title = `Someone else has ${theirs ? "changed" : "deleted"} this ${kind}`;
      const answers = theirs ? ["Load theirs", "Save mine"] : ["Save mine"];
      const answer = await ask(title, "Your changes have not been saved. Only one version can stay.", ...answers);
      if (!answer) return "cancelled";
      if (answer === "Load theirs") return this.reload().then(() => "reloaded");
    }
    this.#revision = theirs?.revision ?? null;
    return this.save();
  }

  /**
   * Has the server change the stored document, as finishing a take does, and loads the result.
   * @param {string} route
   * @returns {Promise<boolean>} False if the result may hold someone else's work too.
   */
  async amend(route) {
    const ours = await this.#ifUnchanged("POST", route, {});
    if (!ours) await request("POST", route, {});
    await this.reload();
    return ours?.headers.get("etag") === this.#revision;
  }

  /**
   * Asks first, and again if someone else has saved it meanwhile. Says whether it was deleted.
   * @param {string} name
   */
  async remove(name) {
    const route = path`/${this.kind}/${this.document.id ?? ""}`;
    if (!(await mayDelete(this.kind, name))) return false;
    if (await this.#ifUnchanged("DELETE", route)) return true;
    const title = `Someone else has changed this ${this.kind}`;
    const isSame = (await this.#fetch()).text === this.#stored;
    if (!isSame && !(await ask(title, "Deleting it would lose their changes too.", "Delete anyway"))) return false;
    await request("DELETE", route);
    return true;
  }

  /**
   * Null on a conflict.
   * @param {string} method
   * @param {string} route
   * @param {unknown} [body]
   */
  #ifUnchanged(method, route, body) {
    /** @type {Record<string, string>} */
    const headers = this.#revision ? { "if-match": this.#revision } : { "if-none-match": "*" };
    return request(method, route, body, { headers }).catch((error) => {
      if (error instanceof ApiError && error.status === 412) return null;
      throw error;
    });
  }

  async #fetch() {
    const route = path`/${this.kind}/${this.document.id ?? ""}`;
    const response = await request("GET", this.kind === "creature" ? `${route}/export` : route);
    return { text: await storedPart(response), revision: response.headers.get("etag") };
  }

  /** False on a conflict. */
  async #post() {
    const response = await this.#ifUnchanged("POST", `/${this.kind}`, this.document);
    if (!response) return false;
    this.#stored = await storedPart(response);
    this.#revision = response.headers.get("etag");
    this.document.id = JSON.parse(this.#stored).id;
    if (this.kind === "creature") {
      // Its answer has defaults filled in, which the stored one lacks.
      const stored = await this.#fetch();
      if (stored.revision === this.#revision) this.#stored = stored.text;
    }
    return true;
  }
}

/** @param {Response} response */
async function storedPart(response) {
  return JSON.stringify({ ...(await response.json()), runtime: undefined });
}

/**
 * @param {string} kind
 * @param {string} name
 */
const mayDelete = (kind, name) => ask(`Delete the ${kind} ${name}?`, "This cannot be undone.", "Delete");

/**
 * For one that is only listed. Asks first, and says whether it was deleted.
 * @param {string} kind
 * @param {string} id
 * @param {string} name
 */
export async function remove(kind, id, name) {
  if (!(await mayDelete(kind, name))) return false;
  await request("DELETE", path`/${kind}/${id}`);
  return true;
}
