// What every view shares: signing in, the stop, a lost connection, and HTTPS. And the Stage view.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { assertUsable, openConsole, PHONE, press, screenshot } from "./support/browser.js";
import { unreliableNetwork } from "./support/puppeteer.js";
import { animation, creature, eventually, startServer } from "./support/server.js";

const MARKUP = '<img src=x onerror="alert(1)">';

test("the stage shows joints, holders and slots, and the stop holds until a confirmed reset", async (t) => {
  const server = await startServer(t);
  const page = await openConsole(t, server, "stage");
  await page.getByRole("link", { name: "Add a creature" }).waitFor();
  await assertUsable(page);

  await server.post("/creature", creature("owl", 3, { name: MARKUP }));
  await server.post("/animation", animation("count", { owl: Array.from({ length: 200 }, (_, frame) => [frame, 77]) }));
  await server.post("/animation/play", { animation_id: "count", loop: true });
  const card = page.getByRole("article").filter({ hasText: MARKUP });
  await card.getByText("Playing").waitFor();
  await page.getByRole("progressbar", { name: "count" }).waitFor();
  await page.getByTitle(`Slot 4: ${MARKUP}`).getByText("77").waitFor();
  assert.equal(await card.getByRole("progressbar", { name: "jaw" }).evaluate((bar) => bar.value), 77);

  await page.keyboard.press("Escape");
  await card.getByText("Stopped").waitFor();
  assert.equal(new Set(await server.wire.next(3, 10)).size, 1);
  await page.getByRole("button", { name: "Reset…" }).click();
  await assertUsable(page);
  // The question must leave the stop within reach.
  await Promise.all([page.waitForResponse("**/api/v1/stop"), press(page, "Stop")]);
  await page.getByRole("button", { name: "Cancel" }).click();
  assert.equal((await server.get("/status")).stopped, true);
  await page.getByRole("button", { name: "Reset…" }).click();
  await page.getByRole("alertdialog").getByRole("button", { name: "Reset" }).click();
  await page.getByText("The show is stopped. Nothing").waitFor({ state: "hidden" });
  assert.equal((await server.get("/status")).stopped, false);
});

test("a server that goes silent or away is unmistakable, and the page heals", async (t) => {
  const server = await startServer(t, { flags: ["--demo"] });
  const page = await openConsole(t, server, "stage", { expected: /WebSocket|ERR_/ });
  const banner = page.getByText("No connection to the server");
  await page.getByRole("heading", { name: "Corvin" }).waitFor();
  await page.getByRole("progressbar", { name: "Evening chatter" }).waitFor();
  await screenshot(page, "stage-desktop");
  await page.setViewportSize(PHONE);
  await assertUsable(page);
  await screenshot(page, "stage-phone");

  server.signal("SIGSTOP");
  await banner.waitFor();
  await screenshot(page, "lost-phone");
  await server.end();
  await server.start();
  await banner.waitFor({ state: "hidden" });
  await page.getByText("Stopped until a reset: Arm").waitFor();
});

test("signing in over HTTPS keeps the token out of addresses and logs, and an operator gets only Run", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "menagerie-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const [certificate, key] = [join(folder, "certificate.pem"), join(folder, "key.pem")];
  const selfSigned = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=show".split(" ");
  execFileSync("openssl", [...selfSigned, "-out", certificate, "-keyout", key], { stdio: "ignore" });
  const settings = `operator_token = "usher"\nlog_level = "debug"\ntls_certificate = "${certificate}"\ntls_key = "${key}"`;
  const server = await startServer(t, { token: "s3cret/+=", settings });
  const addresses = [];
  const prepare = (page) => {
    page.on("request", (request) => addresses.push(request.url()));
    page.on("websocket", (socket) => addresses.push(socket.url()));
  };
  const page = await openConsole(t, server, "stage", { origin: `https://${server.address}`, prepare });
  const signIn = async (token) => {
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
  };

  await signIn("guess");
  await page.getByText("That is not one of this server's tokens").waitFor();
  await assertUsable(page);
  await signIn("s3cret/+=");
  await page.getByRole("link", { name: "Set up" }).waitFor();
  await eventually("it is connected", async () => (await server.get("/status")).consoles === 1);
  await page.getByRole("button", { name: "Sign out" }).click();
  await signIn("usher");
  await page.getByRole("button", { name: "Stop", exact: true }).click();
  await page.getByText("The show is stopped. Nothing").waitFor();
  assert.deepEqual(
    [await page.title(), await page.getByRole("link", { name: "Set up" }).count()],
    ["Run · Menagerie", 0],
  );
  assert.doesNotMatch(addresses.join() + server.log, /s3cret|usher|7333637265/);
});

test("of what is pressed while the connection is lost, only the stop arrives when it heals", async (t) => {
  const server = await startServer(t);
  await server.post("/creature", creature("Owl", 1));
  await server.post("/animation", animation("Nod", { Owl: [[1, 1]] }));
  const network = await unreliableNetwork(t, server);
  const page = await openConsole(t, server, "run", { origin: network.origin, expected: /WebSocket/ });
  const scene = page.getByRole("button", { name: /^Nod/ });
  await scene.waitFor();
  const commands = [];
  page.on("request", (request) => request.method() === "POST" && commands.push(new URL(request.url()).pathname));

  network.stall();
  await page.getByText("No connection to the server").waitFor();
  await scene.click();
  await page.getByText("That was not sent").waitFor();
  await page.keyboard.press("Escape");
  network.heal();
  await page.getByText("The show is stopped. Nothing").waitFor();
  assert.deepEqual(commands, ["/api/v1/stop"]);
});

test("signing out asks about edits first, and a tab that stays for its edits keeps its stop", async (t) => {
  const server = await startServer(t, { token: "secret" });
  const page = await openConsole(t, server, "setup/creatures/");
  await page.getByLabel("Token").fill("secret");
  await page.keyboard.press("Enter");
  await page.getByRole("region", { name: "Creature" }).getByLabel("Name").pressSequentially("Owl");
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByRole("button", { name: "Cancel" }).click();

  const other = await page.context().newPage();
  await other.goto(page.url());
  const asked = page.waitForEvent("dialog");
  await other.getByRole("button", { name: "Sign out" }).click({ noWaitAfter: true });
  await (await asked).dismiss();
  await other.getByLabel("Token").waitFor();
  await page.keyboard.press("Escape");
  await eventually("it is stopped", async () => (await server.get("/status")).stopped);
});
