// Copy, cut and paste. What is copied lasts while the page is open, so it can go into another animation.

import { clock } from "../../lib/format.js";
import { toast } from "../../lib/toasts.js";
import { overlay, waiting } from "./curves.js";
import { copy, paste } from "./excerpts.js";

/** @import { Clip } from "./clip.js" */
/** @import { Editor } from "./editor.js" */
/** @import { Excerpt } from "./excerpts.js" */

/** @type {Excerpt | undefined} */
let copied;

/** @param {Editor} editor */
export async function copyRange(editor) {
  await editor.loadSounds();
  if (!editor.duration) throw new Error("There is nothing to copy yet.");
  copied = copy(editor.clip, editor.rangeOrAll, editor.target ? editor.selected : null, editor.library);
  toast(`Copied ${clock(copied.milliseconds, 2)}. Paste puts it at the playhead, here or in another animation.`);
}

/**
 * Copies the selected joints' motion, and leaves them waiting. Time, sounds and markers stay.
 * @param {Editor} editor
 */
export function cutRange(editor) {
  const { range, selected } = editor;
  if (!range || !selected.length) throw new Error("Select a range of motion to cut first.");
  copied = copy(editor.clip, range, selected, editor.library);
  return editor.edit("cut", (curve, joint) =>
    overlay(curve, range.from, waiting(curve, range.from, range.to - range.from, joint), joint),
  );
}

/**
 * @param {Editor} editor
 * @param {string} label
 * @param {Excerpt} excerpt
 * @param {number} frame
 * @param {(clip: Clip) => Clip} [finish] For appending, where everything goes back to its own figure.
 */
export async function commitPaste(editor, label, excerpt, frame, finish) {
  const isOneFigure = excerpt.parts.length === 1 && !excerpt.sounds.length;
  const choice = isOneFigure && !finish && editor.target ? editor.selected[0] : undefined;
  const [{ parts }, before] = [excerpt, editor.clip];
  /** @type {string[]} */
  const leftOut = [];
  const lay = (/** @type {Excerpt} */ piece) => (/** @type {Clip} */ clip) => {
    const pasted = paste(clip, piece, frame, choice, editor.figures);
    leftOut.push(...pasted.leftOut);
    return pasted.clip;
  };
  const insist = (/** @type {Clip} */ clip) => {
    if (clip !== before) return clip;
    throw new Error(
      `There is no such joint here: ${leftOut.join(", ")}. One copied joint can be pasted onto any other.`,
    );
  };
  const pieces = [
    ...parts.map((part) => ({ ...excerpt, parts: [part], sounds: [], markers: [] })),
    { ...excerpt, parts: [] },
  ];
  await editor.commitInSteps(label, [...pieces.map(lay), ...(finish ? [finish] : []), insist]);
  if (leftOut.length) toast(`Left out, because there is no such joint here: ${leftOut.join(", ")}.`, "warning");
}

/** @param {Editor} editor */
export async function pasteAtPlayhead(editor) {
  if (!copied) throw new Error("Copy something first.");
  const [{ frame, period }, { milliseconds }] = [editor, copied];
  await commitPaste(editor, "paste", copied, frame);
  editor.select({ from: frame, to: frame + Math.round(milliseconds / period) });
}
