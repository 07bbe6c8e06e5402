// Which buttons are shown, under which headings, and what keeps each from starting.

import { fill, h } from "../../lib/dom.js";
import { on, state } from "../../lib/link.js";
import { headingOf, isOnRun, RUNNABLE } from "../../lib/on-run.js";
import { followProblems } from "../../lib/problems.js";
import { tile } from "./tiles.js";

/** @import { Look, Named } from "./tiles.js" */
/** @typedef {{kind: string, item: Named, look: () => Look, press: () => unknown}} Member */
/** @typedef {{member: Member, tile: ReturnType<typeof tile>, hasFault: boolean}} Slot */

const BY_NAME = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

/**
 * @param {Slot} slot
 * @returns {Look}
 */
function trueLook({ member, hasFault }) {
  const own = member.look();
  if (own.end || member.kind === "switch") return own;
  if (state.isStopped) return { text: "Stopped", tone: "danger", note: own.note };
  const isOtherwiseReady = own.tone !== "live" && own.tone !== "warning";
  return hasFault && isOtherwiseReady ? { text: "Will not run as set up", tone: "danger", note: own.note } : own;
}

/**
 * The builder's headings come first, by name, and then the usual ones. Two spellings of one are the same.
 * @param {Slot[]} slots
 */
function grouped(slots) {
  const own = slots.map(({ member }) => headingOf(member.item)).filter(Boolean);
  const headings = [...new Set(own)].sort(BY_NAME.compare).concat(Object.values(RUNNABLE));
  /** @type {Map<string, {heading: string, slots: Slot[]}>} */
  const groups = new Map();
  for (const heading of headings) {
    if (!groups.has(heading.toLowerCase())) groups.set(heading.toLowerCase(), { heading, slots: [] });
  }
  for (const slot of slots) {
    const heading = headingOf(slot.member.item) || Reflect.get(RUNNABLE, slot.member.kind);
    groups.get(heading.toLowerCase())?.slots.push(slot);
  }
  return [...groups.values()].filter(({ slots }) => slots.length > 0);
}

/** @param {AbortSignal} signal */
export function buttonBoard(signal) {
  const element = h("div", { class: "board" });
  /** @type {Map<string, Slot>} Tiles that stay are kept, so that someone's edit takes no button from under a finger. */
  let slots = new Map();
  let drawn = "";

  const paint = () => {
    for (const slot of slots.values()) slot.tile.show(trueLook(slot));
  };
  const showProblems = () => {
    for (const slot of slots.values()) {
      const [worst] = problemsOf(slot.member.kind, slot.member.item.id);
      slot.hasFault = Boolean(worst?.classList.contains("danger"));
      fill(slot.tile.problems, worst);
    }
    paint();
  };
  const problemsOf = followProblems(showProblems, signal);
  on("status-lights", paint, signal);

  /**
   * Gives how many there are to show, and how many of them the search has left.
   * @param {Member[]} all
   * @param {string} search
   */
  const arrange = (all, search) => {
    const chosen = all.filter(({ item }) => isOnRun(item));
    const offered = chosen.length > 0 ? chosen : all;
    const before = slots;
    slots = new Map();
    for (const member of offered.filter(({ item }) => item.name.toLowerCase().includes(search.trim().toLowerCase()))) {
      const key = JSON.stringify([member.kind, member.item.id, member.item.name]);
      /** @type {Slot} */
      const slot = before.get(key) ?? {
        member,
        tile: tile(member.item.name, () => slot.member.press()),
        hasFault: false,
      };
      slots.set(key, Object.assign(slot, { member }));
    }
    const layout = JSON.stringify([...slots].map(([key, { member }]) => [key, headingOf(member.item)]));
    if (layout !== drawn) {
      const section = (/** @type {{heading: string, slots: Slot[]}} */ { heading, slots }) => {
        const tiles = slots.map(({ tile }) => tile.element);
        return h("section", { class: "stack" }, h("h2", {}, heading), h("ul", { class: "tiles" }, tiles));
      };
      fill(element, grouped([...slots.values()]).map(section));
    }
    drawn = layout;
    showProblems();
    return { count: offered.length, found: slots.size };
  };
  return { element, arrange, paint };
}
