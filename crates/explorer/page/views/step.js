// Walking the program: the controls, and everything that a step can change.

import { ask } from "../ask.js";
import { h, redraw } from "../dom.js";
import { phrase, t } from "../language.js";
import { card, chip, forgetWalks, note, numberIn, route, scroll } from "../widgets.js";
import { staticsTable } from "./classes.js";
import { bytecodeCard, sourceCard } from "./code.js";
import { frameList } from "./frames.js";
import { journalCard } from "./journal.js";
import { spaces } from "./spaces.js";

/** @import { Command, Frame, Goal, SourceLine, Stop, View } from "../types.js" */
/** @import { Breakpoints } from "./code.js" */

/**
 * The buttons in their groups, each with its goal and its key.
 * @type {[Extract<Goal, string>, string][][]}
 */
const CONTROLS = [
  [
    ["bytecode", "B"],
    ["into", "I"],
    ["over", "O"],
    ["out", "U"],
  ],
  [
    ["collection", "G"],
    ["exception", "E"],
    ["end", "R"],
  ],
];

/** @type {Map<string, SourceLine>} */
const marked = new Map();
let entersLibrary = false;
/** @type {Stop["phase"] | undefined} */
let phase;
/** Commands go out one after another, so that keys pressed in a hurry all count. */
let queue = Promise.resolve();

/** @type {Breakpoints} */
const breakpoints = {
  has: (line) => marked.has(JSON.stringify(line)),
  toggle(line) {
    if (!marked.delete(JSON.stringify(line))) marked.set(JSON.stringify(line), line);
    redraw();
  },
};

/** Whether the program was running when the page last looked. */
export function isRunning() {
  return phase === "running";
}

/**
 * Lets the program go on, and gives its state a moment later.
 * @param {Command} command
 */
export async function proceed(command) {
  const stop = await ask("step", { command });
  phase = stop.phase;
  forgetWalks();
  return stop;
}

/** @param {Goal} goal */
function go(goal) {
  queue = queue
    .then(async () => {
      await proceed({ goal, breakpoints: [...marked.values()], entersLibrary });
      if (location.hash.startsWith("#step?")) history.replaceState(null, "", route("step"));
    })
    // A process that has ended is for the next drawing to report.
    .then(redraw, redraw);
}

/** @type {View} */
export async function stepView({ parameters }) {
  const depth = numberIn(parameters, "frame") ?? 0;
  const stop = await ask("stop", { frame: depth });
  phase = stop.phase;
  const frame = stop.thread?.frames.rows[depth];
  const death = stop.journal.events.find((event) => event.kind === "uncaught");
  const idle = card("idle", t(`phase.${phase}`), null, [
    death && [
      h("p.caption", phrase("event.uncaught", { object: chip(death.object) })),
      scroll(h("pre.trace", death.trace.join("\n"))),
    ],
    note(t(`phase.${phase}.detail`)),
  ]);
  return [
    toolbar(stop, frame),
    frame ? [await sourceCard(frame, breakpoints), await bytecodeCard(frame.class.id, frame.method, frame)] : idle,
    stackCard(stop, depth),
    journalCard(stop.journal, stop.number),
    card("followed", t("heap"), t("followed.caption"), scroll(spaces(stop.heap, stop.followed))),
  ];
}

/**
 * @param {Extract<Goal, string>} goal
 * @param {string} key
 * @param {boolean} isEnabled
 */
function button(goal, key, isEnabled) {
  const attributes = { "aria-keyshortcuts": key, "aria-disabled": !isEnabled, onclick: () => isEnabled && go(goal) };
  return h("button", attributes, t(`go.${goal}`), h("kbd", { "aria-hidden": true }, key));
}

/**
 * @param {Stop} stop
 * @param {Frame} [frame] the one that is shown
 */
function toolbar({ phase, thread }, frame) {
  const groups = CONTROLS.map((group) =>
    h(
      "div.group",
      group.map(([goal, key]) => button(goal, key, phase === "held")),
    ),
  );
  const onchange = () => (entersLibrary = !entersLibrary);
  const top = thread?.frames.rows[0];
  const status = top
    ? phrase("phase.held.detail", { thread: thread.name, code: h("code", top.mnemonic) })
    : t(`phase.${phase}`);
  const [file, line] = [frame?.file, frame?.line];
  return h("div.toolbar", { role: "group", "aria-label": t("view.step") }, [
    groups,
    h("div.group", phase === "ended" ? button("exit", "X", true) : button("pause", "P", phase === "running")),
    h("label", h("input", { type: "checkbox", checked: entersLibrary, onchange }), t("go.library")),
    h("button", {
      hidden: true,
      "aria-keyshortcuts": "M",
      onclick: () => file && line && breakpoints.toggle({ file, line }),
    }),
    h(`span.status.${phase}`, { role: "status" }, status),
  ]);
}

/**
 * @param {Stop} stop
 * @param {number} depth
 */
function stackCard({ thread, statics }, depth) {
  const content = thread && [
    frameList(thread.frames, depth, (frame) => route("step", { frame })),
    statics && statics.total > 0 && [h("h3", t("statics")), staticsTable(statics)],
  ];
  return card("stack", t("stack"), thread && phrase("frames", { count: thread.frames.total }), scroll(content));
}
