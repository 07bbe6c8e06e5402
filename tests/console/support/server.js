// The real binary in a folder of its own, and a receiver for its sACN.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const BINARY = process.env.TEST_BINARY ?? new URL("../../../target/debug/menagerie", import.meta.url).pathname;

/** Only a failing test waits this long. */
export const PATIENCE_MS = Number(process.env.TEST_PATIENCE_MS ?? 60_000);

export async function eventually(what, isSo) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await isSo())) {
    assert.ok(Date.now() < deadline, `gave up waiting until ${what}`);
    await sleep(30);
  }
}

/** On universe 1, with two joints that rest at 128 and no crossfade, but for `changes`. */
export const creature = (name, channel, changes = {}) => ({
  id: `${name}-id`,
  name,
  channel_offset: channel,
  universe: 1,
  handover_ms: 0,
  inputs: [
    { name: "neck", slot: 0, width: 1 },
    { name: "jaw", slot: 1, width: 1 },
  ],
  ...changes,
});

/** `tracks` has each creature's frames, as lists of bytes. */
export const animation = (title, tracks) => ({
  id: `${title}-id`,
  metadata: { title, milliseconds_per_frame: 20 },
  tracks: Object.entries(tracks).map(([name, frames]) => ({
    creature_id: `${name}-id`,
    frames: frames.map((frame) => Buffer.from(frame).toString("base64")),
  })),
});

/** Every packet of universe 1, each as its start code and slots, so that slot n is at index n. */
class Wire {
  packets = [];

  constructor(socket) {
    socket.on("message", (packet) => this.packets.push(packet.subarray(125)));
  }

  /** Waits until the slots from `first` on hold `values`. */
  shows(first, values) {
    let next = this.packets.length;
    const isIt = (slots) => values.every((value, index) => slots[first + index] === value);
    return eventually(`slot ${first} shows ${values}`, () => {
      const fresh = this.packets.slice(next);
      next = this.packets.length;
      return fresh.some(isIt);
    });
  }

  /** One slot in each of the next `count` packets. */
  async next(slot, count) {
    const start = this.packets.length;
    await eventually("packets have come", () => this.packets.length >= start + count);
    return this.packets.slice(start, start + count).map((slots) => slots[slot]);
  }
}

/** It ends with the test. `settings` are lines of the settings file. */
export async function startServer(test, { settings = "", flags = [], token } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "menagerie-"));
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  await once(socket, "listening");
  const unicast = `sacn_unicast = { 1 = ["127.0.0.1:${socket.address().port}"] }`;
  writeFileSync(join(folder, "settings.toml"), [unicast, token ? `token = "${token}"` : "", settings].join("\n"));

  let child;
  const server = {
    folder,
    address: "127.0.0.1:0",
    log: "",
    /** They close first, or they would log the loss of the server. */
    pages: [],
    wire: new Wire(socket),

    /** Again on the same port, after `end`. */
    async start() {
      const all = ["serve", "--listen", server.address, "--data-dir=data", "--config=settings.toml", ...flags];
      const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("MENAGERIE_"));
      child = spawn(BINARY, all, {
        cwd: folder,
        env: { ...Object.fromEntries(inherited), PULSE_SERVER: "/nonexistent" },
      });
      let greeting = "";
      child.stdout.on("data", (text) => {
        greeting += text;
      });
      child.stderr.on("data", (text) => {
        server.log += text;
      });
      await eventually("the server listens", () => {
        assert.equal(child.exitCode, null, server.log);
        return /http:\/\/\S+\n/.test(greeting);
      });
      server.address = greeting.match(/http:\/\/([^\s/]+)/)[1];
    },

    signal: (name) => child.kill(name),

    async end(signal = "SIGKILL") {
      if (child.kill(signal)) await once(child, "exit");
    },

    /** Insists on success. A buffer goes as it is. */
    async call(method, route, body) {
      const response = await fetch(`http://${server.address}/api/v1${route}`, {
        method,
        headers: token ? { authorization: `Bearer ${token}` } : {},
        body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
      });
      const answer = await response.json();
      assert.equal(response.status, 200, JSON.stringify(answer));
      return answer;
    },

    get: (route) => server.call("GET", route),
    post: (route, body) => server.call("POST", route, body),
  };
  test.after(async () => {
    await Promise.all(server.pages.map((page) => page.close()));
    await server.end();
    socket.close();
    rmSync(folder, { recursive: true });
  });
  await server.start();
  return server;
}
