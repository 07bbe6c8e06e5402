// Holding a creature: a live stream that starts where the figure stands, and lets go whenever nobody may be watching.

import { ApiError } from "./api.js";
import { decode, encode, offOf, read, write } from "./joints.js";
import { firstConnection, next, on, send, state } from "./link.js";
import { named } from "./names.js";
import { inPlainClause, withNames } from "./wording.js";

/** @import { Creature, Input } from "./joints.js" */
/** @typedef {{creature_id: string, data: string | null, refusal: string | null}} Held */

const FRAME_MS = 20;

/** A hold that has ended before the server's answer came. */
export class LetGo extends Error {}

/** Fires `frame` before each frame is sent, and `release` once, with `reason` set unless we were asked to. */
export class Hold extends EventTarget {
  reason = "";
  /** Empty until the server has said where the creature stands. */
  frame = new Uint8Array();
  #life = new AbortController();

  /**
   * Use {@link Hold.take}.
   * @param {Creature} creature
   * @param {number} universe
   * @param {AbortSignal} signal
   */
  constructor(creature, universe, signal) {
    super();
    this.creature = creature;
    this.universe = universe;
    const life = this.#life.signal;
    const timer = setInterval(() => this.#stream(), FRAME_MS);
    life.addEventListener("abort", () => clearInterval(timer));
    signal.addEventListener("abort", () => this.release(), { signal: life });
    document.addEventListener("visibilitychange", () => document.hidden && this.release("the page was hidden"), {
      signal: life,
    });
    on("link-down", () => this.release("the connection was lost"), life);
    on("status-lights", () => state.isStopped && this.release("the show was stopped"), life);
    const names = new Map([[creature.id.toLowerCase(), creature.name]]);
    const hearRefusal = (/** @type {{creature_id: string, message: string}} */ refusal) =>
      refusal.creature_id === creature.id && this.release(inPlainClause(withNames(refusal.message, names)));
    on("stream-refused", hearRefusal, life);
  }

  /**
   * @param {Creature} creature
   * @param {AbortSignal} signal Lets go.
   * @param {number | null} [universe]
   */
  static async take(creature, signal, universe = creature.universe) {
    const { name } = creature;
    if (!universe) throw new Error(`${name} has no home universe. Give it one in Set up.`);
    if (!creature.inputs?.length) throw new Error(`${name} has no joints yet. Add some in Set up.`);
    await firstConnection();
    signal.throwIfAborted();
    if (document.hidden || !send("stream-hold", { creature_id: creature.id, universe })) {
      throw new Error("Nothing can be held while the console is not live.");
    }
    const hold = new Hold(creature, universe, signal);
    const held = await next("stream-held", (/** @type {Held} */ { creature_id }) => creature_id === creature.id);
    if (held?.refusal) {
      hold.release();
      if (held.refusal.includes("reset")) throw new ApiError(409, "stopped", `${name} is stopped. Reset it first.`);
      throw new ApiError(409, "conflict", `${name} cannot be held: ${await named(held.refusal)}`);
    }
    signal.throwIfAborted();
    if (!held?.data || !hold.isHeld) throw new LetGo(`Let go, because ${hold.reason}.`);
    hold.frame = decode(held.data);
    return hold;
  }

  get isHeld() {
    return !this.#life.signal.aborted;
  }

  /** @param {Input} input */
  get(input) {
    return read(input, this.frame);
  }

  /**
   * @param {Input} input
   * @param {number} value
   */
  set(input, value) {
    write(input, this.frame, value);
  }

  /** Switches every valve and relay off. */
  switchOff() {
    for (const input of this.creature.inputs ?? []) this.set(input, offOf(this.creature, input) ?? this.get(input));
  }

  /** @param {string} [reason] */
  release(reason = "") {
    if (!this.isHeld) return;
    this.#life.abort();
    this.reason = reason;
    send("stream-end", { creature_id: this.creature.id, universe: this.universe });
    this.dispatchEvent(new Event("release"));
  }

  #stream() {
    if (!this.frame.length) return;
    this.dispatchEvent(new Event("frame"));
    if (this.isHeld)
      send("stream-frame", { creature_id: this.creature.id, universe: this.universe, data: encode(this.frame) });
  }
}
