import assert from "node:assert/strict";
import test from "node:test";
import { assertUsable, DESKTOP, openConsole, PHONE, screenshot } from "./support/browser.js";
import { animation, creature, eventually, startServer } from "./support/server.js";

/** It holds one pose for ten minutes, so that it never ends by itself. */
function pose(title, frame) {
  const held = animation(title, { Owl: Array(600).fill(frame) });
  return { ...held, metadata: { title, milliseconds_per_frame: 1000 } };
}

/** The time in UTC so many hours from now, as a schedule has it. */
const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString().slice(11, 16);

test("an operator runs the show from a phone", async (t) => {
  const server = await startServer(t, { token: "editor", settings: 'operator_token = "usher"' });
  const { wire } = server;
  const page = await openConsole(t, server, "run", { viewport: PHONE });
  const tile = (name, state = "") => page.getByRole("button", { name: new RegExp(`^${name} ${state}`) });
  const end = (name) => page.getByRole("button", { name: `End ${name}` }).click();
  const headline = (words) => page.locator("summary").filter({ hasText: words });
  await page.getByLabel("Token").fill("usher");
  await page.keyboard.press("Enter");

  await t.test("an empty show says whom to ask, and fills as it is set up", async () => {
    await page.getByText("Ask whoever sets up the show").waitFor();
    await headline("Always open").waitFor();
    await screenshot(page, "run-empty");
    await server.post("/creature", creature("Owl", 1));
    await server.post("/animation", pose("Wave", [10, 11]));
    await server.post("/animation", pose("Doze", [20, 21]));
    await server.post("/animation", pose("Startle", [30, 31]));
    await server.post("/animation", pose("The <b>long</b> tale of the midnight feast", [40, 41]));
    await server.post("/playlist", { name: "Evening", items: [{ animation_id: "Doze", weight: 1 }] });
    await server.post("/sequence", { name: "Greeting", steps: [{ name: "wave", do: [{ play: "Wave" }] }] });
    await server.post("/trigger", { name: "Door", do: [{ play: "Startle" }], cooldown_ms: 600_000 });
    await server.post("/trigger", { name: "Bell", do: [{ play: "Wave" }] });
    await tile("Bell", "Ready").waitFor();
    await tile("The <b>long</b> tale").waitFor();
    assert.ok(await page.getByText("Nothing to run yet").isHidden());
  });

  await t.test("a sequence starts, shows its step, and ends", async () => {
    await tile("Greeting", "Ready").click();
    await wire.shows(1, [10, 11]);
    await tile("Greeting", "Running: wave").waitFor();
    await end("Greeting");
    await tile("Greeting", "Ended").waitFor();
  });

  await t.test("an animation interrupts a playlist, which goes on when that is ended", async () => {
    await tile("Evening").click();
    await wire.shows(1, [20, 21]);
    await tile("Wave", "10:00").click();
    await wire.shows(1, [10, 11]);
    await tile("Wave", "Playing").waitFor();
    await end("Wave");
    await wire.shows(1, [20, 21]);
    await tile("Evening", "Playing").waitFor();
  });

  await t.test("a trigger shows that it is busy, and why it refuses", async () => {
    await tile("Door", "Ready").click();
    await wire.shows(1, [30, 31]);
    await tile("Door", "Busy").click();
    await page.getByText(/Door did not run/).waitFor();
    await assertUsable(page);
    await screenshot(page, "run-phone");
    await end("Startle");
    await tile("Door", "Refused at .*: busy Cooling down").waitFor();
    await server.post("/trigger/Door/fire");
    await tile("Door", "Refused at .*: cooling down").waitFor();
  });

  await t.test("the volume reaches the mixer", async () => {
    await page.getByLabel("Volume").fill("40");
    await page.getByLabel("Volume").press("ArrowLeft");
    await eventually("it is set", async () => (await server.get("/sound/mixer")).volume === 0.39);
  });

  await t.test("it shows what the schedule does next, by name, and the server's warnings", async () => {
    const [open, close] = [inHours(-1), inHours(1)];
    const cron = [{ at: "*/2 * * * *", trigger: (await server.get("/trigger/Door")).id }];
    await server.post("/schedule", { name: "Season", time_zone: "UTC", hours: [{ open, close }], cron });
    await headline(new RegExp(`Open until .*${close}`)).click();
    await page.getByText(`${close} closes`).waitFor();
    await page.getByText(`${open} opens`).waitFor();
    await page.getByText("fires Door").first().waitFor();
    await server.post("/creature", creature("Raven", 2));
    await headline("Health").click();
    await page
      .locator("details", { hasText: "Health" })
      .getByText(/overlap/)
      .waitFor();
    await page.setViewportSize(DESKTOP);
    await assertUsable(page);
    await screenshot(page, "run-desktop");
    await page.setViewportSize(PHONE);
  });

  await t.test("a playlist ends", async () => {
    await end("Evening");
    await tile("Evening", "1 clip").waitFor();
    assert.equal((await server.get("/playlist/status")).count, 0);
  });

  await t.test("outside the hours a trigger fires only when the operator insists, and the stop ends it", async () => {
    await server.post("/schedule", {
      name: "Season",
      time_zone: "UTC",
      hours: [{ open: inHours(2), close: inHours(3) }],
    });
    await headline("Closed until").waitFor();
    await tile("Bell", "Closed").click();
    const anyway = page.getByRole("button", { name: "Fire anyway" });
    await anyway.waitFor();
    await screenshot(page, "run-closed");
    await anyway.click();
    await tile("Bell", "Busy").waitFor();
    await page.getByRole("button", { name: "Stop", exact: true }).click();
    for (const name of ["Bell", "Evening", "Greeting", "Wave"]) await tile(name, "Stopped").waitFor();
    await headline("Stopped").waitFor();
  });

  await t.test("a large library can be searched", async () => {
    for (let number = 0; number < 10; number++)
      await server.post("/trigger", { name: `Mat ${number}`, do: [{ play: "Wave" }] });
    await tile("Mat 9").waitFor();
    await page.getByLabel("Find a scene").fill("STAR");
    assert.deepEqual(await page.locator(".tile:visible strong").allTextContents(), ["Startle"]);
  });
});
