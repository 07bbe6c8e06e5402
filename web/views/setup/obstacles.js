// An obstacle: something that arms must keep clear of.

import { choice, derived, number, text } from "./form.js";
import { hint, line, panel } from "./layout.js";
import { poseFields } from "./pose.js";

/** @typedef {{box?: number[], sphere?: number, capsule?: number[]}} Shape It has one of these keys. */
/** @typedef {{id?: string, name: string, pose: number[], shape: Shape}} Obstacle */

/** @type {Record<string, [label: string, blank: number | number[]]>} */
const SHAPES = { box: ["Box", [100, 100, 100]], sphere: ["Ball", 50], capsule: ["Rounded post", [50, 200]] };

const kindOf = (/** @type {Shape} */ shape) => Object.keys(SHAPES).find((kind) => kind in shape) ?? "box";

/** @param {Shape} shape */
function sizeFields(shape) {
  const [size, { box, capsule }] = [{ required: true, min: 0.001, step: "any" }, shape];
  if (box) return ["X", "Y", "Z"].map((axis, index) => number(`Along ${axis} (mm)`, box, index, size));
  if (!capsule) return number("Radius (mm)", shape, "sphere", size);
  return [number("Radius (mm)", capsule, 0, size), number("Straight length (mm)", capsule, 1, { ...size, min: 0 })];
}

/** @type {import("./editor.js").Kind<Obstacle>} */
export const obstacles = {
  noun: "obstacle",
  place: "obstacles",
  title: "Obstacles",
  advice: "An obstacle is a wall, a table or a prop. A robot refuses a move that would touch it.",

  blank: () => ({ name: "", pose: [0, 0, 0, 0, 0, 0], shape: { box: [100, 100, 100] } }),

  summary: ({ shape, pose }) => `${SHAPES[kindOf(shape)][0]} at ${pose.slice(0, 3).join(", ")} mm.`,

  async form(obstacle) {
    const chosen = { kind: kindOf(obstacle.shape) };
    const after = () => {
      obstacle.shape = { [chosen.kind]: structuredClone(SHAPES[chosen.kind][1]) };
    };
    /** @type {[string, string][]} */
    const shapes = Object.entries(SHAPES).map(([kind, [label]]) => [kind, label]);
    return [
      panel(
        "Obstacle",
        line(
          text("Name", obstacle, "name", { required: true }),
          choice("Shape", chosen, "kind", shapes, { after }),
          derived(
            () => chosen.kind,
            () => sizeFields(obstacle.shape),
          ),
        ),
      ),
      panel(
        "Place",
        hint("Where its centre is, and how it is turned. Z is up, and a post stands along Z."),
        poseFields("Centre", obstacle, "pose"),
      ),
    ];
  },
};
