// The heap over time: its use, each collection, and the ages of the survivors.

import { h } from "../dom.js";
import { bytes, count, duration, percent } from "../format.js";
import { named, phrase, t } from "../language.js";
import { badge, card, note, scroll, table } from "../widgets.js";

/** @import { Collection, Occupancy, Overview } from "../types.js" */
/** @typedef {Occupancy & { time: number }} Sample */

const COLLECTION_LIMIT = 120;
const SAMPLE_LIMIT = 300;
const [WIDTH, HEIGHT] = [1000, 200];
/** From the bottom of the chart up. */
const LAYERS = /** @type {const} */ (["old", "survivor", "eden"]);

/** @type {Collection[]} */
let collections = [];
/** @type {Sample[]} */
let samples = [];

/** The number of the latest collection that the page knows. */
export function latestCollection() {
  return collections.at(-1)?.number ?? 0;
}

/** @param {Overview} overview */
export function record({ uptime, heap, collections: news }) {
  const known = latestCollection();
  collections = [...collections, ...news.filter(({ number }) => number > known)].slice(-COLLECTION_LIMIT);
  const [old = 0, eden = 0, s0 = 0, s1 = 0] = heap.spaces.map((space) => space.used);
  // The time stands still while the program is held.
  samples = [...samples.filter(({ time }) => time < uptime), { time: uptime, old, eden, survivor: s0 + s1 }].slice(
    -SAMPLE_LIMIT,
  );
}

/** The samples, and the heap before and after each collection, since the time from which all of both are known. */
function points() {
  const start = Math.max(
    collections.length === COLLECTION_LIMIT ? (collections[0]?.start ?? 0) : 0,
    samples.length === SAMPLE_LIMIT ? (samples[0]?.time ?? 0) : 0,
  );
  const edges = collections.flatMap(({ start, pause, before, after }) => [
    { time: start, ...before },
    { time: start + pause, ...after },
  ]);
  return [...samples, ...edges].filter(({ time }) => time >= start).sort((a, b) => a.time - b.time);
}

/** @param {Overview} overview */
export function timelineCard({ minor, full }) {
  const all = points();
  const [first, last] = [all[0]?.time ?? 0, all.at(-1)?.time ?? 0];
  const peak = Math.max(1 << 20, ...all.map((point) => point.old + point.survivor + point.eden));
  const step = 2 ** Math.ceil(Math.log2(peak / 5));
  const lines = Math.ceil(peak / step);
  const x = (/** @type {number} */ time) => ((WIDTH * (time - first)) / (last - first || 1)).toFixed(1);
  /** The upper edge of the lowest `depth` layers. */
  const edge = (/** @type {number} */ depth) =>
    all.map((point) => {
      const height = LAYERS.slice(0, depth).reduce((sum, layer) => sum + point[layer], 0);
      return `${x(point.time)},${(HEIGHT * (1 - height / (lines * step))).toFixed(1)}`;
    });
  const layers = LAYERS.map((layer, index) => [
    h(`svg:polygon.${layer}`, { points: [...edge(index + 1), ...edge(index).reverse()].join(" ") }),
    h(`svg:polyline.${layer}`, { points: edge(index + 1).join(" ") }),
  ]).reverse();
  const ticks = collections
    .filter(({ start }) => start >= first)
    .map(({ kind, start }) =>
      h(`svg:path.tick.${kind}`, { d: `M${x(start)},${kind === "full" ? 0 : HEIGHT + 3}V${HEIGHT + 9}` }),
    );
  const grid = Array.from({ length: lines }, (_, index) => h("div", bytes((lines - index) * step)));
  const legend = [
    LAYERS.map((layer) => h(`span.legend.${layer}`, t(`space.${layer}`))),
    h(
      "span",
      phrase("collections.totals", {
        minor: count(minor.count),
        full: count(full.count),
        time: duration(minor.time + full.time),
      }),
    ),
  ];
  const chart = {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": t("timeline"),
  };
  return card("timeline", t("timeline"), legend, [
    h("div.chart", h("div.grid", grid), h("svg:svg", chart, layers, ticks)),
    h(
      "div.axis",
      [first, (first + last) / 2, last].map((time) => h("span", duration(time))),
    ),
  ]);
}

/** @param {Overview} overview */
export function agesCard({ heap }) {
  const latest = collections.at(-1);
  const ages = latest?.ages.slice(1) ?? [];
  const most = Math.max(...ages);
  const columns = ages.map((size, index) =>
    h(`div.column.${index + 1 >= heap.threshold ? "old" : "survivor"}`, { title: bytes(size) }, [
      h("div.well", size > 0 && h("div.bar", { style: `height: ${percent(size, most)}` })),
      h("span", index + 1),
    ]),
  );
  const caption = phrase("ages.caption", { size: bytes(ages.reduce((sum, size) => sum + size, 0)) });
  const content = latest ? [h("div.columns", columns), h("p.caption", caption)] : note(t("collections.none"));
  return card("ages", t("ages"), phrase("ages.threshold", { age: heap.threshold }), content);
}

export function collectionsCard() {
  const rows = collections.slice(-40).reverse();
  const total = (/** @type {Occupancy} */ { eden, survivor, old }) => bytes(eden + survivor + old);
  const list = table({ total: rows.length, rows }, [
    ["number", ({ number }) => number, "number.faint"],
    ["kind", ({ kind }) => badge(kind, t(`collection.${kind}`))],
    ["cause", ({ cause }) => named("cause", cause), "wide"],
    ["heap", ({ before, after }) => `${total(before)} → ${total(after)}`, "number"],
    ["promoted", ({ promoted }) => (promoted == null ? "" : bytes(promoted)), "number"],
    ["pause", ({ pause }) => duration(pause), "number"],
  ]);
  return card("collections", t("collections"), null, rows.length ? scroll(list) : note(t("collections.none")));
}
