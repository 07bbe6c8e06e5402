// One figure at a moment of a bake: its joints, and an arm's picture. Nothing here reaches the live show.

import { api, list, path } from "../../lib/api.js";
import { attempt, field, fill, h, select, setText } from "../../lib/dom.js";
import { frameOfPose } from "../../lib/scene/frames.js";
import { armShapes, obstacleShapes, toolPath } from "../../lib/scene/shapes.js";
import { sceneViewer } from "../../lib/scene/viewer.js";
import { report } from "../../lib/toasts.js";
import { member } from "./timeline.js";

/** @import { Geometry } from "../../lib/scene/frames.js" */
/** @import { Obstacle } from "../../lib/scene/shapes.js" */
/** @import { Timeline } from "./timeline.js" */
/** @typedef {{joint_names: string[], times: number[], positions: number[][]}} Trajectory */

/** Ten minutes of ticks. A longer bake is sampled more coarsely. */
const MOST_SAMPLES = 30_000;

/**
 * Null for a figure without geometry.
 * @param {Timeline} timeline
 * @param {string} name
 * @param {Trajectory} trajectory
 * @param {AbortSignal} signal
 */
async function armPicture(timeline, name, { positions }, signal) {
  if (!timeline.robots.includes(name)) return null;
  /** @type {{runtime: {pose: number[] | null}}} */
  const { runtime } = await api.get(path`/robot/${name}`);
  if (!runtime.pose) return null;

  /** Null unless the arm rides on a mover. */
  const baseAt = async (/** @type {number} */ time) => {
    /** @type {{base_pose: {pose: number[]} | null}} */
    const { base_pose } = await member(timeline, "base_pose", { robot: name, t: `${time}` });
    return base_pose && frameOfPose(base_pose.pose);
  };
  /** @type {Geometry} */
  const geometry = await api.get(path`/robot/${name}/geometry`);
  /** @type {Obstacle[]} */
  const obstacles = await list("/obstacle");
  const rides = await baseAt(0);
  const viewer = sceneViewer(`${name} in 3D, as baked`, geometry, signal);
  const scenery = [...obstacles.flatMap(obstacleShapes), ...(rides ? [] : [toolPath(geometry, positions)])];

  let [wanted, isAsking] = [{ time: 0, joints: positions[0] }, false];
  /** @type {(time: number, joints: number[]) => Promise<void>} */
  const show = async (time, joints) => {
    wanted = { time, joints };
    // A rider's base is asked for one moment at a time, and the moments that pass meanwhile are skipped.
    if (isAsking) return;
    isAsking = true;
    const base = (rides && (await baseAt(time).catch(report))) || geometry.base;
    isAsking = false;
    viewer.show([...scenery, ...armShapes({ ...geometry, base }, joints, "baked")]);
    if (wanted.time !== time) await show(wanted.time, wanted.joints);
  };
  return { element: viewer.element, show };
}

/**
 * @param {Timeline} timeline
 * @param {string} name
 * @param {AbortSignal} signal
 */
async function figureView(timeline, name, signal) {
  const dt = timeline.duration / MOST_SAMPLES;
  /** @type {Trajectory} */
  const trajectory = await member(timeline, "trajectory", { robot: name, ...(dt > 0.02 && { dt: `${dt}` }) });
  const picture = await armPicture(timeline, name, trajectory, signal);
  const numbers = trajectory.joint_names.map(() => h("dd", { class: "number" }));
  const rows = trajectory.joint_names.map((joint, index) => h("div", {}, h("dt", {}, joint), numbers[index]));
  const decimals = timeline.robots.includes(name) ? 1 : 0;
  // Rounding first keeps the sign off a zero.
  const rounded = (/** @type {number} */ value) => Number(value.toFixed(decimals)).toFixed(decimals);
  const show = (/** @type {number} */ time) => {
    const joints = trajectory.positions[trajectory.times.findLastIndex((at) => at <= time)];
    for (const [index, number] of numbers.entries()) setText(number, rounded(joints[index]));
    attempt(() => picture?.show(time, joints));
  };
  return { elements: [h("dl", { class: "joints" }, rows), picture?.element], show };
}

/**
 * Null if the bake has no figures.
 * @param {Timeline} timeline
 * @param {AbortSignal} signal
 */
export function posePanel(timeline, signal) {
  const { figures, driven } = timeline;
  if (figures.length === 0) return null;
  const body = h("div", { class: "stack" });
  /** @type {Awaited<ReturnType<typeof figureView>> | undefined} */
  let view;
  let now = 0;

  const load = async () => {
    const name = choice.value;
    const loaded = await figureView(timeline, name, signal);
    if (name !== choice.value) return;
    view = loaded;
    fill(body, view.elements);
    view.show(now);
  };
  // Robots come first, so an arm that moves is the first choice.
  const first = figures.find((name) => driven.some(({ figure }) => figure === name)) ?? figures[0];
  const choice = select(
    figures.map((name) => [name, name]),
    { value: first, onchange: load },
  );
  attempt(load);

  return {
    element: h("div", { class: "stack pose" }, h("div", { class: "row" }, field("Figure", choice)), body),
    /** @param {number} time */
    show(time) {
      now = time;
      view?.show(time);
    },
  };
}
