// Sounds and other tools' files as people have them, from `tests/files`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { menu, save, slotOf, type } from "./support/animate.js";
import { lookAt, openConsole, press } from "./support/browser.js";
import { creature, startServer } from "./support/server.js";

const sample = (name) => fileURLToPath(new URL(`../files/${name}`, import.meta.url));

test("files as people have them", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  const page = await openConsole(t, server, "animate", { expected: /400/ });
  const choose = (...names) => page.locator("input[multiple]").setInputFiles(names.map(sample));
  const isOpen = ({ tracks }) => [10, 23, 40].map((frame) => slotOf(tracks[0], 1)[frame] > 128);

  await t.test("lip sync follows the chosen channel, and leaves nothing in the trash", async () => {
    await choose("beep-track.wav");
    await menu(page, "Lip sync for").selectOption("Owl");
    await type(page, { "Voice channel": 2 });
    await lookAt(page, "new-animation");
    await press(page, "Create");
    await page.getByRole("application", { name: "Timeline" }).waitFor();
    assert.deepEqual(isOpen(await server.get("/animation/beep-track")), [false, true, false]);

    await type(page, { "Voice channel": 1 });
    await press(page, "Make lip sync");
    await page.getByText("The mouth follows the loudness of channel 1").waitFor();
    assert.deepEqual(isOpen(await save(page, server)), [true, true, true]);
    await lookAt(page, "lip-sync");
    assert.deepEqual([(await server.get("/trash")).count, (await server.get("/animation")).count], [0, 1]);
  });

  await t.test("an animation takes the sound that comes with it", async () => {
    await page.getByRole("link", { name: "All animations" }).click();
    await choose("no-sound-name.fseq", "memo.aiff");
    await type(page, { "Owl starts at": 1 });
    await page.getByText("with memo.aiff").waitFor();
    await lookAt(page, "import");
    await press(page, "Import");
    await page.getByRole("application", { name: "Timeline" }).waitFor();
    assert.equal((await server.get("/animation/no-sound-name")).metadata.sound_file, "memo.aiff");
  });

  await t.test(
    "a take ends with a sound that is longer than the motion, even one that browsers cannot read",
    async () => {
      const metadata = { title: "Short", sound_file: "memo.aiff", milliseconds_per_frame: 20 };
      await server.post("/animation", { id: "short", metadata, tracks: [{ creature_id: "Owl", frames: ["AAA="] }] });
      await page.goto(`http://${server.address}/#/animate/short`);
      await page.reload();
      await page.getByText("/ 0:01.").waitFor();
      await type(page, { "Count-in (s)": 0 });
      await press(page, "Record");
      await page.getByTitle("Undo take").waitFor();
      assert.equal((await server.get("/animation/short")).metadata.number_of_frames, 50);
    },
  );
});
