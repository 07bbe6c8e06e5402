// Plays the animation on the server, and keeps the playhead with it.

import { ApiError, api, list, path } from "../../lib/api.js";
import { attempt } from "../../lib/dom.js";
import { onLeaving } from "../../lib/leaving.js";
import { firstConnection, on, state, subscribe } from "../../lib/link.js";
import { workingUniverse } from "../../lib/working-universe.js";

/** @import { Editor } from "./editor.js" */

/** @typedef {{session_id: string, position_ms: number, duration_ms: number, speed: number, paused: boolean}} Playback */

/** Without news for this long, the playhead waits: it must not show motion that may not be happening. */
const MOST_GUESS_MS = 600;

/**
 * Moves the playhead smoothly between the server's reports, until the signal is aborted.
 * @param {Editor} editor
 * @param {AbortSignal} signal
 * @returns {(position: number, speed?: number, end?: number) => void} Takes a report.
 */
export function runPlayhead(editor, signal) {
  let latest = { position: editor.playhead, speed: 0, end: Infinity, at: 0 };
  const advance = () => {
    if (signal.aborted) return;
    const { position, speed, end, at } = latest;
    editor.showTime(Math.min(position + Math.min(performance.now() - at, MOST_GUESS_MS) * speed, end));
    requestAnimationFrame(advance);
  };
  requestAnimationFrame(advance);
  return (position, speed = 1, end = Infinity) => {
    latest = { position, speed, end, at: performance.now() };
  };
}

/**
 * A playback may end by itself while a request about it is on its way.
 * @param {unknown} error
 */
function unlessEnded(error) {
  if (!(error instanceof ApiError && error.status === 404)) throw error;
}

export class Player {
  isLooping = false;
  /** @type {{route: string, life: AbortController, report: ReturnType<typeof runPlayhead>} | null} */
  #session = null;
  /** @type {Promise<void> | null} */
  #starting = null;
  #isKeptPaused = false;
  /** @type {number | null} */
  #wantedPosition = null;
  /** @type {import("./clip.js").Clip | null} What the server was last asked to play. */
  #played = null;
  #isCatchingUp = false;

  /** @param {Editor} editor */
  constructor(editor) {
    this.editor = editor;
    editor.on("scrub", () => this.#seek());
    editor.on("clip", () => this.#catchUp());
    // A loop would otherwise go on for ever, with nobody watching.
    onLeaving(() => this.pause(), editor.signal);
  }

  async toggle() {
    if (this.#session) return this.pause();
    if (this.#starting || this.#isKeptPaused) return;
    this.#starting = attempt(() => this.#play());
    await this.#starting;
    this.#starting = null;
  }

  /** Ends the playback, even one that is still starting, because a paused one would keep holding its creatures. */
  async pause() {
    await this.#starting;
    const route = this.#session?.route;
    this.#forget();
    if (route) await api.delete(route).catch(unlessEnded);
  }

  /**
   * Ends the playback, and starts none until the work is done.
   * @param {() => Promise<void>} work
   */
  async pauseFor(work) {
    this.#isKeptPaused = true;
    try {
      await this.pause();
      await work();
    } finally {
      this.#isKeptPaused = false;
    }
  }

  async #play() {
    const { editor } = this;
    if (!(await editor.history.agreeWithServer())) return;
    editor.history.keepVersion();
    await this.#start();
  }

  /** Saves each edit that is made meanwhile. The server takes it into a loop, and any other playback starts afresh. */
  async #catchUp() {
    const { editor } = this;
    if (this.#isCatchingUp) return;
    this.#isCatchingUp = true;
    try {
      // A deleted animation always counts as edited, and only a save that was asked for may bring it back.
      while (this.#session && this.#played !== editor.clip && editor.history.news !== "deleted") {
        if (editor.history.hasEdits) {
          const isSaved = await editor.history.save(true);
          if (!isSaved && editor.history.news) await this.pause();
        } else if (this.isLooping) {
          this.#played = editor.clip;
        } else {
          await this.#restart();
        }
      }
    } catch (error) {
      // It would go on with motion that is no longer shown.
      await this.pause();
      throw error;
    } finally {
      this.#isCatchingUp = false;
    }
  }

  async #restart() {
    if (this.editor.frame >= this.editor.playedFrames - 1) return this.pause();
    const older = this.#session;
    older?.life.abort();
    const starting = this.#start();
    this.#starting = starting.catch(() => {});
    await starting.finally(() => {
      this.#starting = null;
    });
    // The server has ended the older one, unless that had a figure which the newer lacks.
    const running = /** @type {Playback[]} */ (await list("/playback"));
    const isLeft = running.some(({ session_id }) => path`/playback/${session_id}` === older?.route);
    if (older && isLeft) await api.delete(older.route).catch(unlessEnded);
  }

  async #start() {
    const { editor } = this;
    await firstConnection();
    this.#played = editor.history.hasEdits ? null : editor.clip;
    const start_ms = editor.frame < editor.playedFrames - 1 ? editor.frame * editor.period : 0;
    /** @type {{session_id: string}} */
    const started = await api.post("/animation/play", {
      animation_id: editor.clip.id,
      universe: workingUniverse(),
      start_ms,
      loop: this.isLooping,
      page: state.page,
    });
    editor.showTime(start_ms);
    this.#follow(started.session_id);
    attempt(() => this.#catchUp());
  }

  /** @param {string} id */
  #follow(id) {
    const life = new AbortController();
    const report = runPlayhead(this.editor, life.signal);
    this.#session = { route: path`/playback/${id}`, life, report };
    const isOurs = (/** @type {Playback} */ { session_id }) => session_id === id;
    const hear = async (/** @type {{items: Playback[]}} */ { items }) => {
      // The news may be older than our playback, or cut short.
      const ours = items.find(isOurs) ?? /** @type {Playback[]} */ (await list("/playback")).find(isOurs);
      if (life.signal.aborted) return;
      if (!ours) this.#finish();
      else if (this.#wantedPosition === null) report(ours.position_ms, ours.paused ? 0 : ours.speed, ours.duration_ms);
    };
    on("live-playbacks", hear, life.signal);
    on("link-down", () => this.#forget(), life.signal);
    subscribe({ playbacks: true }, life.signal);
    this.editor.setMode("playing");
  }

  /** It has run out, or been ended by someone else. */
  #finish() {
    const { editor } = this;
    const end = editor.playedFrames * editor.period;
    this.#forget();
    if (end - editor.playhead < MOST_GUESS_MS) editor.showTime(end);
  }

  #forget() {
    if (!this.#session) return;
    this.#session.life.abort();
    this.#session = null;
    if (this.editor.mode === "playing") this.editor.setMode("editing");
  }

  /** One request at a time, and then the latest wish. */
  async #seek() {
    const { editor } = this;
    if (!this.#session) return;
    const isSeeking = this.#wantedPosition !== null;
    this.#wantedPosition = Math.min(editor.frame, editor.playedFrames - 1) * editor.period;
    this.#session.report(this.#wantedPosition, 0);
    if (isSeeking) return;
    try {
      for (let sent = -1; this.#session && sent !== this.#wantedPosition; ) {
        sent = this.#wantedPosition;
        await api.patch(this.#session.route, { position_ms: sent }).catch(unlessEnded);
      }
    } finally {
      this.#wantedPosition = null;
    }
  }
}
