// Buttons for animations, playlists and sequences. Each function settles once it knows what there is.

import { api, list, path } from "../../lib/api.js";
import { clock, counted } from "../../lib/format.js";
import { follow } from "../../lib/library.js";
import { on, subscribe } from "../../lib/link.js";
import { toast } from "../../lib/toasts.js";
import { poll } from "./poll.js";
import { group, tile } from "./tiles.js";

/** @import { Look, Named } from "./tiles.js" */
/** @typedef {{id?: string, animation_id: string, title: string, number_of_frames: number, milliseconds_per_frame: number}} Listed */
/** @typedef {{session_id: string, animation_id: string, reason: string, position_ms: number, duration_ms: number, loop: boolean, paused: boolean}} Playback */
/** @typedef {{universe: number, playlist: string, playing: boolean}} PlaylistStatus */
/** @typedef {{id: string, state: string, step: string | null, error: string | null}} SequenceStatus */

/** The server announces every change. Asking only makes up for news that a slow connection has missed. */
const RECHECK_MS = 30_000;

/**
 * @param {Playback[]} playbacks Of one animation.
 * @param {number} durationMs
 * @returns {Look}
 */
function animationLook(playbacks, durationMs) {
  const plays = playbacks.filter(({ reason }) => reason !== "idle" && reason !== "playlist");
  if (!plays.length) {
    const isInPlaylist = playbacks.some(({ reason }) => reason === "playlist");
    return { text: isInPlaylist ? "Playing in a playlist" : clock(durationMs + 999) };
  }
  const [{ position_ms, duration_ms, loop, paused }] = plays;
  const left = `${clock(duration_ms - position_ms + 999)} left`;
  return {
    text: paused ? `Paused, ${left}` : loop ? "Looping" : `Playing, ${left}`,
    tone: paused ? "warning" : "live",
    progress: position_ms / Math.max(duration_ms, 1),
    end: () => Promise.all(plays.map(({ session_id }) => api.delete(path`/playback/${session_id}`))),
  };
}

/**
 * @param {AbortSignal} signal
 * @param {() => void} changed
 */
export async function animationButtons(signal, changed) {
  // As an interrupt, or a playlist's sound would go on underneath.
  const play = (/** @type {string} */ id) =>
    api.post("/animation/interrupt", { animation_id: id, resumePlaylist: true });
  const buttons = group("Animations", (/** @type {Named & {durationMs: number}} */ { id, name }) =>
    tile(name, () => play(id)),
  );
  /** @type {Playback[]} */
  let playbacks = [];
  const draw = () => {
    for (const { id, durationMs, tile } of buttons.members) {
      const own = playbacks.filter(({ animation_id }) => animation_id === id);
      tile.show(animationLook(own, durationMs));
    }
  };
  const hear = (/** @type {{items: Playback[]}} */ { items }) => {
    playbacks = items;
    draw();
  };
  const learn = (/** @type {Listed[]} */ animations) => {
    const named = animations.map((listed) => ({
      id: listed.id ?? listed.animation_id,
      name: listed.title,
      durationMs: listed.number_of_frames * listed.milliseconds_per_frame,
    }));
    buttons.set(named);
    draw();
    changed();
  };
  on("live-playbacks", hear, signal);
  subscribe({ playbacks: true }, signal);
  await follow("animation", learn, signal);
  return buttons;
}

/** @param {string} id */
async function startPlaylist(id) {
  /** @type {{message: string}} */
  const { message } = await api.post("/playlist/start", { playlist_id: id });
  const [, ...skipped] = message.split("; ");
  if (skipped.length) toast(skipped.join("; "), "warning");
}

/**
 * @param {AbortSignal} signal
 * @param {() => void} changed
 */
export async function playlistButtons(signal, changed) {
  const buttons = group("Playlists", (/** @type {Named & {items: unknown[]}} */ { id, name }) =>
    tile(name, () => startPlaylist(id)),
  );
  /** @type {PlaylistStatus[]} */
  let statuses = [];
  const draw = () => {
    for (const { id, items, tile } of buttons.members) {
      const runs = statuses.filter(({ playlist, playing }) => playing && playlist === id);
      const end = () => Promise.all(runs.map(({ universe }) => api.post("/playlist/stop", { universe })));
      tile.show(runs.length ? { text: "Playing", tone: "live", end } : { text: counted(items.length, "clip") });
    }
  };
  const ask = async () => {
    statuses = await list("/playlist/status");
    draw();
  };
  const learn = (/** @type {(Named & {items: unknown[]})[]} */ playlists) => {
    buttons.set(playlists);
    draw();
    changed();
  };
  const refresh = poll(ask, RECHECK_MS, signal);
  const isNews = (/** @type {PlaylistStatus} */ news) =>
    !news.playing ||
    !statuses.some(({ universe, playlist }) => universe === news.universe && playlist === news.playlist);
  on("playlist-status", (/** @type {PlaylistStatus} */ news) => isNews(news) && refresh(), signal);
  await follow("playlist", learn, signal);
  return buttons;
}

/**
 * @param {SequenceStatus} status
 * @returns {Look}
 */
function sequenceLook({ id, state, step, error }) {
  const end = () => api.post(path`/sequence/${id}/stop`);
  if (state === "running") return { text: step ? `Running: ${step}` : "Running", tone: "live", end };
  if (state === "failed") return { text: `Failed: ${error}`, tone: "danger" };
  return { text: { finished: "Finished", stopped: "Ended" }[state] ?? "Ready" };
}

/**
 * @param {AbortSignal} signal
 * @param {() => void} changed
 */
export async function sequenceButtons(signal, changed) {
  const buttons = group("Sequences", (/** @type {Named} */ { id, name }) =>
    tile(name, () => api.post(path`/sequence/${id}/start`)),
  );
  /** @type {Set<string>} Those with news since we asked, which is then newer than the answer. */
  const announced = new Set();
  const hear = (/** @type {SequenceStatus} */ status) => {
    announced.add(status.id);
    buttons.members.find(({ id }) => id === status.id)?.tile.show(sequenceLook(status));
  };
  const ask = async () => {
    for (const { id, tile } of buttons.members) {
      announced.delete(id);
      /** @type {SequenceStatus} */
      const status = await api.get(path`/sequence/${id}/status`);
      if (!announced.has(id)) tile.show(sequenceLook(status));
    }
  };
  const refresh = poll(ask, RECHECK_MS, signal);
  const learn = (/** @type {Named[]} */ sequences) => {
    buttons.set(sequences);
    changed();
    refresh();
  };
  on("sequence-status", hear, signal);
  await follow("sequence", learn, signal);
  return buttons;
}
