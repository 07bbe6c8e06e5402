import assert from "node:assert/strict";
import test from "node:test";
import { assertUsable, NEEDS_TOUCH, openConsole, PHONE, screenshot, setHidden } from "./support/browser.js";
import { desk, JAW, NECK, OWL, simulateGamepad, unreliableNetwork, WING, watch } from "./support/puppeteer.js";
import { creature, startServer } from "./support/server.js";

test("puppeteering", async (t) => {
  const server = await startServer(t);
  const { wire } = server;
  const network = await unreliableNetwork(t, server);
  const page = await openConsole(t, server, "puppeteer", { prepare: simulateGamepad, origin: network.origin });
  const { slider, holder, binding, plug, push, take, isLetGo, settle } = desk(page, server);

  await t.test("an empty library says what to do, and a new creature appears", async () => {
    await page.getByRole("link", { name: "Add a creature" }).waitFor();
    await screenshot(page, "puppeteer-empty");
    await server.post("/creature", OWL);
    await page.getByText("No gamepad.").waitFor();
    assert.ok(await slider("neck").isDisabled());
  });

  await t.test("sliders change the wire, by keyboard too", async () => {
    await take();
    await slider("neck").fill("200");
    await slider("wing").fill("4660");
    await wire.shows(NECK, [200, 20, 128, 0x12, 0x34]);
    await slider("wing").press("ArrowRight");
    await wire.shows(WING, [0x13, 0x34]);
  });

  await t.test("a pad moves joints by as much as the finger moves, wherever it lands", async () => {
    const pad = page.getByRole("application", { name: "Pad 1" });
    const { x, y, width, height } = await pad.boundingBox();
    const necks = watch(server, NECK);
    await page.mouse.move(x + 10, y + height - 10);
    await page.mouse.down();
    await page.mouse.move(x + 10, y + height - 10 - (height - 2) / 2);
    await wire.shows(JAW, [120]);
    assert.deepEqual(necks(), [200]);
    await page.mouse.move(x + width + 5, y - 50);
    await page.mouse.up();
    await wire.shows(NECK, [255, 220]);
    await pad.press("ArrowLeft");
    await wire.shows(NECK, [250, 220]);
  });

  await t.test("an edit of another creature leaves the hold alone, and the button ends it", async () => {
    await server.post("/creature", creature("<b>Raven</b>", 20));
    await page.getByRole("link", { name: "<b>Raven</b>" }).waitFor();
    await slider("neck").fill("200");
    await wire.shows(NECK, [200]);
    await page.getByRole("button", { name: "Let go" }).click();
    await isLetGo("Take hold to move it");
  });

  await t.test("a stick moves nothing until it has met its joint", async () => {
    const [necks, jaws] = [watch(server, NECK), watch(server, JAW)];
    await push(0, -1);
    await plug(true);
    await take();
    await push(0, -0.5);
    await settle();
    assert.deepEqual([necks(), jaws()], [[200], [220]]);
    await push(0, 1);
    await wire.shows(NECK, [255]);
    await push(0, 0.05);
    await wire.shows(NECK, [128]);
    await push(0, -1);
    await wire.shows(NECK, [0]);
    await screenshot(page, "puppeteer-desktop");
  });

  await t.test("a change of mapping moves nothing either", async () => {
    const necks = watch(server, NECK);
    await page.getByText("Mapping", { exact: true }).click();
    await binding("neck").getByLabel("Invert").check();
    await settle();
    await binding("neck").getByLabel("Dead zone").fill("30");
    await binding("jaw").getByLabel("Gamepad").selectOption("button 7");
    await settle();
    assert.deepEqual(necks(), [0]);
    await push(0, 1);
    await settle();
    await push(0, 0.25);
    await wire.shows(NECK, [128]);
    await page.evaluate(() => Object.assign(gamepad.buttons[7], { value: 1 }));
    await settle();
    await page.evaluate(() => Object.assign(gamepad.buttons[7], { value: 0 }));
    await wire.shows(JAW, [20]);
  });

  await t.test("a lost gamepad lets go", async () => {
    await plug(false);
    await isLetGo("the gamepad was disconnected");
  });

  await t.test("a hidden tab lets go", async () => {
    await take();
    await setHidden(page, true);
    await isLetGo("the page was hidden");
    await setHidden(page, false);
  });

  await t.test("the stop holds against a moving stick, and its reset does not take hold again", async () => {
    await plug(true);
    await take();
    await settle();
    await push(0, -1);
    await wire.shows(NECK, [255]);
    await page.keyboard.press("Escape");
    await isLetGo(/Let go, because .*stop/);
    const necks = watch(server, NECK);
    await push(0, 1);
    await page.getByRole("button", { name: "Take hold" }).click();
    await page.getByText("Owl is stopped. Reset it first.").waitFor();
    await server.post("/stop/reset");
    await wire.next(NECK, 10);
    assert.deepEqual([necks(), await holder()], [[255], "none"]);
  });

  await t.test("a lost connection lets go, and nothing is replayed", async () => {
    await take();
    const necks = watch(server, NECK);
    network.stall();
    // The page does not know yet, so this waits in the socket.
    await slider("neck").evaluate((range) => Object.assign(range, { value: 77 }).dispatchEvent(new Event("input")));
    await page.getByText("Let go, because the connection was lost").waitFor();
    await push(0, -1);
    await push(0, 1);
    network.heal();
    await page.getByText("No connection to the server").waitFor({ state: "hidden" });
    await isLetGo("the connection was lost");
    await wire.next(NECK, 10);
    assert.deepEqual(necks(), [255]);
  });

  await t.test("the mapping is remembered, for that creature only", async () => {
    await page.reload();
    await page.getByRole("link", { name: "Owl" }).click();
    await page.getByRole("heading", { name: "Owl" }).waitFor();
    await page.getByText("Mapping", { exact: true }).click();
    assert.ok(await binding("neck").getByLabel("Invert").isChecked());
    assert.equal(await binding("neck").getByLabel("Dead zone").inputValue(), "30");
    assert.equal(await binding("jaw").getByLabel("Gamepad").inputValue(), "button 7");
    assert.equal(await binding("tilt").getByLabel("Gamepad").inputValue(), "axis 3");
    await take();
    await page.getByRole("link", { name: "Raven" }).click();
    await isLetGo("Take hold to move it");
    await page.getByText("Mapping", { exact: true }).click();
    assert.ok(!(await binding("neck").getByLabel("Invert").isChecked()));
  });

  await t.test("it is usable at both sizes", async () => {
    await page.getByRole("link", { name: "Owl" }).click();
    await page.getByRole("heading", { name: "Owl" }).waitFor();
    await plug(true);
    await take();
    await page.getByText("Mapping", { exact: true }).click();
    await assertUsable(page);
    await screenshot(page, "puppeteer-mapping");
    await page.setViewportSize(PHONE);
    await assertUsable(page);
    await screenshot(page, "puppeteer-phone");
  });
});

test("a phone on plain HTTP is told why it has no gamepad, and two fingers work two pads", NEEDS_TOUCH, async (t) => {
  const server = await startServer(t, { settings: 'allowed_hosts = ["show.test"]' });
  await server.post("/creature", OWL);
  const origin = `http://${server.address.replace("127.0.0.1", "show.test")}`;
  const page = await openConsole(t, server, "puppeteer", { viewport: PHONE, origin });
  await page.getByText(/only on localhost or HTTPS.*tls_certificate and tls_key/).waitFor();
  await desk(page, server).take();

  const pads = await Promise.all((await page.getByRole("application").all()).map((pad) => pad.boundingBox()));
  const screen = await page.context().newCDPSession(page);
  const touch = (type, across) =>
    screen.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: pads.map(({ x, y, width }, id) => ({ id, x: x + width * across[id], y: y + 20 })),
    });
  await touch("touchStart", [0.1, 0.9]);
  await touch("touchMove", [0.9, 0.1]);
  await server.wire.shows(NECK, [255, 20, 0]);
  await screenshot(page, "puppeteer-insecure");
});

test("taking hold adds no overlay twice, and a server that was suspended replays nothing", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", { ...OWL, overlay: { offsets: { neck: 30 } } });
  const page = await openConsole(t, server, "puppeteer", { expected: /WebSocket/ });
  const { slider, take } = desk(page, server);
  await server.wire.shows(NECK, [158]);
  const necks = watch(server, NECK);
  await take();
  await server.wire.next(NECK, 10);

  server.signal("SIGSTOP");
  await slider("neck").evaluate((range) => Object.assign(range, { value: 77 }).dispatchEvent(new Event("input")));
  await page.getByText("Let go, because the connection was lost").waitFor();
  server.signal("SIGCONT");
  await page.getByText("No connection to the server").waitFor({ state: "hidden" });
  await server.wire.next(NECK, 10);
  assert.deepEqual(necks(), [158]);
});
