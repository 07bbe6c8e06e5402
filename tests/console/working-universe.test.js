import assert from "node:assert/strict";
import test from "node:test";
import { assertUsable, openConsole, PHONE, press, screenshot } from "./support/browser.js";
import { OWL, watch } from "./support/puppeteer.js";
import { animation, eventually, startServer } from "./support/server.js";

test("puppeteering, playing and recording on a working universe leave the home alone", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", OWL);
  await server.post("/animation", animation("Nod", { Owl: Array(25).fill([60]) }));
  const page = await openConsole(t, server, "puppeteer");
  const [chooser, neck] = [
    page.getByLabel("Working universe"),
    page.getByRole("slider", { name: "neck", exact: true }),
  ];
  const choose = (universe) => chooser.fill(universe).then(() => chooser.blur());
  const shows = (universe, frame) =>
    eventually(`universe ${universe} shows ${frame}`, async () => {
      if (!(await server.get("/universe")).items.some((live) => live.universe === universe)) return false;
      const slots = Buffer.from((await server.get(`/universe/${universe}`)).data, "base64");
      return frame.every((value, slot) => slots[slot] === value);
    });
  const atHome = watch(server, 1);

  await choose("2");
  await press(page, "Take hold");
  await shows(2, [128, 20, 128]);
  await neck.fill("200");
  await shows(2, [200, 20, 128]);
  await screenshot(page, "working-universe-puppeteer");
  await press(page, "Let go");

  await page.goto(page.url().replace("puppeteer", "animate/Nod-id"));
  await page.getByRole("application", { name: "Timeline" }).waitFor();
  await page.reload();
  assert.equal(await chooser.inputValue(), "2");
  await page.getByLabel("Loop").check();
  await press(page, "Play");
  await shows(2, [60]);
  await press(page, "Pause");
  await choose("3");
  await screenshot(page, "working-universe-animate");
  await page.getByLabel("Count-in (s)").fill("0");
  await page.getByLabel("Finish when the animation ends").uncheck();
  await press(page, "Record");
  await neck.fill("90");
  await shows(3, [90]);
  const lengthOfTake = async () => (await server.get("/recording")).items[0]?.number_of_frames ?? 0;
  const before = await lengthOfTake();
  await eventually("the take has that pose", async () => (await lengthOfTake()) > before + 2);
  await press(page, "Finish take");
  await eventually("the take is stored", async () => {
    const { frames } = (await server.get("/animation/Nod-id")).tracks[0];
    return frames.some((frame) => Buffer.from(frame, "base64")[0] === 90);
  });
  assert.deepEqual(atHome(), [128]);

  await choose("");
  await press(page, "Play");
  await server.wire.shows(1, [90]);
  await page.setViewportSize(PHONE);
  await assertUsable(page);
});
