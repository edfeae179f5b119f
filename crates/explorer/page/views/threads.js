// Threads, frames and program counters.

import { ask } from "../ask.js";
import { h } from "../dom.js";
import { bytes, count } from "../format.js";
import { phrase, t } from "../language.js";
import { badge, card, chip, methodName, more, note, numberIn, route, scroll } from "../widgets.js";
import { bytecodeCard, sourceCard } from "./code.js";
import { frameList } from "./frames.js";

/** @import { Thread, View } from "../types.js" */

/** @type {View} */
export async function threadsView({ parameters }) {
  const threads = await ask("threads", {});
  const wanted = numberIn(parameters, "thread");
  const shown = threads.rows.find(({ id }) => id === wanted) ?? threads.rows.find(({ top }) => top);
  const items = threads.rows.map((thread) => item(thread, thread === shown));
  const list = card("threads", t("view.threads"), count(threads.total), scroll(h("ul.choices", items), more(threads)));
  if (!shown) return list;

  const depth = numberIn(parameters, "frame") ?? (await mostTellingFrame(shown.id));
  const { name, frames, awaits, allocated } = await ask("stack", { thread: shown.id, frame: depth });
  const frame = frames.rows[depth];
  const summary = [
    phrase("frames", { count: count(frames.total) }),
    allocated != null && phrase("thread.allocated", { size: bytes(allocated) }),
  ].map((part) => h("span", part));
  return [
    list,
    card("stack", name, summary, [
      awaits && h("p.caption", phrase("thread.awaits", { object: chip(awaits) })),
      frames.total === 0 && note(t("none")),
      scroll(frameList(frames, depth, (frame) => route("threads", { thread: shown.id, frame }))),
    ]),
    frame && h("div.pile", await sourceCard(frame), await bytecodeCard(frame.class.id, frame.method, frame)),
  ];
}

/**
 * The depth of the program's own newest frame, or else of the newest that has bytecode.
 * @param {number} thread
 */
async function mostTellingFrame(thread) {
  const { rows } = (await ask("stack", { thread, frame: 0 })).frames;
  const frame = rows.find(({ isLibrary, bci }) => !isLibrary && bci != null) ?? rows.find(({ bci }) => bci != null);
  return frame ? rows.indexOf(frame) : 0;
}

/**
 * @param {Thread} thread
 * @param {boolean} isShown
 */
function item({ id, name, isDaemon, isVirtual, state, top }, isShown) {
  const content = [
    h(
      "span.row",
      h("b.name", name || `#${id}`),
      isDaemon && h("span.faint", t(isVirtual ? "thread.virtual" : "thread.daemon")),
      badge(state.toLowerCase(), state),
    ),
    top && h("span.row.faint", methodName(top), top.bci != null && h("span.pc", `pc ${top.bci}`)),
  ];
  return h("li", h("a", { href: route("threads", { thread: id }), "aria-current": isShown }, content));
}
