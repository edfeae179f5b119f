// The map of all areas.

import { ask } from "../ask.js";
import { h } from "../dom.js";
import { bytes, count, percent } from "../format.js";
import { named, phrase, t } from "../language.js";
import { card, meter, route, scroll } from "../widgets.js";
import { spaces } from "./spaces.js";
import { agesCard, collectionsCard, timelineCard } from "./timeline.js";

/** @import { Child, Overview, View } from "../types.js" */
/** @import { Key } from "../language.js" */

/** @type {View} */
export async function memoryView({ overview }) {
  const limit = phrase("limit", { size: bytes(overview.heap.max) });
  return [
    card("map", t("heap"), limit, spaces(overview.heap)),
    otherAreas(overview),
    timelineCard(overview),
    agesCard(overview),
    collectionsCard(),
    await accountsCard(),
  ];
}

/** @param {Overview} overview */
function otherAreas({ metaspace, bootMetaspace, classes, code, stacks, threads, direct, strings }) {
  const limit = (/** @type {number | null} */ max) => max != null && max > 0 && phrase("limit", { size: bytes(max) });
  const loaded = phrase("area.metaspace.detail", { count: count(classes), size: bytes(bootMetaspace) });
  return h("div.areas", [
    area("metaspace", "area.metaspace", "classes", bytes(metaspace.used + bootMetaspace), loaded),
    area("code", "area.code", null, bytes(code.used), limit(code.max) || t("area.code.off")),
    area("stacks", "area.stacks", "threads", bytes(stacks), phrase("area.stacks.detail", { count: count(threads) })),
    area(
      "strings",
      "view.strings",
      "strings",
      count(strings.count),
      phrase("area.strings.detail", { count: count(strings.room) }),
    ),
    area("direct", "area.direct", "buffers", bytes(direct), t("area.direct.detail")),
  ]);
}

/**
 * @param {string} colour
 * @param {Key} title
 * @param {string | null} view the one that says more
 * @param {string} figure
 * @param {Child} detail
 */
function area(colour, title, view, figure, detail) {
  const content = [h("span.legend", t(title)), h("b", figure), h("span.faint", detail)];
  return h(`${view ? "a" : "div"}.card.area.${colour}`, { href: view && route(view) }, content);
}

async function accountsCard() {
  const { resident, remainder, rows } = await ask("accounts", {});
  const used = rows.filter((account) => account.resident > 0).sort((a, b) => b.resident - a.resident);
  const lines = [...used, { name: "Remainder", resident: remainder, parts: [] }].map((account) => [
    h("tr", [
      h("td", named("account", account.name)),
      h("td.wide", meter(account.resident, used[0]?.resident ?? 0)),
      h("td.number", bytes(account.resident)),
      h("td.number.faint", percent(account.resident, resident)),
    ]),
    // The heap's parts are in the map already.
    account.name !== "Java heap" &&
      account.parts.map(({ name, bytes: size }) =>
        h("tr.detail", h("td", { colspan: 2, title: name }, name), h("td.number", bytes(size)), h("td")),
      ),
  ]);
  return card("accounts", t("accounts"), h("b", bytes(resident)), scroll(h("table", h("tbody", lines))));
}
