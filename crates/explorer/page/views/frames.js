// A thread's stack: each frame's program counter, locals and operands.

import { h } from "../dom.js";
import { t } from "../language.js";
import { badge, methodName, more, value } from "../widgets.js";

/** @import { Frame, Rows, Value } from "../types.js" */

/**
 * The frames, newest first.
 * @param {Rows<Frame>} frames
 * @param {number} selected
 * @param {(depth: number) => string} routeFor
 */
export function frameList(frames, selected, routeFor) {
  const items = frames.rows.map((frame, depth) => {
    const key = `${frames.total - depth}/${frame.class.id}/${frame.method}`;
    const head = h("a.frame-head", { href: routeFor(depth), "aria-current": depth === selected }, [
      methodName(frame),
      frame.mode !== "interpreted" && badge(frame.mode, t(`mode.${frame.mode}`)),
      frame.bci != null && h("span.pc", "pc ", h("b", frame.bci)),
    ]);
    return h(`li.frame.${frame.isLibrary ? "library" : ""}`, { "data-key": key }, head, slots(frame));
  });
  return [h("ol.frames", items), more(frames)];
}

/** @param {Frame} frame */
function slots({ locals, operands, maxStack = 0 }) {
  if (!locals || !operands) return null;
  const free = Array.from({ length: Math.min(maxStack - operands.total, 4) }, () => h("li.slot.free"));
  return h("div.slots", [
    h("div", h("h3", t("locals")), h("ol.locals", locals.rows.map(local)), more(locals)),
    h("div", h("h3", t("operands")), h("ol.operands", operands.rows.map(operand), free), more(operands)),
  ]);
}

/**
 * A slot flashes when what it holds changes, because it is then another element.
 * @param {Value} content
 */
function keyed(content) {
  return { "data-key": `${content.type}/${content.object?.id ?? content.text}`, title: content.type };
}

/**
 * @param {Value} content
 * @param {number} index
 */
function local(content, index) {
  const classes = content.type === "unused" ? "li.slot.free" : "li.slot";
  return h(classes, keyed(content), h("span.index", index), h("span.local-name", content.name), value(content));
}

/** @param {Value} content */
function operand(content) {
  return h("li.slot", keyed(content), value(content));
}
