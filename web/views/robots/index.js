// Robots: one arm at a time, to watch, jog and move, and the motion player.

import { api } from "../../lib/api.js";
import { button, empty, fill, h } from "../../lib/dom.js";
import { follow } from "../../lib/library.js";
import { on, subscribe } from "../../lib/link.js";
import { hrefOf } from "../../lib/place.js";
import { jogPanel } from "./jog.js";
import { movePanel } from "./move.js";
import { picture } from "./picture.js";
import { playerPanel } from "./player.js";
import { statusPanel } from "./status.js";

/** @import { LiveRobot, Robot } from "./robot.js" */

/**
 * @param {Robot} robot
 * @param {AbortSignal} signal
 */
function bench(robot, signal) {
  const scene = robot.runtime.pose ? picture(robot, signal) : null;
  const move = movePanel(robot, (preview) => scene?.showPreview(preview), signal);
  const [status, jog] = [statusPanel(robot), jogPanel(robot, signal)];
  const show = (/** @type {{robots: LiveRobot[]}} */ { robots }) => {
    const live = robots.find((other) => other.id === robot.id);
    // After an edit, news of the robot can come before its new bench.
    if (live?.joints.length !== robot.runtime.joints.length) return;
    for (const panel of [status, jog]) panel.show(live);
    move.show(live, robots);
    scene?.showRobots(robots);
  };
  show({ robots: [{ ...robot.runtime, id: robot.id, name: robot.name }] });
  on("live-robots", show, signal);
  subscribe({ robots: true }, signal);
  const controls = h("div", { class: "controls" }, jog.element, move.element, playerPanel(signal));
  return [status.element, h("div", { class: "layout" }, scene?.element, controls)];
}

function nobody() {
  const arm = { name: "Practice arm", model: "parol6", link: { kind: "sim" } };
  return empty(
    "There are no robots yet",
    "A simulated arm drives no hardware, so it is a safe place to try jogs and planned moves.",
    button("Add a simulated arm", () => api.post("/robot", arm), { class: "primary" }),
  );
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {string[]} parts
 */
export async function mount(root, signal, [wanted]) {
  const [cast, desk] = [h("nav", { class: "row", "aria-label": "Robots" }), h("div", { class: "stack" })];
  let [chosenId, shownRobot, shown] = [wanted, "", new AbortController()];
  signal.addEventListener("abort", () => shown.abort());
  const show = (/** @type {Robot[]} */ robots) => {
    // The controls never pass to another robot by themselves.
    chosenId ||= robots[0]?.id;
    const chosen = robots.find(({ id }) => id === chosenId);
    const link = (/** @type {Robot} */ { id, name }) =>
      h("a", { class: "button", href: hrefOf("robots", id), "aria-current": id === chosenId }, name);
    fill(cast, robots.map(link));
    cast.hidden = robots.every(({ id }) => id === chosenId);
    const present = JSON.stringify([{ ...chosen, runtime: null }, robots.length > 0]);
    if (present === shownRobot) return;
    shownRobot = present;
    shown.abort();
    shown = new AbortController();
    if (chosen) return fill(desk, bench(chosen, shown.signal));
    if (!robots.length) chosenId = "";
    const advice = robots.length ? empty("That robot is gone", "Choose another one above.") : nobody();
    fill(desk, advice, playerPanel(shown.signal));
  };
  fill(root, cast, desk);
  await follow("robot", show, signal);
}
