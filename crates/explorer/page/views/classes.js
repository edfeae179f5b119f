// Loaders, classes, and each class's run-time constant pool.

import { ask } from "../ask.js";
import { h } from "../dom.js";
import { address, bytes, count, withoutPackages } from "../format.js";
import { phrase, t } from "../language.js";
import {
  badge,
  card,
  chip,
  classLink,
  facts,
  more,
  numberIn,
  route,
  scroll,
  search,
  table,
  value,
} from "../widgets.js";
import { bytecodeCard, entryState, entryText } from "./code.js";

/** @import { Class, Field, PoolEntry, Rows, View } from "../types.js" */
/** @typedef {(changes: Record<string, string | number | null>) => string} RouteWith */

/** @type {View} */
export async function classesView({ parameters }) {
  const [loader, filter] = [numberIn(parameters, "loader"), parameters.get("filter") ?? ""];
  /** @type {RouteWith} */
  const routeWith = (changes) => route("classes", { ...Object.fromEntries(parameters), method: null, ...changes });
  const [loaders, classes] = [await ask("loaders", {}), await ask("classes", { loader, filter })];
  const shown = numberIn(parameters, "class") ?? classes.rows[0]?.id;

  const loaderItems = loaders.rows.map(({ id, name, classes, bytes: size }) => {
    const attributes = {
      href: routeWith({ loader: id === loader ? null : id, class: null }),
      "aria-current": id === loader,
    };
    const figures = phrase("loader.summary", { count: count(classes), size: bytes(size) });
    return h("li", h("a", attributes, h("span.row", h("b.name", { title: name }, name), h("span.faint.end", figures))));
  });
  const classItems = classes.rows.map(({ id, name, state }) => {
    const content = h(
      "span.row",
      h("span.name", { title: name }, name),
      state !== "initialized" && badge(state, t(`class.${state}`)),
    );
    return h("li", h("a", { href: routeWith({ class: id }), "aria-current": id === shown }, content));
  });
  const lists = h("div.pile", [
    card("loaders", t("loaders"), count(loaders.total), scroll(h("ul.choices", loaderItems), more(loaders))),
    card(
      "classes",
      t("view.classes"),
      search(filter, (filter) => routeWith({ filter, class: null })),
      [scroll(h("ul.choices", classItems), more(classes))],
    ),
  ]);
  if (shown == null) return lists;

  const [type, method] = [await ask("class", { class: shown }), numberIn(parameters, "method")];
  return [
    lists,
    classCard(type, method, routeWith),
    method == null ? poolCard(type.pool, parameters.has("all"), routeWith) : await bytecodeCard(shown, method),
  ];
}

/**
 * @param {Class} type
 * @param {number | null} method the one whose bytecode is shown
 * @param {RouteWith} routeWith
 */
function classCard(type, method, routeWith) {
  const methods = type.methods.rows.map(({ index, signature, mode }) => {
    const attributes = {
      href: routeWith({ class: type.id, method: index === method ? null : index }),
      "aria-current": index === method,
    };
    const name = h("span.name", { title: signature }, withoutPackages(signature));
    return h("li", h("a", attributes, h("span.row", name, mode !== "interpreted" && badge(mode, t(`mode.${mode}`)))));
  });
  return card("class", h("span.name", { title: type.name }, type.name), badge(type.state, t(`class.${type.state}`)), [
    scroll(
      facts([
        ["loader", type.loader.object ? chip(type.loader.object) : type.loader.name],
        ["superclass", type.superclass && classLink(type.superclass)],
        ["mirror", chip(type.mirror)],
        ["address", h("code", address(type.id))],
        ["instanceSize", type.instanceSize && bytes(type.instanceSize)],
        ["instances", h("a", { href: route("heap", { class: type.id }) }, t("instances.find"))],
      ]),
      type.statics.total > 0 && [h("h3", t("statics")), staticsTable(type.statics)],
      methods.length > 0 && [h("h3", t("methods")), h("ul.choices", methods), more(type.methods)],
    ),
  ]);
}

/** @param {Rows<Field>} fields */
export function staticsTable(fields) {
  const rows = fields.rows.map((field) =>
    h("tr", [
      h("td", h("span.name", h("span.faint", withoutPackages(field.type)), " ", field.name)),
      h("td.wide", { "data-key": field.value.object?.id ?? field.value.text }, value(field.value)),
    ]),
  );
  return [h("table.statics", h("tbody", rows)), more(fields)];
}

/**
 * @param {Rows<PoolEntry>} pool
 * @param {boolean} showsAll whether the entries that need no resolving are shown too
 * @param {RouteWith} routeWith
 */
function poolCard(pool, showsAll, routeWith) {
  const linked = pool.rows.filter(({ state }) => state !== "plain");
  const rows = showsAll ? pool.rows : linked;
  const resolved = linked.filter(({ state }) => state === "resolved").length;
  const aside = [
    h("span", phrase("pool.summary", { resolved, total: linked.length })),
    h("a", { href: routeWith({ all: showsAll ? null : 1 }) }, t(showsAll ? "pool.fewer" : "pool.all")),
  ];
  const list = table({ total: rows.length + pool.total - pool.rows.length, rows }, [
    ["number", ({ index }) => index, "number.faint"],
    ["kind", ({ tag }) => tag, "faint"],
    ["pool.entry", (entry) => h("code", entryText(entry)), "wide"],
    ["pool.state", (entry) => entry.state !== "plain" && [entryState(entry), target(entry)]],
  ]);
  return card("pool", t("pool"), aside, scroll(list));
}

/** @param {PoolEntry} entry */
function target({ state, class: type, offset, object }) {
  if (object) return chip(object);
  if (type) return classLink(type);
  return offset == null ? h("span.faint", t(`entry.${state}`)) : phrase("pool.offset", { offset });
}
