// A picture of arms and obstacles that a pointer or the keyboard can orbit.

import { button, h } from "../dom.js";
import { originOf } from "./frames.js";
import { paint, squareOf } from "./paint.js";
import { reachOf } from "./shapes.js";

/** @import { Geometry } from "./frames.js" */
/** @import { Shape } from "./shapes.js" */

const FIRST_LOOK = { bearing: 30, elevation: 22, zoom: 1 };
const DEGREES_PER_PIXEL = 0.4;

/** @type {Record<string, [around: number, up: number, closer: number]>} */
const KEYS = {
  ArrowLeft: [10, 0, 1],
  ArrowRight: [-10, 0, 1],
  ArrowUp: [0, -10, 1],
  ArrowDown: [0, 10, 1],
  "+": [0, 0, 1.25],
  "-": [0, 0, 0.8],
};

/** @type {(value: number, min: number, max: number) => number} */
const clamp = (value, min, max) => Math.min(Math.max(value, min), max);

/**
 * The view that shows it gives `canvas.scene` its size.
 * @param {string} label
 * @param {Geometry} geometry The arm to frame.
 * @param {AbortSignal} signal
 */
export function sceneViewer(label, geometry, signal) {
  const camera = { foot: originOf(geometry.base), reach: reachOf(geometry), ...FIRST_LOOK };
  /** @type {Shape[]} */
  let shapes = [];
  let isDue = false;
  const repaint = () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      paint(canvas, camera, shapes);
    });
  };

  /** @type {(around: number, up: number, closer: number) => void} */
  const orbit = (around, up, closer) => {
    camera.bearing += around;
    camera.elevation = clamp(camera.elevation + up, -20, 90);
    camera.zoom = clamp(camera.zoom * closer, 0.1, 8);
    repaint();
  };
  const recentre = () => {
    Object.assign(camera, FIRST_LOOK);
    repaint();
  };

  let last = { x: 0, y: 0 };
  const onpointerdown = (/** @type {PointerEvent} */ event) => {
    canvas.setPointerCapture(event.pointerId);
    last = event;
  };
  const onpointermove = (/** @type {PointerEvent} */ event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    orbit((last.x - event.x) * DEGREES_PER_PIXEL, (event.y - last.y) * DEGREES_PER_PIXEL, 1);
    last = event;
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    orbit(...KEYS[event.key]);
  };
  const handlers = { onpointerdown, onpointermove, onkeydown };
  const canvas = h("canvas", { class: "scene", role: "img", "aria-label": label, tabindex: 0, ...handlers });
  // A finger can still scroll the page past it.
  canvas.style.touchAction = "pan-y";

  const resizes = new ResizeObserver(repaint);
  resizes.observe(canvas);
  signal.addEventListener("abort", () => resizes.disconnect());

  const controls = h(
    "div",
    { class: "row" },
    button("−", () => orbit(...KEYS["-"]), { "aria-label": "Zoom out" }),
    button("+", () => orbit(...KEYS["+"]), { "aria-label": "Zoom in" }),
    button("Recentre", recentre),
  );
  const hint = h("p", { class: "muted" }, `Drag or arrow keys to orbit. Grid: ${squareOf(camera.reach)} mm.`);
  return {
    element: h("div", { class: "stack" }, canvas, h("div", { class: "row spread" }, hint, controls)),
    /** @param {Shape[]} latest */
    show(latest) {
      shapes = latest;
      repaint();
    },
  };
}
