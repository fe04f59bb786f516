// The card for a field that takes numbers: its histogram, and the share at or above a bound.
import { choose } from "../address.js";
import { columnChart } from "../charts.js";
import { countOf, eventNamed, measureNamed } from "../data.js";
import { blank, card, html, menu, withControls } from "../dom.js";
import { formatCount, formatPercent, sum } from "../figures.js";
import { timeChart } from "../time/chart.js";
import { boundMeasureId, bucketsOf } from "../time/measures.js";

/** @typedef {import("../scope.js").Scope} Scope */

/**
 * The index of the bucket that holds a percentile, by the nearest rank.
 * @param {number[]} counts not all 0
 * @param {number} percent
 */
function bucketAt(counts, percent) {
  let rank = Math.ceil((percent * sum(counts)) / 100);
  return counts.findIndex((count) => (rank -= count) <= 0);
}

/**
 * @param {Scope} scope
 * @param {string} event
 * @param {import("../data.js").Field} field
 */
function histogramCard({ events, place, range }, event, field) {
  const [buckets, bounds] = [bucketsOf(field), field.buckets ?? []];
  const unit = field.unit ? ` ${field.unit}` : "";
  const counts = buckets.map((bucket) => countOf(events, event, { [field.name]: bucket }));
  const unknown = countOf(events, event) - sum(counts);
  const title = `${event}: ${field.name}${field.unit ? `, in${unit}` : ""}`;
  const explanation = unknown > 0 ? `It leaves out ${formatCount(unknown)} with no number.` : "";
  if (sum(counts) === 0) return card(title, explanation, blank("No number was recorded."));

  const [median, high] = [50, 90].map((percent) => bucketAt(counts, percent));
  const key = `bound.${event}.${field.name}`;
  const chosen = bounds.map(String).indexOf(place.get(key));
  const index = chosen < 0 ? Math.max(0, high - 1) : chosen;
  const least = `${bounds[index]}${unit} or more`;
  /** @type {(label: string, value: string) => HTMLElement} */
  const fact = (label, value) => html("div", {}, html("dt", {}, label), html("dd", {}, value));
  const facts = html(
    "dl",
    { class: "coverage percentiles" },
    fact("Median", buckets[median] + unit),
    fact("90th percentile", buckets[high] + unit),
    fact(least, formatPercent(sum(counts.slice(index + 1)) / sum(counts))),
  );
  const groups = buckets.map((label, at) => ({ label, values: [counts[at]] }));
  const histogram = columnChart(["Events"], groups);
  const line = measureNamed(boundMeasureId(event, field.name, bounds[index]))?.line();
  const name = `Share at ${least}, by ${range?.by}`;
  const chart = range && line && timeChart(range, [{ name, line, colour: 0 }]);
  const options = bounds.map((value) => html("option", { value }, `${value}${unit} or more`));
  const action = (/** @type {string} */ bound) => choose({ [key]: bound });
  return withControls(
    card(title, explanation, facts, html("div", { class: "side-by-side" }, histogram, chart)),
    menu(`Bound of ${event} ${field.name}`, String(bounds[index]), action, ...options),
  );
}

/**
 * A card for each of an event's fields that has buckets.
 * @param {Scope} scope
 * @param {string} event
 */
export function histogramCards(scope, event) {
  const fields = eventNamed(event)?.fields ?? [];
  return fields.filter(({ buckets }) => buckets).map((field) => histogramCard(scope, event, field));
}
