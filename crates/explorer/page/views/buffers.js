// Direct and mapped buffers.

import { h } from "../dom.js";
import { bytes, count } from "../format.js";
import { phrase, t } from "../language.js";
import { badge, card, chip, facts, meter, scroll, table, walk, walkButton } from "../widgets.js";

/** @import { View } from "../types.js" */

/** @type {View} */
export async function buffersView(context) {
  const content = await walk(context, "buffers", {}, (buffers) => [
    facts([
      ["view.buffers", count(buffers.total)],
      ["buffers.owned", bytes(buffers.owned)],
      ["area.direct", bytes(context.overview.direct)],
    ]),
    scroll(
      table(buffers, [
        ["object", ({ object }) => chip(object)],
        ["kind", ({ kind }) => badge(kind, t(`buffer.${kind}`))],
        ["buffer.address", ({ address }) => h("code", address)],
        ["capacity", ({ capacity }) => meter(capacity, buffers.rows[0]?.capacity ?? 0), "wide.direct"],
        ["size", ({ capacity }) => bytes(capacity), "number"],
      ]),
    ),
  ]);
  return card("table", t("view.buffers"), walkButton(), h("p.caption", phrase("buffers.caption")), content);
}
