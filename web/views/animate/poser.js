// Has the creatures take the pose under the playhead, for as long as the user asks for that.

import { Hold } from "../../lib/hold.js";
import { decode, offOf, rangeOf, read } from "../../lib/joints.js";
import { report, toast } from "../../lib/toasts.js";
import { universeFor } from "../../lib/working-universe.js";
import { clamp, endOf, heldAt } from "./clip.js";
import { trackIndexOf } from "./tracks.js";

/** @import { Creature } from "../../lib/joints.js" */
/** @import { Editor } from "./editor.js" */

/** The playhead can leap, so a joint follows it at no more than its whole range in this many frames. */
const FRAMES_FOR_A_SWEEP = 30;

export class Poser {
  isOn = false;
  /** @type {Hold[]} */
  holds = [];
  /** @type {Set<string>} Held, or asked for. */
  #wanted = new Set();
  #grip = new AbortController();

  /**
   * @param {Editor} editor
   * @param {() => void} announce
   */
  constructor(editor, announce) {
    this.editor = editor;
    this.announce = announce;
    editor.on("scrub", () => this.#takeHold());
    // A stream would outrank the playback, and a take has its own.
    editor.on("mode", () => editor.mode !== "editing" && this.#letGo());
    editor.on("layout", () => this.turn(false));
    editor.signal.addEventListener("abort", () => this.#letGo());
  }

  /** @param {boolean} isOn */
  async turn(isOn) {
    this.isOn = isOn;
    if (!isOn) this.#letGo();
    this.announce();
    await this.#takeHold();
  }

  async #takeHold() {
    const { editor } = this;
    if (!this.isOn || editor.mode !== "editing") return;
    const creatures = editor.cast.creatures.filter(
      (creature) => !this.#wanted.has(creature.id) && trackIndexOf(editor.clip, creature) >= 0,
    );
    if (!creatures.length) return;
    const { signal } = this.#grip;
    // One that cannot be held is named, and does not keep the others from moving.
    await Promise.all(creatures.map((creature) => this.#hold(creature, signal).catch(report)));
    if (!signal.aborted && !this.holds.length) await this.turn(false);
  }

  /**
   * @param {Creature} creature
   * @param {AbortSignal} signal
   */
  async #hold(creature, signal) {
    this.#wanted.add(creature.id);
    const hold = await Hold.take(creature, signal, universeFor(creature));
    this.holds.push(hold);
    hold.addEventListener("frame", () => this.#approach(hold));
    hold.addEventListener("release", () => {
      this.holds = this.holds.filter((other) => other !== hold);
      if (hold.reason && this.isOn) {
        toast(`The figures no longer follow the playhead: ${hold.reason}`, "warning");
        this.turn(false);
      }
      this.announce();
    });
    this.announce();
  }

  /** @param {Hold} hold */
  #approach(hold) {
    const { clip, frame } = this.editor;
    const track = clip.tracks[trackIndexOf(clip, hold.creature)];
    if (!track) {
      this.#wanted.delete(hold.creature.id);
      hold.release();
      return;
    }
    const pose = decode(heldAt(track.frames, frame) ?? "");
    for (const input of hold.creature.inputs ?? []) {
      // A playhead stands for as long as it is left, so valves stay off as they do in a pause.
      if (endOf(input) > pose.length || offOf(hold.creature, input) !== undefined) continue;
      const [[min, max], now] = [rangeOf(input), hold.get(input)];
      const stride = input.step ? Infinity : Math.ceil((max - min) / FRAMES_FOR_A_SWEEP);
      hold.set(input, clamp(clamp(read(input, pose), min, max), now - stride, now + stride));
    }
  }

  #letGo() {
    this.#grip.abort();
    this.#grip = new AbortController();
    this.#wanted.clear();
  }
}
