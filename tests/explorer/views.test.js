// Each view, in a browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, afterEach, test } from "node:test";
import { TENURE, Vm, closeAll, open, screenshot, shows } from "./support.js";

after(closeAll);

const MARKUP = /<img src=x onerror=alert\(1\)>/;

const vm = await Vm.serving("--explore", "--textbook", "-Xmx32m", "-Xmn10m", "tests/explorer/Subject.java");
await vm.printed("ready");
const { page, problems } = await open(vm);
afterEach(() => assert.deepEqual(problems, []));

test("the map has the spaces, the collections, the ages and the accounts", async () => {
  await shows(
    page.locator(".space"),
    /^Old .* \/ 22.0 MiB \| Eden .* \/ 8.0 MiB \| Survivor 0 .* \/ 1.0 MiB \| Survivor 1/,
  );
  await shows(page.locator(".area.direct"), /3.0 MiB/);
  const { minor, full } = await vm.ask("overview", { since: 0 });
  assert.ok(minor.count > 5 && full.count === 1);
  assert.equal(await page.locator(".collections tbody tr").count(), minor.count + 1);
  assert.equal(await page.locator(".chart .tick").count(), minor.count + 1);
  await shows(page.locator(".collections tr:has(.full)"), /full System.gc\(\)/);
  assert.ok((await page.locator(".ages .bar").count()) > 0);
  await shows(page.locator(".accounts"), /Java heap .* Remainder/);
  await screenshot(page, "memory");
});

test("a thread's frames show their counters and their locals, and its name stays text", async () => {
  await page.keyboard.press("2");
  await page.locator(".threads a", { hasText: MARKUP }).click();
  await shows(
    page.locator(".frame:has(.slots)"),
    /pc 1 .* 0 answer 42 1 wide 1099511627776 2 second half 3 latch CountDownLatch/,
  );
  await shows(page.locator(".source [aria-current=true]"), /latch.await\(\);/);
  await shows(page.locator(".bytecode [aria-current=true]"), /^1 invokevirtual #\d+ void CountDownLatch.await\(\)/);
  assert.equal(await page.locator("main img").count(), 0);
  await screenshot(page, "threads");
  await page.locator(".frame-head", { hasText: "Unsafe.park" }).click();
  await shows(page.locator(".bytecode"), /no bytecode/);
});

test("a class's pool shows which entries have been resolved", async () => {
  await page.keyboard.press("3");
  await shows(page.locator(".loaders"), /'bootstrap' .* 'app'/);
  await page.keyboard.press("/");
  await page.keyboard.type("subj");
  await shows(page.locator(".classes li"), /^Subject \| Subject\$\$Lambda.* \| Subject\$Order$/);
  await page.keyboard.press("Tab");
  await shows(page.locator(".pool tr", { hasText: "never thrown" }), /String "never thrown" not yet$/);
  await shows(page.locator(".pool tr", { hasText: '"ready"' }), /String "ready" "ready" #\d+$/);
  await shows(page.locator(".statics"), /List hoard ArrayList/);
  await screenshot(page, "classes");
  await page.locator(".class a", { hasText: "linger" }).click();
  await shows(page.locator(".bytecode .line"), /^0 aload_3 \| 1 invokevirtual/);
});

test("an object is drawn as header, fields and padding, with its path from a root", async () => {
  await page.locator(".statics .chip", { hasText: "Subject$Order" }).click();
  await shows(
    page.locator(".word"),
    /^\+0 .* class word 00 00 00 00 lock word \| \+8 88 77 66 55 44 33 22 11 id \| \+16 .* customer 07 flags 00 00 00 padding$/,
  );
  await shows(page.locator(".parts"), MARKUP);
  await shows(page.locator(".path li"), /order Subject\$Order #\d+$/);
  await screenshot(page, "object");
});

test("the largest retainer is the hoard, and a long array is paged", async () => {
  await page.keyboard.press("4");
  await shows(
    page.locator(".retainer-list > li").first(),
    /^3.8 MiB .*hoard ArrayList .* byte\[65536\] #\d+ one of 60/,
  );
  await screenshot(page, "retainers");
  await page.locator(".histogram a", { hasText: /^byte\[\]$/ }).click();
  await page.locator(".instances .chip").first().click();
  await page.getByRole("link", { name: "Last" }).click();
  await shows(page.locator(".parts tbody tr").last(), /^65551 \[65535\] 1 B 0$/);
});

test("the string table can be searched", async () => {
  await page.keyboard.press("5");
  await page.locator(".strings-view input").fill("onerror");
  await shows(page.locator("tbody .label"), new RegExp(`^"${MARKUP.source}"$`));
  await page.locator(".strings-view input").fill("");
  await shows(page.locator(".more"), /and [\d,]+ more/);
  await screenshot(page, "strings");
  await page.locator("main").focus();
});

test("direct buffers are listed", async () => {
  await page.keyboard.press("6");
  await shows(page.locator(".buffers-view tbody tr").first(), /^DirectByteBuffer #\d+ direct 0x[0-9a-f]+ 3.0 MiB$/);
  await screenshot(page, "buffers");
});

test("language and theme follow the browser, and can be changed", async () => {
  const { page } = await open(vm, { locale: "zh-TW", colorScheme: "dark" });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await shows(page.locator("nav"), /記憶體 1 執行緒/);
  assert.equal(await background(), "rgb(13, 16, 23)");
  await screenshot(page, "memory-dark");
  await page.selectOption("header select", "zh-Hans");
  await page.click(".theme");
  await page.reload();
  await shows(page.locator("nav"), /内存 1 线程/);
  assert.equal(await background(), "rgb(244, 245, 248)");
  await page.close();
});

test("asking by process id gives the address that is served already", () => {
  assert.equal(execFileSync(TENURE, ["--explore", `${vm.process.pid}`], { encoding: "utf8" }), `${vm.address}\n`);
});

test("the page keeps its last picture when the process ends", async () => {
  vm.process.stdin.end();
  await shows(page.locator(".pulse"), /The process has ended/);
  await shows(page.locator("main"), /DirectByteBuffer/);
  assert.equal(vm.stderr, `Explorer: ${vm.address}\n`);
});
