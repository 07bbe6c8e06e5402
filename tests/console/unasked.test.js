// Nothing moves that nobody asked for: not by a stray finger, someone else's edit or a bad network.

import assert from "node:assert/strict";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { control, repeat } from "./support/animate.js";
import { lookAt, NEEDS_BODIES, NEEDS_TOUCH, openConsole, PHONE, press, swipe } from "./support/browser.js";
import { desk, NECK, OWL, unreliableNetwork, watch } from "./support/puppeteer.js";
import { animation, creature, eventually, startServer } from "./support/server.js";

const lift = (name) => ({
  name,
  axes: [{ name: "lift", unit: "mm", min: 0, max: 500, max_speed: 200, max_accel: 2000 }],
  link: { kind: "sim" },
});
const playbacks = async (server) => (await server.get("/playback")).count;
const steps = (values) => values.slice(1).map((value, index) => value - values[index]);

/** Upwards from a place along a control, with a wobble. */
async function scrollFrom(page, locator, along) {
  await locator.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const [box, before] = [await locator.boundingBox(), await page.evaluate(() => scrollY)];
  const [x, y] = [box.x + box.width * along, box.y + box.height / 2];
  await swipe(
    page,
    [0, 3, 20, 60, 100, 100].map((way, index) => ({ x: x + index, y: y + (before ? way : -way) })),
  );
  await eventually("the page has scrolled", async () => (await page.evaluate(() => scrollY)) !== before);
}

test("on a phone, scrolling moves nothing, a tap glides and a drag is followed", NEEDS_TOUCH, async (t) => {
  const server = await startServer(t);
  await server.post("/creature", OWL);
  const page = await openConsole(t, server, "puppeteer", { viewport: PHONE });
  await page.setViewportSize({ ...PHONE, height: 600 });
  const { slider, take, settle } = desk(page, server);
  await take();
  const seen = watch(server, NECK);
  await scrollFrom(page, slider("neck"), 0.9);
  await settle();
  assert.deepEqual(seen(), [128]);

  await slider("neck").tap({ position: { x: 2, y: 20 } });
  await server.wire.shows(NECK, [0]);
  assert.ok(seen().length > 5, `it jumped: ${seen()}`);

  const { x, y, width } = await slider("neck").boundingBox();
  await swipe(
    page,
    [0.04, 0.2, 0.6, 0.9, 1].map((along) => ({ x: x + width * along, y: y + 20 })),
  );
  await server.wire.shows(NECK, [255]);
});

test("on a phone, a scroll that starts on a jog button or on the playhead moves nothing", NEEDS_TOUCH, async (t) => {
  const server = await startServer(t);
  await server.post("/robot", lift("Trapdoor"));
  await server.post("/creature", creature("Owl", 1));
  await server.post("/animation", animation("Nod", { Owl: repeat(100, [1, 1]) }));
  const jogs = [];
  const hear = ({ payload }) => JSON.parse(payload).command === "jog" && jogs.push(payload);
  const prepare = async (page) => {
    page.on("websocket", (socket) => socket.on("framesent", hear));
    await page.clock.install();
  };
  const page = await openConsole(t, server, "robots", { viewport: PHONE, prepare });
  await page.setViewportSize({ ...PHONE, height: 600 });
  const jog = page.getByRole("button", { name: "Jog lift plus" });
  await jog.waitFor();
  // A loaded machine must not turn the flick into a long press.
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 1000);
  await scrollFrom(page, jog, 0.5);
  await page.clock.runFor(300);
  await page.clock.resume();
  await server.wire.next(1, 5);
  assert.deepEqual(jogs, []);

  await jog.scrollIntoViewIfNeeded();
  await jog.tap({ trial: true });
  const { x, y } = await jog.boundingBox();
  const finger = await page.context().newCDPSession(page);
  await finger.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x: x + 20, y: y + 20 }] });
  await eventually("a finger that stays jogs", () => jogs.length > 0);
  await finger.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });

  await page.goto(`http://${server.address}/#/animate/Nod-id`);
  await scrollFrom(page, control(page, "Playhead"), 0.9);
  assert.equal(await control(page, "Playhead").inputValue(), "0");
});

test("a moving creature that is taken hold of on a slow link goes on from where it is", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", OWL);
  const rising = Array.from({ length: 5000 }, (_, frame) => [Math.floor(frame / 20), 20, 9, frame >> 8, frame & 255]);
  await server.post("/animation", animation("Rise", { Owl: rising }));
  const { origin } = await unreliableNetwork(t, server, { delayMs: 120 });
  const page = await openConsole(t, server, "puppeteer", { origin });
  const { take, settle } = desk(page, server);
  await page.getByRole("button", { name: "Take hold" }).waitFor();
  await server.post("/animation/play", { animation_id: "Rise" });
  await server.wire.shows(3, [9]);
  const start = server.wire.packets.length;
  await take();
  await settle();
  const wing = server.wire.packets.slice(start).map((slots) => slots[4] * 256 + slots[5]);
  assert.ok(wing.at(-1) > wing[0]);
  assert.deepEqual(
    steps(wing).filter((step) => step < 0),
    [],
  );
});

test("the motion player asks for a file when the chosen one has gone", async (t) => {
  const server = await startServer(t, { settings: 'motion_player_enable = true\nmotion_player_path = "motion"' });
  const file = (name) => join(server.folder, "motion", name);
  mkdirSync(file(""), { recursive: true });
  for (const name of ["00_wave.csv", "01_once.csv"]) writeFileSync(file(name), "loop = 1\n0 0\n60 1\n");
  await server.call("PATCH", "/motion-player", { command: 4 });
  const page = await openConsole(t, server, "robots");
  await page.getByLabel("Motion file").selectOption("1");
  await press(page, "Play");
  await press(page, "Pause");
  await page.getByText("Paused", { exact: true }).waitFor();
  rmSync(file("01_once.csv"));
  await press(page, "Reload files");
  await page.getByRole("option", { name: "01_once.csv" }).waitFor({ state: "detached" });
  await press(page, "Play");
  await page.getByText("Choose a motion file first").waitFor();
  const { profileID, state } = await server.get("/motion-player");
  assert.ok(profileID === 1 && state !== 1);
});

test("the robots page stays with its robot, and keeps a target that is being typed", async (t) => {
  const server = await startServer(t);
  await server.post("/robot", lift("Trapdoor"));
  const page = await openConsole(t, server, "robots");
  await page.getByLabel("lift (mm)").fill("12");
  await server.post("/robot", lift("Anvil"));
  await page.getByRole("link", { name: "Anvil" }).waitFor();
  assert.ok(await page.getByRole("heading", { name: "Trapdoor" }).isVisible());
  assert.equal(await page.getByLabel("lift (mm)").inputValue(), "12");
  await server.call("DELETE", "/robot/Trapdoor");
  await page.getByText("That robot is gone").waitFor();
  assert.equal(await page.getByRole("button", { name: /^Jog/ }).count(), 0);
});

test("a move that the browser resends is queued once", async (t) => {
  const server = await startServer(t);
  await server.post("/robot", lift("Trapdoor"));
  const network = await unreliableNetwork(t, server);
  const page = await openConsole(t, server, "robots", { origin: network.origin });
  const queue = () => server.get("/robot/Trapdoor/queue");
  await page.getByLabel("lift (mm)").fill("400");
  await page.getByLabel("Speed (%)").fill("1");
  await press(page, "Preview");
  await press(page, "Run this move");
  await eventually("it runs", async () => (await queue()).running === 1);
  network.resetRequestsTo("move_j");
  await eventually("it is resent", () => network.sent.filter((line) => line.includes("move_j")).length === 3);
  assert.equal((await server.post("/robot/Trapdoor/move_j", { angles: [0], wait: false })).index, 2);
  assert.deepEqual((await queue()).queued, [2]);
});

test("a page's playback ends with the page", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  await server.post("/animation", animation("Solo", { Owl: repeat(30_000, [250, 10]) }));

  await t.test("when it closes before Play is answered", NEEDS_BODIES, async () => {
    const held = [];
    const prepare = (page) => page.route("**/api/v1/animation/play", (route) => held.push(route));
    const page = await openConsole(t, server, "animate/Solo-id", { prepare });
    await press(page, "Play");
    await eventually("it is asked to play", () => held.length > 0);
    await held[0].fetch();
    assert.equal(await playbacks(server), 1);
    await page.close();
    await eventually("it has ended", async () => (await playbacks(server)) === 0);
  });

  await t.test("and when it is cut off", async () => {
    const network = await unreliableNetwork(t, server);
    const page = await openConsole(t, server, "animate/Solo-id", { origin: network.origin, expected: /WebSocket/ });
    await press(page, "Play");
    await page.getByRole("button", { name: "Pause" }).waitFor();
    network.stall();
    await eventually("it has ended", async () => (await playbacks(server)) === 0);
    await page.getByText("Editing").waitFor();
    network.heal();
  });
});

test("a stop and a reset keep their order on a slow link, and no message covers the question", async (t) => {
  const server = await startServer(t);
  const page = await openConsole(t, server, "run", { viewport: PHONE, expected: /409/ });
  const isStopped = async () => (await server.get("/status")).stopped;
  const holdBack = async (route) => {
    const held = [];
    await page.route(`**/api/v1${route}`, (request) => held.push(request), { times: 1 });
    return async () => {
      await eventually("it is sent", () => held.length > 0);
      await held[0].fulfill({ response: await held[0].fetch() });
    };
  };
  const reset = async () => {
    await press(page, "Reset…");
    await press(page, "Reset");
  };

  await t.test("messages go below the question", async () => {
    for (const [index, name] of ["Owl", "Bat", "Rat"].entries()) {
      await server.post("/creature", creature(name, 1 + 2 * index));
      await page.getByText("Nothing to run yet").waitFor();
      await server.post("/stop", { creature_id: name });
    }
    await press(page, "Stop");
    await press(page, "Reset…");
    await page.setViewportSize({ ...PHONE, height: 600 });
    await server.post("/stop/reset", { creature_id: "Owl" });
    await page.getByText("Owl is reset").waitFor();
    const [question, messages, bar] = await Promise.all(
      [page.getByRole("alertdialog"), page.locator(".toasts"), page.getByRole("banner")].map((it) => it.boundingBox()),
    );
    assert.ok(bar.y + bar.height <= question.y && question.y + question.height <= messages.y);
    await lookAt(page, "question");
    await press(page, "Cancel");
  });

  await t.test("a tap dismisses a message", NEEDS_TOUCH, async () => {
    await page.getByText("Owl is reset").tap();
    assert.equal(await page.getByText("Owl is reset").count(), 0);
  });

  await t.test("a late stop does not undo the reset after it", async () => {
    const deliver = await holdBack("/stop");
    await press(page, "Stop");
    await reset();
    await server.wire.next(1, 10);
    await deliver();
    await page.getByRole("button", { name: "Reset…" }).waitFor({ state: "hidden" });
    assert.equal(await isStopped(), false);
  });

  await t.test("a late reset does not undo the stop after it", async () => {
    await press(page, "Stop");
    const deliver = await holdBack("/stop/reset");
    await reset();
    await Promise.all([page.waitForResponse("**/api/v1/stop"), press(page, "Stop")]);
    await deliver();
    await page.getByText("a stop was pressed after this").waitFor();
    assert.equal(await isStopped(), true);
  });
});
