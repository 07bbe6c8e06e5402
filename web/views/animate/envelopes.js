// Curves with many frames to a pixel. Each is kept as a picture, which a moving playhead or a scroll down reuses.

/** @import { Lane } from "./lanes.js" */
/** @import { Row, Viewport } from "./viewport.js" */

/** @type {WeakMap<Lane, {look: string, picture: HTMLCanvasElement}>} */
const kept = new WeakMap();

/** @param {string} color As `#rrggbb`. */
function pixelOf(color) {
  const channels = [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16));
  return new Uint32Array(Uint8Array.of(...channels, 255).buffer)[0];
}

/**
 * A picture of the lane's visible part: a bar from the lowest to the highest value in each column.
 * @param {Viewport} view
 * @param {Row} row
 * @param {Lane} lane
 * @param {number} period Of a frame, in milliseconds.
 * @param {string} color
 */
export function envelopeOf(view, row, lane, period, color) {
  const look = [view.left, view.scale, view.width, row.height, color].join();
  const { look: keptLook, picture = document.createElement("canvas") } = kept.get(lane) ?? {};
  if (look === keptLook) return picture;
  kept.set(lane, { look, picture });

  // Setting pixels is quicker than a rectangle for each column.
  const [width, height] = [view.room, row.height];
  const image = new ImageData(width, height);
  const [pixels, ink] = [new Uint32Array(image.data.buffer), pixelOf(color)];
  const { levels, min, max } = lane.curve();
  const frameAt = (/** @type {number} */ x) => Math.floor(view.timeAt(view.gutter + x) / period);
  const yOf = (/** @type {number} */ value) =>
    Math.round(view.yOf(row, (value - min) / (max - min || 1)) - row.top + view.top);
  for (let x = 0; x < width && frameAt(x) < levels.values.length; x++) {
    const { low, high } = levels.extent(Math.max(frameAt(x), 0), Math.min(frameAt(x + 1) + 1, levels.values.length));
    for (let y = yOf(high) - 1, bottom = yOf(low); y <= bottom; y++) pixels[y * width + x] = ink;
  }
  if (picture.width !== width || picture.height !== height) Object.assign(picture, { width, height });
  picture.getContext("2d")?.putImageData(image, 0, 0);
  return picture;
}
