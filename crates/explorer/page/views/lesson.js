// The guided lesson, above whichever view it has chosen.

import { ask } from "../ask.js";
import { h, redraw } from "../dom.js";
import { prose, t } from "../language.js";
import { proceed } from "./step.js";

/** @import { Lesson, Overview, Stop } from "../types.js" */

const POLL_INTERVAL = 100;

/** @type {Promise<Lesson | null> | undefined} */
let loading;
/** The step being read. The program cannot go back, but the reader can. */
let reading = -1;
let isMoving = false;

/**
 * How far the program has been led. It outlives a reload, as the process does.
 * @param {number} pid
 */
function progress(pid) {
  const key = `lesson ${pid}`;
  return {
    reached: Number(sessionStorage.getItem(key)),
    save: (/** @type {number} */ step) => sessionStorage.setItem(key, String(step)),
  };
}

/** @param {Overview} overview */
export async function lessonBar({ pid }) {
  loading ??= fetch("lesson").then((response) => response.json());
  const lesson = await loading;
  if (!lesson) return null;
  if (reading < 0) {
    reading = progress(pid).reached;
    if (!location.hash) showViewOf(lesson, reading);
  }
  const step = lesson.steps[reading];
  const hasStrayed = !isMoving && !isAt(lesson, reading, await ask("stop", { frame: 0 }));
  const dots = lesson.steps.map((_, index) => h(index <= reading ? "span.done" : "span"));
  /**
   * @param {"previous" | "next"} name
   * @param {string} key
   * @param {number} index
   */
  const button = (name, key, index) => {
    const isEnabled = index in lesson.steps && !isMoving;
    const attributes = {
      "aria-keyshortcuts": key,
      "aria-disabled": !isEnabled,
      onclick: () => isEnabled && turnTo(lesson, index, pid),
    };
    return h(`button.${name}`, attributes, t(name), h("kbd", { "aria-hidden": true }, key));
  };
  return h("section.lesson", { "aria-busy": isMoving, "data-step": reading }, [
    h(
      "div.lesson-title",
      h("span.eyebrow", `${t("lesson")} · ${reading + 1}/${lesson.steps.length}`),
      h("h1", prose(lesson.title)),
      h("div.dots", dots),
    ),
    h(
      "p",
      { "aria-live": "polite" },
      step && prose(step.text),
      hasStrayed && h("b.strayed", ` ${t("lesson.strayed")}`),
    ),
    h("div.group", button("previous", "V", reading - 1), button("next", "N", reading + 1)),
  ]);
}

/**
 * Whether the program is where a step's text expects it. It stops once at its start and once for each move, so any
 * other count means that the reader has stepped it, or has turned back.
 * @param {Lesson} lesson
 * @param {number} index
 * @param {Stop} stop
 */
function isAt({ steps }, index, { number, phase }) {
  const moves = steps.slice(0, index + 1).flatMap((step) => step.run);
  return number === 0 || (number === moves.length + 1 && (phase === "ended") === moves.includes("end"));
}

/**
 * @param {Lesson} lesson
 * @param {number} index
 */
function showViewOf({ steps }, index) {
  history.replaceState(null, "", `#${steps[index]?.view ?? "step"}`);
  dispatchEvent(new Event("hashchange"));
}

/**
 * @param {Lesson} lesson
 * @param {number} index
 * @param {number} pid
 */
async function turnTo(lesson, index, pid) {
  const [step, { reached, save }] = [lesson.steps[index], progress(pid)];
  if (!step || isMoving) return;
  isMoving = true;
  redraw();
  try {
    for (const goal of index > reached ? step.run : []) {
      let { phase } = await proceed({ goal });
      while (phase === "running") {
        await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL));
        ({ phase } = await ask("stop", { frame: 0 }));
      }
    }
    save(Math.max(index, reached));
    reading = index;
    showViewOf(lesson, index);
  } finally {
    isMoving = false;
  }
}
