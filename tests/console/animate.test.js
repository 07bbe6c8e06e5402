import assert from "node:assert/strict";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { control, drop, framesOf, menu, repeat, save, slotOf, type, wav } from "./support/animate.js";
import { assertUsable, openConsole, PHONE, press } from "./support/browser.js";
import { animation, creature, eventually, startServer } from "./support/server.js";

test("each edit and its undo change the stored frames, and nothing else", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  const neck = [0, 0, 0, 90, 0, 0, 0, 0, 0, 0];
  const document = animation("Nod", { Owl: neck.map((value) => [value, 7]) });
  document.tracks.push({ fixture_id: "Lantern", frames: neck.map((_, at) => btoa(`${at}`)), gel: "amber" });
  document.joint_tracks = [{ robot_id: "Arm", times: [0, 0.1, 0.2], positions: [[0], [10], [20]], tool: "tray" }];
  document.author = "<b>Ada</b>";
  const original = await server.post("/animation", document);
  const page = await openConsole(t, server, "animate/Nod-id", { expected: /412/ });
  const timeline = page.getByRole("application", { name: "Timeline" });

  const check = async (expected) => {
    const stored = await save(page, server);
    assert.deepEqual(slotOf(stored.tracks[0], 0), expected);
    assert.deepEqual(slotOf(stored.tracks[0], 1), repeat(expected.length, 7));
    await page.keyboard.press("Control+z");
    assert.deepEqual(await save(page, server), original);
    return stored;
  };

  await t.test("smooth, with the range and the joint chosen by keyboard", async () => {
    for (const key of ["ArrowDown", "ArrowDown", "ArrowRight", ...repeat(5, "Shift+ArrowRight")]) {
      await timeline.press(key);
    }
    await type(page, { "Over (ms)": 40 });
    await press(page, "Smooth");
    await check([0, 0, 30, 30, 30, 0, 0, 0, 0, 0]);
  });

  await t.test("redraw as a line", async () => {
    await type(page, { "Line from": 100, "Line to": 300 });
    await control(page, "Line to").press("Enter");
    await check([0, 100, 150, 200, 250, 255, 0, 0, 0, 0]);
  });

  await t.test("shift", async () => {
    await type(page, { "Later by (ms)": 100 });
    await press(page, "Shift");
    await check([0, 0, 0, 0, 0, 0, 0, 0, 90, 0, 0]);
  });

  await t.test("draw by hand", async () => {
    await press(page, "Draw");
    const { x, y, width } = await timeline.boundingBox();
    const xOf = (frame) => x + 156 + ((width - 156) * frame) / 10;
    await page.mouse.move(xOf(7), y + 117);
    await page.mouse.down();
    await page.mouse.move(xOf(5), y + 117);
    await page.mouse.up();
    await check([0, 0, 0, 90, 0, 255, 255, 255, 0, 0]);
  });

  await t.test("trim keeps fixtures and robots in step", async () => {
    await type(page, { "From (s)": 0.04, "To (s)": 0.16 });
    await press(page, "Trim to range");
    const { tracks, joint_tracks, author } = await check([0, 90, 0, 0, 0, 0]);
    assert.deepEqual(tracks[1], { ...original.tracks[1], frames: original.tracks[1].frames.slice(2, 8) });
    assert.deepEqual(joint_tracks[0].times, [0, 0.06, 0.12]);
    assert.deepEqual(joint_tracks[0].positions.flat().map(Math.round), [3, 10, 17]);
    assert.deepEqual([joint_tracks[0].tool, author], ["tray", document.author]);
    await press(page, "Redo");
    assert.equal((await save(page, server)).metadata.number_of_frames, 6);
  });

  await t.test("a renaming meets someone else's edit", async () => {
    await type(page, { Title: "Bow" });
    await server.post("/animation", { ...original, metadata: { ...original.metadata, title: "Theirs" } });
    await press(page, "Save");
    await press(page, "Load theirs");
    await eventually("theirs is shown", async () => (await control(page, "Title").inputValue()) === "Theirs");
    assert.ok(await page.getByRole("button", { name: "Undo" }).isDisabled());
    await type(page, { Title: "Bow" });
    await page.getByRole("link", { name: "All animations" }).click();
    await press(page, "Cancel");
    assert.equal((await save(page, server)).metadata.title, "Bow");
    await assertUsable(page);
  });
});

test("scrubbing, playing and recording move the figures", async (t) => {
  const server = await startServer(t);
  const { wire } = server;
  await server.post("/creature", creature("Owl", 1));
  await server.post("/creature", creature("Fox", 11));
  const tracks = { Owl: repeat(50, [250, 10]), Fox: [...repeat(3000, [40, 41]), [60, 61]] };
  const original = await server.post("/animation", animation("Duet", tracks));
  const page = await openConsole(t, server, "animate/Duet-id");
  const timeline = page.getByRole("application", { name: "Timeline" });
  const isFree = async () => (await server.get("/universe/1")).figures.every(({ holder }) => holder === "none");

  await t.test("scrubbing moves them only when asked, and never in a jump", async () => {
    await timeline.press("End");
    assert.deepEqual(await wire.next(1, 10), repeat(10, 128));
    assert.ok(await isFree());
    const start = wire.packets.length;
    await control(page, "Scrubbing moves the figures").check();
    await wire.shows(1, [250, 10]);
    await wire.shows(11, [60, 61]);
    const way = wire.packets.slice(start).map((slots) => slots[1]);
    assert.ok(way.some((value) => value > 128 && value < 250));
    await timeline.press("Home");
    await wire.shows(11, [40, 41]);
    await control(page, "Scrubbing moves the figures").uncheck();
    await eventually("they are let go", isFree);
  });

  await t.test("the playhead follows the server, and the server the playhead", async () => {
    await timeline.press(" ");
    await eventually("the playhead moves", async () => (await control(page, "Playhead").inputValue()) > 0);
    await timeline.press("End");
    await wire.shows(11, [60, 61]);
    await page.getByText("Editing").waitFor();
  });

  await t.test("a take of one joint replays over the other tracks, and can be undone", async () => {
    await menu(page, "Puppet").selectOption("Owl");
    await page.getByRole("checkbox", { name: "jaw" }).uncheck();
    await type(page, { "Count-in (s)": 1 });
    await press(page, "Record");
    await wire.shows(11, [40, 41]);
    for (const value of [33, 200]) {
      await page.getByRole("slider", { name: "neck" }).fill(`${value}`);
      await wire.shows(1, [value, 10]);
      await wire.next(1, 5);
    }
    await press(page, "Finish take");
    await page.getByTitle("Undo take").waitFor();
    const [owl, fox] = (await server.get("/animation/Duet-id")).tracks;
    assert.deepEqual(new Set(slotOf(owl, 1)), new Set([10]));
    assert.deepEqual(fox, original.tracks[1]);

    await eventually("the puppet is let go", isFree);
    const start = wire.packets.length;
    await press(page, "Play");
    const replayed = () => wire.packets.slice(start).map((slots) => slots[1]);
    await eventually("the take replays", () => replayed().includes(33) && replayed().at(-1) === 200);
    await press(page, "Pause");
    await press(page, "Undo");
    assert.deepEqual(await save(page, server), original);
  });

  await t.test("the stop ends a take, and keeps what it has", async () => {
    await type(page, { "Count-in (s)": 0 });
    await press(page, "Record");
    await page.getByText("Recording", { exact: true }).waitFor();
    await page.getByRole("slider", { name: "neck" }).fill("77");
    await wire.shows(1, [77, 10]);
    await page.keyboard.press("Escape");
    await page.getByTitle("Undo take").waitFor();
    assert.ok(slotOf((await server.get("/animation/Duet-id")).tracks[0], 0).includes(77));
    assert.equal((await server.get("/recording")).count, 0);
  });

  await t.test("a take that a page left behind is offered again", async () => {
    await server.post("/stop/reset");
    await server.post("/recording", { creature_ids: ["Owl"], animation_id: "Duet" });
    await page.reload();
    await press(page, "Discard it");
    await eventually("it is gone", async () => (await server.get("/recording")).count === 0);
  });
});

test("from an empty library to lip sync and imports, on a phone", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  const page = await openConsole(t, server, "animate", { viewport: PHONE, expected: /40[04]|412/ });
  const titles = async () => (await server.get("/animation")).items.map(({ title }) => title);

  await t.test("lip sync changes only the mouth, and can be undone", async () => {
    await page.getByText("No animations yet").waitFor();
    await assertUsable(page);
    await type(page, { Title: "Hello" });
    await press(page, "Create");
    await page.getByText("No motion yet").waitFor();
    await page.locator("input[accept]").last().setInputFiles({ name: "hi.wav", mimeType: "audio/wav", buffer: wav() });
    await page.getByText("/ 0:01.00").waitFor();
    await press(page, "Add track");
    await menu(page, "Joints").selectOption("Owl: neck");
    await type(page, { "Line from": 0, "Line to": 49 });
    await press(page, "Redraw");
    await press(page, "Make lip sync");
    await page.getByTitle("Undo lip sync").waitFor();
    const [track] = (await save(page, server)).tracks;
    assert.deepEqual(slotOf(track, 0), [...Array(50).keys()]);
    const jaw = slotOf(track, 1);
    assert.ok(jaw[5] === 0 && jaw[28] > 200, `${jaw}`);
    assert.deepEqual(await titles(), ["Hello"]);
    assert.equal(await page.getByRole("checkbox", { name: "jaw" }).isChecked(), false);
    await assertUsable(page);
    await press(page, "Undo");
    assert.deepEqual(slotOf((await save(page, server)).tracks[0], 1), repeat(50, 128));
  });

  await t.test("a trim cuts the sound too", async () => {
    await type(page, { "From (s)": 0.3 });
    await press(page, "Trim to range");
    const { sound_file, sounds, number_of_frames } = (await save(page, server)).metadata;
    assert.deepEqual([sound_file, sounds, number_of_frames], ["", [{ file: "hi.wav", at: 0, from: 0.3 }], 35]);
    await server.post("/animation/from-sound", { sound_file: "hi.wav", creature_id: "Owl", title: "Cut" });
  });

  await t.test("a dropped animation is stored, and replaces another only after a question", async () => {
    await page.getByRole("link", { name: "All animations" }).click();
    await press(page, "Delete Cut");
    await press(page, "Delete");
    await drop(page, "wave.json", JSON.stringify(animation("Wave", { Owl: [[1, 2]] })));
    await page.getByRole("link", { name: "Wave" }).waitFor();
    assert.deepEqual(await titles(), ["Hello", "Wave"]);
    await drop(page, "wave.json", JSON.stringify(animation("Wave", { Owl: [[3, 4]] })));
    const stored = async () => framesOf((await server.get("/animation/Wave")).tracks[0]);
    await page.getByRole("alertdialog").waitFor();
    assert.deepEqual(await stored(), [[1, 2]]);
    await press(page, "Replace");
    await eventually("it is replaced", async () => isDeepStrictEqual(await stored(), [[3, 4]]));
  });

  await t.test("a dropped spreadsheet shows its mapping before it is stored", async () => {
    await drop(page, "peck.csv", "time,neck,tail\n0,10,0\n0.02,20,0\n");
    await page.getByText("→ Owl: neck").waitFor();
    await assertUsable(page);
    assert.deepEqual(await titles(), ["Hello", "Wave"]);
    await press(page, "Import");
    await page.getByRole("application", { name: "Timeline" }).waitFor();
    assert.deepEqual(slotOf((await server.get("/animation/peck")).tracks[0], 0), [10, 20]);
  });

  await t.test("a chosen FSEQ file asks where its figures start", async () => {
    const exported = await fetch(`http://${server.address}/api/v1/animation/Wave/export_fseq`);
    const file = { name: "dance.fseq", mimeType: "", buffer: Buffer.from(await exported.arrayBuffer()) };
    await page.getByRole("link", { name: "All animations" }).click();
    await page.locator("input[multiple]").setInputFiles(file);
    await page.getByText("Give the channel").waitFor();
    await type(page, { "Owl starts at": 1, "Import as": "Dance" });
    await press(page, "Import");
    await page.getByRole("application", { name: "Timeline" }).waitFor();
    assert.deepEqual(framesOf((await server.get("/animation/Dance")).tracks[0]), [[3, 4]]);
  });
});

test("lip sync leaves the mouth closed in a track that outlasts the sound", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  await server.call("PUT", "/sound/hi.wav", wav());
  const document = animation("Long", { Owl: repeat(80, [128, 128]) });
  document.metadata.sound_file = "hi.wav";
  await server.post("/animation", document);
  const page = await openConsole(t, server, "animate/Long-id");
  await press(page, "Make lip sync");
  assert.deepEqual(slotOf((await save(page, server)).tracks[0], 1).slice(50), repeat(30, 0));
});

test("no undo drops what someone else saved during a take, and no deletion does unasked", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  const original = await server.post("/animation", animation("Solo", { Owl: repeat(3000, [250, 10]) }));
  const page = await openConsole(t, server, "animate/Solo-id", { expected: /412/ });
  await type(page, { "Count-in (s)": 0 });
  await press(page, "Record");
  await page.getByText("Recording", { exact: true }).waitFor();
  await page.getByRole("slider", { name: "neck" }).fill("77");
  await server.wire.shows(1, [77]);
  await server.post("/animation", { ...original, metadata: { ...original.metadata, title: "Theirs" } });
  await press(page, "Finish take");
  await page.getByText("The take is in their version").waitFor();
  assert.ok(await page.getByRole("button", { name: "Undo" }).isDisabled());
  const { metadata, tracks } = await server.get("/animation/Solo-id");
  assert.ok(metadata.title === "Theirs" && slotOf(tracks[0], 0).includes(77));

  await page.goto(`http://${server.address}/#/setup/creatures/Owl-id`);
  await page.getByRole("button", { name: /^Delete/ }).click();
  await server.post("/creature", creature("Owl", 5));
  await page.getByRole("alertdialog").getByRole("button", { name: "Delete" }).click();
  await page
    .getByRole("alertdialog", { name: "Someone else has changed" })
    .getByText("Cancel", { exact: true })
    .click();
  assert.equal((await server.get("/creature/Owl")).channel_offset, 5);
});
