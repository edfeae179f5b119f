// The heap's four spaces, side by side in address order.

import { h } from "../dom.js";
import { address, bytes, percent } from "../format.js";
import { phrase, t } from "../language.js";
import { chip } from "../widgets.js";

/** @import { Heap, JavaObject, Space } from "../types.js" */

/**
 * @param {Heap} heap
 * @param {JavaObject[]} [objects] those to draw in their spaces
 */
export function spaces(heap, objects) {
  const total = heap.spaces.reduce((sum, space) => sum + space.committed, 0);
  const boxes = heap.spaces.map((space) => {
    const inside = objects?.filter((object) => object.space === space.name).sort((a, b) => a.address - b.address);
    return h(`div.space.${space.name}`, { style: `flex-grow: ${Math.round((100 * space.committed) / total)}` }, [
      h("div.space-head", h("b", t(`space.${space.name}`)), h("span.role", role(space, heap))),
      h("div.tank", { title: address(space.start) }, [
        h("div.level", { style: `width: ${percent(space.used, space.committed)}` }),
        inside?.map((object) => mark(object, space)),
      ]),
      h("div.figures", h("b", bytes(space.used)), h("span.faint", ` / ${bytes(space.committed)}`)),
      inside && h("div.residents", inside.map(resident)),
    ]);
  });
  return h("div.spaces", boxes);
}

/**
 * @param {Space} space
 * @param {Heap} heap
 */
function role(space, heap) {
  if (space.name === "old" && heap.oldState !== "Compact") return t(`old.${heap.oldState}`);
  if (space.name === "s0" || space.name === "s1") return space.isFrom ? "from" : "to";
  return space.max != null && space.max > space.committed && phrase("upTo", { size: bytes(space.max) });
}

/**
 * Where an object lies in its space.
 * @param {JavaObject} object
 * @param {Space} space
 */
function mark(object, space) {
  const [left, width] = [object.address - space.start, object.size ?? 0].map((part) => percent(part, space.committed));
  return h("span.mark", { style: `left: ${left}; width: ${width}` });
}

/** @param {JavaObject} object */
function resident(object) {
  const age = object.age > 0 && object.space !== "old" && h("span.age", phrase("age", { age: object.age }));
  return h("span.resident", { "data-key": object.id, "data-travels": object.id }, chip(object), age);
}
