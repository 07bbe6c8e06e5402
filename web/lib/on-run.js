// What the builder has put on Run. It is a note in each document, so it follows renames and goes into backups.

export const NOTE = "x-run";

/** @typedef {{"x-run"?: {group?: string | null} | null}} Placed A document, or an animation's metadata. */

/** The kinds that can have a button, with their usual headings, in the order of those. */
export const RUNNABLE = {
  switch: "Switches",
  trigger: "Triggers",
  playlist: "Playlists",
  sequence: "Sequences",
  animation: "Animations",
};

/** @param {Placed} placed */
export const isOnRun = (placed) => Boolean(placed[NOTE]);

/**
 * The heading that the builder has given it, if any. The server checks no note, so this may find anything there.
 * @param {Placed} placed
 */
export function headingOf(placed) {
  const heading = placed[NOTE]?.group;
  return typeof heading === "string" ? heading.trim() : "";
}
