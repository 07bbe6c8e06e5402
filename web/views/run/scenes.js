// Buttons for animations, playlists and sequences. Each function settles once it knows what there is.

import { api, list, path, unlessGone } from "../../lib/api.js";
import { clock, counted } from "../../lib/format.js";
import { keepFresh } from "../../lib/fresh.js";
import { follow } from "../../lib/library.js";
import { on, subscribe } from "../../lib/link.js";
import { worded } from "../../lib/names.js";
import { toast } from "../../lib/toasts.js";

/** @import { Board, Buttons, Look, Named } from "./tiles.js" */
/** @typedef {{animation_id: string, title: string, number_of_frames: number, milliseconds_per_frame: number}} Metadata */
/** @typedef {{session_id: string, animation_id: string, reason: string, position_ms: number, duration_ms: number, loop: boolean, paused: boolean}} Playback */
/** @typedef {{universe: number, playlist: string, playing: boolean}} PlaylistStatus */
/** @typedef {{id: string, state: string, step: string | null, error: string | null}} SequenceStatus */

/** The server announces every change. Asking only makes up for news that a slow connection has missed. */
const RECHECK_MS = 30_000;

/**
 * @param {Playback[]} playbacks Of one animation.
 * @param {number} durationMs
 * @param {string} [stoppedFigure] One that it moves.
 * @returns {Look}
 */
function animationLook(playbacks, durationMs, stoppedFigure) {
  const plays = playbacks.filter(({ reason }) => reason !== "idle" && reason !== "playlist");
  if (!plays.length && stoppedFigure) return { text: `${stoppedFigure} is stopped`, tone: "danger" };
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

/** By an animation's id, a figure of its own that is stopped alone. */
async function stoppedFigures() {
  /** @type {import("./health.js").Status} */
  const { stopped_creatures, robots } = await api.get("/status");
  const figures = [
    ...stopped_creatures.map((name) => ["creature", name]),
    ...robots.filter(({ stopped }) => stopped).map(({ name }) => ["robot", name]),
  ];
  /** @type {Map<string, string>} */
  const byAnimation = new Map();
  for (const [kind, name] of figures) {
    // A twin's name leads nowhere. The banner names the figure all the same.
    const users = /** @type {{kind: string, id: string}[]} */ (await list(path`/${kind}/${name}/user`).catch(() => []));
    for (const user of users) if (user.kind === "animation") byAnimation.set(user.id, name);
  }
  return byAnimation;
}

/**
 * @param {Board} board
 * @param {AbortSignal} signal
 * @returns {Promise<Buttons<Named & Metadata>>}
 */
export async function animationButtons(board, signal) {
  /** @type {(Named & Metadata)[]} */
  let animations = [];
  /** @type {Playback[]} */
  let playbacks = [];
  const hear = (/** @type {{items: Playback[]}} */ { items }) => {
    playbacks = items;
    board.paint();
  };
  const learn = (/** @type {(Metadata & {id?: string})[]} */ listed) => {
    animations = listed.map((one) => ({ ...one, id: one.id ?? one.animation_id, name: one.title }));
    board.arrange();
  };
  /** @type {Map<string, string>} */
  let stopped = new Map();
  const askStops = async () => {
    stopped = await stoppedFigures();
    board.paint();
  };
  // A single figure's stop and reset come only as a notice.
  keepFresh(askStops, { news: ["notice"], edits: ["animation"] }, signal);
  on("live-playbacks", hear, signal);
  subscribe({ playbacks: true }, signal);
  await follow("animation", learn, signal);
  return {
    items: () => animations,
    look({ id, number_of_frames, milliseconds_per_frame }) {
      const own = playbacks.filter(({ animation_id }) => animation_id === id);
      return animationLook(own, number_of_frames * milliseconds_per_frame, stopped.get(id));
    },
    // As an interrupt, or a playlist's sound would go on underneath.
    press: ({ id }) => api.post("/animation/interrupt", { animation_id: id, resumePlaylist: true }),
  };
}

/** @param {Named} playlist */
async function startPlaylist({ id }) {
  /** @type {{message: string}} */
  const { message } = await api.post("/playlist/start", { playlist_id: id });
  const [, ...skipped] = message.split("; ");
  if (skipped.length) toast(await worded(skipped.join("; ")), "warning");
}

/**
 * @param {Board} board
 * @param {AbortSignal} signal
 * @returns {Promise<Buttons<Named & {items: unknown[]}>>}
 */
export async function playlistButtons(board, signal) {
  /** @type {(Named & {items: unknown[]})[]} */
  let playlists = [];
  /** @type {PlaylistStatus[]} */
  let statuses = [];
  const ask = async () => {
    statuses = await list("/playlist/status");
    board.paint();
  };
  const learn = (/** @type {typeof playlists} */ stored) => {
    playlists = stored;
    board.arrange();
  };
  const refresh = keepFresh(ask, { everyMs: RECHECK_MS }, signal);
  const isNews = (/** @type {PlaylistStatus} */ news) =>
    !news.playing ||
    !statuses.some(({ universe, playlist }) => universe === news.universe && playlist === news.playlist);
  on("playlist-status", (/** @type {PlaylistStatus} */ news) => isNews(news) && refresh(), signal);
  await follow("playlist", learn, signal);
  return {
    items: () => playlists,
    look({ id, items }) {
      const runs = statuses.filter(({ playlist, playing }) => playing && playlist === id);
      const end = () => Promise.all(runs.map(({ universe }) => api.post("/playlist/stop", { universe })));
      return runs.length ? { text: "Playing", tone: "live", end } : { text: counted(items.length, "clip") };
    },
    press: startPlaylist,
  };
}

/**
 * @param {SequenceStatus} status
 * @returns {Promise<Look>}
 */
async function sequenceLook({ id, state, step, error }) {
  const end = () => api.post(path`/sequence/${id}/stop`);
  if (state === "running") return { text: step ? `Running: ${step}` : "Running", tone: "live", end };
  if (state === "failed") return { text: `Failed: ${await worded(error ?? "")}`, tone: "danger" };
  return { text: { finished: "Finished", stopped: "Ended" }[state] ?? "Ready" };
}

/**
 * @param {Board} board
 * @param {AbortSignal} signal
 * @returns {Promise<Buttons<Named>>}
 */
export async function sequenceButtons(board, signal) {
  /** @type {Named[]} */
  let sequences = [];
  /** @type {Map<string, SequenceStatus>} */
  const latest = new Map();
  /** @type {Map<string, Look>} */
  const looks = new Map();
  const hear = async (/** @type {SequenceStatus} */ status) => {
    latest.set(status.id, status);
    const look = await sequenceLook(status);
    if (latest.get(status.id) === status) looks.set(status.id, look);
    board.paint();
  };
  const ask = async () => {
    for (const { id } of sequences) {
      const before = latest.get(id);
      const status = await api.get(path`/sequence/${id}/status`).catch(unlessGone);
      // News that came since we asked is newer than the answer.
      if (status && latest.get(id) === before) await hear(/** @type {SequenceStatus} */ (status));
    }
  };
  const refresh = keepFresh(ask, { everyMs: RECHECK_MS }, signal);
  const learn = (/** @type {Named[]} */ stored) => {
    sequences = stored;
    board.arrange();
    refresh();
  };
  on("sequence-status", hear, signal);
  await follow("sequence", learn, signal);
  return {
    items: () => sequences,
    look: ({ id }) => looks.get(id) ?? { text: "" },
    press: ({ id }) => api.post(path`/sequence/${id}/start`),
  };
}
