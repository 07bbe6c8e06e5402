import assert from "node:assert/strict";
import { test } from "node:test";
import { frameOfPose, posed } from "../../web/lib/scene/frames.js";
import {
  assertUsable,
  DESKTOP,
  openConsole,
  overhear,
  PHONE,
  press,
  screenshot,
  setHidden,
} from "./support/browser.js";
import { eventually, startServer } from "./support/server.js";

test("the demo's arm", async (t) => {
  const server = await startServer(t, { flags: ["--demo"] });
  // The demo's loop moves the arm.
  const loop = (await server.get("/playback")).items.find((playback) => playback.loop);
  await server.call("DELETE", `/playback/${loop.session_id}`);
  await server.post("/robot/Arm/home");
  await server.post("/obstacle", { name: "Table", pose: [300, -100, 60, 0, 0, 20], shape: { box: [160, 240, 120] } });
  await server.post("/obstacle", { name: "Lamp", pose: [-250, 250, 150, 0, 0, 0], shape: { capsule: [30, 240] } });
  const jogs = [];
  const prepare = (page) => overhear(page, ({ command, payload }) => command === "jog" && jogs.push(payload));
  const page = await openConsole(t, server, "robots", { prepare, expected: /status of 4\d\d/ });
  const arm = async () => (await server.get("/robot/Arm")).runtime;
  const atRest = async () => {
    await eventually("the arm rests", () => arm().then(({ moving, holder }) => !moving && holder === "none"));
    return arm();
  };
  /** Ten ticks of the show go by, and the arm stays. */
  const assertStays = async ({ joints }) => {
    await server.wire.next(1, 10);
    assert.deepEqual((await arm()).joints, joints);
  };
  const pixels = () => page.locator("canvas").evaluate((canvas) => canvas.toDataURL());
  await page.getByRole("img", { name: /Arm in 3D/ }).waitFor();

  await t.test("the picture's tool is where the server has it, and the keyboard orbits", async () => {
    const angles = [20, -70, 150, 30, -40, 100];
    const { pose } = await server.post("/robot/Arm/fk", { angles });
    const { tool } = posed(await server.get("/robot/Arm/geometry"), angles);
    for (const [index, number] of frameOfPose(pose).entries()) assert.ok(Math.abs(number - tool[index]) < 1e-3);
    const before = await pixels();
    await page.locator("canvas").press("ArrowLeft");
    await eventually("the picture has turned", async () => (await pixels()) !== before);
    await press(page, "Recentre");
  });

  await t.test("a joint jogs only while its button is held", async () => {
    const start = await arm();
    await page.getByRole("button", { name: "Jog J1 minus" }).hover();
    await assertStays(start);
    await page.mouse.down();
    await eventually("J1 turns", async () => (await arm()).joints[0] < start.joints[0] - 1);
    await page.mouse.move(0, 0);
    await page.mouse.up();
    await eventually("it is told to brake", () => jogs.at(-1).speed === 0);
    const end = await atRest();
    assert.deepEqual(end.joints.slice(1), start.joints.slice(1));
    await assertStays(end);
  });

  await t.test("a key jogs the tool, and a hidden tab lets go for good", async () => {
    const start = await arm();
    await page.getByRole("button", { name: "Jog Z minus" }).focus();
    await page.keyboard.down("Space");
    await eventually("the tool sinks", async () => (await arm()).pose[2] < start.pose[2] - 1);
    await setHidden(page, true);
    await eventually("it is told to brake", () => jogs.at(-1).speed === 0);
    const end = await atRest();
    await setHidden(page, false);
    await page.keyboard.down("Space");
    await assertStays(end);
    await page.keyboard.up("Space");
  });

  await t.test("a preview moves nothing, lapses with an edit, and then runs", async () => {
    const [start, run] = [await arm(), page.getByRole("button", { name: "Run this move" })];
    const preview = async (degrees, answer) => {
      await page.getByLabel("J1 (°)").fill(degrees);
      assert.ok(await run.isDisabled());
      await press(page, "Preview");
      await page.getByText(answer).waitFor();
    };
    await page.getByLabel("Speed (%)").fill("100");
    await preview("500", /It cannot make this move.*J1/);
    await preview("10", /The way is clear/);
    await assertStays(start);
    await page.evaluate(() => scrollTo(0, 0));
    await screenshot(page, "robots-desktop");
    await assertUsable(page);
    await page.setViewportSize(PHONE);
    await screenshot(page, "robots-phone");
    await assertUsable(page);
    await page.setViewportSize(DESKTOP);
    await preview("80", /The way is clear/);
    await run.click();
    await page.getByText("It has arrived.").waitFor();
    assert.ok(Math.abs((await atRest()).joints[0] - 80) < 1e-6);
  });

  await t.test("a preview lapses when something else moves the arm", async () => {
    await page.getByLabel("J1 (°)").fill("70");
    await press(page, "Preview");
    await page.getByText(/The way is clear/).waitFor();
    await server.post("/robot/Arm/move_j", { angles: [2, 0, 0, 0, 0, 0], rel: true });
    await page.getByText("it has moved since that preview").waitFor();
    assert.ok(await page.getByRole("button", { name: "Run this move" }).isDisabled());
  });

  await t.test("a reset and homing ask first", async () => {
    await press(page, "Stop this robot");
    await press(page, "Reset robot…");
    await press(page, "Cancel");
    assert.ok((await arm()).stopped);
    assert.ok(await page.getByRole("button", { name: "Jog J1 plus" }).isDisabled());
    await press(page, "Reset robot…");
    await press(page, "Reset");
    await press(page, "Home…");
    await assertStays(await arm());
    await press(page, "Home");
    await eventually("it is home", () => arm().then(({ joints, home }) => Math.abs(joints[0] - home[0]) < 1e-6));
  });

  await t.test("the motion player plays, pauses, changes pace and stops", async () => {
    const panel = page.getByRole("region", { name: "Motion player" });
    for (const [label, shown, state] of [
      ["Play", "Playing", 1],
      ["Pause", "Paused", 2],
      ["Stop playing", "Stopped", 0],
    ]) {
      await press(panel, label);
      await panel.getByText(shown, { exact: true }).waitFor();
      assert.equal((await server.get("/motion-player")).state, state);
    }
    await panel.getByLabel("Time scale").fill("0.5");
    await page.keyboard.press("Tab");
    await eventually("it is slower", async () => (await server.get("/motion-player")).timeScaleFactor === 0.5);
  });
});

test("an empty library gets a simulated arm, and plain axes work without a picture", async (t) => {
  const server = await startServer(t);
  const page = await openConsole(t, server, "robots", { viewport: PHONE });
  await page.getByText("There are no robots yet").waitFor();
  await assertUsable(page);
  await screenshot(page, "robots-empty");
  await press(page, "Add a simulated arm");
  await page.getByRole("img", { name: /Practice arm in 3D/ }).waitFor();

  const axes = [{ name: "<b>lift</b>", unit: "mm", min: 0, max: 500, max_speed: 200, max_accel: 2000 }];
  await server.post("/robot", { name: "Trapdoor", axes, link: { kind: "sim" } });
  await page.getByRole("link", { name: "Trapdoor" }).click();
  await page.getByLabel("<b>lift</b> (mm)").fill("5");
  await press(page, "Preview");
  await press(page, "Run this move");
  await page.getByRole("region", { name: "Jog" }).getByText("5.0 mm").waitFor();
  assert.equal(await page.locator("canvas").count(), 0);
  await screenshot(page, "robots-axes");
});
