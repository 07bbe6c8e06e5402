// The timeline with its controls: play, scrub, zoom and draw.

import { button, field, h, setText } from "../../lib/dom.js";
import { clock } from "../../lib/format.js";
import { universeChooser } from "../../lib/working-universe.js";
import { frameCount } from "./clip.js";
import { listenToPointer } from "./gestures.js";
import { Listener } from "./listener.js";
import { Poser } from "./poser.js";
import { listenToKeys, shortcutsHelp } from "./shortcuts.js";
import { Timeline } from "./timeline.js";

/** @import { Editor } from "./editor.js" */
/** @import { Player } from "./player.js" */

/**
 * @param {Editor} editor
 * @param {Player} player
 */
export function transport(editor, player) {
  const timeline = new Timeline(editor);
  const poser = new Poser(editor, () => showState());
  const listener = new Listener(editor, () => showState());
  const toggleListening = () => listener.turn(!listener.isListening);
  const listen = button("Listen", toggleListening, {
    class: "listen",
    title: "Plays the sounds in this browser, and starts no figure",
  });
  const hear = h("input", {
    type: "checkbox",
    checked: true,
    onchange: () => Object.assign(listener, { hearsScrubbing: hear.checked }),
  });
  const toggleHeight = () => {
    timeline.toggleHeight();
    tall.ariaPressed = `${timeline.isTall}`;
  };
  const tall = button("Tall", toggleHeight, { "aria-pressed": false });
  const play = button("Play", () => player.toggle(), { class: "primary play" });
  const loop = h("input", { type: "checkbox", onchange: () => Object.assign(player, { isLooping: loop.checked }) });
  const move = h("input", { type: "checkbox", onchange: () => poser.turn(move.checked) });
  const universe = universeChooser(() => poser.turn(false));
  const [time, badge] = [h("span", { class: "number time" }), h("span", { role: "status" })];
  const scrubber = h("input", {
    type: "range",
    "aria-label": "Playhead",
    oninput: () => editor.scrubTo(scrubber.valueAsNumber),
  });
  const toggleDrawing = () => {
    timeline.toggleDrawing();
    draw.ariaPressed = `${timeline.isDrawing}`;
  };
  const draw = button("Draw", toggleDrawing, { "aria-pressed": false });
  const advice = h(
    "p",
    { class: "muted" },
    "No motion yet. Add a creature's line under Sound clips, add a track and give it keys, or record a take.",
  );

  function showState() {
    const { mode, history, clip } = editor;
    const held = poser.holds.map(({ creature }) => creature.name).join(", ");
    const [label, tone] = {
      editing: held ? [`Holding ${held}`, "warning"] : ["Editing", ""],
      playing: ["Playing", "live"],
      recording: ["Take", "warning"],
    }[mode];
    setText(badge, label);
    badge.className = `badge ${tone}`;
    setText(play, mode === "playing" ? "Pause" : history.hasEdits ? "Save and play" : "Play");
    const isEmpty = frameCount(clip) === 0;
    advice.hidden = !isEmpty || mode === "recording";
    play.disabled = mode === "recording" || (mode === "editing" && !editor.playedFrames);
    listen.ariaPressed = `${listener.isListening}`;
    listen.disabled = mode !== "editing" || !editor.duration;
    move.checked = poser.isOn;
    move.disabled = draw.disabled = mode === "recording" || isEmpty;
    scrubber.disabled = mode === "recording" || !editor.duration;
    loop.disabled = universe.input.disabled = mode !== "editing";
  }

  editor.watch(["clip", "mode", "sound"], showState);
  editor.watch(["clip", "sound", "playhead"], () => {
    scrubber.max = `${Math.ceil(editor.duration / editor.period)}`;
    scrubber.value = `${editor.frame}`;
    scrubber.ariaValueText = clock(editor.playhead, 2);
    setText(time, `${clock(editor.playhead, 2)} / ${clock(editor.duration, 2)}`);
  });
  listenToPointer(timeline);
  listenToKeys(timeline, { play, listen, tall });

  const tools = [
    draw,
    tall,
    button("−", () => timeline.zoom(0.5), { "aria-label": "Zoom out", class: "square" }),
    button("+", () => timeline.zoom(2), { "aria-label": "Zoom in", class: "square" }),
    button("Fit", () => timeline.zoom(0)),
  ];
  return h(
    "section",
    { class: "panel transport", "aria-label": "Tracks" },
    h(
      "div",
      { class: "row spread" },
      h("div", { class: "row" }, play, listen, time, badge),
      h(
        "div",
        { class: "row options" },
        field("Loop", loop),
        field("Scrubbing is heard here", hear),
        field("Scrubbing moves the figures", move),
        universe.element,
      ),
      h("div", { class: "row zoom" }, tools),
    ),
    timeline.element,
    scrubber,
    advice,
    shortcutsHelp(),
  );
}
