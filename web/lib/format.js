// Numbers and states in people's words.

/**
 * `1:05`, or with one decimal `1:05.2`.
 * @param {number} milliseconds
 * @param {number} [decimals]
 */
export function clock(milliseconds, decimals = 0) {
  const scale = 10 ** decimals;
  const seconds = Math.floor((Math.max(milliseconds, 0) * scale) / 1000) / scale;
  return `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0")}`;
}

/**
 * `1 clip`, `2 clips`.
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/**
 * For each kind of holder, its label and its tone.
 * @type {Record<string, [label: string, tone: string]>}
 */
export const HOLDERS = {
  stop: ["Stopped", "danger"],
  stream: ["Puppeteered", "warning"],
  playback: ["Playing", "live"],
  playlist: ["Playlist", "live"],
  idle: ["Idling", "live"],
  motion_player: ["Motion player", "live"],
  move: ["Moving", "live"],
  pattern: ["Pattern", "live"],
  ramp: ["Ramping", "live"],
  none: ["Still", ""],
};

/**
 * A stored time by this device's clock and language.
 * @param {string} time
 */
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });

/** `a robot`, `an obstacle`. */
export const withArticle = (/** @type {string} */ noun) => `${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`;

/** `robots`, `switches`. */
export const plural = (/** @type {string} */ noun) => `${noun}${noun.endsWith("ch") ? "es" : "s"}`;
