// The Animate view when answers come late, out of order or never, and when the user leaves in the middle.

import assert from "node:assert/strict";
import { test } from "node:test";
import { control, menu, repeat, type, wav } from "./support/animate.js";
import { NEEDS_BODIES, openConsole, press } from "./support/browser.js";
import { animation, creature, eventually, startServer } from "./support/server.js";

/** Each stores an animation for a new owl, and gives its place in the console. */
async function storeSolo(server) {
  await server.post("/creature", creature("Owl", 1));
  return `animate/${(await server.post("/animation", animation("Solo", { Owl: repeat(30_000, [250, 10]) }))).id}`;
}

async function storeSpeech(server) {
  await server.post("/creature", creature("Owl", 1));
  await server.call("PUT", "/sound/hi.wav", wav());
  return `animate/${(await server.post("/animation/from-sound", { sound_file: "hi.wav", creature_id: "Owl" })).id}`;
}

const playbacks = async (server) => (await server.get("/playback")).items;

test("a sound that was just imported is used before the list of sounds has it", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  const prepare = (page) => page.route("**/api/v1/sound", (route) => route.fulfill({ json: { items: [] } }));
  const page = await openConsole(t, server, "animate", { prepare });
  await page.locator("input[multiple]").setInputFiles({ name: "hi.wav", mimeType: "audio/wav", buffer: wav() });
  await menu(page, "Lip sync for").selectOption("Owl");
  await press(page, "Create");
  await page.getByRole("application", { name: "Timeline" }).waitFor();
  const { metadata, tracks } = await server.get("/animation/hi");
  assert.deepEqual([metadata.sound_file, tracks.length], ["hi.wav", 1]);
});

test("a take spares the lip sync of an animation that opens while a creature is edited", async (t) => {
  const server = await startServer(t);
  const held = [];
  const prepare = (page) => page.route("**/api/v1/creature", (route) => held.push(route));
  const page = await openConsole(t, server, await storeSpeech(server), { prepare });
  await eventually("the creatures are asked for", () => held.length > 0);
  await server.post("/creature", creature("Owl", 5));
  await eventually("they are asked for again", () => held.length > 1);
  await held[0].continue();
  await page.getByRole("application", { name: "Timeline" }).waitFor();
  await Promise.all(held.slice(1).map((route) => route.continue()));
  assert.equal(await page.getByRole("checkbox", { name: "jaw" }).isChecked(), false);
});

test("a take spares the lip sync of an animation that opened without its creatures", async (t) => {
  const server = await startServer(t);
  const prepare = (page) => page.route("**/api/v1/creature", (route) => route.abort());
  const page = await openConsole(t, server, await storeSpeech(server), { prepare, expected: /ERR_FAILED/ });
  await page.getByText("There is no creature to record").waitFor();
  await page.unrouteAll();
  await server.post("/creature", creature("Owl", 5));
  const jaw = page.getByRole("checkbox", { name: "jaw" });
  assert.equal(await jaw.isChecked(), false);

  await jaw.check();
  await server.post("/creature", creature("Bat", 9));
  await menu(page, "Puppet").getByRole("option", { name: "Bat" }).waitFor({ state: "attached" });
  assert.ok(await jaw.isChecked(), "the user's own choice is kept");
});

test("a take ends a playback whose start is still being answered", NEEDS_BODIES, async (t) => {
  const server = await startServer(t);
  const held = [];
  const prepare = (page) => page.route("**/api/v1/animation/play", (route) => held.push(route));
  const page = await openConsole(t, server, await storeSolo(server), { prepare });
  await type(page, { "Count-in (s)": 0 });
  await press(page, "Play");
  await eventually("it is asked to play", () => held.length > 0);
  const response = await held[0].fetch();
  await press(page, "Record");
  await held[0].fulfill({ response });
  await page.getByText("Recording", { exact: true }).waitFor();
  const { session_id } = await response.json();
  assert.ok((await playbacks(server)).every((playback) => playback.session_id !== session_id));
  assert.ok(await control(page, "Title").isDisabled());
});

test("nothing starts to play while a take is being prepared", async (t) => {
  const server = await startServer(t);
  const page = await openConsole(t, server, await storeSolo(server));
  await type(page, { "Count-in (s)": 0, Title: "Unsaved" });
  const [saves, plays] = [[], []];
  await page.route("**/api/v1/animation", (route) =>
    route.request().method() === "POST" ? saves.push(route) : route.continue(),
  );
  page.on("request", (request) => request.url().endsWith("/animation/play") && plays.push(request.url()));
  await press(page, "Record");
  await eventually("it saves first", () => saves.length > 0);
  await press(page, "Save and play");
  await saves[0].continue();
  await page.getByText("Recording", { exact: true }).waitFor();
  assert.deepEqual([saves.length, plays], [1, []]);
});

test("signing out ends a loop, even one whose start is still being answered", NEEDS_BODIES, async (t) => {
  const server = await startServer(t, { token: "secret" });
  const held = [];
  const prepare = (page) => page.route("**/api/v1/animation/play", (route) => held.push(route));
  const page = await openConsole(t, server, await storeSolo(server), { prepare });
  await page.getByLabel("Token").fill("secret");
  await page.keyboard.press("Enter");
  await control(page, "Loop").check();
  await press(page, "Play");
  await eventually("it is asked to play", () => held.length > 0);
  const response = await held[0].fetch();
  assert.equal((await playbacks(server)).length, 1);
  await press(page, "Sign out");
  await held[0].fulfill({ response });
  await page.getByLabel("Token").waitFor();
  await eventually("the loop has ended", async () => (await playbacks(server)).length === 0);
});

test("leaving the page ends a loop", async (t) => {
  const server = await startServer(t);
  const page = await openConsole(t, server, await storeSolo(server));
  await control(page, "Loop").check();
  await press(page, "Play");
  await page.getByRole("button", { name: "Pause" }).waitFor();
  await page.reload();
  await eventually("the loop has ended", async () => (await playbacks(server)).length === 0);
});
