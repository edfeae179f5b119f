// What the explorer's tests share: a VM to look at, and a browser.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

/** @import { Browser, BrowserContextOptions, Locator, Page } from "playwright-core" */
/** @import { Questions } from "../../crates/explorer/page/types.js" */

const TARGET = process.env.CARGO_TARGET_DIR ?? "target";
export const TENURE = process.env.TENURE ?? path.join(TARGET, "debug/tenure");
process.env.TENURE_CACHE = "off";
const SCREENSHOTS = path.join(TARGET, "screenshots");
/** This only keeps a failure from hanging. */
const TIME_LIMIT = 120_000;

/** @type {(() => unknown)[]} */
const cleanups = [];

/** Ends every process that has been started. */
export async function closeAll() {
  for (const cleanup of cleanups.reverse()) await cleanup();
}

/** A process of Tenure, which ends with the tests. */
export class Vm {
  stdout = "";
  stderr = "";
  /** The page's address. */
  address = "";

  /** @param {string[]} words */
  constructor(words) {
    this.process = spawn(TENURE, words);
    this.ended = once(this.process, "close");
    for (const stream of /** @type {const} */ (["stdout", "stderr"])) {
      createInterface(this.process[stream]).on("line", (line) => (this[stream] += `${line}\n`));
    }
    cleanups.push(() => this.stop());
  }

  /**
   * Starts one that serves the page.
   * @param {...string} words
   */
  static async serving(...words) {
    const vm = new Vm(words);
    vm.address = await eventually(() => {
      assert.equal(vm.process.exitCode, null, vm.stderr);
      return vm.stderr.match(/^Explorer: (\S+)/m)?.[1];
    });
    return vm;
  }

  /** @param {string} line */
  printed(line) {
    return eventually(() => this.stdout.includes(`${line}\n`));
  }

  /**
   * @template {keyof Questions} Name
   * @param {Name} name
   * @param {Questions[Name][0]} parameters
   * @returns {Promise<Questions[Name][1]>}
   */
  async ask(name, parameters) {
    const body = JSON.stringify({ ask: name, ...parameters });
    const response = await fetch(`${this.address}ask`, { method: "POST", body });
    if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`);
    return response.json();
  }

  /**
   * Lets the program go on, and waits for it to stop.
   * @param {Questions["step"][0]["command"]} command
   */
  async step(command) {
    await this.ask("step", { command });
    return this.stopped();
  }

  stopped() {
    return eventually(async () => {
      const stop = await this.ask("stop", { frame: 0 });
      return stop.phase !== "running" && stop;
    });
  }

  /** Gives the exit status. */
  async stop() {
    this.process.kill();
    return (await this.ended)[0];
  }
}

/**
 * Tries until there is a result.
 * @template Result
 * @param {() => Promise<Result | false | undefined> | Result | false | undefined} attempt
 * @returns {Promise<Result>}
 */
export async function eventually(attempt) {
  for (const started = Date.now(); Date.now() - started < TIME_LIMIT;) {
    const result = await attempt();
    if (result) return result;
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
  throw new Error(`It never happened: ${attempt}`);
}

/** @type {Promise<Browser> | undefined} */
let browser;

function launch() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const launched = chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  cleanups.push(async () => (await launched).close());
  return launched;
}

/**
 * Opens a VM's page. `problems` collects its script errors, and whatever it asks of another server.
 * @param {Vm} vm
 * @param {BrowserContextOptions} [options]
 */
export async function open(vm, options) {
  browser ??= launch();
  const page = await (await browser).newPage({ viewport: { width: 1440, height: 860 }, locale: "en", ...options });
  page.setDefaultTimeout(TIME_LIMIT);
  /** @type {string[]} */
  const problems = [];
  page.on("pageerror", (error) => problems.push(String(error)));
  page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && problems.push(message.text()));
  page.on("request", (request) => request.url().startsWith(vm.address) || problems.push(request.url()));
  await page.goto(vm.address);
  await page.waitForSelector(".view .card");
  return { page, problems };
}

/**
 * Waits until the text of what a locator finds, joined by ` | `, matches; and gives the match.
 * @param {Locator} locator
 * @param {RegExp} pattern
 */
export async function shows(locator, pattern) {
  let text = "";
  const attempt = async () => {
    text = (await locator.allInnerTexts()).join(" | ").replace(/\s+/g, " ");
    return text.match(pattern) ?? undefined;
  };
  return eventually(attempt).catch(() => assert.fail(`${locator} shows "${text}", not ${pattern}`));
}

/**
 * Leaves a picture for people to look at.
 * @param {Page} page
 * @param {string} name
 */
export async function screenshot(page, name) {
  mkdirSync(SCREENSHOTS, { recursive: true });
  await page.screenshot({ path: path.join(SCREENSHOTS, `${name}.png`), animations: "disabled" });
}

/**
 * Presses a lesson's "next", and waits for that step.
 * @param {Page} page
 */
export async function nextStep(page) {
  const step = Number(await page.getAttribute(".lesson", "data-step")) + 1;
  await page.keyboard.press("n");
  await page.waitForSelector(`body:has(main[aria-busy=false]) .lesson[data-step="${step}"][aria-busy=false]`);
}
