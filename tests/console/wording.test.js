// The server's messages, as a builder reads them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inPlainWords, withNames } from "../../web/lib/wording.js";
import { openConsole, press } from "./support/browser.js";
import { creature, eventually, startServer } from "./support/server.js";

const [OWL, LOST] = ["7d1c0e52-90aa-4f0b-8c11-5a3e6b2f4d01", "00000000-90aa-4f0b-8c11-5a3e6b2f4d01"];

test("a message loses its commands, routes and keys, and keeps a builder's own words", () => {
  for (const [theirs, ours] of [
    [
      "the show is stopped; when it is safe, reset it with `menagerie reset` or POST /stop/reset",
      "The show is stopped; reset it when everyone is clear.",
    ],
    [
      "inputs[0].max_speed: must be above 0; use null for no limit",
      "Joint 1, top speed: must be above 0; leave it empty for no limit.",
    ],
    [
      'zeros drive neck to an end stop (2 s); if they mean "no effect", add --zeros hold or --zeros rest',
      'Zeros drive neck to an end stop (2 s); if they mean "no effect", have “A joint at 0” stay where it was, or go to rest.',
    ],
    ["Arm is run by another server; GET /station lists them", "Arm is run by another server."],
    ["the frames are resampled; --replace keeps them", "The frames are resampled."],
    ["the bake takes too long; lower max_duration", "The bake takes too long; lower the time limit."],
    ['left_wing of "max_speed" is held', 'left_wing of "max_speed" is held.'],
    ["big_bad.wav: it is cut short", "big_bad.wav: it is cut short."],
  ]) {
    assert.equal(inPlainWords(theirs), ours);
  }
  assert.match(inPlainWords("pool timed out", "database_unavailable"), /^The library cannot be reached/);
});

test("an id becomes its name, and one that nothing has is left out", () => {
  const names = new Map(Object.entries({ [OWL]: "Owl $&", "demo-arm": "Arm", is: "Island" }));
  for (const [theirs, ours] of [
    [`${OWL.toUpperCase()} is stopped`, "Owl $& is stopped"],
    ['a 16-bit joint of "demo-arm", in demo-arm.csv', 'a 16-bit joint of "Arm", in demo-arm.csv'],
    [`there is no animation "${LOST}"; there are none`, "there is no such animation; there are none"],
    [`it plays "${LOST}"`, "it plays (deleted)"],
  ]) {
    assert.equal(withNames(theirs, names), ours);
  }
});

test("a reading that nobody asked for fails in silence while the server is busy, and is made again", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  let refusals = 0;
  const busy = { status: 503, json: { error_code: "busy", message: "the server is shutting down" } };
  const refuseTwice = (route) => (refusals++ < 2 ? route.fulfill(busy) : route.continue());
  const prepare = (page) => page.route("**/api/v1/universe", refuseTwice);
  const page = await openConsole(t, server, "stage", { prepare, expected: /status of 503/ });
  await page.getByRole("heading", { name: "Owl" }).waitFor();
  assert.deepEqual(await page.locator(".toast").allTextContents(), []);
});

test("a refusal has the figure's name and a button that helps", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1, { id: OWL }));
  await server.post("/animation", {
    metadata: { title: "Nod", milliseconds_per_frame: 20 },
    tracks: [{ creature_id: OWL, frames: ["AAA="] }],
  });
  await server.post("/stop", { creature_id: OWL });
  const page = await openConsole(t, server, "stage", { expected: /status of 409/ });
  await page.getByRole("heading", { name: "Owl" }).waitFor();
  await page.evaluate(async () => {
    const [{ api }, { attempt }] = await Promise.all([import("/console/lib/api.js"), import("/console/lib/dom.js")]);
    await attempt(() => api.post("/animation/play", { animation_id: "Nod" }));
  });
  await page.getByText("Owl is stopped; reset it when everyone is clear.").waitFor();
  await press(page, "Reset the stop…");
  await press(page, "Reset");
  await eventually("it is reset", async () => (await server.get("/status")).stopped_creatures.length === 0);
});
