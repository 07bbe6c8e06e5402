// Tells the server which joint a renamed one continues, so that its curves and limits go with it, and which are gone.

/** @typedef {{name: string, was?: string, slot?: number, offset?: number}} Joint */

/** The key with which a figure's document lists its removed joints. */
export const HISTORY = "menagerie:history";

/** @type {WeakMap<object, Map<Joint, Joint>>} Each figure's joints, with the names and places that are stored. */
const storedJoints = new WeakMap();

/**
 * @param {object} figure
 * @param {Joint[]} joints
 */
export function noteStoredNames(figure, joints) {
  for (const joint of joints) delete joint.was;
  storedJoints.set(figure, new Map(joints.map((it) => [it, { name: it.name, slot: it.slot, offset: it.offset }])));
}

/**
 * @param {object} figure
 * @param {Joint[]} joints
 */
export function markRenames(figure, joints) {
  const stored = storedJoints.get(figure) ?? new Map();
  for (const joint of joints) {
    const name = stored.get(joint)?.name;
    joint.was = name === joint.name ? undefined : name;
  }
  // Otherwise a new joint on the slot of one of these would be given its curves.
  const removed = [...stored].filter(([joint]) => !joints.includes(joint)).map(([, old]) => old);
  if (removed.length > 0) Object.assign(figure, { [HISTORY]: { removed } });
}
