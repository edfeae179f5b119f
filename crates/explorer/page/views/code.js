// A method's source and bytecode, with the place that a frame is at.

import { ask, askOnce } from "../ask.js";
import { h } from "../dom.js";
import { withoutPackages } from "../format.js";
import { phrase, t } from "../language.js";
import { card, classLink, note, scroll } from "../widgets.js";

/** @import { Child, Instruction, Place, PoolEntry, SourceLine } from "../types.js" */
/** @import { Key } from "../language.js" */
/** @typedef {{ has: (line: SourceLine) => boolean, toggle: (line: SourceLine) => void }} Breakpoints */

const KEYWORDS =
  "abstract|assert|boolean|break|byte|case|catch|char|class|continue|default|do|double|else|enum|extends|false|final|" +
  "finally|float|for|if|implements|import|instanceof|int|interface|long|native|new|null|package|private|protected|" +
  "public|record|return|short|static|super|switch|synchronized|this|throws?|true|try|var|void|volatile|while|yield";
const TOKENS = new RegExp(
  String.raw`(?<comment>//.*|/\*.*?(?:\*/|$)|^\s*\*(?:\s.*|/|$))|(?<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+')|` +
    String.raw`\b(?<keyword>${KEYWORDS})\b|\b(?<literal>\d[\w.]*)`,
  "g",
);
/** Of a long file, this many lines are drawn on each side of the current one. */
const CONTEXT = 150;

/**
 * What each family of bytecodes does. The first pattern that matches counts.
 * @type {[RegExp, Key][]}
 */
const FAMILIES = [
  [/^(.const_|[bs]ipush)/, "op.constant"],
  [/^ldc/, "op.ldc"],
  [/^.load/, "op.load"],
  [/^.store/, "op.store"],
  [/^.aload/, "op.arrayLoad"],
  [/^.astore/, "op.arrayStore"],
  [/^iinc/, "op.increment"],
  [/^(pop|dup|swap)/, "op.shuffle"],
  [/^(if|.*switch)/, "op.branch"],
  [/^(goto|jsr|ret$)/, "op.jump"],
  [/return$/, "op.return"],
  [/^get/, "op.get"],
  [/^put/, "op.put"],
  [/^invokedynamic/, "op.dynamic"],
  [/^invoke/, "op.invoke"],
  [/^new$/, "op.new"],
  [/newarray$/, "op.newArray"],
  [/^athrow/, "op.throw"],
  [/^(checkcast|instanceof)/, "op.typeTest"],
  [/^monitor/, "op.monitor"],
  [/^nop/, "op.nothing"],
  [/./, "op.compute"],
];

/** @param {string} line */
function highlighted(line) {
  /** @type {Child[]} */
  const pieces = [];
  let end = 0;
  for (const match of line.matchAll(TOKENS)) {
    const kind = Object.entries(match.groups ?? {}).find(([, text]) => text != null)?.[0];
    pieces.push(line.slice(end, match.index), h(`span.${kind}`, match[0]));
    end = match.index + match[0].length;
  }
  return [pieces, line.slice(end)];
}

/**
 * @param {Place} place
 * @param {Breakpoints} [breakpoints] with these, a line's number is a button that sets one
 */
export async function sourceCard(place, breakpoints) {
  const { file, text } = await askOnce("source", { class: place.class.id });
  if (file == null || text == null) return card("source", t("source"), file, note(phrase("source.missing")));
  const first = Math.max(0, Math.floor((place.line ?? 0) / CONTEXT - 1) * CONTEXT);
  const lines = text
    .trimEnd()
    .split(/\r\n?|\n/)
    .slice(first, first + 3 * CONTEXT);
  const rows = lines.map((code, index) => {
    const here = { file, line: first + index + 1 };
    const isCurrent = here.line === place.line;
    const number = breakpoints ? breakpointButton(here, isCurrent, breakpoints) : h("span.gutter", here.line);
    const attributes = { "aria-current": isCurrent, "data-reveal": isCurrent && `${file}:${here.line}` };
    return h("div.line", attributes, number, h("code", highlighted(code)));
  });
  return card("source", t("source"), file, scroll(h("div.listing", rows)));
}

/**
 * A line's number. Tab reaches only the current line's, and the arrow keys the others.
 * @param {SourceLine} line
 * @param {boolean} isCurrent
 * @param {Breakpoints} breakpoints
 */
function breakpointButton(line, isCurrent, breakpoints) {
  /** @param {Event} event */
  const onkeydown = (event) => {
    const [{ key }, row] = [/** @type {KeyboardEvent} */ (event), /** @type {Element} */ (event.target).parentElement];
    if (key !== "ArrowUp" && key !== "ArrowDown") return;
    event.preventDefault();
    (key === "ArrowUp" ? row?.previousElementSibling : row?.nextElementSibling)?.querySelector("button")?.focus();
  };
  const attributes = { "aria-pressed": breakpoints.has(line), title: t("breakpoint"), tabindex: isCurrent ? 0 : -1 };
  return h("button.gutter", { ...attributes, onkeydown, onclick: () => breakpoints.toggle(line) }, line.line);
}

/**
 * @param {number} classId
 * @param {number} index the method's
 * @param {Place} [place] where a frame of it is
 */
export async function bytecodeCard(classId, index, place) {
  const { class: holder, signature, instructions } = await ask("method", { class: classId, index });
  const rows = instructions.map((instruction) => row(instruction, place));
  const family = FAMILIES.find(([pattern]) => pattern.test(place?.mnemonic ?? ""));
  return card("bytecode", t("bytecode"), h("span.name", { title: signature }, classLink(holder)), [
    rows.length ? scroll(h("div.listing", rows)) : note(t("bytecode.none")),
    family && h("p.caption", h("code", place?.mnemonic), " ", phrase(family[1])),
  ]);
}

/**
 * @param {Instruction} instruction
 * @param {Place} [place]
 */
function row({ bci, line, mnemonic, operands, entry }, place) {
  const isCurrent = bci === place?.bci;
  const attributes = {
    "aria-current": isCurrent,
    "data-reveal": isCurrent && `${place?.class.id}/${place?.method}/${bci}`,
  };
  return h(`div.line.${line != null && line === place?.line ? "same-line" : ""}`, attributes, [
    h("span.gutter", bci),
    h(
      "code",
      h("b", mnemonic),
      " ",
      entry && [entryState(entry), h("span.faint", `#${entry.index} `), entryText(entry), " "],
      operands,
    ),
  ]);
}

/** @param {PoolEntry} entry */
export function entryState({ state }) {
  const label = t(`entry.${state}`);
  return h(`span.state.${state}`, { "data-key": state, role: "img", "aria-label": label, title: label });
}

/** @param {PoolEntry} entry */
export function entryText({ tag, text }) {
  if (tag === "String") return h("span.string", JSON.stringify(text));
  return h("span", { title: text }, tag === "Utf8" ? text : withoutPackages(text));
}
