// What the animation is made of: its sound, lip sync, and whose tracks it has.

import { button, field, h } from "../../lib/dom.js";
import { follow } from "../../lib/library.js";
import { findNamed, leadOf, trackIndexOf, withMetadata, withRestingTrack } from "./clip.js";
import { byName, fileButton, setOptions } from "./forms.js";
import { channelInput, lipSync } from "./lip-sync.js";
import { offerSounds, peaksOf, SOUND_TYPES, upload } from "./sounds.js";

/** @import { Editor } from "./editor.js" */
/** @import { Sound } from "./sounds.js" */

/** The length of the first track of an animation that has no sound. */
const FIRST_TRACK_MS = 5000;

/**
 * @param {Editor} editor
 * @param {string} sound_file
 */
export function useSound(editor, sound_file) {
  if (sound_file === editor.clip.metadata.sound_file) return;
  editor.commit("choice of sound", withMetadata(editor.clip, { sound_file, multitrack_audio: false }));
}

/**
 * Gives a function that loads a sound's waveform, unless that one is shown already.
 * @param {Editor} editor
 */
function waveformLoader(editor) {
  let shown = "";
  return async (/** @type {string} */ name, /** @type {Sound | undefined} */ sound) => {
    const wanted = `${name}/${sound?.size}`;
    if (wanted === shown) return;
    shown = wanted;
    const show = (/** @type {Editor["waveform"]} */ waveform) => {
      if (wanted !== shown) return;
      editor.waveform = waveform;
      editor.tell("sound");
    };
    show({ peaks: null, remark: sound ? "Loading…" : name ? `${name} is missing` : "No sound" });
    if (sound) show({ peaks: await peaksOf(name).catch(() => null), remark: `This browser cannot show ${name}` });
  };
}

/** @param {Editor} editor */
function soundRow(editor) {
  const choice = h("select", { onchange: () => useSound(editor, choice.value) });
  const loadWaveform = waveformLoader(editor);
  /** @type {Sound[] | undefined} */
  let sounds;
  const show = () => {
    if (!sounds) return;
    const name = editor.clip.metadata.sound_file ?? "";
    return loadWaveform(name, offerSounds(choice, sounds, name));
  };
  const hearSounds = (/** @type {Sound[]} */ items) => {
    sounds = items;
    return show();
  };
  editor.on("clip", show);
  follow("sound", hearSounds, editor.signal);
  const take = async (/** @type {File[]} */ [file]) => file && (await upload(file)) && useSound(editor, file.name);
  return h("div", { class: "row" }, field("Sound", choice), fileButton("Upload…", take, { accept: SOUND_TYPES }));
}

/** @param {Editor} editor */
export function partsPanel(editor) {
  const choice = h("select", { onchange: () => show() });
  const chosen = () => findNamed(editor.cast.creatures, choice.value);
  const channel = channelInput();
  const speak = button("Make lip sync", () => {
    const creature = chosen();
    return creature && channel.reportValidity() && lipSync(editor, creature, channel);
  });
  const toggleTrack = button("Add track", () => {
    const [creature, { clip, duration, period }] = [chosen(), editor];
    if (!creature) return;
    const index = trackIndexOf(clip, creature);
    if (index >= 0) editor.commit("removal of a track", { ...clip, tracks: clip.tracks.toSpliced(index, 1) });
    else editor.commit("new track", withRestingTrack(clip, creature, Math.ceil((duration || FIRST_TRACK_MS) / period)));
  });
  const note =
    "Lip sync makes the mouth follow the sound, or one channel of it: 1 is left and 2 is right. Other joints keep their motion.";
  const controls = h(
    "fieldset",
    { class: "bare stack" },
    soundRow(editor),
    h("div", { class: "row" }, field("Creature", choice), field("Voice channel", channel), speak, toggleTrack),
    h("p", { class: "muted" }, note),
  );

  function show() {
    const { creatures } = editor.cast;
    setOptions(choice, byName(creatures), choice.value || leadOf(editor.clip, creatures)?.id);
    const creature = chosen();
    controls.disabled = editor.mode === "recording";
    speak.disabled = !creature || !editor.clip.metadata.sound_file;
    toggleTrack.disabled = !creature;
    toggleTrack.textContent = creature && trackIndexOf(editor.clip, creature) >= 0 ? "Remove track" : "Add track";
  }
  editor.watch(["clip", "mode"], show);
  return h("section", { class: "panel" }, h("h2", {}, "Sound and tracks"), controls);
}
