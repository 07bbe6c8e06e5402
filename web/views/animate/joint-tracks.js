// Robots' tracks, which are waypoints in time. They are shown and kept in step here, and made elsewhere.

/** @typedef {{robot_id: string, times: number[], positions: number[][], velocities?: number[][] | null}} JointTrack */

/** A waypoint closer than this to a cut would make the arm jerk. */
const LEAST_GAP_SECONDS = 0.005;

/**
 * Without stored velocities, the curve rests at its ends and never swings past a waypoint.
 * @param {JointTrack} track
 * @param {number} point
 * @param {number} joint
 */
function slopeAt({ times, positions, velocities }, point, joint) {
  if (velocities) return velocities[point][joint];
  if (point === 0 || point === times.length - 1) return 0;
  const [before, after] = [point - 1, point].map(
    (from) => (positions[from + 1][joint] - positions[from][joint]) / (times[from + 1] - times[from]),
  );
  return before * after > 0 ? (2 * before * after) / (before + after) : 0;
}

/**
 * @param {JointTrack} track
 * @param {number} joint
 * @param {number} seconds
 */
export function positionAt(track, joint, seconds) {
  const { times, positions } = track;
  let [from, to] = [0, times.length - 1];
  if (seconds >= times[to]) return positions[to][joint];
  while (to - from > 1) {
    const middle = (from + to) >> 1;
    if (times[middle] <= seconds) from = middle;
    else to = middle;
  }
  const span = times[to] - times[from];
  const part = (seconds - times[from]) / span;
  const rise = positions[to][joint] - positions[from][joint];
  const bend = (1 - part) * slopeAt(track, from, joint) - part * slopeAt(track, to, joint);
  return positions[from][joint] + rise * part * part * (3 - 2 * part) + span * part * (1 - part) * bend;
}

/**
 * The part between two times. It starts and ends at rest, because an arm may not be asked for anything else.
 * @param {JointTrack} track
 * @param {number} from
 * @param {number} to
 * @returns {JointTrack}
 */
export function trimJointTrack(track, from, to) {
  const { times, positions, velocities } = track;
  const end = Math.min(to, times[times.length - 1]);
  if (from === 0 && end < to) return track;
  const cutAt = (/** @type {number} */ time) => ({
    time,
    position: positions[0].map((_, joint) => positionAt(track, joint, time)),
    velocity: positions[0].map(() => 0),
  });
  const inner = times
    .map((time, point) => ({ time, position: positions[point], velocity: velocities?.[point] ?? [] }))
    .filter(({ time }) => time > from + LEAST_GAP_SECONDS && time < end - LEAST_GAP_SECONDS);
  const points = end > from + LEAST_GAP_SECONDS ? [cutAt(from), ...inner, cutAt(end)] : [cutAt(from)];
  return {
    ...track,
    times: points.map(({ time }) => Number((time - from).toFixed(9))),
    positions: points.map(({ position }) => position),
    ...(velocities && { velocities: points.map(({ velocity }) => velocity) }),
  };
}

/**
 * One track and then another, which starts at a time. The arm waits between them.
 * @param {JointTrack} first
 * @param {JointTrack} second
 * @param {number} start
 * @returns {JointTrack}
 */
export function joinJointTracks(first, second, start) {
  const kept = first.times.filter((time) => time < start - LEAST_GAP_SECONDS).length;
  const slopesOf = (/** @type {JointTrack} */ track) =>
    track.positions.map((position, point) => position.map((_, joint) => slopeAt(track, point, joint)));
  return {
    ...first,
    times: [...first.times.slice(0, kept), ...second.times.map((time) => Number((time + start).toFixed(9)))],
    positions: [...first.positions.slice(0, kept), ...second.positions],
    ...((first.velocities || second.velocities) && {
      velocities: [...slopesOf(first).slice(0, kept), ...slopesOf(second)],
    }),
  };
}

/**
 * Gives the time between `from` and `to` another length. An arm stops for time that is inserted, and where time is
 * removed it goes straight on to its next waypoint.
 * @param {JointTrack} track
 * @param {{from: number, to: number, length: number}} retiming In seconds.
 * @param {(time: number) => number} timeOf
 * @returns {JointTrack}
 */
export function retimeJointTrack(track, { from, to, length }, timeOf) {
  const { times, positions, velocities } = track;
  const end = times[times.length - 1];
  if (from >= end) return track;
  if (from === to)
    return joinJointTracks(trimJointTrack(track, 0, from), trimJointTrack(track, from, end), to + length);
  if (!length && from === 0) return trimJointTrack(track, to, end);
  if (!length && to >= end) return trimJointTrack(track, 0, from);
  const isInside = (/** @type {number} */ point) => times[point] >= from && times[point] < to;
  const kept = [...times.keys()].filter((point) => length || !isInside(point));
  const paceAt = (/** @type {number} */ point) => (isInside(point) ? (to - from) / length : 1);
  return {
    ...track,
    times: kept.map((point) => Number(timeOf(times[point]).toFixed(9))),
    positions: kept.map((point) => positions[point]),
    ...(velocities && { velocities: kept.map((point) => velocities[point].map((speed) => speed * paceAt(point))) }),
  };
}
