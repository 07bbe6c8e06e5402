// One take: the count-in, the recording on the server, and laying it into the animation.

import { api, list, path } from "../../lib/api.js";
import { workingUniverse } from "../../lib/working-universe.js";
import { frameCount } from "./clip.js";
import { runPlayhead } from "./player.js";
import { withRestingTrack } from "./tracks.js";

/** @import { Hold } from "../../lib/hold.js" */
/** @import { Figure } from "./clip.js" */
/** @import { Editor } from "./editor.js" */

/** @typedef {{id: string, animation_id?: string, number_of_frames: number, rolling: boolean}} Recording */

/**
 * @typedef {object} Plan
 * @property {Figure[]} creatures
 * @property {import("./edits.js").Range | null} range It is recorded over this and nothing else.
 * @property {string[] | undefined} inputs When it is not all of them.
 * @property {number} countIn In seconds.
 * @property {boolean} endsWithAnimation
 * @property {boolean} replace Whether the old motion goes even where the take does not reach.
 */

/** A take has a frame for each of the server's ticks. */
export const TICK_MS = 20;
/** Where this tab notes the id of its latest take, to find it again after a shutdown of the server. */
export const LATEST_TAKE = "menagerie.latest-take";
const POLL_MS = 200;
/** A browser may find a sound this much longer than the server does, by its encoder's delay and padding. */
const SOUND_SLACK_MS = 150;

/**
 * Ends early when the signal is aborted.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 */
function wait(milliseconds, signal) {
  const over = AbortSignal.any([signal, AbortSignal.timeout(milliseconds)]);
  return new Promise((resolve) => (over.aborted ? resolve(null) : over.addEventListener("abort", resolve)));
}

/**
 * Counts aloud too, because a puppeteer looks at the figure.
 * @param {number} seconds
 * @param {(text: string) => void} show
 * @param {AbortSignal} signal
 */
async function countIn(seconds, show, signal) {
  const speaker = new AudioContext();
  for (let left = seconds; left > 0 && !signal.aborted; left--) {
    show(`Starts in ${left}`);
    const beep = new OscillatorNode(speaker, { frequency: left === 1 ? 1320 : 880 });
    beep.connect(new GainNode(speaker, { gain: 0.15 })).connect(speaker.destination);
    beep.start();
    beep.stop(speaker.currentTime + 0.08);
    await wait(1000, signal);
  }
  speaker.close();
}

/**
 * Stores what the take is to be played over, and says whether that went well.
 * @param {Editor} editor
 * @param {Figure} creature
 */
export function prepare(editor, creature) {
  const { clip, duration, period } = editor;
  // The server plays no sound for an animation without frames.
  if (frameCount(clip) === 0 && clip.metadata.sound_file) {
    editor.commit("new track", withRestingTrack(clip, creature, Math.ceil(duration / period) || 1));
  }
  return editor.history.agreeWithServer();
}

/**
 * Records until `cut` is aborted, the hold is lost or the server ends it. Gives the recording, which has still to be
 * kept or discarded, or null if it was called off during the count-in.
 * @param {Editor} editor
 * @param {Plan} plan
 * @param {Hold[]} holds
 * @param {(text: string) => void} show
 * @param {AbortController} cut
 */
export async function perform(editor, plan, holds, show, cut) {
  const { signal } = cut;
  const [start_ms, end_ms] = [plan.range?.from, plan.range?.to].map((frame) => frame && frame * editor.period);
  const end = end_ms ?? ((plan.endsWithAnimation && editor.duration) || Infinity);
  for (const hold of holds) hold.addEventListener("release", () => cut.abort());
  await countIn(plan.countIn, show, signal);
  if (signal.aborted) return null;

  const request = {
    creature_ids: plan.creatures.map(({ id }) => id),
    animation_id: editor.clip.id,
    inputs: plan.inputs,
    universe: workingUniverse(),
    ends_with_animation: plan.endsWithAnimation,
    replace: plan.replace && !plan.range,
    start_ms,
    end_ms,
  };
  /** @type {Recording} */
  const { id } = await api.post("/recording", request);
  sessionStorage.setItem(LATEST_TAKE, id);
  show("Recording");
  const report = runPlayhead(editor, signal);
  while (!signal.aborted) {
    // Without the server the hold is lost too, and that ends the take.
    const recordings = /** @type {Recording[] | null} */ (await list("/recording").catch(() => null));
    const ours = recordings?.find((recording) => recording.id === id);
    const position = (start_ms ?? 0) + (ours?.number_of_frames ?? 0) * TICK_MS;
    if (position >= end - (ours?.rolling === false ? SOUND_SLACK_MS : 0)) cut.abort();
    else if (recordings && !ours?.rolling && !signal.aborted) holds[0].release("the server has ended it");
    if (ours) report(position);
    await wait(Math.ceil(Math.min(POLL_MS, Math.max(end - position, 0))), signal);
  }
  return id;
}

/**
 * The server stores it at once, as a new version. Here that is one more step to undo.
 * @param {Editor} editor
 * @param {string} id
 */
export async function keep(editor, id) {
  await editor.history.commitStored("take", path`/recording/${id}/finish`);
  sessionStorage.removeItem(LATEST_TAKE);
}

/**
 * The news of a stop can come after the end of the take that it has ended.
 * @param {Figure[]} creatures
 */
export async function isStopped(creatures) {
  /** @type {Promise<{stopped: boolean, stopped_creatures: string[]}>} */
  const status = api.get("/status");
  return status.then(
    ({ stopped, stopped_creatures }) => stopped || creatures.some(({ name }) => stopped_creatures.includes(name)),
    () => false,
  );
}

/** @param {string} id */
export const discard = (id) => api.delete(path`/recording/${id}`);
