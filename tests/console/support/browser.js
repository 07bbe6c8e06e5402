// Chromium or Firefox, on pages that must log no error and ask no other host for anything.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { mendDriver } from "./firefox.js";
import { PATIENCE_MS } from "./server.js";

export const DESKTOP = { width: 1360, height: 860 };
export const PHONE = { width: 390, height: 844 };

const IS_FIREFOX = process.env.TEST_BROWSER === "firefox";

/** The options of a test that needs a real finger. */
export const NEEDS_TOUCH = { skip: IS_FIREFOX && "Playwright can move a finger only in Chromium" };

/** The options of a test that sends a held request on with `route.fetch`. */
export const NEEDS_BODIES = { skip: IS_FIREFOX && "in Firefox, Playwright lacks the body of a held request" };

// From 1.65 on, Playwright sends `emulation.setMediaFeaturesOverride`, which Firefox ESR 153 does not have.
const { chromium, firefox } = await import(IS_FIREFOX ? "playwright-firefox-esr" : "playwright-core");

const onPath = (...names) =>
  names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name))).find(existsSync);

const browser = await (IS_FIREFOX
  ? firefox.launch({
      // This channel drives an ordinary Firefox over WebDriver BiDi, and needs no build of Playwright's own.
      channel: "moz-firefox",
      executablePath: process.env.TEST_FIREFOX ?? onPath("firefox-esr", "firefox"),
      firefoxUserPrefs: {
        "media.volume_scale": "0.0",
        "network.proxy.type": 0,
        "network.dns.forceResolve": "127.0.0.1",
      },
    })
  : chromium.launch({
      executablePath: process.env.TEST_CHROMIUM ?? onPath("chromium"),
      args: [
        "--disable-gpu",
        "--mute-audio",
        "--no-proxy-server",
        "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    }));
after(() => browser.close());

/** Holds each request and each answer back for up to this long, to bring out races. */
const LATENCY_MS = Number(process.env.TEST_LATENCY_MS ?? 0);

function slowFetch(most) {
  const [prompt, dawdle] = [fetch, () => new Promise((resolve) => setTimeout(resolve, Math.random() * most))];
  globalThis.fetch = async (address, options) => {
    // No timer fires on a page that is closing.
    if (!options?.keepalive) await dawdle();
    return prompt(address, options).finally(dawdle);
  };
}

/**
 * Opens the console at a place such as `setup/creatures`. The test fails if the page logs an error that `expected` does
 * not match. Chromium itself logs every refused request.
 */
export async function openConsole(
  test,
  server,
  place,
  { viewport = DESKTOP, expected, prepare, origin, timezoneId } = {},
) {
  const context = await browser.newContext({
    viewport,
    timezoneId,
    hasTouch: viewport === PHONE,
    ignoreHTTPSErrors: true,
  });
  const [page, problems, own] = [await context.newPage(), [], origin ?? `http://${server.address}`];
  page.setDefaultTimeout(PATIENCE_MS);
  if (IS_FIREFOX) mendDriver(page);
  page.on("pageerror", ({ message, stack }) => {
    // Firefox reports a broken socket as the page's error, and so too one that a reload has closed.
    const isOfSocket = /wss?:\/\//.test(message) && (message.includes("interrupted") || expected?.test("WebSocket"));
    if (!isOfSocket) problems.push(stack);
  });
  page.on("console", (line) => {
    if (line.type() === "error" && !expected?.test(line.text())) problems.push(`${line.text()} ${line.location().url}`);
  });
  page.on("request", (request) => {
    if (!request.url().startsWith("data:") && new URL(request.url()).origin !== own) problems.push(request.url());
  });
  server.pages.push(context);
  test.after(() => assert.deepEqual(problems, []));
  if (LATENCY_MS) await context.addInitScript(slowFetch, LATENCY_MS);
  await prepare?.(page);
  await page.goto(`${own}/#/${place}`);
  return page;
}

/** A button ignores a press while its last one is under way, so this waits for that. */
export function press(scope, name) {
  return scope.getByRole("button", { name, exact: true }).locator(":scope:not([aria-busy=true])").click();
}

/** Collects what the page sends on its socket, from its next load on. */
export async function overhear(page, hear) {
  await page.exposeFunction("overheard", hear);
  await page.addInitScript(() => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (text) {
      globalThis.overheard(JSON.parse(text));
      send.call(this, text);
    };
  });
}

export const setHidden = (page, hidden) =>
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, hidden);

/** Checks labels, roles and contrast, and that the page is no wider than the screen. */
export async function assertUsable(page) {
  await page.evaluate(createRequire(import.meta.url)("axe-core").source);
  // Preloading would copy imported style sheets into the page, which its security policy refuses.
  // While a question is open, the page behind it is rightly out of a screen reader's reach.
  const enabled = (await page.getByRole("alertdialog").count()) === 0;
  const rules = { "landmark-one-main": { enabled }, "page-has-heading-one": { enabled } };
  const { violations } = await page.evaluate((rules) => globalThis.axe.run({ preload: false, rules }), rules);
  assert.deepEqual(
    violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    [],
  );
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it scrolls sideways");
}

/** Only if TEST_SCREENSHOTS names a folder. */
export async function screenshot(page, name, { fullPage = true } = {}) {
  const folder = process.env.TEST_SCREENSHOTS;
  if (!folder) return;
  // The bar would otherwise lie across the middle.
  if (fullPage) await page.evaluate(() => scrollTo(0, 0));
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage });
}

/** A real finger's way through these points, which scrolls the page if the browser takes it for that. */
export async function swipe(page, [start, ...way]) {
  const session = await page.context().newCDPSession(page);
  const touch = (type, ...touchPoints) => session.send("Input.dispatchTouchEvent", { type, touchPoints });
  await touch("touchStart", start);
  for (const point of way) await touch("touchMove", point);
  await touch("touchEnd");
}

/** Looks at a page as it is, on a desktop and on a phone. */
export async function lookAt(page, name) {
  const before = page.viewportSize();
  for (const [size, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    await page.setViewportSize(viewport);
    await screenshot(page, `${name}-${size}`);
  }
  await assertUsable(page);
  await page.setViewportSize(before);
}
