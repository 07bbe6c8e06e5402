// An animation's earlier versions, previewed as the curves in which they differ from the present one.

import { bullets, h } from "../../lib/dom.js";
import { clock } from "../../lib/format.js";
import { rangeOf } from "../../lib/joints.js";
import { differences, isEqual } from "../../lib/merge.js";
import { versionsPanel } from "../../lib/versions.js";
import { frameCount, unpack, valuesOf } from "./clip.js";
import { jointsThatDiffer, tracksByFigure } from "./merge.js";
import { soundsOf } from "./sound-clips.js";
import { ownerOf } from "./tracks.js";

/** @import { Input } from "../../lib/joints.js" */
/** @import { Clip, Figure } from "./clip.js" */
/** @import { Editor } from "./editor.js" */

const MOST_CURVES = 6;
const [WIDTH, HEIGHT] = [960, 96];

/**
 * @param {Figure} figure
 * @param {Input} input
 * @param {string[][]} tracks The present frames, and then the earlier ones.
 */
function curves(figure, input, tracks) {
  const name = `${figure.name}: ${input.name}`;
  const canvas = h("canvas", { width: WIDTH, height: HEIGHT, role: "img", "aria-label": `Both curves of ${name}` });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [[min, max], last] = [rangeOf(input), Math.max(2, ...tracks.map(({ length }) => length)) - 1];
  for (const [index, frames] of tracks.entries()) {
    pen.strokeStyle = getComputedStyle(document.body).getPropertyValue(index ? "--accent" : "--edge");
    pen.lineWidth = 3;
    pen.beginPath();
    for (const [frame, value] of valuesOf(unpack(frames), figure, input).entries()) {
      pen.lineTo((frame / last) * WIDTH, HEIGHT - 2 - ((value - min) / (max - min || 1)) * (HEIGHT - 4));
    }
    pen.stroke();
  }
  return h("div", { class: "curves" }, name, canvas);
}

/** @param {Clip} clip */
const factsOf = (clip) => ({
  Title: clip.metadata.title,
  Sound: clip.metadata.sound_file || null,
  "Sound clips":
    soundsOf(clip)
      .map(({ file, at = 0 }) => `${file} at ${clock(at * 1000, 2)}`)
      .join(", ") || null,
  Markers: clip.markers?.map(({ name, at }) => `${name} at ${clock(at * 1000, 2)}`).join(", ") || null,
  Length: clock(frameCount(clip) * clip.metadata.milliseconds_per_frame, 2),
  "The robots' tracks": clip.joint_tracks,
});

/**
 * @param {Clip} earlier
 * @param {Clip} present
 * @param {Figure[]} figures
 */
function preview(earlier, present, figures) {
  const [before, now] = [earlier, present].map((clip) => tracksByFigure(clip, figures));
  const lines = differences(factsOf(earlier), factsOf(present));
  const drawings = [];
  for (const [key, track] of new Map([...before, ...now])) {
    const [old, own, figure] = [before.get(key)?.frames, now.get(key)?.frames, ownerOf(track, figures)];
    const name = figure?.name ?? "a figure that is gone";
    if (!old || !own || !figure?.inputs?.length) {
      lines.push(...(isEqual(old, own) ? [] : differences(old, own, `The track of ${name}`)));
      continue;
    }
    for (const input of jointsThatDiffer(old, own, figure)) {
      if (drawings.length < MOST_CURVES) drawings.push(curves(figure, input, [own, old]));
      else lines.push(`${name}: ${input.name} moves differently`);
    }
  }
  if (!lines.length && !drawings.length) return ["It is the same as the present one."];
  const legend = h("p", { class: "muted" }, "Yellow is this version, and grey the present one.");
  return [lines.length > 0 && bullets(lines), ...drawings, drawings.length > 0 && legend];
}

/** @param {Editor} editor */
export const animationVersions = (editor) =>
  versionsPanel("animation", editor.clip.id, editor.signal, {
    preview: (/** @type {Clip} */ earlier, present) => preview(earlier, present, editor.figures),
    hasEdits: () => editor.history.hasEdits,
    restore: (route) => editor.history.commitStored("restore", route),
  });
