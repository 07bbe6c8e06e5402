// The motion player: its files, its transport and how far it has got.

import { api } from "../../lib/api.js";
import { button, field, fill, h, select, setText } from "../../lib/dom.js";
import { clock } from "../../lib/format.js";
import { keepFresh } from "../../lib/fresh.js";

/**
 * @typedef {object} Player
 * @property {number} state
 * @property {number} error
 * @property {number} profileID
 * @property {number} activeProfileID
 * @property {number} timeScaleFactor
 * @property {number} activeProfileTimestamp
 * @property {number} activeProfileEndTime
 * @property {number} fractionComplete
 */

/**
 * @typedef {object} Files
 * @property {{id: number, file: string, loop: boolean}[]} items
 * @property {{file: string, reason: string, line: number | null}[]} skipped
 * @property {number} links
 * @property {string[]} warnings
 */

const COMMANDS = { play: 1, pause: 2, stop: 3, reload: 4 };
const STATES = ["Stopped", "Playing", "Paused", "Finished", "Reloading"];

/** The server sends no news of the player, so it is asked. */
const POLL_MS = { Playing: 200, otherwise: 1000 };

/** @param {AbortSignal} signal */
export function playerPanel(signal) {
  const [badge, time] = [h("span", { role: "status" }), h("span", { class: "number muted" })];
  const bar = h("meter", { "aria-label": "How far the file has played" });
  const [note, problems] = [h("p", { class: "muted" }), h("ul", { class: "warning" })];
  const file = select([], { onchange: () => write({ profileID: Number(file.value) }) });
  const onchange = () => scale.reportValidity() && write({ timeScaleFactor: scale.valueAsNumber });
  const scale = h("input", { type: "number", min: 0, max: 1000, step: "any", required: true, onchange });
  const play = () => {
    if (file.selectedIndex >= 0) return write({ profileID: Number(file.value), command: COMMANDS.play });
    file.focus();
    throw new Error("Choose a motion file first.");
  };
  const transport = [
    button("Play", play, { class: "primary" }),
    button("Pause", () => write({ command: COMMANDS.pause })),
    button("Stop playing", () => write({ command: COMMANDS.stop })),
  ];
  const reload = button("Reload files", () => write({ command: COMMANDS.reload }).then(listFiles));
  const controls = h(
    "div",
    { class: "stack", hidden: true },
    h("div", { class: "row" }, field("Motion file", file), field("Time scale", scale), reload),
    h("div", { class: "row" }, transport),
    h("div", { class: "row progress" }, bar, time),
  );

  let [writes, writesUnderWay, stateName, isOn] = [0, 0, "", false];
  /** @type {Files} */
  let files = { items: [], skipped: [], links: 0, warnings: [] };
  const show = (/** @type {Player} */ player) => {
    stateName = STATES[player.state];
    const isInVain = stateName === "Playing" && files.links === 0;
    setText(badge, isInVain ? "Playing, but moving nothing" : stateName);
    badge.className = `badge ${isInVain ? "warning" : stateName === "Playing" ? "live" : ""}`;
    bar.value = player.fractionComplete;
    setText(
      time,
      `${clock(player.activeProfileTimestamp * 1000, 1)} / ${clock(player.activeProfileEndTime * 1000, 1)}`,
    );
    if (document.activeElement !== scale) scale.valueAsNumber = player.timeScaleFactor;
    if (document.activeElement !== file) file.value = `${player.profileID}`;
    for (const control of transport) control.disabled = file.selectedIndex < 0 && player.activeProfileID < 0;
    setText(note, adviceFor(player, files));
  };
  /** @type {Promise<unknown>} A slow link must not swap a play with the pause or stop after it. */
  let latestWrite = Promise.resolve();
  const write = async (/** @type {{command?: number, profileID?: number, timeScaleFactor?: number}} */ change) => {
    const send = () => api.patch("/motion-player", change);
    writes++;
    writesUnderWay++;
    // A halt cannot wait its turn, so it goes now as well.
    const isHalt = change.command === COMMANDS.stop || change.command === COMMANDS.pause;
    if (isHalt && writesUnderWay > 1) send().catch(() => null);
    const answer = latestWrite.then(send).finally(() => writesUnderWay--);
    latestWrite = answer.catch(() => null);
    show(/** @type {Player} */ (await answer));
  };

  const listFiles = async () => {
    /** @type {Files} */
    const latest = await api.get("/motion-player/profile");
    if (JSON.stringify(latest) === JSON.stringify(files)) return;
    files = latest;
    const { items, skipped, warnings } = files;
    const { value } = file;
    const options = items.map(({ id, file, loop }) => h("option", { value: id }, loop ? `${file} (loops)` : file));
    fill(file, options);
    file.value = value;
    const skips = skipped.map(
      ({ file, line, reason }) => `${file} is skipped: ${line ? `line ${line}: ` : ""}${reason}`,
    );
    fill(
      problems,
      [...skips, ...warnings].map((text) => h("li", {}, text)),
    );
  };

  const read = async () => {
    const turn = writes;
    /** @type {Player} */
    const player = await api.get("/motion-player");
    // An answer that a write has overtaken is out of date.
    if (turn === writes) show(player);
  };
  const readAll = async () => {
    if (!isOn) return;
    await listFiles();
    await read();
    controls.hidden = false;
  };
  const refresh = keepFresh(readAll, { everyMs: POLL_MS.otherwise }, signal);
  keepFresh(async () => stateName === "Playing" && read(), { everyMs: POLL_MS.Playing }, signal);
  // Only a restart turns it on or off.
  const readSetting = async () => {
    isOn = /** @type {{motion_player: boolean}} */ (await api.get("/status")).motion_player;
    if (isOn) return refresh();
    [controls.hidden, stateName, badge.className] = [true, "", ""];
    for (const element of [badge, problems]) fill(element);
    setText(note, "It is off. Whoever runs the server can turn it on in its settings.");
  };
  keepFresh(readSetting, {}, signal);

  const heading = h("div", { class: "row spread" }, h("h2", {}, "Motion player"), badge);
  return h("section", { class: "panel", "aria-label": "Motion player" }, heading, controls, note, problems);
}

/**
 * @param {Player} player
 * @param {Files} files
 */
function adviceFor({ error, profileID, activeProfileID }, { items, links }) {
  if (items.length === 0) return "No motion files are loaded. Put some in the server's motion folder, and reload.";
  if (links === 0) return "Nothing will move: no link file says which figure follows the files' columns.";
  if (error) return "Choose a file to play.";
  const [next, playing] = [profileID, activeProfileID].map((id) => items.find((item) => item.id === id)?.file);
  return profileID === activeProfileID
    ? ""
    : `${next} waits until ${playing ?? "the present file"} ends or is stopped.`;
}
