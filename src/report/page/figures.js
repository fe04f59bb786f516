// Figures, and how a number, a withheld figure and an unknown one are each written.
import { html } from "./dom.js";

/** @typedef {number | "withheld" | null} Figure null is unknown */
/** @typedef {(value: number) => string} Format */

export const WITHHELD_HEADING = "Not ranked: these are withheld, and may be large";

// Making a formatter costs far more than using one.
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const ROUGH = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const TENTHS = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @type {Format} */
export function formatCount(value) {
  return value <= Number.MAX_SAFE_INTEGER ? WHOLE.format(value) : `≈${value.toExponential(2)}`;
}

/** @type {Format} for where there is little room */
export function formatBriefly(value) {
  return value < 10000 ? formatAverage(value) : COMPACT.format(value);
}

/** @type {Format} */
export function formatAverage(value) {
  if (value < 1) return ROUGH.format(value);
  return value < 100 ? TENTHS.format(value) : formatCount(value);
}

/** @type {Format} for a share, which passes 100% only if some of the whole went unrecorded */
export function formatPercent(value) {
  if (value > 1) return ">100%";
  if (value > 0 && value < 0.001) return "<0.1%";
  if (value > 0.999 && value < 1) return ">99.9%";
  return `${(100 * value).toFixed(Number.isInteger(value) ? 0 : 1)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * A sum that takes in an unknown figure is NaN.
 * @param {number} total
 */
export function knownOrNull(total) {
  return Number.isNaN(total) ? null : total;
}

/**
 * @param {Figure} part
 * @param {Figure} whole
 * @returns {Figure}
 */
export function ratio(part, whole) {
  if (part === "withheld" || whole === "withheld") return "withheld";
  return part === null || !whole ? null : knownOrNull(part / whole);
}

/**
 * The size at which a figure is drawn.
 * @param {Figure} value
 */
export function magnitude(value) {
  return typeof value === "number" ? value : 0;
}

/** @param {number[]} values */
export function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * A copy, largest first. What is not a number has no rank, and comes after the zeros.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Figure} size
 */
export function ranked(items, size) {
  const rank = (/** @type {Figure} */ value) => (value === "withheld" ? -2 : (value ?? -1));
  return items
    .map((item) => ({ item, rank: rank(size(item)) }))
    .sort((a, b) => b.rank - a.rank)
    .map(({ item }) => item);
}

/**
 * @param {Figure} value
 * @param {Format} format
 */
export function figure(value, format = formatCount) {
  if (value === null) return html("span", { class: "unknown" }, "unknown");
  if (value === "withheld") return html("span", { class: "withheld" }, "withheld");
  return html("span", { class: value === 0 ? "zero" : "number" }, format(value));
}
