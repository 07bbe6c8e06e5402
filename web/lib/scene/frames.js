// Places and turns in space, in millimetres and degrees.

/** @typedef {number[]} Point X, Y and Z. */
/** @typedef {number[]} Frame Twelve numbers: its X, Y and Z axes, and then its origin. */

/**
 * The answer of `GET /robot/{id}/geometry`.
 * @typedef {object} Geometry
 * @property {Frame} base
 * @property {{origin: Frame, axis: Point, slides: boolean}[]} joints
 * @property {Frame} tool
 * @property {{link: number, from: Point, to: Point, radius: number}[]} capsules
 */

export const AXES = [
  [1, 0, 0],
  [0, 1, 0],
  [0, 0, 1],
];

export const radians = (/** @type {number} */ degrees) => (degrees * Math.PI) / 180;

export const originOf = (/** @type {Frame} */ frame) => frame.slice(9);

/** @type {(point: Point, factor: number) => Point} */
export const scaled = (point, factor) => point.map((part) => part * factor);

/** @type {(frame: Frame, direction: Point) => Point} */
const turned = (frame, [x, y, z]) => [0, 1, 2].map((row) => frame[row] * x + frame[3 + row] * y + frame[6 + row] * z);

/**
 * Where a point that is measured in a frame lies outside it.
 * @type {(frame: Frame, point: Point) => Point}
 */
export const placed = (frame, point) => turned(frame, point).map((part, row) => part + frame[9 + row]);

/** @type {(outer: Frame, inner: Frame) => Frame} */
const compose = (outer, inner) => [
  ...[0, 3, 6].flatMap((start) => turned(outer, inner.slice(start, start + 3))),
  ...placed(outer, originOf(inner)),
];

/** @type {(by: Point) => Frame} */
const shift = (by) => [...AXES.flat(), ...by];

/**
 * Rodrigues' formula, about an axis of length 1.
 * @type {(axis: Point, degrees: number) => Frame}
 */
function turn([x, y, z], degrees) {
  const [cos, sin] = [Math.cos(radians(degrees)), Math.sin(radians(degrees))];
  const rest = 1 - cos;
  return [
    [rest * x * x + cos, rest * x * y + sin * z, rest * x * z - sin * y],
    [rest * x * y - sin * z, rest * y * y + cos, rest * y * z + sin * x],
    [rest * x * z + sin * y, rest * y * z - sin * x, rest * z * z + cos],
    [0, 0, 0],
  ].flat();
}

/** @param {number[]} pose `[x, y, z, rx, ry, rz]`, with R = Rx·Ry·Rz. */
export function frameOfPose(pose) {
  return AXES.map((axis, index) => turn(axis, pose[3 + index])).reduce(compose, shift(pose.slice(0, 3)));
}

/**
 * Each link's frame in the world, from the base outwards, and the tool's.
 * @param {Geometry} geometry
 * @param {number[]} positions
 */
export function posed({ base, joints, tool }, positions) {
  const links = [base];
  for (const [index, { origin, axis, slides }] of joints.entries()) {
    const motion = slides ? shift(scaled(axis, positions[index])) : turn(axis, positions[index]);
    links.push([links[index], origin, motion].reduce(compose));
  }
  return { links, tool: compose(links[joints.length], tool) };
}
