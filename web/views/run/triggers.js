// Buttons for triggers, which say what a press would meet, and why a firing did not run.

import { api, path, unlessGone } from "../../lib/api.js";
import { ask } from "../../lib/ask.js";
import { conditionWords, holds } from "../../lib/conditions.js";
import { clock } from "../../lib/format.js";
import { keepFresh } from "../../lib/fresh.js";
import { followLevels } from "../../lib/levels.js";
import { follow } from "../../lib/library.js";
import { on } from "../../lib/link.js";
import { worded } from "../../lib/names.js";
import { remedyFor, toast } from "../../lib/toasts.js";

/** @import { Condition, Signal } from "../../lib/conditions.js" */
/** @import { Board, Buttons, Look, Named } from "./tiles.js" */
/** @typedef {Named & {if?: Condition, group?: string, station?: string}} Trigger */
/** @typedef {{busy: boolean, queued: number, cooldown_left_ms: number}} TriggerStatus */
/** @typedef {{trigger_id: string, time: string, ran: boolean, reason: string | null, message: string}} Firing */
/** @typedef {{open: boolean, station?: {name: string, duty: string}}} Setting The part of the server's status. */

/** The server announces firings, but not the end of a scene or of a cooldown. */
const RECHECK_MS = 1000;

/** The server announces an opening, but not a standby's takeover. */
const SETTING_RECHECK_MS = 10_000;

/** @type {Record<string, string>} The reasons that are not plain words already. */
const REFUSALS = { queue_full: "queue full", cooldown: "cooling down", debounce: "too soon", failed: "cannot start" };

/** With these, a firing has met what the builder meant it to. */
const NO_NEWS = [null, "queued", "condition"];

const AT_REST = { busy: false, queued: 0, cooldown_left_ms: 0 };

/**
 * @param {Trigger} trigger
 * @param {TriggerStatus} status
 * @param {Setting} setting
 * @param {Signal[]} signals
 * @returns {Look}
 */
function lookOf(trigger, { busy, queued, cooldown_left_ms }, { open, station }, signals) {
  const [tone, waiting] = /** @type {const} */ (["warning", queued ? `, ${queued} queued` : ""]);
  if (station && trigger.station && trigger.station.toLowerCase() !== station.name.toLowerCase()) {
    return { text: `Runs on the station ${trigger.station}`, tone };
  }
  if (station && station.duty !== "running") return { text: "This server stands by", tone };
  if (!open && !busy) return { text: "Closed", tone };
  if (trigger.if && !holds(trigger.if, signals))
    return { text: `Held back: ${conditionWords(trigger.if, signals)}`, tone };
  if (busy) return { text: `Busy${waiting}`, tone: "live" };
  if (cooldown_left_ms) return { text: `Cooling down, ${clock(cooldown_left_ms + 999)}${waiting}`, tone };
  return { text: `Ready${waiting}` };
}

/** @param {Firing} firing */
function noteOf({ time, reason }) {
  const when = new Date(time).toLocaleTimeString([], { timeStyle: "short", hourCycle: "h23" });
  return NO_NEWS.includes(reason) ? "" : `Refused at ${when}: ${REFUSALS[`${reason}`] ?? reason}`;
}

/**
 * It settles once it knows what there is.
 * @param {Board} board
 * @param {AbortSignal} signal
 * @returns {Promise<Buttons<Trigger>>}
 */
export async function triggerButtons(board, signal) {
  /** @type {Trigger[]} */
  let triggers = [];
  /** @type {Signal[]} */
  let signals = [];
  /** @type {Setting} */
  let setting = { open: true };
  /** @type {Map<string, TriggerStatus>} */
  const statuses = new Map();
  /** @type {Map<string, string>} */
  const notes = new Map();
  /** @type {Set<string>} Only these need no asking. */
  const atRest = new Set();

  const askOne = async (/** @type {Trigger} */ { id }) => {
    // Before asking, so that a firing in the meantime is not forgotten.
    atRest.add(id);
    try {
      const status = /** @type {TriggerStatus} */ (
        (await api.get(path`/trigger/${id}/status`).catch(unlessGone)) ?? AT_REST
      );
      if (status.busy || status.queued || status.cooldown_left_ms) atRest.delete(id);
      statuses.set(id, status);
    } catch (error) {
      atRest.delete(id);
      throw error;
    }
  };
  const askAll = () => Promise.all(triggers.filter(({ id }) => !atRest.has(id)).map(askOne)).then(board.paint);
  const refresh = keepFresh(askAll, { everyMs: RECHECK_MS }, signal);

  const hear = (/** @type {Firing} */ firing) => {
    notes.set(firing.trigger_id, noteOf(firing));
    const group = triggers.find(({ id }) => id === firing.trigger_id)?.group;
    // A group is busy together. Which groups are the same is the server's to say, so all that have one are asked.
    for (const one of triggers) if (one.id === firing.trigger_id || (group && one.group)) atRest.delete(one.id);
    return refresh();
  };
  /** @type {(trigger: Trigger, when_closed?: boolean) => Promise<void>} */
  const press = async (trigger, when_closed = false) => {
    /** @type {Firing} */
    const firing = await api.post(path`/trigger/${trigger.id}/fire`, { when_closed });
    hear(firing);
    if (firing.reason === "closed") {
      const question = `Fire ${trigger.name} outside opening hours?`;
      if (await ask("The show is closed", question, "Fire anyway")) await press(trigger, true);
    } else if (!firing.ran) {
      toast(await worded(firing.message), "warning", remedyFor({ code: firing.reason }));
    }
  };

  const learn = async (/** @type {Trigger[]} */ stored) => {
    triggers = stored;
    atRest.clear();
    await refresh();
    board.arrange();
  };
  const hearLevels = (/** @type {Signal[]} */ present) => {
    signals = present;
    board.paint();
  };
  const askSetting = async () => {
    setting = await api.get("/status");
    board.paint();
  };
  on("trigger-firing", hear, signal);
  await Promise.all([
    follow("trigger", learn, signal),
    followLevels(hearLevels, signal),
    keepFresh(askSetting, { news: ["opening"], edits: ["schedule"], everyMs: SETTING_RECHECK_MS }, signal)(),
  ]);
  return {
    items: () => triggers,
    look: (one) => ({ ...lookOf(one, statuses.get(one.id) ?? AT_REST, setting, signals), note: notes.get(one.id) }),
    press,
  };
}
