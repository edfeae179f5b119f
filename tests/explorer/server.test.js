// The server and the command line: who is answered, and what mistakes are told.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { get } from "node:http";
import { after, test } from "node:test";
import { TENURE, Vm, closeAll, eventually } from "./support.js";

after(closeAll);

const vm = new Vm(["-Xmx64m", "tests/explorer/Subject.java"]);
await vm.printed("ready");
vm.address = execFileSync(TENURE, ["--explore", `${vm.process.pid}`], { encoding: "utf8" }).trim();
const { origin, port } = new URL(vm.address);

/**
 * @param {string} url
 * @param {Record<string, string>} [headers]
 */
async function status(url, headers) {
  const [response] = await once(get(url, { headers, agent: false }), "response");
  return response.resume().statusCode;
}

test("a process that was started without the explorer can be looked into", async () => {
  const threads = await vm.ask("threads", {});
  const waiter = threads.rows.find(({ name }) => name?.startsWith("<img")) ?? assert.fail();
  const { frames } = await vm.ask("stack", { thread: waiter.id, frame: 0 });
  const frame = frames.rows.findIndex(({ name }) => name === "linger");
  const { locals } = (await vm.ask("stack", { thread: waiter.id, frame })).frames.rows[frame] ?? assert.fail();
  assert.equal(locals?.rows[0]?.text, "42");
  await assert.rejects(vm.ask("step", { command: { goal: "pause" } }), /409: this VM runs without --step/);
});

test("it listens on loopback alone", () => {
  const suffix = `:${Number(port).toString(16).toUpperCase().padStart(4, "0")}`;
  const sockets = readFileSync("/proc/net/tcp", "utf8")
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
  const listening = sockets.filter(([, local, , state]) => local?.endsWith(suffix) && state === "0A");
  assert.deepEqual(
    listening.map(([, local]) => local),
    [`0100007F${suffix}`],
  );
});

test("a request needs the token and a loopback host", async () => {
  assert.equal(await status(vm.address), 200);
  assert.equal(await status(vm.address, { Host: "localhost:9000" }), 200);
  assert.equal(await status(vm.address, { Host: `example.test:${port}` }), 403);
  assert.equal(await status(`${origin}/`), 403);
  assert.equal(await status(`${origin}/${"0".repeat(32)}/app.js`), 403);
});

test("every file of the page is served as it is, and nothing else", async () => {
  const directory = "crates/explorer/page";
  const files = readdirSync(directory, { recursive: true, encoding: "utf8" }).filter((file) =>
    /\.(js|css|html|svg)$/.test(file),
  );
  for (const file of files) {
    assert.equal(await (await fetch(vm.address + file)).text(), readFileSync(`${directory}/${file}`, "utf8"), file);
  }
  assert.equal(await status(`${vm.address}types.d.ts`), 404);
});

test("a bad question is refused with its reason", async () => {
  await assert.rejects(vm.ask("class", { class: 256 }), /410: the class is gone/);
  await assert.rejects(vm.ask("object", { id: 1e9, from: 0 }), /410: the object is gone/);
  await assert.rejects(vm.ask("object", { id: -1, from: 0 }), /400: invalid value/);
  assert.equal(await status(vm.address, { "Content-Length": "100000" }), 413);
  const [string] = (await vm.ask("strings", { filter: "ready" })).rows;
  assert.equal((await vm.ask("object", { id: string?.id ?? 0, from: 1e15 })).parts.length, 2);
});

test("mistakes on the command line are named", () => {
  for (const [words, message] of /** @type {const} */ ([
    [`--explore=${port} -version`, /^Error: cannot serve the explorer on port \d+: Address already in use/],
    [`--explore=1 ${vm.process.pid}`, /the explorer is on port \d+ already/],
    [`--step ${vm.process.pid}`, /cannot take a process id/],
    ["--lesson Main", /--lesson needs a source file/],
    ["--lesson tests/explorer/Walk.java", /Cannot read the lesson tests\/explorer\/lessons\/Walk.json: No such file/],
  ])) {
    const run = spawnSync(TENURE, words.split(" "), { encoding: "utf8" });
    assert.equal(run.status, 1, words);
    assert.match(run.stderr, message);
  }
});

test("a process without a free descriptor stays quiet, and answers when it has one again", async () => {
  const limit = (/** @type {number} */ files) =>
    execFileSync("prlimit", [`--pid=${vm.process.pid}`, `--nofile=${files}:`]);
  limit(0);
  // The listener has set a descriptor aside for the first connection.
  assert.equal(await status(vm.address), 200);
  const waiting = status(vm.address);
  await new Promise((resolve) => setTimeout(resolve, 300));
  limit(1024);
  assert.equal(await waiting, 200);
  assert.equal(vm.stderr, "");
});

test("Explorer.stop closes the port, and the next start has another token", async () => {
  const pid = `${vm.process.pid}`;
  execFileSync(TENURE, ["-m", "jdk.jcmd/sun.tools.jcmd.JCmd", pid, "Explorer.stop"]);
  await eventually(() =>
    status(vm.address).then(
      () => false,
      (error) => error.code === "ECONNREFUSED",
    ),
  );
  const again = execFileSync(TENURE, [`--explore=${port}`, pid], { encoding: "utf8" }).trim();
  assert.deepEqual([await status(again), await status(vm.address)], [200, 403]);
});
