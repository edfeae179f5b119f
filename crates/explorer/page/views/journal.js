// What the VM did for the program between the last two stops.

import { h } from "../dom.js";
import { address, bytes, count, duration } from "../format.js";
import { named, phrase, t } from "../language.js";
import { card, chip, classLink, note, scroll } from "../widgets.js";
import { entryText } from "./code.js";

/** @import { Child, Happening, JavaObject, Journal } from "../types.js" */

/**
 * @param {Journal} journal
 * @param {number} stop its number
 */
export function journalCard({ events, omitted, byLibrary }, stop) {
  const items = events.map((event, index) => {
    const isLast = index === events.length - 1;
    const times = event.count > 1 && h("span.times", phrase("alike", { count: count(event.count - 1) }));
    return h(`li.event.${event.kind}`, { "data-reveal": isLast && stop }, describe(event, times, isLast));
  });
  const remarks = [
    omitted > 0 && phrase("more", { count: count(omitted) }),
    byLibrary.objects > 0 &&
      phrase("journal.library", { count: count(byLibrary.objects), size: bytes(byLibrary.bytes) }),
  ].filter(Boolean);
  const list = [h("ol.events", { "data-key": stop }, items), remarks.map((remark) => h("p.more", remark))];
  return card("journal", t("journal"), null, items.length + remarks.length ? scroll(list) : note(t("journal.quiet")));
}

/** @param {JavaObject} object */
function where({ space }) {
  return h(`span.legend.${space}`, t(`space.${space}`));
}

/**
 * @param {Happening} event
 * @param {Child} times
 * @param {boolean} isLast
 * @returns {Child}
 */
function describe(event, times, isLast) {
  switch (event.kind) {
    case "loaded":
    case "initialized":
      return [phrase(`event.${event.kind}`, { class: classLink(event.class) }), times];
    case "resolved":
      return [phrase("event.resolved", { index: event.entry.index, entry: h("code", entryText(event.entry)) }), times];
    case "allocated":
    case "created": {
      const { object, size } = event;
      const line = phrase(`event.${event.kind}`, { object: chip(object), size: bytes(size), space: where(object) });
      return [line, times, event.kind === "created" && isLast && !times && creation(object, size)];
    }
    case "collected": {
      const { kind, cause, pause } = event.collection;
      const line = phrase(`event.collected.${kind}`, { cause: named("cause", cause), pause: duration(pause) });
      return [line, times, h("ul.moves", event.moves.map(move))];
    }
    default:
      return [phrase(`event.${event.kind}`, { object: chip(event.object) }), times];
  }
}

/**
 * The steps by which an object came to be.
 * @param {JavaObject} object
 * @param {number} size
 */
function creation(object, size) {
  const isArray = object.length != null;
  const steps = [
    phrase("creation.class", { class: classLink(object.class) }),
    phrase("creation.memory", { size: bytes(size), address: h("code", address(object.address)) }),
    t("creation.zero"),
    t(isArray ? "creation.arrayHeader" : "creation.header"),
    !isArray && phrase("creation.constructor"),
  ];
  return h(
    "ol.creation",
    steps.filter(Boolean).map((step) => h("li", step)),
  );
}

/** @param {{ from: JavaObject, to: JavaObject | null }} move */
function move({ from, to }) {
  const age = to && to.space !== "old" && h("span.age", phrase("age", { age: to.age }));
  const destination = to ? [where(to), h("code.faint", address(to.address)), age] : h("span.freed", t("freed"));
  return h(to ? "li" : "li.dead", chip(to ?? from), where(from), h("span.faint", "→"), destination);
}
