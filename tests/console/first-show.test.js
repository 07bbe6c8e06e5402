// A new user's way from an empty library to a show, through the pages alone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertUsable, openConsole, press, screenshot } from "./support/browser.js";
import { eventually, startServer } from "./support/server.js";

const [NECK, JAW] = [1, 2];
const [IDLE_NECK, SCENE_NECK] = [90, 220];

/** Four seconds of a voiced tone in syllables, ending in silence. */
function speech() {
  const header = "5249464624fa000057415645666d74201000000001000100401f0000803e0000020010006461746100fa0000";
  const loudness = (at) => Math.max(0, Math.sin((at * Math.PI) / 2000));
  const samples = new Int16Array(32_000).map((_, at) => 20_000 * loudness(at) * Math.sin(at / 3));
  return [...Buffer.from(header, "hex"), ...Buffer.from(samples.buffer)];
}

test("from an empty library to a creature that idles, and performs a lip-synced scene on a trigger", async (t) => {
  const server = await startServer(t);
  const page = await openConsole(t, server, "");
  const named = (role, name) => page.getByRole(role, { name, exact: typeof name === "string" });
  const follow = (name) => named("link", name).click();
  const choose = (name, label) => named("combobox", name).selectOption({ label });

  const framesTaken = async () => (await server.get("/recording")).items[0]?.number_of_frames ?? 0;

  /** A take with the neck at one place for longer than a crossfade. */
  async function record(neck) {
    await press(page, "Record");
    await named("slider", "neck").fill(`${neck}`);
    await server.wire.shows(NECK, [neck]);
    const enough = (await framesTaken()) + 50;
    await eventually("the take has some length", async () => (await framesTaken()) > enough);
    await press(page, "Finish take");
    await page.getByTitle("Undo take").waitFor();
  }

  await follow("Add a creature");
  await named("region", "Creature").getByLabel("Name").fill("Owl");
  await press(page, "Save");
  await page.getByText("Added Owl.").waitFor();

  await named("region", "Idle").getByRole("link", { name: "Animate" }).click();
  await named("textbox", "Title").fill("Look left");
  await press(page, "Create");
  await record(IDLE_NECK);

  await follow("All animations");
  await page.getByText("Drop a sound").evaluate((target, bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "Hello.wav"));
    target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, speech());
  await choose("Lip sync for", "Owl");
  await press(page, "Create");
  assert.equal(await named("checkbox", "jaw").isChecked(), false, "a take would replace the lip sync");
  await named("checkbox", "Finish when the animation ends").uncheck();
  await record(SCENE_NECK);
  await screenshot(page, "first-show-scene");

  await follow("All animations");
  await named("link", "a creature's idle clip").waitFor();
  await assertUsable(page);
  await screenshot(page, "first-show-shelf");
  await follow("a creature's idle clip");
  await follow(/^Owl/);
  await press(page, "Add idle clip");
  await choose("Animation", "Look left");
  await press(page, "Save");
  await server.wire.shows(NECK, [IDLE_NECK]);
  await page.getByText("Saved", { exact: true }).waitFor();

  await follow("Triggers");
  await follow("Add a trigger");
  await named("textbox", "Name").fill("Doorbell");
  await choose("Animation", "Hello");
  await press(page, "Save");
  await page.getByText("Added Doorbell.").waitFor();

  await follow("Run");
  const start = server.wire.packets.length;
  await press(page, /^Doorbell/);
  const values = (slot) => server.wire.packets.slice(start).map((slots) => slots[slot]);
  await eventually("the neck has moved as recorded", () => values(NECK).includes(SCENE_NECK));
  await eventually("the jaw has opened and closed", () => Math.max(...values(JAW)) > 200 && values(JAW).includes(0));
  await server.wire.shows(NECK, [IDLE_NECK]);
});
