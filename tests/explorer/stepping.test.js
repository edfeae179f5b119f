// Stepping: two lessons in a browser, and each goal through the server.

import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { after, test } from "node:test";
import { Vm, closeAll, nextStep, open, screenshot, shows } from "./support.js";

/** @import { Command, Stop } from "../../crates/explorer/page/types.js" */

after(closeAll);

test("the lesson of two frames, by keyboard", async () => {
  const vm = await Vm.serving("--lesson", "examples/TwoFrames.java");
  await vm.stopped();
  const { page, problems } = await open(vm);
  const [heads, top] = [page.locator(".frame-head"), page.locator(".frame").first()];
  await shows(heads, /^TwoFrames.main pc 0$/);
  await nextStep(page);
  await shows(top.locator(".operands .value"), /^1 \| 2$/);
  await nextStep(page);
  await shows(heads, /^TwoFrames.add pc 0 \| TwoFrames.main pc 2$/);
  await shows(top.locator(".locals li"), /^0 a 1 \| 1 b 2 \| 2 not in use$/);
  await nextStep(page);
  await shows(page.locator(".source [aria-current=true]"), /int sum = a \+ b;/);
  await shows(page.locator(".bytecode [aria-current=true]"), /^2 iadd/);
  await screenshot(page, "step");

  assert.equal(await page.locator(".strayed").count(), 0);
  await page.keyboard.press("b");
  await shows(page.locator(".strayed"), /no longer at this step/);
  await shows(top.locator(".operands .value"), /^3$/);
  await page.keyboard.press("u");
  await shows(heads, /^TwoFrames.main pc 5$/);
  await page.locator(".source [aria-current=true] button").focus();
  for (const key of [...Array(4).fill("ArrowDown"), "Enter"]) await page.keyboard.press(key);
  await shows(page.locator(".line:has([aria-pressed=true])"), /println\(result\)/);
  await page.keyboard.press("r");
  await shows(top.locator(".locals li").last(), /^1 result 3$/);
  await page.keyboard.press("r");
  await shows(page.locator(".status"), /The program has ended/);
  await page.keyboard.press("x");
  assert.deepEqual(await vm.ended, [0, null]);
  assert.equal(vm.stdout, "add is at bytecode 4\nmain is at bytecode 2\n3\n");
  assert.deepEqual(problems, []);
});

test("the lesson of ageing follows one array through the spaces", async () => {
  const vm = await Vm.serving("--lesson", "examples/Ageing.java");
  await vm.stopped();
  const { page, problems } = await open(vm, { colorScheme: "dark" });
  const array = (/** @type {string} */ space) => page.locator(`.space${space} .resident`, { hasText: "byte[524288]" });
  await nextStep(page);
  const [, id] = await shows(array(".eden"), /(#\d+)$/);
  await shows(page.locator(".creation"), /512 KiB are taken at 0x/);
  await nextStep(page);
  await shows(array(":is(.s0, .s1)"), new RegExp(`${id} age 1$`));
  const [first, second] = (await array(".s0").count()) ? [".s0", ".s1"] : [".s1", ".s0"];
  await shows(page.locator(".moves .dead").first(), /byte\[1024\] #\d+ Eden → freed/);
  await screenshot(page, "collection");
  await nextStep(page);
  await shows(array(second), new RegExp(`${id} age 2$`));
  assert.equal(await array(first).count(), 0);
  await nextStep(page);
  await shows(page.locator(".ages"), /promoted after age 3/);
  await nextStep(page);
  await shows(array(".old"), new RegExp(`${id}$`));
  assert.deepEqual(problems, []);
  await page.close();
});

/**
 * The stack as `method:line`, newest first.
 * @param {Stop} stop
 */
function places({ thread }) {
  return thread?.frames.rows.map(({ name, line }) => `${name}:${line}`).join(" ");
}

test("each goal stops where it should, and a signal ends a program that is held", async () => {
  const [usual, temporary] = [tmpdir(), mkdtempSync(`${tmpdir()}/explorer-test-`)];
  process.env.TMPDIR = temporary;
  const vm = await Vm.serving("--step", "-XX:+VerifyHeap", "tests/explorer/Walk.java");
  process.env.TMPDIR = usual;
  const line = (/** @type {number} */ line) => ({ file: "Walk.java", line });
  assert.equal(places(await vm.stopped()), "main:9");
  /** @type {[Command, string][]} */
  const walk = [
    [{ goal: "over" }, "main:10"],
    [{ goal: "into" }, "twice:5 main:10"],
    [{ goal: "out" }, "main:10"],
    [{ goal: "over" }, "main:10"],
    [{ goal: "over", breakpoints: [line(5)] }, "twice:5 main:10"],
    [{ goal: { line: line(11) } }, "main:11"],
    [{ goal: "into", entersLibrary: true }, "abs:\\d+ main:11"],
    [{ goal: "out", entersLibrary: true }, "main:11"],
    [{ goal: "exception" }, "main:14"],
    [{ goal: "collection" }, "main:17"],
  ];
  const stops = [];
  for (const [command, expected] of walk) {
    const stop = await vm.step(command);
    assert.match(places(stop) ?? "", new RegExp(`^${expected}$`));
    stops.push(stop);
  }
  const [caught, collected] = stops.slice(-2);
  const frame = caught?.thread?.frames.rows[0];
  assert.deepEqual(
    frame?.locals?.rows.slice(1, 4).map(({ text, type }) => text ?? type),
    ["6", "0.5", "upperHalf"],
  );
  assert.equal(frame?.operands?.rows[0]?.object?.class.name, "java.lang.ArithmeticException");
  assert.equal(collected?.thread?.frames.rows[0]?.locals?.rows[0]?.object?.space, "old");

  assert.equal((await vm.ask("step", { command: { goal: "end" } })).phase, "running");
  assert.equal(places(await vm.step({ goal: "pause" })), "main:17");
  assert.match(readdirSync(temporary).join(), /^tenure-classes-\w+$/);
  assert.equal(await vm.stop(), 143);
  assert.deepEqual(readdirSync(temporary), []);
  rmdirSync(temporary);
});

test("a literal enters the string table at its first ldc", async () => {
  const vm = await Vm.serving("--step", "--textbook", "examples/StringPuzzles.java", "3");
  const hellos = async () => (await vm.ask("strings", { filter: "hello" })).total;
  await vm.stopped();
  await vm.step({ goal: { opcode: "new" } });
  const before = await vm.step({ goal: { opcode: "ldc" } });
  const [made] = before.thread?.frames.rows[0]?.operands?.rows ?? [];
  const { parts } = await vm.ask("object", { id: made?.object?.id ?? 0, from: 0 });
  assert.ok(parts.slice(1).every(({ bytes }) => bytes.every((byte) => byte === 0)));
  assert.equal(await hellos(), 0);

  const kinds = (/** @type {Stop} */ { journal }) => journal.events.map(({ kind }) => kind);
  const after = await vm.step({ goal: "bytecode" });
  assert.deepEqual(kinds(after).slice(0, 4), ["allocated", "allocated", "interned", "resolved"]);
  assert.equal(await hellos(), 1);
  assert.deepEqual(kinds(await vm.step({ goal: { opcode: "if_acmpne" } })), []);
});

test("a virtual thread is followed across an unmount", async (context) => {
  const vm = await Vm.serving("--step", "tests/explorer/Unmounting.java");
  await vm.stopped();
  if ((await vm.ask("overview", { since: 0 })).jdk.startsWith("17")) return context.skip("JDK 17 has none");
  const before = await vm.step({ goal: { line: { file: "Unmounting.java", line: 7 } } });
  assert.deepEqual([before.thread?.isVirtual, before.thread?.state], [true, "MOUNTED"]);
  const after = await vm.step({ goal: "over" });
  assert.match(places(after) ?? "", /^work:8 /);
  assert.equal(after.thread?.frames.rows[0]?.locals?.rows[0]?.object?.text, "kept");
  const { rows } = await vm.ask("threads", {});
  assert.deepEqual(
    rows.filter(({ isVirtual }) => isVirtual).map(({ id }) => id),
    [before.thread?.id],
  );
});

test("a program that dies of an exception says so", async () => {
  const vm = await Vm.serving("--step", "examples/StringPuzzles.java", "9");
  await vm.stopped();
  await vm.step({ goal: "end" });
  const { page } = await open(vm);
  await shows(
    page.locator(".idle"),
    /Nothing caught IllegalArgumentException .* there is no puzzle 9 at StringPuzzles.main/,
  );
  await screenshot(page, "uncaught");
  await page.keyboard.press("x");
  assert.deepEqual(await vm.ended, [1, null]);
});
