// Sound files: uploading them, their waveforms, and cutting them.

import { api, list, path, request } from "../../lib/api.js";
import { ask } from "../../lib/ask.js";
import { clamp, isSameName } from "./clip.js";
import { setOptions } from "./forms.js";
import { Levels } from "./levels.js";

/** @typedef {{file_name: string, size: number}} Sound */

export const SOUND_TYPES = ".wav,.mp3,.flac,.ogg,.oga,.opus,.m4a,.aac,.aiff,.aif,.aifc,.mp4,.mov";

/** Enough for a picture, at a sixth of the memory. */
const WAVEFORM_RATE = 8000;
const CUT_RATE = 48_000;
const WAV_HEADER_BYTES = 44;

/** @param {string} name */
export const isSound = (name) => SOUND_TYPES.split(",").some((type) => name.toLowerCase().endsWith(type));

/** @param {string} name */
export const stemOf = (name) => name.replace(/\.[^.]*$/, "");

/**
 * Fills a select, and gives the chosen sound if it is listed. Any other stays chosen, as a list lags behind an upload.
 * @param {HTMLSelectElement} select
 * @param {Sound[]} sounds
 * @param {string} name
 */
export function offerSounds(select, sounds, name) {
  const sound = sounds.find(({ file_name }) => isSameName(file_name, name));
  const stored = sounds.map(({ file_name }) => [file_name, file_name]);
  const missing = name && !sound ? [[name, `${name} (missing)`]] : [];
  setOptions(select, [["", "None"], ...missing, ...stored], sound?.file_name ?? name);
  return sound;
}

/** @param {string} name */
const isStored = async (name) =>
  /** @type {Sound[]} */ (await list("/sound")).some(({ file_name }) => isSameName(file_name, name));

/**
 * Asks before it replaces a sound, and says whether it was stored.
 * @param {File} file
 */
export async function upload(file) {
  const warning = "Every animation that uses the stored one gets the new one. This cannot be undone.";
  if ((await isStored(file.name)) && !(await ask(`Replace ${file.name}?`, warning, "Replace"))) return false;
  await api.put(path`/sound/${file.name}`, file);
  return true;
}

/**
 * @param {string} route
 * @param {number} sampleRate
 */
async function decodeSound(route, sampleRate) {
  const bytes = await (await request("GET", route)).arrayBuffer();
  const sound = await new OfflineAudioContext({ length: 1, sampleRate }).decodeAudioData(bytes);
  return Array.from({ length: sound.numberOfChannels }, (_, channel) => sound.getChannelData(channel));
}

/**
 * The loudest sample of each millisecond, as a part of the loudest of all.
 * @param {string} name
 */
export async function peaksOf(name) {
  // The server plays more formats than browsers decode, such as AIFF and ALAC.
  const preview = () => decodeSound(path`/sound/mp3/${stemOf(name)}.mp3`, WAVEFORM_RATE);
  const channels = await decodeSound(path`/sound/${name}`, WAVEFORM_RATE).catch(preview);
  const perPeak = WAVEFORM_RATE / 1000;
  const peaks = new Float32Array(Math.ceil(channels[0].length / perPeak));
  for (const samples of channels) {
    for (let index = 0; index < samples.length; index++) {
      const peak = Math.floor(index / perPeak);
      peaks[peak] = Math.max(peaks[peak], Math.abs(samples[index]));
    }
  }
  const loudest = peaks.reduce((one, other) => Math.max(one, other), 0.01);
  return new Levels(peaks.map((peak) => peak / loudest));
}

/** @param {Float32Array[]} channels */
function wavOf(channels) {
  const [blockBytes, blocks] = [channels.length * 2, channels[0].length];
  const wav = new DataView(new ArrayBuffer(WAV_HEADER_BYTES + blocks * blockBytes));
  const tag = (/** @type {string} */ letters) =>
    new DataView(new TextEncoder().encode(letters).buffer).getUint32(0, true);
  const pair = (/** @type {number} */ first, /** @type {number} */ second) => first + (second << 16);
  const [pcm, bits] = [1, 16];
  const format = [pair(pcm, channels.length), CUT_RATE, CUT_RATE * blockBytes, pair(blockBytes, bits)];
  const header = [tag("RIFF"), wav.byteLength - 8, tag("WAVE"), tag("fmt "), format.length * 4, ...format];
  for (const [index, word] of [...header, tag("data"), blocks * blockBytes].entries())
    wav.setUint32(index * 4, word, true);
  for (const [channel, samples] of channels.entries()) {
    for (let block = 0; block < blocks; block++) {
      const sample = Math.round(clamp(samples[block], -1, 1) * 32767);
      wav.setInt16(WAV_HEADER_BYTES + block * blockBytes + channel * 2, sample, true);
    }
  }
  return new Blob([wav]);
}

/**
 * Stores a part of a sound as a new file, and gives its name. That is empty if the sound has ended by then.
 * @param {string} name
 * @param {number} fromMs
 * @param {number} toMs
 */
export async function cutSound(name, fromMs, toMs) {
  const [from, to] = [fromMs, toMs].map((ms) => (ms * CUT_RATE) / 1000);
  const whole = await decodeSound(path`/sound/${name}`, CUT_RATE).catch((error) => {
    if (error.name !== "EncodingError") throw error;
    throw new Error(`This browser cannot cut ${name}. Export it as a WAV or MP3 file, and use that.`);
  });
  const channels = whole.map((samples) => samples.subarray(from, to));
  if (!channels[0].length) return "";
  const named = (/** @type {number} */ number) => `${stemOf(name).replace(/-cut-\d+$/, "")}-cut-${number}.wav`;
  let number = 1;
  while (await isStored(named(number))) number++;
  await api.put(path`/sound/${named(number)}`, wavOf(channels));
  return named(number);
}
