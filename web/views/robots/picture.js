// The chosen arm in 3D, among the obstacles and the other arms, with the move that is being previewed.

import { api, path } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { follow } from "../../lib/library.js";
import { armShapes, obstacleShapes, toolPath } from "../../lib/scene/shapes.js";
import { sceneViewer } from "../../lib/scene/viewer.js";

/** @import { Geometry } from "../../lib/scene/frames.js" */
/** @import { Obstacle, Shape } from "../../lib/scene/shapes.js" */
/** @import { Preview } from "./move.js" */
/** @import { LiveRobot, Robot } from "./robot.js" */

/**
 * @param {Robot} chosen
 * @param {AbortSignal} signal
 */
export function picture(chosen, signal) {
  const element = h("section", { class: "panel picture", "aria-label": "Picture" });
  /** @type {Map<string, Geometry>} */
  const geometries = new Map();
  /** @type {Record<"obstacles" | "preview", Shape[]>} */
  const shapes = { obstacles: [], preview: [] };
  /** @type {LiveRobot[]} */
  let robots = [];
  /** @type {ReturnType<typeof sceneViewer> | undefined} */
  let viewer;

  const draw = () => {
    const arms = robots.flatMap(({ id, joints }) => {
      const geometry = geometries.get(id);
      return geometry ? armShapes(geometry, joints, id === chosen.id ? "live" : "other") : [];
    });
    viewer?.show([...arms, ...shapes.obstacles, ...shapes.preview]);
  };

  const learnObstacles = (/** @type {Obstacle[]} */ obstacles) => {
    shapes.obstacles = obstacles.flatMap(obstacleShapes);
    draw();
  };
  const learnRobots = async (/** @type {Robot[]} */ all) => {
    const arms = all.filter(({ runtime }) => runtime.pose);
    await Promise.all(arms.map(async ({ id }) => geometries.set(id, await api.get(path`/robot/${id}/geometry`))));
    const geometry = geometries.get(chosen.id);
    if (viewer || !geometry || signal.aborted) return draw();
    viewer = sceneViewer(`${chosen.name} in 3D, with its obstacles and planned path`, geometry, signal);
    fill(element, viewer.element);
    draw();
  };
  follow("obstacle", learnObstacles, signal);
  follow("robot", learnRobots, signal);

  return {
    element,
    /** @param {LiveRobot[]} latest */
    showRobots(latest) {
      robots = latest;
      draw();
    },
    /** @param {Preview | null} preview */
    showPreview(preview) {
      const geometry = geometries.get(chosen.id);
      shapes.preview = [];
      if (preview && geometry) {
        const { joints } = preview.plan;
        shapes.preview = [toolPath(geometry, joints), ...armShapes(geometry, joints[preview.index], "planned")];
      }
      draw();
    },
  };
}
