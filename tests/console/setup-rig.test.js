import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { test } from "node:test";
import { DESKTOP, openConsole, PHONE, press } from "./support/browser.js";
import { creature, eventually, startServer } from "./support/server.js";
import { add, choose, enter, follow, group, look, region, save } from "./support/setup.js";

const URDF = `<robot name="boom"><link name="base"/><link name="arm"/>
  <joint name="swing" type="revolute"><parent link="base"/><child link="arm"/><axis xyz="0 0 1"/>
  <limit lower="-1" upper="1" velocity="1" effort="1"/></joint></robot>`;

test("a new creature's form leads to no dead end", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Fox", 1));
  await server.post("/creature", creature("Bat", 1, { universe: 2, inputs: [{ name: "wing", slot: 4 }] }));
  const page = await openConsole(t, server, "setup", { expected: /status of 400/ });
  const stored = () => server.get("/creature/Owl/export");
  const ofJoints = async (key) => (await stored()).inputs.map((input) => input[key]);

  await t.test("the channel that is offered is free on the chosen universe, until one is typed", async () => {
    const offered = async (Universe) => {
      await enter(page, { Universe });
      return page.getByLabel("First channel").inputValue();
    };
    await add(page, "Fixtures", "fixture", "");
    assert.deepEqual([await offered(2), await offered(3), await offered(1)], ["6", "1", "3"]);
    await add(page, "Creatures", "creature", "Owl");
    assert.equal(await offered(2), "6");
    await enter(page, { "First channel": 21 });
    assert.equal(await offered(1), "21");
  });

  await t.test("a new joint has a cautious top speed, and a valve none", async () => {
    for (const [index, Name] of ["wing", "air"].entries()) {
      await press(page, "Add joint");
      await enter(group(page, `Joint ${index + 3}`), { Name });
    }
    await group(page, "Joint 4").getByLabel("Valve or relay").check();
    await save(page);
    assert.deepEqual(await ofJoints("max_speed"), [255, 2550, 255, undefined]);
    await enter(group(page, "Joint 1"), { "Top speed (/s)": 0 });
    await press(page, "Save");
    await page.getByText("Joint 1, Top speed (/s): must be above 0; leave it empty for no limit").waitFor();
    await enter(group(page, "Joint 1"), { "Top speed (/s)": 255 });
  });

  await t.test("an overlay is added, and moves the figure", async () => {
    await press(page, "Add offset");
    await choose(group(page, "Offset 1"), "Joint", "wing");
    await enter(group(page, "Offset 1"), { By: -8 });
    await press(page, "Add wave");
    await choose(group(page, "Wave 1"), "Joint", "neck");
    await save(page);
    const waves = [{ input: "neck", shape: "sine", frequency: 0.25, amplitude: 5 }];
    assert.deepEqual((await stored()).overlay, { offsets: { wing: -8 }, waves });
    await server.wire.shows(22, [128, 120]);
    await look(page, "overlay");
  });

  await t.test("a joint that becomes 16-bit makes room for itself, and keeps its overlay's share", async () => {
    const size = (bits) => choose(group(page, "Joint 1"), "Size", bits);
    for (const bits of ["16-bit", "8-bit", "16-bit"]) await size(bits);
    await page.getByText("To make room, jaw, wing, and air moved up a slot.").waitFor();
    await save(page);
    assert.deepEqual(await ofJoints("slot"), [0, 2, 3, 4]);
    assert.equal((await stored()).overlay.waves[0].amplitude, 5 * 257);
    await server.wire.shows(23, [128, 120]);
  });

  await t.test("an overlay goes with its last part", async () => {
    await press(page, "Remove Wave 1");
    await group(page, "Joint 3").getByLabel("Valve or relay").check();
    await save(page);
    assert.equal((await stored()).overlay, undefined);
  });

  await t.test("the channel map's numbers can be read at any size", async () => {
    await follow(page, "Channels");
    for (const viewport of [PHONE, { width: 1280, height: 800 }, DESKTOP]) {
      await page.setViewportSize(viewport);
      const isLegible = (cell) =>
        parseFloat(getComputedStyle(cell).fontSize) >= 12 && cell.scrollWidth <= cell.clientWidth;
      // The map is drawn once for each of its lists, and a cell that has been replaced has no size.
      await eventually("it is legible", () => page.locator(".map span").nth(487).evaluate(isLegible));
    }
    await look(page, "channels");
  });
});

test("robots and obstacles have forms", async (t) => {
  const server = await startServer(t);
  await server.post("/robot", { name: "Practice arm", model: "parol6", link: { kind: "sim" } });
  const page = await openConsole(t, server, "setup/robots", { expected: /status of 404/ });
  const section = (name) => follow(page.getByRole("navigation", { name: "Set up" }), name);
  const stored = async (route) => {
    const { id, runtime, ...rest } = await server.get(route);
    return rest;
  };
  const addRobot = async (Name, kind) => {
    await section("Robots");
    await follow(page, "Add a robot");
    await enter(page, { Name });
    await choose(page, "Kind", kind);
  };

  await t.test("Robots leads to an arm's form", async () => {
    await follow(page.getByRole("banner"), "Robots");
    await follow(page, "Edit or delete");
    assert.equal(await page.getByLabel("Name", { exact: true }).inputValue(), "Practice arm");
  });

  await t.test("an arm is placed, slowed and given a home", async () => {
    await addRobot("Waiter", "UR5e");
    await enter(group(page, "Base"), { "X (mm)": -2000.5 });
    await enter(page, { "Joint speed (/s)": 20 });
    await save(page);
    await region(page, "Home").getByRole("spinbutton").first().fill("45");
    await save(page);
    assert.deepEqual(await stored("/robot/Waiter"), {
      name: "Waiter",
      link: { kind: "sim" },
      model: "ur5e",
      home: [45, -90, 90, -90, -90, 0],
      base: [-2000.5, 0, 0, 0, 0, 0],
      limits: { max_speed: 20 },
    });
    await look(page, "robot");
  });

  await t.test("a turntable gets its axes and its link, and an arm its URDF file", async () => {
    await addRobot("Table", "A turntable or other axes");
    await enter(group(page, "Axis 1"), { Name: "turn", Max: 180 });
    await choose(page, "Reached by", "UDP datagrams");
    const receiver = createSocket("udp4").bind(0, "127.0.0.1");
    receiver.unref();
    await once(receiver, "listening");
    const address = `127.0.0.1:${receiver.address().port}`;
    await enter(page, { Address: address });
    await save(page);
    const { link, axes } = await stored("/robot/Table");
    assert.deepEqual(link, { kind: "udp", address });
    assert.deepEqual(axes, [{ name: "turn", min: -90, max: 180, max_speed: 30, max_accel: 60 }]);
    await look(page, "turntable");

    await addRobot("Boom", "An arm from a URDF file");
    await page
      .getByLabel("URDF file", { exact: true })
      .setInputFiles({ name: "b.urdf", mimeType: "text/xml", buffer: Buffer.from(URDF) });
    await save(page);
    await region(page, "Home").getByLabel("swing").waitFor();
  });

  await t.test("an obstacle is added, and changes its shape", async () => {
    await section("Obstacles");
    await follow(page, "Add an obstacle");
    await enter(page, { Name: "Fence", "Along X (mm)": 900, "Y (mm)": -5000 });
    await save(page);
    const pose = [0, -5000, 0, 0, 0, 0];
    assert.deepEqual(await stored("/obstacle/Fence"), { name: "Fence", pose, shape: { box: [900, 100, 100] } });
    await choose(page, "Shape", "Ball");
    await enter(page, { "Radius (mm)": 70 });
    await save(page);
    assert.deepEqual((await stored("/obstacle/Fence")).shape, { sphere: 70 });
    await look(page, "obstacle");
  });

  await t.test("a delete carries the revision, and asks again after someone else's save", async () => {
    for (const [title, kind, name, change] of [
      ["Obstacles", "obstacle", "Fence", { shape: { sphere: 9 } }],
      ["Robots", "robot", "Practice arm", { limits: { max_speed: 9 } }],
    ]) {
      await section(title);
      await follow(page, name);
      await press(page, "Delete…");
      await server.post(`/${kind}`, { ...(await stored(`/${kind}/${name}`)), ...change });
      await press(page, "Delete");
      const sent = page.waitForRequest((request) => request.method() === "DELETE");
      await press(page.getByRole("alertdialog", { name: `Someone else has changed this ${kind}` }), "Delete anyway");
      assert.match((await sent).headers()["if-match"], /^".+"$/);
      await eventually("it is gone", async () => (await server.get(`/${kind}`)).items.every((it) => it.name !== name));
    }
  });
});
