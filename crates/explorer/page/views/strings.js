// The string table.

import { ask } from "../ask.js";
import { h } from "../dom.js";
import { address, count } from "../format.js";
import { phrase, t } from "../language.js";
import { card, chip, route, scroll, search, table } from "../widgets.js";

/** @import { View } from "../types.js" */

/** @type {View} */
export async function stringsView({ parameters, overview: { strings } }) {
  const filter = parameters.get("filter") ?? "";
  const list = table(await ask("strings", { filter }), [
    ["string", chip, "wide"],
    ["space", ({ space }) => h(`span.legend.${space}`, t(`space.${space}`))],
    ["address", (string) => h("code", address(string.address)), "number"],
  ]);
  const summary = h("span", phrase("strings.summary", { count: count(strings.count), room: count(strings.room) }));
  const aside = [summary, search(filter, (filter) => route("strings", { filter }))];
  return card("table", t("view.strings"), aside, h("p.caption", phrase("strings.caption")), scroll(list));
}
