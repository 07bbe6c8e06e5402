import assert from "node:assert/strict";
import { test } from "node:test";
import { blame } from "../../web/views/rehearse/blame.js";
import { layOut, outline } from "../../web/views/rehearse/json.js";
import { assertUsable, openConsole, PHONE, press, screenshot } from "./support/browser.js";
import { animation, creature, startServer } from "./support/server.js";

test("the outline refuses what is not JSON, and says where", () => {
  for (const marked of ['{"a": 1§\n"b": 2}', "[1§,\n]", "{§a: 1}", '{"a": §"b}', '{"a": 1, §"a": 2}', "{} §x", "[§"]) {
    assert.throws(() => outline(marked.replace("§", "")), { offset: marked.indexOf("§") }, marked);
  }
});

test("a message is traced to its field, step or scenario", () => {
  const inner = { name: "a", do: [{ play: "x" }, { ply: "y" }] };
  const sequence = { steps: [{ name: "a" }, { name: "b", repeat: 2, steps: [inner] }], scenarios: { wet: {} } };
  const text = layOut(sequence);
  assert.deepEqual(JSON.parse(text), sequence);
  for (const [message, start] of [
    ["steps[1].repeat: expected a number", '"repeat"'],
    ['step "a": do[1]: unknown action', '{"ply"'],
    ['scenario "wet": at: is negative', '"wet"'],
  ]) {
    assert.equal(blame(outline(text), message), text.indexOf(start), message);
  }
  assert.equal(blame(outline(text), "the show is stopped"), null);
});

test("from an empty library to a sequence that runs as it was baked", async (t) => {
  const server = await startServer(t);
  const page = await openConsole(t, server, "rehearse", { expected: /status of 4\d\d/ });
  const [editor, marked] = [page.getByLabel("The sequence, as JSON"), page.locator(".marked")];
  await page.getByText("There are no sequences yet").waitFor();
  await assertUsable(page);
  await screenshot(page, "rehearse-empty");
  await page.getByRole("link", { name: "Write a sequence" }).click();
  const starter = await editor.inputValue();

  await t.test("mistakes show at their line, and are not saved", async () => {
    await editor.fill(starter.replace('"Greeting",', '"Greeting"'));
    await page.getByRole("button", { name: "Line 2" }).waitFor();
    await editor.fill(starter.replace('"elapsed": 2', '"elapsd": 2'));
    await press(page, "Save");
    await marked.getByText("elapsd").waitFor();
    await page.getByText(/step "puff"/).waitFor();
    assert.equal((await server.get("/sequence")).count, 0);
    await assertUsable(page);
    await screenshot(page, "rehearse-mistake");
  });

  await t.test("leaving with edits asks first", async () => {
    await page.getByRole("link", { name: "Stage" }).click();
    await press(page, "Cancel");
    assert.match(await editor.inputValue(), /elapsd/);
  });

  await t.test("an unknown name can be saved, shows at its step, and does not bake", async () => {
    await editor.fill(starter.replace('{"set": {"fog": true}}', '{"play": "nothing"}'));
    await press(page, "Save");
    await press(page, "Bake");
    await page.getByRole("button", { name: /^Line [6-8]$/ }).waitFor();
    await page.getByText(/It did not bake.*step "puff"/).waitFor();
  });

  await t.test("it runs live, and the run agrees with the bake", async () => {
    await editor.fill(starter.replace('"elapsed": 2', '"elapsed": 0.2'));
    await press(page, "Bake");
    await page.getByText(/Unmet expectation: it lasts 1.7 s/).waitFor();
    assert.equal(await marked.count(), 0);
    await press(page, "Start live");
    await page.getByText("Running: wait").waitFor();
    await press(page, "Stop sequence");
    await page.getByText("Stopped", { exact: true }).waitFor();
    await press(page, "Start live");
    await page.getByText("Running: wait").waitFor();
    await press(page, "guest");
    await page.getByText("Finished").waitFor();
    await page.getByLabel("Align on").selectOption("guest");
    await page.getByLabel("Tolerance").fill("60");
    await press(page, "Last live run");
    await page.getByText(/The last live run agrees with the bake. 3 edges matched/).waitFor();
  });

  await t.test("someone else's edit is neither overwritten nor run unseen", async () => {
    await editor.fill(starter);
    await server.post("/sequence", { ...(await server.get("/sequence/Greeting")), seed: 7 });
    await press(page, "Start live");
    await press(page, "Load theirs");
    await page.getByText(/It did not start/).waitFor();
    await page.getByText("Out of date: the sequence Greeting was changed.").waitFor();
    assert.match(await editor.inputValue(), /"seed": 7/);
  });

  await t.test("deleting it empties the view", async () => {
    await press(page, "Delete…");
    await press(page, "Delete");
    await page.getByText("There are no sequences yet").waitFor();
  });
});

test("a bake has a chart, warnings, a scrubber that moves nothing, and a diff", async (t) => {
  const server = await startServer(t);
  const inputs = [{ name: "neck", slot: 0, width: 1, rest: 0, max_speed: 100 }];
  await server.post("/creature", creature("Owl", 1, { inputs }));
  await server.post("/animation", animation("Snap", { Owl: Array(25).fill([255]) }));
  await server.post("/robot", { name: "Waiter", model: "ur5e", link: { kind: "sim" } });
  const swing = { move_j: { robot: "Waiter", angles: [60, -90, 90, -90, -90, 0], duration: 3 } };
  await server.post("/sequence", {
    name: "Serve",
    signals: { fog: false },
    steps: [
      { name: "snap", do: [{ play: { animation: "Snap", universe: 1 } }], until: { elapsed: 1 } },
      { name: "swing", do: [swing, { set: { fog: true } }] },
    ],
  });
  const page = await openConsole(t, server, "rehearse");
  const [result, slider] = [page.getByRole("region", { name: "Result" }), page.getByLabel("Time in the bake")];
  const moment = () => result.locator(".moment dd").allTextContents();
  await press(page, "Bake");
  await result.getByRole("img", { name: "snap: 0.00 s to 1.00 s" }).waitFor();
  await result.getByText(/neck of Owl hits its speed limit/).waitFor();
  await result.getByRole("img", { name: "Waiter in 3D, as baked" }).waitFor();
  assert.deepEqual(await moment(), ["snap", "none"]);

  await slider.press("End");
  assert.deepEqual(await moment(), ["swing", "fog"]);
  assert.equal(await result.locator(".joints dd").first().textContent(), "60.0");
  await slider.fill("2.5");
  const { runtime } = await server.get("/robot/Waiter");
  assert.deepEqual([runtime.joints, runtime.holder], [runtime.home, "none"]);
  assert.deepEqual(await server.wire.next(1, 3), [0, 0, 0]);

  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["t,name,value\n0,fog,0\n1.5,fog,1\n"], "night.csv"));
    return transfer;
  });
  await page.getByRole("region", { name: "Trace" }).dispatchEvent("drop", { dataTransfer });
  await page.getByText("night.csv differs from the bake.").waitFor();
  await page.getByText("fog rose at 1.500 s in the trace, but not in the bake").waitFor();
  assert.equal(await result.locator(".difference").count(), 2);

  await screenshot(page, "rehearse-desktop");
  await assertUsable(page);
  await page.setViewportSize(PHONE);
  await screenshot(page, "rehearse-phone");
  await assertUsable(page);
});
