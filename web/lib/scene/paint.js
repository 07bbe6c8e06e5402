// Paints shapes on a 2D canvas. The projection is parallel, in which a capsule is exactly a line with round ends.

import { AXES, frameOfPose, radians, scaled } from "./frames.js";
import { tripod } from "./shapes.js";

/** @import { Point } from "./frames.js" */
/** @import { Shape } from "./shapes.js" */

/**
 * It looks at a point above `foot`, from `bearing` degrees around Z and `elevation` degrees above the floor.
 * @typedef {{foot: Point, reach: number, bearing: number, elevation: number, zoom: number}} Camera
 */

const GRID_COLOUR = "#272d3a";

/** Lines and labels would be lost inside the solids. */
const LAYERS = { solid: 0, glass: 0, face: 0, line: 1, label: 2 };

/** The side of the floor's squares, in millimetres. */
export const squareOf = (/** @type {number} */ reach) => (reach < 900 ? 100 : reach < 3000 ? 250 : 1000);

/**
 * @param {Camera} camera
 * @param {number} width
 * @param {number} height
 */
function lens({ foot, reach, bearing, elevation, zoom }, width, height) {
  const [around, above] = [radians(bearing), radians(elevation)];
  const scale = (zoom * Math.min(width / 1.5, height / 1.15)) / reach;
  /** To the right, down, and towards the eye. */
  const project = (/** @type {Point} */ point) => {
    const [x, y, z] = [point[0] - foot[0], point[1] - foot[1], point[2] - foot[2] - reach / 4];
    const [right, near] = [y * Math.cos(around) - x * Math.sin(around), x * Math.cos(around) + y * Math.sin(around)];
    const [up, depth] = [z * Math.cos(above) - near * Math.sin(above), z * Math.sin(above) + near * Math.cos(above)];
    return [width / 2 + right * scale, height / 2 - up * scale, depth];
  };
  return { scale, project };
}

/**
 * The grid at the height of the arm's base.
 * @param {Camera} camera
 */
function floorLines({ foot: [x, y, z], reach }) {
  const square = squareOf(reach);
  const count = Math.min(Math.round((0.8 * reach) / square), 20);
  const edges = [-count * square, count * square];
  return Array.from({ length: 2 * count + 1 }, (_, index) => (index - count) * square).flatMap((offset) => [
    edges.map((edge) => [x + offset, y + edge, z]),
    edges.map((edge) => [x + edge, y + offset, z]),
  ]);
}

/**
 * The world's directions, which the tool's jogs follow.
 * @returns {Shape[]}
 */
function compass() {
  return tripod(frameOfPose([0, 0, 0, 0, 0, 0]), 28).flatMap((line, index) => [
    line,
    { kind: "label", points: [scaled(AXES[index], 40)], colour: line.colour, text: "XYZ"[index] },
  ]);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Point[]} points
 * @param {string} colour
 * @param {number} width
 * @param {number} [opacity]
 */
function stroke(pen, points, colour, width, opacity = 1) {
  pen.beginPath();
  // The nudge keeps a line without length, such as a sphere's, from being dropped.
  pen.moveTo(points[0][0] + 0.01, points[0][1]);
  for (const [x, y] of points) pen.lineTo(x, y);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, globalAlpha: opacity }).stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Shape} shape With its points on the canvas.
 * @param {number} scale
 */
function paintShape(pen, { kind, points, colour, radius = 0, text = "" }, scale) {
  const width = 2 * radius * scale;
  if (kind === "solid") {
    stroke(pen, points, "#0e1014", width + 2);
    stroke(pen, points, colour, width);
    for (const share of [0.8, 0.6, 0.4, 0.2]) {
      const towardsLight = points.map(([x, y]) => [x - (width * (1 - share)) / 6, y - (width * (1 - share)) / 4]);
      stroke(pen, towardsLight, "#fff", width * share, 0.09);
    }
  } else if (kind === "glass") {
    stroke(pen, points, colour, width, 0.25);
  } else if (kind === "face") {
    stroke(pen, [...points, points[0]], colour, 1, 0.5);
    Object.assign(pen, { fillStyle: colour, globalAlpha: 0.1 }).fill();
  } else if (kind === "line") {
    stroke(pen, points, colour, 2.5);
  } else {
    Object.assign(pen, { fillStyle: colour, globalAlpha: 1 }).fillText(text, points[0][0], points[0][1]);
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Camera} camera
 * @param {Shape[]} shapes
 */
export function paint(canvas, camera, shapes) {
  const [pen, { clientWidth: width, clientHeight: height }] = [canvas.getContext("2d"), canvas];
  if (!pen || !width) return;
  // Setting the size also clears it.
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { lineCap: "round", lineJoin: "round", textAlign: "center", textBaseline: "middle" });
  pen.font = "14px system-ui, sans-serif";

  const { scale, project } = lens(camera, width, height);
  for (const line of floorLines(camera)) stroke(pen, line.map(project), GRID_COLOUR, 1);

  const depthOf = (/** @type {Shape} */ { points }) => points.reduce((sum, point) => sum + point[2], 0) / points.length;
  const projected = shapes.map((shape) => ({ ...shape, points: shape.points.map(project) }));
  projected.sort((one, other) => LAYERS[one.kind] - LAYERS[other.kind] || depthOf(one) - depthOf(other));
  for (const shape of projected) paintShape(pen, shape, scale);

  const [left, top] = project([0, 0, 0]);
  const inCorner = (/** @type {Point} */ [x, y]) => [50 + (x - left) / scale, height - 42 + (y - top) / scale];
  for (const shape of compass()) paintShape(pen, { ...shape, points: shape.points.map(project).map(inCorner) }, 1);
}
