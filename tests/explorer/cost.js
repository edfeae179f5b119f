// What an open page costs a busy program, in each view that is redrawn from the VM. It measures, and checks nothing.

import { readFileSync, readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Vm, closeAll, open } from "./support.js";

const SECONDS = 20;

const vm = await Vm.serving("--explore", "tests/explorer/Busy.java");
await vm.printed("ready");
const { page } = await open(vm);

/** For each thread, whether it is the server's, and its CPU time in ms. */
function threads() {
  const directory = `/proc/${vm.process.pid}/task`;
  return readdirSync(directory).map((id) => {
    const read = (/** @type {string} */ file) => readFileSync(`${directory}/${id}/${file}`, "utf8");
    return { id, isServer: read("comm").startsWith("Explorer"), time: parseInt(read("schedstat")) / 1e6 };
  });
}

for (const view of ["memory", "threads", "classes", "strings"]) {
  await page.goto(`${vm.address}#${view}`);
  await page.waitForSelector(`.${view}-view`);
  const before = new Map(threads().map(({ id, time }) => [id, time]));
  await sleep(SECONDS * 1000);
  const spent = { server: 0, program: 0 };
  for (const { id, isServer, time } of threads())
    spent[isServer ? "server" : "program"] += time - (before.get(id) ?? 0);
  const share = (/** @type {number} */ time) => `${(time / SECONDS / 10).toFixed(2)}%`;
  console.log(`${view}: the server took ${share(spent.server)} of a core, and the program ${share(spent.program)}`);
}
await closeAll();
