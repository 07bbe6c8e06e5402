import assert from "node:assert/strict";
import { test } from "node:test";
import { wav } from "./support/animate.js";
import { openConsole, press } from "./support/browser.js";
import { animation, creature, eventually, startServer } from "./support/server.js";
import { add, choose, enter, follow, group, look, region, save } from "./support/setup.js";

test("a mat, a switch and scenes that take turns are set up with forms", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  for (const title of ["Wail", "Cackle"]) await server.post("/animation", animation(title, { Owl: [[60, 60]] }));
  const page = await openConsole(t, server, "setup");
  const stored = () => server.get("/trigger/Scare");

  await t.test("a switch is added", async () => {
    await add(page, "Switches", "switch", "calm");
    await enter(page, { "Shown as": "No scares" });
    await save(page);
    const { id, ...rest } = await server.get("/switch/calm");
    assert.deepEqual(rest, { name: "calm", label: "No scares", default: false });
    await look(page, "switch");
  });

  await t.test("a trigger gets a condition in plain words, a group and a choice of scenes", async () => {
    await add(page, "Triggers", "trigger", "Scare");
    await choose(page, "Fired by", "A signal going on");
    await enter(page, { Signal: "mat" });
    await page.getByText("/menagerie/signal/mat").waitFor();
    await page.getByLabel("Put it on Run").check();
    await page.getByText("Run will have no switch for No scares.").waitFor();
    await page.getByLabel("Put it on Run").uncheck();
    await page.getByRole("combobox", { name: "Group" }).fill("porch");
    await press(page, "Add condition");
    await choose(page, "Only while", "No scares");
    await page.getByText("It runs only while No scares is off.").waitFor();
    await choose(page, "Do", "Play one of several");
    await choose(group(page, "Choice 1"), "Animation", "Wail");
    await choose(group(page, "Choice 2"), "Animation", "Cackle");
    await save(page);
    const { id, ...trigger } = await stored();
    assert.deepEqual(trigger, {
      name: "Scare",
      on: { rising: "mat" },
      if: { signal: "calm", value: false },
      group: "porch",
      do: [{ play_one_of: ["Wail-id", "Cackle-id"] }],
    });
  });

  await t.test("the mat's signal is tried from the form, with the switch either way", async () => {
    await press(group(page, "mat"), "Pulse");
    await region(page, "Firings").getByText("Ran", { exact: true }).waitFor();
    await press(group(page, "No scares"), "Turn on");
    await group(page, "No scares").getByText("On", { exact: true }).waitFor();
    await press(group(page, "mat"), "Pulse");
    await region(page, "Firings").getByText("did not run").waitFor();
    const firings = (await server.get("/firing")).items.map(({ cause, reason }) => `${cause} ${reason}`);
    assert.deepEqual(firings, ["signal condition", "signal null"]);
    await look(page, "trigger-with-condition");
  });

  await t.test("conditions are joined, removed, and kept when they are nested", async () => {
    await press(page, "Add condition");
    await choose(group(page, "Condition 2"), "Only while", "mat");
    await choose(group(page, "Condition 2"), "Is", "On");
    await choose(page, "It runs while", "Any of them holds");
    await save(page);
    const either = (await stored()).if;
    assert.deepEqual(either.any_of, [
      { signal: "calm", value: false },
      { signal: "mat", value: true },
    ]);
    const nested = { all_of: [either, { signal: { name: "mat", value: false } }] };
    await server.post("/trigger", { ...(await stored()), if: nested });
    await page.reload();
    await page.getByText("only while (No scares is off or mat is on) and mat is off").waitFor();
    await enter(page, { "Cooldown (s)": 1 });
    await save(page);
    assert.deepEqual((await stored()).if, nested);
    await press(page, "Remove the condition");
    await save(page);
    assert.equal((await stored()).if, undefined);
  });

  await t.test("an open form offers what is added elsewhere, and names what is deleted", async () => {
    const chosen = () => group(page, "Choice 1").locator("option:checked").textContent();
    await server.post("/animation", animation("Whisper", { Owl: [[1, 1]] }));
    await choose(group(page, "Choice 2"), "Animation", "Whisper");
    await server.call("DELETE", "/animation/Wail?force=true");
    await eventually("it is named", async () => (await chosen()) === "Wail (missing)");
    await server.post("/trash/Wail/restore");
    await eventually("it is back", async () => (await chosen()) === "Wail");
    await save(page);
  });

  await t.test("a switch has versions, and comes back from the trash", async () => {
    await follow(page, "Switches");
    await group(page, "mat").waitFor();
    await look(page, "switches");
    await follow(page, "calm");
    await enter(page, { "Shown as": "Gentle" });
    await save(page);
    await page.locator("summary", { hasText: "Versions" }).click();
    await press(page, "Preview version 1");
    await press(page, "Restore");
    await eventually("it is restored", async () => (await page.getByLabel("Shown as").inputValue()) === "No scares");
    await press(page, "Delete…");
    await press(page, "Delete");
    await page.getByText("No switches yet").waitFor();
    await follow(page, "Trash");
    await press(page, "Restore calm");
    await page.getByText("The trash is empty").waitFor();
    assert.equal((await server.get("/switch/calm")).label, "No scares");
  });

  await t.test("the builder chooses what Run shows, in one list or in a form", async () => {
    const { tracks } = await server.get("/animation/Wail");
    await follow(page, "On Run");
    await page.getByText("Nothing is chosen, so Run shows everything.").waitFor();
    for (const name of ["Scare", "Wail"]) {
      await page.getByRole("checkbox", { name: new RegExp(`^${name}`) }).check();
      await page.getByLabel(`Heading of ${name}`).fill("Porch");
      await page.keyboard.press("Enter");
    }
    const wail = () => server.get("/animation/Wail");
    await eventually("it is stored", async () => (await wail()).metadata["x-run"]?.group === "Porch");
    assert.deepEqual((await wail()).tracks, tracks);
    await look(page, "on-run");
    await add(page, "Switches", "switch", "Fog");
    await save(page);
    await follow(page, "Triggers");
    await follow(page, "Scare");
    await page.getByLabel("Name", { exact: true }).fill("Boo");
    await save(page);
    await follow(page, "Run");
    const shown = () => page.locator(".board :is(h2, strong)").allTextContents();
    await page.getByRole("switch", { name: "Fog" }).waitFor();
    assert.deepEqual(await shown(), ["Porch", "Boo", "Wail", "Switches", "Fog"]);

    await follow(page, "Choose what Run shows");
    for (const name of ["Boo", "Wail", "Fog"]) await page.getByRole("checkbox", { name }).uncheck();
    await page.getByText("Nothing is chosen, so Run shows everything.").waitFor();
  });
});

test("a light is bound, and music is started and stopped, with the forms' defaults", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  await server.post("/animation", animation("Wail", { Owl: Array(30_000).fill([60, 60]) }));
  await server.post("/playlist", { name: "Evening", items: [{ animation_id: "Wail" }] });
  const page = await openConsole(t, server, "setup");

  await t.test("a bound light comes on whenever its creature performs", async () => {
    await add(page, "Fixtures", "fixture", "Lantern");
    await press(page, "Add pattern");
    await enter(group(page, "Pattern 1"), { Name: "Glow", level: 200 });
    await press(page, "Add binding");
    await choose(page, "Creature", "Owl");
    await save(page);
    await follow(page, "Run");
    for (const name of ["Wail", "Evening"]) {
      await page.getByRole("button", { name: new RegExp(`^${name}`) }).click();
      await server.wire.shows(1, [60, 60, 200]);
      await press(page, `End ${name}`);
      await server.wire.shows(3, [0]);
    }
    await follow(page, "Set up");
    await follow(page, "Fixtures");
    await follow(page, "Lantern");
    await choose(page, "When", "During");
    await choose(page, "Activity", "Idle");
    await save(page);
    const [{ on_state, on_reason, while_performing }] = (await server.get("/fixture/Lantern")).bindings;
    assert.deepEqual([on_state, on_reason, while_performing], ["running", "idle", undefined]);
  });

  await t.test("a sound is uploaded, and loops as music", async () => {
    await add(page, "Triggers", "trigger", "Music");
    await choose(page, "Do", "Play a sound");
    await page.locator("[type=file]").setInputFiles({ name: "organ.wav", mimeType: "audio/wav", buffer: wav() });
    await page.locator("option:checked", { hasText: "organ.wav" }).waitFor({ state: "attached" });
    await enter(page, { "Volume (%)": 35, "Fade in (s)": 0.5 });
    for (const name of ["Loop", "As music"]) await page.getByLabel(name).check();
    await save(page);
    const sound = { file: "organ.wav", volume: 0.35, fade_ms: 500, loop: true, background: true };
    assert.deepEqual((await server.get("/trigger/Music")).do, [{ sound }]);
    assert.equal(await page.getByLabel("Volume (%)").inputValue(), "35");
    await press(page, "Fire now");
    await eventually("it is heard", async () => (await server.get("/sound/playing")).count === 1);
    await look(page, "music");
  });

  await t.test("another trigger stops it, and a pattern", async () => {
    const { id, patterns } = await server.get("/fixture/Lantern");
    await server.post(`/fixture/${id}/pattern/${patterns[0].id}/trigger`);
    await server.wire.shows(3, [200]);
    await add(page, "Triggers", "trigger", "Quiet");
    await choose(page, "Do", "Stop a sound");
    await press(page, "Add action");
    await choose(group(page, "Action 2"), "Do", "Stop a pattern");
    await choose(page, "Fixture", "Lantern");
    await save(page);
    await press(page, "Fire now");
    await server.wire.shows(3, [0]);
    await eventually("it is silent", async () => (await server.get("/sound/playing")).count === 0);
  });
});
