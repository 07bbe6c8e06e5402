// The selection in numbers, and the edits that work on it.

import { button, field, h, setValue } from "../../lib/dom.js";
import { heldAt } from "./clip.js";
import { copyRange, cutRange, pasteAtPlayhead } from "./clipboard.js";
import { line, shift, smooth } from "./edits.js";
import { actionRow, numberInput, setOptions } from "./forms.js";

/** @import { Editor } from "./editor.js" */

const MOST_SHIFT_MS = 600_000;

/** @param {Editor} editor */
export function rangePanel(editor) {
  const framesIn = (/** @type {number} */ milliseconds) => Math.round(milliseconds / editor.period);
  const setRange = (/** @type {Event} */ event) => {
    const [start, end] = [from, to].map((input) => framesIn(input.valueAsNumber * 1000 || 0));
    // The end that was typed wins over the other.
    if (start < end) editor.select({ from: start, to: end });
    else editor.select(event.target === from ? { from: start, to: Infinity } : { from: 0, to: end });
    showRange(true);
  };
  const showRange = (/** @type {boolean} */ isForced) => {
    setValue(from, `${(editor.rangeOrAll.from * editor.period) / 1000}`, isForced);
    setValue(to, `${(editor.rangeOrAll.to * editor.period) / 1000}`, isForced);
  };
  const [from, to] = [numberInput({ min: 0, onchange: setRange }), numberInput({ min: 0, onchange: setRange })];
  const target = h("select", { onchange: () => editor.select(editor.range, target.value) });
  const distance = numberInput({ value: 100, min: -MOST_SHIFT_MS, max: MOST_SHIFT_MS });
  const width = numberInput({ value: 200, min: 1 });
  const [first, last] = [numberInput({}), numberInput({})];

  const shiftRange = async () => {
    const [{ range, rangeOrAll }, frames] = [editor, framesIn(distance.valueAsNumber)];
    if (!frames) throw new Error(`Shift by at least one frame, which is ${editor.period} ms.`);
    if (rangeOrAll.from + frames < 0) {
      const room = rangeOrAll.from * editor.period;
      const advice = room ? `It can go ${room} ms earlier at most.` : "To cut the start off, use Trim to range.";
      throw new Error(`That would push motion off the start of the animation. ${advice}`);
    }
    await editor.edit("shift", shift(rangeOrAll, frames));
    if (range) editor.select({ from: range.from + frames, to: range.to + frames });
  };
  const smoothRange = () =>
    editor.edit("smoothing", smooth(editor.rangeOrAll, Math.max(framesIn(width.valueAsNumber / 2), 1)));
  const redrawRange = () => editor.edit("redraw", line(editor.rangeOrAll, first.valueAsNumber, last.valueAsNumber));

  const clipboard = [
    button("Copy", () => copyRange(editor), { "aria-keyshortcuts": "Control+C" }),
    button("Cut", () => cutRange(editor), { "aria-keyshortcuts": "Control+X" }),
    button("Paste", () => pasteAtPlayhead(editor), { "aria-keyshortcuts": "Control+V" }),
  ];
  const redraw = h(
    "fieldset",
    { class: "bare" },
    actionRow([field("Line from", first), field("Line to", last)], "Redraw", redrawRange),
  );
  const hint = h("p", { class: "muted" }, "Choose one joint to redraw it.");
  const controls = h(
    "fieldset",
    { class: "bare stack" },
    h(
      "div",
      { class: "row" },
      field("From (s)", from),
      field("To (s)", to),
      button("Clear range", () => editor.select(null)),
    ),
    field("Joints", target),
    h("div", { class: "row" }, clipboard),
    h(
      "div",
      { class: "row" },
      actionRow([field("Later by (ms)", distance)], "Shift", shiftRange),
      actionRow([field("Over (ms)", width)], "Smooth", smoothRange),
    ),
    redraw,
    hint,
  );

  editor.watch(["clip", "mode"], () => {
    controls.disabled = editor.mode === "recording";
    const options = editor.groups
      .filter(({ track }) => track)
      .flatMap(({ key, name, lanes }) => [
        [key, `${name}: all joints`],
        ...lanes.map((lane) => [lane.key, `${name}: ${lane.name}`]),
      ]);
    setOptions(target, [["", "Everything"], ...options], editor.target);
  });
  editor.watch(["selection", "sound"], () => {
    const range = editor.rangeOrAll;
    showRange(false);
    target.value = editor.target;
    const lanes = editor.selected.flatMap(({ lanes }) => lanes);
    hint.hidden = lanes.length === 1;
    redraw.disabled = !hint.hidden;
    // A line between the present ends meets its neighbours.
    const values = hint.hidden ? lanes[0].curve().values : [];
    setValue(first, `${heldAt(values, range.from) ?? ""}`);
    setValue(last, `${heldAt(values, range.to - 1) ?? ""}`);
  });
  return h("section", { class: "panel" }, h("h2", {}, "Range"), controls);
}
