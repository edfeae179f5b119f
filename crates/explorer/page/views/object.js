// One object: its bytes, what each of them is, and what keeps it alive.

import { ask } from "../ask.js";
import { h } from "../dom.js";
import { address, bytes, count, withoutPackages } from "../format.js";
import { phrase, t } from "../language.js";
import {
  card,
  chip,
  classLink,
  facts,
  note,
  numberIn,
  route,
  scroll,
  table,
  value,
  walk,
  walkButton,
} from "../widgets.js";
import { path } from "./heap.js";

/** @import { JavaObject, Layout, Part, View } from "../types.js" */

/** Objects are aligned to this many bytes, and are drawn in rows of as many. */
const WORD = 8;

/** @type {View} */
export async function objectView(context) {
  const [id, from] = [numberIn(context.parameters, "id") ?? 0, numberIn(context.parameters, "from") ?? 0];
  const layout = await ask("object", { id, from });
  const { object, parts } = layout;
  const summary = facts([
    ["class", classLink(object.class)],
    ["size", bytes(object.size ?? 0)],
    ["space", h(`span.legend.${object.space}`, t(`space.${object.space}`))],
    ["address", h("code", address(object.address))],
    ["ageLabel", object.space !== "old" && object.age],
  ]);
  const list = table({ total: parts.length, rows: parts }, [
    ["offset", ({ offset }) => offset, "number.faint"],
    ["part", (part) => h(`span.legend.part-${part.kind}`, name(part))],
    ["kind", (part) => (part.type ? withoutPackages(part.type) : `${part.bytes.length} B`), "faint"],
    ["value", (part) => meaning(part, object), "wide"],
  ]);
  const root = await walk(context, "path", { id }, (hops) => (hops.length ? scroll(path(hops)) : note(t("path.none"))));
  return [
    card(
      "bytes",
      chip(object),
      pager(layout, from),
      summary,
      scroll(h("div.words", words(parts))),
      h("p.caption", t("bytes.caption")),
    ),
    h("div.pile", card("parts", t("parts"), null, scroll(list)), card("root", t("path"), walkButton(), root)),
  ];
}

/** @param {Part} part */
function name(part) {
  return part.name ?? t(`part.${part.kind}`);
}

/**
 * @param {Part} part
 * @param {JavaObject} object
 */
function meaning(part, object) {
  if (part.value)
    return [
      value(part.value),
      part.kind !== "field" && part.kind !== "element" && h("span.faint", ` ${t(`part.${part.kind}`)}`),
    ];
  if (part.kind === "class") return phrase("part.class.detail", { class: classLink(object.class), age: object.age });
  if (part.state) return phrase(`lock.${part.state}`, { detail: part.detail });
  return part.kind === "length" && h("span.value", object.length);
}

/**
 * The parts, in rows of one word. Only padding can cross from one row into the next.
 * @param {Part[]} parts
 */
function words(parts) {
  /** @type {Map<number, Element[]>} */
  const rows = new Map();
  for (const part of parts) {
    for (let done = 0; done < part.bytes.length;) {
      const offset = part.offset + done;
      const piece = part.bytes.slice(done, done + WORD - (offset % WORD));
      const digits = piece.map((byte) => h(byte ? "span" : "span.zero", byte.toString(16).padStart(2, "0")));
      const style = `grid-column: ${2 + (offset % WORD)} / span ${piece.length}`;
      const cell = h(
        `div.part.part-${part.kind}`,
        { style, title: name(part) },
        h("div.hex", digits),
        h("div.part-name", name(part)),
      );
      const start = offset - (offset % WORD);
      rows.set(start, [...(rows.get(start) ?? []), cell]);
      done += piece.length;
    }
  }
  return [...rows].map(([start, cells]) => h("div.word", h("span.gutter", `+${start}`), cells));
}

/**
 * @param {Layout} layout
 * @param {number} from
 */
function pager({ object, total, pageSize }, from) {
  const to = Math.min(from + pageSize, total);
  const link = (/** @type {number} */ from, /** @type {string} */ text) =>
    h("a", { href: route("object", { id: object.id, from }) }, text);
  return (
    total > pageSize && [
      from > 0 && link(Math.max(0, from - pageSize), t("previous")),
      h("span", `${count(from)}–${count(to - 1)} / ${count(total)}`),
      to < total && [link(to, t("next")), link(total - 1 - ((total - 1) % pageSize), t("last"))],
    ]
  );
}
