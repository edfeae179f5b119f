// The page's frame: which view is shown, when it is drawn again, and the keys that work everywhere.

import { Gone, Unreachable, ask, takeCost } from "./ask.js";
import { h, redraw, update } from "./dom.js";
import { duration } from "./format.js";
import { LANGUAGES, language, setLanguage, t } from "./language.js";
import { buffersView } from "./views/buffers.js";
import { classesView } from "./views/classes.js";
import { heapView } from "./views/heap.js";
import { lessonBar } from "./views/lesson.js";
import { memoryView } from "./views/memory.js";
import { objectView } from "./views/object.js";
import { isRunning, stepView } from "./views/step.js";
import { stringsView } from "./views/strings.js";
import { threadsView } from "./views/threads.js";
import { latestCollection, record } from "./views/timeline.js";
import { badge, forgetWalks, note, route } from "./widgets.js";

/** @import { Child, Overview, View } from "./types.js" */

/** @satisfies {Record<string, View>} */
const VIEWS = {
  step: stepView,
  memory: memoryView,
  threads: threadsView,
  classes: classesView,
  heap: heapView,
  strings: stringsView,
  buffers: buffersView,
  object: objectView,
};
/** @typedef {keyof typeof VIEWS} ViewName */

/** The page waits this many times as long as its questions took, which bounds its share of the VM's time. */
const PATIENCE = 50;
const LEAST_PAUSE = 1000;
const LEAST_PAUSE_WHILE_STEPPING = 200;

const [header, aside, main] = /** @type {[HTMLElement, HTMLElement, HTMLElement]} */ ([...document.body.children]);
/** @type {Overview | undefined} */
let overview;
let hasEnded = false;
let drawing = 0;
let timer = 0;

/** @returns {ViewName[]} */
function tabs() {
  const names = /** @type {ViewName[]} */ (Object.keys(VIEWS));
  return names.filter((name) => name !== "object" && (name !== "step" || overview?.isStepping));
}

function currentRoute() {
  const [wanted, query] = location.hash.slice(1).split("?");
  const name = [...tabs(), /** @type {const} */ ("object")].find((name) => name === wanted) ?? tabs()[0] ?? "memory";
  return { name, parameters: new URLSearchParams(query) };
}

/** Draws the page. A drawing that starts meanwhile takes over. */
async function draw() {
  const mine = ++drawing;
  clearTimeout(timer);
  main.ariaBusy = "true";
  /** @type {Child} */
  let content;
  /** @type {Child} */
  let lesson;
  try {
    overview = await ask("overview", { since: latestCollection() });
    record(overview);
    const { name, parameters } = currentRoute();
    content = h(`div.view.${name}-view`, { "data-key": name }, await VIEWS[name]({ parameters, overview }));
    lesson = overview.isStepping && (await lessonBar(overview));
    hasEnded = false;
  } catch (error) {
    hasEnded = error instanceof Unreachable;
    content = h("div.view", note(error instanceof Gone ? t("gone") : String(error)));
  }
  if (mine !== drawing) return;
  main.ariaBusy = "false";
  update(header, headerContent());
  // The last picture of a process that has ended is worth more than an error.
  if (hasEnded) return;
  if (lesson) update(aside, lesson);
  update(main, content);
  const least = isRunning() ? LEAST_PAUSE_WHILE_STEPPING : LEAST_PAUSE;
  timer = window.setTimeout(() => document.hidden || draw(), Math.max(least, PATIENCE * takeCost()));
}

function headerContent() {
  const { name: shown } = currentRoute();
  const links = tabs().map((name, index) => {
    const isCurrent = name === (shown === "object" ? "heap" : shown);
    const attributes = { href: route(name), "aria-current": isCurrent ? "page" : null, "aria-keyshortcuts": index + 1 };
    return h("a", attributes, t(`view.${name}`), h("kbd", { "aria-hidden": true }, index + 1));
  });
  const command = overview?.command ?? "";
  document.title = `${command.split(" ")[0]} · Tenure`;
  return [
    h("div.brand", h("img", { src: "icon.svg", alt: "" }), "Tenure"),
    h("nav", { "aria-label": t("views") }, links),
    h("div.process", [
      h("span.command", { title: `${command}\nJDK ${overview?.jdk}` }, command),
      overview?.isTextbook && badge("plain", t("textbook")),
      h("span.faint", `pid ${overview?.pid ?? ""} · ${duration(overview?.uptime ?? 0)}`),
      h(
        `span.pulse.${hasEnded ? "ended" : "live"}`,
        { role: "status" },
        t(hasEnded ? "process.ended" : "process.live"),
      ),
    ]),
    languageMenu(),
    h("button.theme", { onclick: switchTheme, "aria-label": t("theme"), title: t("theme") }),
  ];
}

function languageMenu() {
  /** @param {Event} event */
  const onchange = (event) => {
    localStorage.setItem("language", /** @type {HTMLSelectElement} */ (event.target).value);
    applySettings();
    redraw();
  };
  const options = LANGUAGES.map(([tag, name]) => h("option", { value: tag, selected: tag === language() }, name));
  return h("select", { onchange, "aria-label": t("language") }, options);
}

function switchTheme() {
  localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  applySettings();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applySettings() {
  setLanguage(localStorage.getItem("language"));
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? (prefersDark.matches ? "dark" : "light");
}

/**
 * A key presses the control that names it in `aria-keyshortcuts`, and `/` goes to the search field.
 * @param {KeyboardEvent} event
 */
function pressKey(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input[type=search], select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const selector = event.key === "/" ? "input[type=search]" : `[aria-keyshortcuts="${CSS.escape(event.key)}" i]`;
  const control = document.querySelector(selector);
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  if (event.key === "/") control.focus();
  else control.click();
}

addEventListener("keydown", pressKey);
addEventListener("redraw", draw);
addEventListener("hashchange", async () => {
  forgetWalks();
  await draw();
  // The link that was followed may be gone, and the focus with it.
  if (document.activeElement === document.body) main.focus({ preventScroll: true });
});
document.addEventListener("visibilitychange", () => document.hidden || draw());
prefersDark.addEventListener("change", applySettings);
applySettings();
await draw();
