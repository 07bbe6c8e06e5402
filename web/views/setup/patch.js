// The patch: which channels of which universe each stored figure takes.

import { h } from "../../lib/dom.js";
import { frameLength } from "../../lib/joints.js";
import { catalog } from "./catalog.js";
import { derived } from "./form.js";

/** @import { Creature } from "./creatures.js" */
/** @import { Fixture } from "./fixtures.js" */
/** @typedef {{first: number, last: number}} Span */
/** @typedef {Span & {place: string, id?: string, name: string, universe?: number | null}} Footprint */

export const CHANNELS = 512;

/** A new figure is offered a gap of this many, so that it has room for its joints. */
const ROOM = 16;

/** @type {(creature: Creature) => Footprint} */
export const creatureFootprint = ({ id, name, universe, channel_offset: first, inputs }) => {
  const length = frameLength({ id: "", name, channel_offset: first, inputs });
  return { place: "creatures", id, name, universe, first, last: first + Math.max(length, 1) - 1 };
};

/** @type {(fixture: Fixture) => Footprint} */
export const fixtureFootprint = ({ id, name, assigned_universe: universe, channel_offset: first, channels }) => {
  const last = first + Math.max(0, ...channels.map(({ offset }) => offset));
  return { place: "fixtures", id, name, universe, first, last };
};

/** The function that it gives tells the patch as those lists then have it. */
async function followPatch() {
  const lists = await Promise.all([catalog("creature"), catalog("fixture")]);
  const [creatures, fixtures] = /** @type {[Creature[], Fixture[]]} */ (lists);
  return () =>
    [...creatures.map(creatureFootprint), ...fixtures.map(fixtureFootprint)].sort(
      (one, other) => one.first - other.first,
    );
}

export const loadPatch = async () => (await followPatch())();

export const spanWords = (/** @type {Span} */ { first, last }) =>
  first === last ? `channel ${first}` : `channels ${first} to ${last}`;

export const addressWords = (/** @type {Footprint} */ footprint) =>
  `${footprint.universe ? `Universe ${footprint.universe}` : "No universe"}, ${spanWords(footprint)}`;

/**
 * A sentence for each other figure that shares some of its channels.
 * @param {Footprint} own
 * @param {Footprint[]} patch
 */
export function overlapsOf(own, patch) {
  return patch.flatMap(({ place, id, name, universe, first, last }) => {
    const shared = { first: Math.max(first, own.first), last: Math.min(last, own.last) };
    const isNeighbour = universe && universe === own.universe && !(place === own.place && id === own.id);
    const outcome = place === own.place ? "" : " Only the one that was there first is sent.";
    return isNeighbour && shared.first <= shared.last ? [`Overlaps ${name} on ${spanWords(shared)}.${outcome}`] : [];
  });
}

/**
 * Where a new figure can start.
 * @param {Footprint[]} patch
 * @param {number} wanted A universe.
 * @param {number} [length] How many channels it has so far.
 */
export function freeChannel(patch, wanted, length = 2) {
  const taken = patch.filter(({ universe }) => (universe ?? 1) === wanted);
  const starts = [1, ...taken.map(({ last }) => last + 1)];
  const withRoom = (/** @type {number} */ room) =>
    starts.find(
      (start) =>
        start + room - 1 <= CHANNELS && taken.every(({ first, last }) => last < start || first >= start + room),
    );
  return withRoom(Math.max(ROOM, length)) ?? withRoom(length) ?? withRoom(1) ?? 1;
}

/**
 * Says, while its form is edited, where a figure would be and whom it would overlap. A new one is offered free
 * channels on whichever universe is chosen, until the builder types a channel.
 * @param {{id?: string, channel_offset: number}} figure
 * @param {() => Footprint} footprint
 */
export async function addressNote(figure, footprint) {
  const presentPatch = await followPatch();
  let offer = footprint();
  const keepOffer = () => {
    const { universe, first, last } = footprint();
    if (figure.id || !universe || universe === offer.universe || first !== offer.first) return;
    figure.channel_offset = freeChannel(presentPatch(), universe, last - first + 1);
    offer = footprint();
  };
  const note = derived(
    () => [footprint(), presentPatch()],
    () => {
      const [own, patch] = [footprint(), presentPatch()];
      if (!own.first) return null;
      const troubles = [
        ...overlapsOf(own, patch),
        own.last > CHANNELS && `A universe ends at channel ${CHANNELS}.`,
        !own.universe && "Give it a universe to put it on stage.",
      ];
      const warning = h("span", { class: "warning" }, troubles.filter(Boolean).join(" "));
      return h("p", { class: "muted" }, `${addressWords(own)}. `, warning);
    },
  );
  return { note, keepOffer };
}
