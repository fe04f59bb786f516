// Figures, and how a number, a withheld figure and an unknown one are each written.
import { html } from "./dom.js";

/** @typedef {number | "withheld" | null} Figure null is unknown */
/** @typedef {(value: number) => string} Format */

/** @type {Format} */
export function formatCount(value) {
  return Number.isSafeInteger(value) ? value.toLocaleString("en") : `≈${value.toExponential(2)}`;
}

/** @type {Format} for where there is little room */
export function formatBriefly(value) {
  if (value < 10000) return formatCount(value);
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

/** @type {Format} */
export function formatPercent(value) {
  if (value > 0 && value < 0.001) return "<0.1%";
  if (value > 0.999 && value < 1) return ">99.9%";
  const digits = Number.isInteger(value) ? 0 : 1;
  return value.toLocaleString("en", { style: "percent", minimumFractionDigits: digits });
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * @param {Figure} part
 * @param {Figure} whole
 * @returns {Figure}
 */
export function ratio(part, whole) {
  if (part === "withheld" || whole === "withheld") return "withheld";
  return part === null || !whole ? null : part / whole;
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
 * A copy, largest first.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Figure} size
 */
export function ranked(items, size) {
  return [...items].sort((a, b) => magnitude(size(b)) - magnitude(size(a)));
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
