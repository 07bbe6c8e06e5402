// Rehearse, Robots, Stage and the shell show the server's present state, and mark a result that is out of date.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { lookAt, openConsole, PHONE, press, screenshot } from "./support/browser.js";
import { animation, creature, eventually, startServer } from "./support/server.js";

const GREETING = {
  name: "Greeting",
  signals: { guest: false, fog: false },
  steps: [
    { name: "wait", until: { rising: "guest" } },
    { name: "puff", do: [{ set: { fog: true } }], until: { elapsed: 0.2 } },
    { name: "settle", do: [{ set: { fog: false } }] },
  ],
  scenarios: { visitor: { events: [{ at: 30, set: { guest: true } }] } },
};

const sees = (scope, words) => scope.getByText(words).first().waitFor();
const loses = (scope, words) => scope.getByText(words).waitFor({ state: "hidden" });
const isIn = (server, name, state) =>
  eventually(`it is ${state}`, async () => (await server.get(`/sequence/${name}/status`)).state === state);
const chooseTrace = (page, rows) =>
  page.locator("input[type=file]").setInputFiles({
    name: "night.csv",
    mimeType: "text/csv",
    buffer: Buffer.from(`t,name,value\n${rows.join("\n")}`),
  });

test("a comparison says what became of the live run", async (t) => {
  const server = await startServer(t);
  await server.post("/sequence", GREETING);
  const page = await openConsole(t, server, "rehearse", { expected: /status of 4\d\d/ });
  const compare = async (verdict) => {
    await press(page, "Last live run");
    await sees(page.getByRole("region", { name: "Trace" }), verdict);
  };
  await press(page, "Bake");

  await t.test("one that has not run, is still going or was stopped does not agree", async () => {
    await compare("It has not run since");
    await press(page, "Start live");
    await sees(page, "Running: wait");
    await compare(/had not finished/);
    await sees(page, "differs from the bake");
    await press(page, "Stop sequence");
    await sees(page, "Out of date: the run has gone on.");
    await press(page, "Compare again");
    await sees(page, /was stopped/);
  });

  await t.test("a guest who comes at another time is no difference", async () => {
    await press(page, "Start live");
    await sees(page, "Out of date: it has run again.");
    await press(page, "guest");
    await sees(page, "Finished");
    await compare("agrees with the bake. 3 edges matched");
    await sees(page, "so that guest first rises as in the bake");
    await loses(page, "Out of date");
  });

  await t.test("a second start offers to switch off what the first left on", async () => {
    await press(page, "Start live");
    await page.getByRole("alertdialog", { name: "Still on: guest" }).waitFor();
    await press(page, "Switch off and start");
    await sees(page, "Running: wait");
    await page.getByRole("button", { name: "guest", pressed: false }).click();
    await sees(page, "Finished");
  });

  await t.test("one that ran an older version does not agree", async () => {
    const stored = await server.get("/sequence/Greeting");
    await server.post("/sequence", { ...stored, steps: [...stored.steps, { name: "more" }] });
    await sees(page, "Out of date: the sequence Greeting was changed.");
    await eventually("the editor has it", async () => /more/.test(await page.getByLabel("as JSON").inputValue()));
    await compare(/version/);
    await sees(page, "differs from the bake");
  });

  await t.test("a trace that starts at 100 s points to the alignment, which outlasts a bake", async () => {
    await page.getByLabel("Align on").selectOption("");
    await chooseTrace(page, ["100,fog,0", "130,fog,1", "130.2,fog,0"]);
    await sees(page, "night.csv differs");
    await lookAt(page, "rehearse-differs");
    await press(page, "Align on fog");
    await sees(page, "night.csv agrees");
    await press(page, "Bake");
    await loses(page, "night.csv");
    assert.equal(await page.getByLabel("Align on").inputValue(), "fog");
  });

  await t.test("a bake that waits for ever says what to do", async () => {
    await page.getByLabel("Scenario").selectOption("baseline");
    await press(page, "Bake");
    await sees(page, /It did not bake. The bake reached the time limit: after 120 s/);
    await press(page, "Allow twice as long");
    await sees(page, /after 240 s/);
  });

  await t.test("a misspelt key is a mistake", async () => {
    for (const [typed, meant] of Object.entries({ expcet: "expect", repaet: "repeat" })) {
      await page.getByLabel("as JSON").fill(JSON.stringify({ ...GREETING, [typed]: 2 }));
      await sees(page, `is it \`${meant}\`?`);
    }
  });
});

test("a live run is compared with a bake that makes its choices, and a failed one does not agree", async (t) => {
  const server = await startServer(t);
  const arms = ["a", "b", "c", "d"].map((name) => ({ steps: [{ name, until: { elapsed: 0.02 } }] }));
  await server.post("/sequence", { name: "Dice", repeat: 12, steps: [{ name: "throw", choose: arms }] });
  await server.post("/sequence/Dice/start");
  await isIn(server, "Dice", "finished");
  const page = await openConsole(t, server, "rehearse");
  await press(page, "Bake");
  await press(page, "Last live run");
  await sees(page, "agrees with the bake");
  await sees(page, "choosing as the live run did");

  const axes = [{ name: "lift", unit: "mm", min: 0, max: 500, max_speed: 200, max_accel: 2000 }];
  await server.post("/robot", { name: "Trap", axes, link: { kind: "sim" } });
  const lift = { move_j: { robot: "Trap", angles: [400], duration: 100 } };
  await server.post("/sequence", {
    ...(await server.get("/sequence/Dice")),
    repeat: 1,
    steps: [{ name: "up", do: [lift] }],
  });
  await server.post("/sequence/Dice/start");
  await sees(page, "Running: up");
  await server.post("/stop", { robot_id: "Trap" });
  await page.getByText(/^Failed/).waitFor();
  await press(page, "Last live run");
  await sees(page, "differs from the bake");
  await sees(page.getByRole("region", { name: "Trace" }), /failed/);
});

test("a bake is marked when what it uses changes, and only then", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  await server.post("/animation", animation("Nod", { Owl: [[1, 1]] }));
  await server.post("/sequence", { name: "Porch", signals: { bell: false }, steps: [{ name: "idle" }] });
  const steps = [{ name: "nod", do: [{ play: "Nod" }], until: { any_of: ["done", { signal: "bell" }] } }];
  await server.post("/sequence", { name: "Greet", steps });
  const page = await openConsole(t, server, "rehearse", { expected: /status of 404/ });
  await press(page, "Bake");
  await sees(page, "Baked, not live");

  await server.post("/animation", animation("Other", { Owl: [[3, 3]] }));
  await server.post("/animation", animation("Nod", { Owl: [[2, 2]] }));
  await sees(page, "Out of date: the animation Nod was changed.");
  await lookAt(page, "rehearse-stale");
  await press(page, "Bake again");
  await loses(page, "Out of date");
  await sees(page, "Baked, not live");

  await t.test("a signal that another sequence declares has a switch", async () => {
    await press(page, "bell");
    await eventually("it is on", async () => (await server.get("/signal")).items[0].value);
  });

  await t.test("the check of the text follows the library", async () => {
    await sees(page, "No mistakes found");
    await server.call("DELETE", "/animation/Nod?force=true");
    await sees(page, "Out of date: the animation Nod was deleted.");
    await sees(page.getByRole("region", { name: "Editor" }).getByRole("status"), /Nod/);
  });
});

test("a quick blink is not drawn as one long bar, and the chart zooms in on it", async (t) => {
  const server = await startServer(t);
  const half = (name, lamp) => ({ name, do: [{ set: { lamp } }], until: { elapsed: 0.1 } });
  await server.post("/sequence", {
    name: "Blink",
    signals: { lamp: false },
    repeat: true,
    steps: [half("on", true), half("off", false)],
  });
  const page = await openConsole(t, server, "rehearse");
  await press(page, "Bake");
  await page.getByRole("img", { name: /^lamp: 60[01] times from 0.00 s/ }).waitFor();
  await sees(page, "A striped bar is many short ones");
  await screenshot(page, "rehearse-dense");
  await page.getByLabel("Time in the bake").fill("60");
  for (let step = 0; step < 3; step++) await press(page, "Zoom the chart in");
  await page.getByRole("img", { name: /^lamp: 59.00 s to 59.10 s; lamp: 59.20 s to 59.30 s/ }).waitFor();
  await loses(page, "A striped bar");
  await lookAt(page, "rehearse-zoomed");
  await page.getByLabel("Time in the bake").press("Home");
  await page.getByRole("img", { name: /^lamp: 0.00 s to 0.10 s/ }).waitFor();
});

test("an arm's page", async (t) => {
  const server = await startServer(t);
  await server.post("/robot", { name: "Arm", model: "parol6", link: { kind: "sim" } });
  const viewport = { width: 1280, height: 800 };
  const page = await openConsole(t, server, "robots", { viewport, expected: /status of 4\d\d/ });
  const run = page.getByRole("button", { name: "Run this move" });

  await t.test("a verdict lapses when an obstacle comes or goes", async () => {
    await page.getByLabel("J1 (°)").fill("0");
    await press(page, "Preview");
    await sees(page, "The way is clear");
    const { pose } = await server.post("/robot/Arm/fk", { angles: [20, -90, 180, 0, 0, 180] });
    await server.post("/obstacle", { name: "Pumpkin", pose, shape: { sphere: 30 } });
    await sees(page, "Out of date: the obstacle Pumpkin was added.");
    assert.ok(await run.isDisabled());
    assert.equal(await page.getByText("The way is clear").count(), 0);
    await press(page, "Preview again");
    await sees(page, /It cannot make this move.*Pumpkin/);
    await server.call("DELETE", "/obstacle/Pumpkin");
    await sees(page, "Out of date: the obstacle Pumpkin was deleted.");
  });

  await t.test("the picture is in sight of every control", async () => {
    for (const size of [PHONE, viewport]) {
      await page.setViewportSize(size);
      for (const name of ["Jog RZ plus", "Preview", "Jog J1 minus"]) {
        const control = page.getByRole("button", { name, exact: true });
        await control.evaluate((element) => element.scrollIntoView({ block: "end" }));
        const [bar, picture, box] = await Promise.all(
          [page.getByRole("banner"), page.locator("canvas"), control].map((part) => part.boundingBox()),
        );
        assert.ok(picture.y >= bar.height && picture.y + picture.height <= size.height, name);
        assert.ok(box.y >= picture.y + picture.height || box.x >= picture.x + picture.width, name);
      }
      await screenshot(page, `robots-${size.width}`, { fullPage: false });
    }
  });

  await t.test("a sideways jog says why the wrist turns first", async () => {
    await page.getByRole("button", { name: "Jog X plus" }).focus();
    await page.keyboard.down("Space");
    await sees(page, "The wrist is straight");
    await page.keyboard.up("Space");
    await loses(page, "The wrist is straight");
  });

  await t.test("it leads to the robot's form", async () => {
    await page.getByRole("link", { name: "Edit or delete" }).click();
    await page.getByRole("button", { name: "Delete…" }).waitFor();
    assert.equal(await page.getByLabel("Name", { exact: true }).first().inputValue(), "Arm");
  });
});

test("a move whose answer is lost is not called a failure", async (t) => {
  const server = await startServer(t);
  const axes = [{ name: "lift", unit: "mm", min: 0, max: 500, max_speed: 200, max_accel: 2000 }];
  await server.post("/robot", { name: "Trap", axes, link: { kind: "sim" } });
  const page = await openConsole(t, server, "robots", { expected: /ERR_FAILED/ });
  await page.getByLabel("lift (mm)").fill("5");
  await press(page, "Preview");
  await sees(page, "The way is clear");
  await page.route("**/move_j", (route) => route.abort());
  await press(page, "Run this move");
  await sees(page, "If the move got through, the arm goes on to its target.");
});

test("the motion player says when it moves nothing, and follows a reload from elsewhere", async (t) => {
  const settings = 'motion_player_enable = true\nmotion_player_path = "."\nmotion_player_linking = "links/link.json"';
  const server = await startServer(t, { settings });
  await server.post("/creature", creature("Owl", 1));
  const page = await openConsole(t, server, "robots");
  await sees(page, "No motion files are loaded");
  writeFileSync(join(server.folder, "00_wave.csv"), "loop = 1\n0 0\n60 1\n");
  await server.call("PATCH", "/motion-player", { command: 4 });
  await sees(page, "Nothing will move");
  await press(page, "Play");
  await sees(page, "Playing, but moving nothing");
  await press(page, "Stop playing");

  const link = { Source: { Path: "root/MotionPlayer/output" }, Destination: { Path: "root/Creatures/Owl" } };
  mkdirSync(join(server.folder, "links"));
  writeFileSync(join(server.folder, "links/link.json"), JSON.stringify({ Groups: [{ Links: [link] }] }));
  await press(page, "Reload files");
  await loses(page, "Nothing will move");
  await press(page, "Play");
  await page.getByText("Playing", { exact: true }).waitFor();
});

test("the stage has the figures of every universe, and follows one that moves", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  await server.post("/creature", creature("Owl", 1, { universe: 2 }));
  const page = await openConsole(t, server, "stage", { viewport: PHONE });
  await sees(page, "Creature on universe 2, slots 1 to 2");
  const slot = page.getByTitle("Slot 1: Owl");
  assert.ok((await slot.evaluate((cell) => Number.parseFloat(getComputedStyle(cell).fontSize))) >= 12);
  assert.ok(await slot.evaluate((cell) => cell.scrollWidth <= cell.clientWidth));
  assert.equal(await page.getByLabel("Universe").inputValue(), "2");

  await server.post("/creature", creature("Bat", 5, { universe: 3 }));
  await sees(page, "Creature on universe 3, slots 5 to 6");
  await lookAt(page, "stage-universes");
  await server.post("/creature", creature("Owl", 1, { universe: 4 }));
  await sees(page, "Creature on universe 4");
  await loses(page, "Creature on universe 2");
  await page.getByTitle("Slot 5: Bat").waitFor();
});

test("a stopped figure goes by its present name, and Escape does what a question says", async (t) => {
  const server = await startServer(t);
  const id = "7d1c0e52-90aa-4f0b-8c11-5a3e6b2f4d01";
  await server.post("/creature", creature("Owl", 1, { id }));
  const page = await openConsole(t, server, "puppeteer");
  await press(page, "Take hold");
  await page.getByRole("button", { name: "Let go" }).waitFor();
  await server.post("/stop", { creature_id: id });
  await sees(page.getByRole("main"), "Owl is stopped; reset it when everyone is clear");
  await server.post("/creature", creature("Owl", 1, { id, name: "Hoot" }));
  await sees(page, "Stopped until a reset: Hoot.");
  await page.getByRole("heading", { name: "Hoot" }).waitFor();
  await press(page, "Take hold");
  await sees(page, "Hoot is stopped");
  assert.doesNotMatch(await page.locator("body").innerText(), /7d1c0e52|POST|menagerie reset/);
  await screenshot(page, "remedy");

  await press(page, "Reset the stop…");
  // This takes the focus out of the question.
  await page.getByText("Esc cancels this, and also stops the show.").click();
  await page.keyboard.press("Escape");
  await page.getByRole("alertdialog").waitFor({ state: "detached" });
  await sees(page, "The show is stopped. Nothing");
});
