// Every lesson from its first step to its last, with a check that the page then shows what the text says.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { after, test } from "node:test";
import { Vm, closeAll, nextStep, open, screenshot, shows } from "./support.js";

after(closeAll);

/**
 * For each step of each lesson, what the view below it shows.
 * @type {Record<string, RegExp[]>}
 */
const EXPECTED = {
  Ageing: [
    /main pc 0/,
    /Created byte\[524288\] #\d+ : 512 KiB in Eden/,
    /byte\[524288\] #\d+ Eden → Survivor \d \S+ age 1/,
    /byte\[524288\] #\d+ Survivor \d → Survivor \d \S+ age 2/,
    /3 minor, 1 full/,
    /byte\[524288\] #\d+ Survivor \d → Old/,
  ],
  DirectBuffers: [
    /main pc 0/,
    /OPERAND STACK ArrayList #\d+ DirectByteBuffer/,
    /THEY OWN 32.0 MiB/,
    /THEY OWN 32.0 MiB/,
    /full System.gc\(\) .* full System.gc\(\) .* full System.gc\(\)/,
  ],
  EndlessInterning: [
    /main pc 0/,
    /about to run pop .* OPERAND STACK "1"/,
    /table [\d,]{5} strings, room for \d{3},\d{3}/,
    /table \d{3},\d{3} strings/,
    /15.\d MiB thread "main", local kept/,
  ],
  EndlessRecursion: [
    /main pc 0/,
    /depth 2 EndlessRecursion.descend/,
    /depth 5 .* int depth 3/,
    /round 0 .* int depth \d{4} .* Caught StackOverflowError/,
    /round 1 .* int depth \d{4} .* Caught StackOverflowError/,
  ],
  EndlessThreads: [
    /Reference Handler/,
    /about to run iinc .* Thread #\d+/,
    /Threads 50\d/,
    /Stacks [\d.]+ GiB reserved · 50\d threads/,
  ],
  GeneratedClasses: [
    /main pc 0/,
    /Loader @\w+ 1 .*Loader @\w+ 1 /,
    /Metaspace \S+ MiB \d,\d{3} classes/,
    /Metaspace \S+ MiB \d{3} classes/,
  ],
  HeapExhaustion: [
    /main pc 0/,
    /Minor collection .* Old [3-6].\d MiB/,
    /Old .*15.\d MiB \//,
    /15.\d MiB thread "main", local kept/,
    /^(?!.*Full collection).*Caught OutOfMemoryError/,
    /Full collection .* Created byte\[8388608\]/,
  ],
  Hello: [
    /main pc 0/,
    /OPERAND STACK PrintStream/,
    /already had "java.vm.name"|"java.vm.name" #\d+ entered/,
    /OPERAND STACK PrintStream #\d+ "Hello from .* made by the class library: [\d,]{3,}/,
    /Resident memory/,
  ],
  LargeObject: [
    /main pc 0/,
    /Created byte\[1048576\] #\d+ : 1.0 MiB in Eden/,
    /byte\[1048576\] #\d+ Eden → freed .* 4.0 MiB in Eden/,
    /12.0 MiB in Old/,
  ],
  StringPuzzles: [
    /None/,
    /Created String #\d+ : 24 B in Eden/,
    /"he" #\d+ entered/,
    /joined "hello" (#\d+) .* "hello" \1 entered/,
    /OPERAND STACK "hello" (#\d+) "hello" \1 /,
    /OPERAND STACK "hello" (#\d+) "hello" (?!\1 )/,
    /copy "hello" (#\d+) OPERAND STACK "hello" (?!\1 )(#\d+) "hello" \2 /,
  ],
  TwoFrames: [
    /main pc 0/,
    /OPERAND STACK 1 2/,
    /add pc 0 LOCALS 0 a 1 1 b 2 .*main pc 2/,
    /add pc 2 .* OPERAND STACK 1 2/,
    /add pc 3 .* OPERAND STACK 3/,
    /2 sum 3 OPERAND STACK TwoFrames.main/,
    /depth 1 TwoFrames.main pc 5 .* OPERAND STACK 3/,
  ],
  UnsafeMemory: [
    /main pc 0/,
    /OPERAND STACK ArrayList #\d+ \d{10,} second half/,
    /Direct memory 64.\d MiB/,
    /Direct memory 0 B/,
  ],
};

for (const file of readdirSync("examples/lessons")) {
  const name = file.replace(".json", "");
  test(name, async () => {
    const { steps } = JSON.parse(readFileSync(`examples/lessons/${file}`, "utf8"));
    const vm = await Vm.serving("--lesson", `examples/${name}.java`);
    await vm.stopped();
    const { page, problems } = await open(vm);
    for (const index of steps.keys()) {
      if (index > 0) await nextStep(page);
      await screenshot(page, `${name}-${index + 1}`);
      await shows(page.locator("main"), EXPECTED[name]?.[index] ?? assert.fail(`step ${index + 1} has no check`));
      assert.equal(await page.locator(".strayed").count(), 0);
    }
    assert.deepEqual(problems, []);
    await page.close();
    await vm.stop();
  });
}
