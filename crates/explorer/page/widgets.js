// The small parts that the views share.

import { askOnce, forget } from "./ask.js";
import { h, redraw } from "./dom.js";
import { address, count, percent, withoutPackages } from "./format.js";
import { phrase, t } from "./language.js";

/** @import { Child, ClassName, Context, JavaObject, Place, Questions, Rows, Value } from "./types.js" */
/** @import { Key } from "./language.js" */

/** A heap up to this size is walked without asking, since that stops the program only briefly. */
const SMALL_HEAP = 128 << 20;
let mayWalk = false;

/**
 * The fragment for a view.
 * @param {string} view
 * @param {Record<string, string | number | null>} [parameters]
 */
export function route(view, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#${view}${query && "?"}${query}`;
}

/**
 * @param {URLSearchParams} parameters
 * @param {string} name
 */
export function numberIn(parameters, name) {
  const text = parameters.get(name) ?? "";
  return /^\d{1,15}$/.test(text) ? Number(text) : null;
}

/**
 * A titled panel.
 * @param {string} classes
 * @param {Child} title
 * @param {Child} aside what stands at the right of the title
 * @param {...Child} content
 */
export function card(classes, title, aside, ...content) {
  return h(`section.card.${classes}`, h("div.card-head", h("h2", title), h("div.aside", aside)), content);
}

/**
 * A part that scrolls by itself, with the keyboard too.
 * @param {...Child} content
 */
export function scroll(...content) {
  return h("div.scroll", { tabindex: 0 }, content);
}

/**
 * @template Row
 * @param {Rows<Row>} list
 * @param {[Key, (row: Row) => Child, string?][]} columns each a heading, a cell and the cell's classes
 */
export function table(list, columns) {
  if (list.total === 0) return note(t("none"));
  const headings = columns.map(([heading, , classes = ""]) => h(`th.${classes}`, { scope: "col" }, t(heading)));
  const rows = list.rows.map((row) =>
    h(
      "tr",
      columns.map(([, cell, classes = ""]) => h(`td.${classes}`, cell(row))),
    ),
  );
  return [h("table", h("thead", h("tr", headings)), h("tbody", rows)), more(list)];
}

/**
 * Says how much of a list was left out.
 * @param {Rows<unknown>} list
 */
export function more({ total, rows }) {
  return total > rows.length && h("p.more", phrase("more", { count: count(total - rows.length) }));
}

/** @param {...Child} content */
export function note(...content) {
  return h("p.note", content);
}

/**
 * @param {string} kind
 * @param {Child} text
 */
export function badge(kind, text) {
  return h(`span.badge.${kind}`, text);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function meter(part, whole) {
  return h("span.meter", h("span", { style: `width: ${percent(part, whole)}` }));
}

/** @param {[Key, Child][]} pairs */
export function facts(pairs) {
  const given = pairs.filter(([, value]) => value != null && value !== false);
  return h(
    "dl.facts",
    given.map(([name, value]) => h("div", h("dt", t(name)), h("dd", value))),
  );
}

/**
 * A search field that keeps its text in the fragment.
 * @param {string} text
 * @param {(text: string) => string} routeFor
 */
export function search(text, routeFor) {
  /** @param {Event} event */
  const oninput = (event) => {
    history.replaceState(null, "", routeFor(/** @type {HTMLInputElement} */ (event.target).value));
    redraw();
  };
  return h("input", { type: "search", value: text, placeholder: t("filter"), "aria-label": t("filter"), oninput });
}

/** @param {ClassName} type */
export function classLink({ id, name }) {
  return h("a.name", { href: route("classes", { class: id }), title: name }, withoutPackages(name));
}

/**
 * A link to an object, in the colour of its space.
 * @param {JavaObject} object
 */
export function chip(object) {
  const type = withoutPackages(object.class.name);
  let label = object.length == null ? type : type.replace("[]", `[${object.length}]`);
  if (object.text != null) label = JSON.stringify(object.text);
  if (object.mirrorOf) label = `${withoutPackages(object.mirrorOf.name)}.class`;
  const title = `${object.class.name} · ${t(`space.${object.space}`)} · ${address(object.address)}`;
  const attributes = { href: route("object", { id: object.id }), title };
  return h(`a.chip.${object.space}`, attributes, h("span.label", label), h("span.id", `#${object.id}`));
}

/** @param {Value} value */
export function value({ type, text, object }) {
  if (object) return chip(object);
  if (type === "unused" || type === "folded" || type === "upperHalf") return h("span.faint", t(`slot.${type}`));
  return h("span.value", text);
}

/** @param {Place} place */
export function methodName(place) {
  return h("span.name", { title: place.class.name }, `${withoutPackages(place.class.name)}.`, h("b", place.name));
}

/**
 * The answer to a question that stops the program for a walk of its heap. It is asked once, and of a large heap only
 * when the reader says so.
 * @template {keyof Questions} Name
 * @param {Context} context
 * @param {Name} name
 * @param {Questions[Name][0]} parameters
 * @param {(answer: Questions[Name][1]) => Child} show
 */
export async function walk({ overview }, name, parameters, show) {
  mayWalk ||= overview.heap.spaces.reduce((sum, space) => sum + space.used, 0) <= SMALL_HEAP;
  return mayWalk ? show(await askOnce(name, parameters)) : note(t("walk.warning"));
}

/** The button for another walk. */
export function walkButton() {
  const onclick = () => {
    forget();
    mayWalk = true;
    redraw();
  };
  return h("button", { onclick }, t("walk"));
}

/** Another view, or another stop, needs new answers and new consent. */
export function forgetWalks() {
  forget();
  mayWalk = false;
}
