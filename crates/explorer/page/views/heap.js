// What is in the heap: the largest retainers, the classes, and their instances.

import { h } from "../dom.js";
import { address, bytes, count } from "../format.js";
import { phrase, t } from "../language.js";
import { card, chip, classLink, meter, note, numberIn, route, scroll, table, walk, walkButton } from "../widgets.js";

/** @import { Context, Hop, Retainer, View } from "../types.js" */

/** @type {View} */
export async function heapView(context) {
  const type = numberIn(context.parameters, "class");
  const histogram = await walk(context, "histogram", {}, (classes) =>
    scroll(
      table(classes, [
        ["class", (row) => h("a.name", { href: route("heap", { class: row.class.id }) }, row.class.name), "wide"],
        ["instances", (row) => count(row.instances), "number"],
        ["size", (row) => bytes(row.bytes), "number"],
        ["share", (row) => meter(row.bytes, classes.rows[0]?.bytes ?? 0)],
      ]),
    ),
  );
  return [
    type == null ? await retainersCard(context) : await instancesCard(context, type),
    card("histogram", t("histogram"), t("histogram.caption"), histogram),
  ];
}

/** @param {Context} context */
async function retainersCard(context) {
  const content = await walk(context, "retainers", {}, (retainers) => {
    const items = retainers.map((retainer) => retainerItem(retainer, retainers[0]?.bytes ?? 0));
    return items.length ? scroll(h("ol.retainer-list", items)) : note(t("none"));
  });
  return card("retainers", t("retainers"), walkButton(), h("p.caption", t("retainers.caption")), content);
}

/**
 * @param {Retainer} retainer
 * @param {number} most
 */
function retainerItem({ bytes: size, chain }, most) {
  return h("li", h("div.row", h("b", bytes(size)), meter(size, most)), path(chain));
}

/**
 * The references from a root to an object.
 * @param {Hop[]} hops
 */
export function path(hops) {
  const items = hops.map(({ via, object, count: alike = 1, followsGap }) => [
    followsGap && h("li.faint", "…"),
    h(
      "li",
      h("code.via", via),
      object && chip(object),
      alike > 1 && h("span.faint", phrase("oneOf", { count: count(alike) })),
    ),
  ]);
  return h("ol.path", items);
}

/**
 * @param {Context} context
 * @param {number} type
 */
async function instancesCard(context, type) {
  const content = await walk(context, "instances", { class: type }, (instances) => [
    h("p.caption", phrase("instances.caption", { count: count(instances.total), class: classLink(instances.class) })),
    scroll(
      table(instances, [
        ["object", chip, "wide"],
        ["space", ({ space }) => h(`span.legend.${space}`, t(`space.${space}`))],
        ["address", (object) => h("code", address(object.address))],
        ["size", ({ size = 0 }) => bytes(size), "number"],
      ]),
    ),
  ]);
  return card("instances", t("instances"), [h("a", { href: route("heap") }, t("retainers")), walkButton()], content);
}
