// Lays a mouth that follows the sound into an animation, and leaves every other joint as it is.

import { api } from "../../lib/api.js";
import { toast } from "../../lib/toasts.js";
import {
  endOf,
  heldAt,
  isSameName,
  rewrite,
  trackIndexOf,
  unpack,
  valuesOf,
  withFrames,
  withMetadata,
  withTrack,
} from "./clip.js";
import { numberInput } from "./forms.js";

/** @import { Input } from "../../lib/joints.js" */
/** @import { Clip, Figure } from "./clip.js" */
/** @import { Editor } from "./editor.js" */

/**
 * The joint that the server takes for the mouth.
 * @param {Figure} creature
 * @returns {Input}
 */
function mouthOf({ inputs = [], mouth_input, mouth_slot = 0 }) {
  const named = [mouth_input, "beak", "jaw", "mouth"].flatMap((wanted) =>
    inputs.filter(({ name }) => isSameName(name, wanted)),
  );
  const onSlot = inputs.find((input) => input.slot <= mouth_slot && mouth_slot < endOf(input));
  return named[0] ?? onSlot ?? { name: "mouth", slot: mouth_slot };
}

/**
 * @param {Clip} clip
 * @param {Figure} creature
 * @param {Clip} speech
 */
function withSpeech(clip, creature, speech) {
  const pace = clip.metadata.milliseconds_per_frame / speech.metadata.milliseconds_per_frame;
  const spoken = speech.tracks[0].frames;
  const frames = Array.from({ length: Math.ceil(spoken.length / pace) }, (_, frame) =>
    heldAt(spoken, Math.round(frame * pace)),
  );
  const index = trackIndexOf(clip, creature);
  if (index < 0) return withTrack(clip, creature, frames);
  const mouth = mouthOf(creature);
  // The mouth stays as the sound leaves it. Going back to a longer track's old values would be a jump.
  const change = () => valuesOf(unpack(frames), creature, mouth);
  return withFrames(clip, index, rewrite(clip.tracks[index].frames, creature, [mouth], change));
}

/** @type {(editor: Editor, creature: Figure) => unknown} */
const spareMouth = (editor, creature) => editor.spared.add(`${creature.id}/${mouthOf(creature).slot}`);

/**
 * A mouth that moves to a sound is taken for lip sync, which a take must not replace unasked.
 * @param {Editor} editor
 * @param {Figure[]} creatures
 */
export function spareLipSync(editor, creatures) {
  const { clip } = editor;
  if (!clip.metadata.sound_file) return;
  for (const creature of creatures) {
    const frames = clip.tracks[trackIndexOf(clip, creature)]?.frames ?? [];
    const values = valuesOf(unpack(frames), creature, mouthOf(creature));
    if (values.some((value) => value !== values[0])) spareMouth(editor, creature);
  }
}

export const channelInput = () => numberInput({ min: 1, step: 1, required: false, placeholder: "Any" });

/**
 * Has the server make lip sync, and says what the mouth follows.
 * @param {{sound_file?: string, creature_id: string, title?: string, dry_run?: boolean}} request
 * @param {HTMLInputElement} channel
 */
export async function fromSound(request, channel) {
  /** @type {Clip & {runtime: {followed: string, warnings: string[]}}} */
  const made = await api.post("/animation/from-sound", { ...request, channel: channel.valueAsNumber || undefined });
  toast(`The mouth follows ${made.runtime.followed}.`);
  for (const warning of made.runtime.warnings) toast(warning, "warning");
  return made;
}

/**
 * @param {Editor} editor
 * @param {Figure} creature
 * @param {HTMLInputElement} channel
 */
export async function lipSync(editor, creature, channel) {
  const { sound_file } = editor.clip.metadata;
  const speech = await fromSound({ sound_file, creature_id: creature.id, dry_run: true }, channel);
  const { multitrack_audio } = speech.metadata;
  spareMouth(editor, creature);
  editor.commit("lip sync", withMetadata(withSpeech(editor.clip, creature, speech), { multitrack_audio }));
}
