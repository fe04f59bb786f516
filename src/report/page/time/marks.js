// The marks on a chart. Each has its label above its line if all the labels fit. Otherwise each has
// a number there, and a key under the chart names them.
import { here } from "../address.js";
import { marks, timeline } from "../data.js";
import { html, setChildren } from "../dom.js";
import { dayOf, formatDay } from "./dates.js";
import { canCompareAt } from "./range.js";

/** @typedef {import("./range.js").Mark & {x: number}} PlacedMark x is a percentage of the width */
/** @typedef {{text: string, width: number, row: number}} Flag one with no room has row -1 */

const NARROWEST_PLOT = 230; // pixels; a layout that fits this suits any screen or paper
const MOST_LABEL_ROWS = 3;
const MOST_NUMBER_ROWS = 4;
const MOST_KEYED_MARKS = 110; // two years of weekly releases
const FLAG_GAP = 2;
const FLAG_PADDING = { label: 14, number: 5 };

const textMeasurer = document.createElement("canvas").getContext("2d");

/** @type {WeakMap<Element, (width: number) => void>} lays out the marks of each chart */
const markLayouts = new WeakMap();

/**
 * Puts each text in the lowest row that has room for it above its line.
 * @param {PlacedMark[]} shown
 * @param {"label" | "number"} kind
 * @param {number} plotWidth
 * @returns {Flag[]}
 */
function stackFlags(shown, kind, plotWidth) {
  const ends = Array(kind === "label" ? MOST_LABEL_ROWS : MOST_NUMBER_ROWS).fill(-Infinity);
  return shown.map(({ label, x }, index) => {
    const text = kind === "label" ? label : String(index + 1);
    const width = Math.ceil(textMeasurer?.measureText(text).width ?? Infinity) + FLAG_PADDING[kind];
    const left = Math.max(0, Math.min((x * plotWidth) / 100 - width / 2, plotWidth - width));
    const row = width > plotWidth ? -1 : ends.findIndex((end) => end <= left);
    if (row >= 0) ends[row] = left + width + FLAG_GAP;
    return { text, width, row };
  });
}

/**
 * The links are left out of the tab order, since the keyboard can choose a mark from the menu.
 * @param {PlacedMark} mark
 */
function linkOf(mark) {
  if (!timeline || !canCompareAt(timeline, mark)) return {};
  return { href: here().with({ range: `after-${mark.date}` }).href, tabindex: -1 };
}

/** @param {PlacedMark[]} shown */
function keyEntries(shown) {
  if (shown.length > MOST_KEYED_MARKS)
    return [html("li", {}, "Point at the chart, or choose a shorter range, to name the marks.")];
  return shown.map((mark, index) => {
    const parts = [html("b", {}, String(index + 1)), ` ${mark.label} `];
    const day = html("small", {}, `(${formatDay(dayOf(mark.date))})`);
    return html("li", {}, html("a", linkOf(mark), ...parts, day));
  });
}

/**
 * @param {(day: number) => number} across from a day's start to a percentage of the width
 * @param {import("./range.js").Mark | undefined} chosen
 */
export function marksOn(across, chosen) {
  const shown = marks
    .map((mark) => ({ ...mark, x: across(dayOf(mark.date)) }))
    .filter(({ x }) => x >= 0 && x < 100);
  if (shown.length === 0) return { lines: [], labels: null, key: null };
  const labels = html("div", { class: "mark-labels" });
  const key = html("ul", { class: "mark-key", "aria-label": "Marks" });
  const links = shown.map(linkOf);
  const layOut = (/** @type {number} */ plotWidth) => {
    const named = stackFlags(shown, "label", plotWidth);
    const areNamed = named.every(({ row }) => row >= 0);
    const flags = areNamed ? named : stackFlags(shown, "number", plotWidth);
    const drawn = flags.flatMap(({ text, width, row }, index) => {
      if (row < 0) return [];
      const { x, label, date } = shown[index];
      const style = `--at:${x}%;--row:${row};--width:${width}px`;
      const current = date === chosen?.date ? "true" : null;
      const attributes = { ...links[index], style, title: label, "aria-current": current };
      return [html("i", { style }), html("a", attributes, text)];
    });
    labels.classList.toggle("numbered", !areNamed);
    labels.style.setProperty("--rows", String(1 + Math.max(...flags.map(({ row }) => row))));
    setChildren(labels, drawn);
    if (!areNamed && !key.firstChild) setChildren(key, keyEntries(shown));
    key.hidden = areNamed;
  };
  markLayouts.set(labels, layOut);
  const lines = shown.map(({ x }) => html("i", { class: "mark", style: `left:${x}%` }));
  return { lines, labels, key };
}

/**
 * Lays out the marks of every chart on the page. Paper's width is not known before it is printed.
 * @param {boolean} printing
 */
export function fitMarks(printing) {
  const strips = [...document.querySelectorAll(".mark-labels")];
  const widths = strips.map((strip) => (printing ? NARROWEST_PLOT : strip.clientWidth));
  if (textMeasurer) textMeasurer.font = `500 11px ${getComputedStyle(document.body).fontFamily}`;
  strips.forEach((strip, index) => markLayouts.get(strip)?.(widths[index]));
}

/**
 * The marks from one day to another.
 * @param {{from: number, to: number}} days
 */
export function marksIn({ from, to }) {
  return marks.filter(({ date }) => dayOf(date) >= from && dayOf(date) <= to);
}
