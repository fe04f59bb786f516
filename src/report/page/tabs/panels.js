// Parts that several tabs share.
import { linkTo } from "../address.js";
import { countOf, eventNamed, measureNamed, timeline, viewFigures } from "../data.js";
import { blank, card, html, notice } from "../dom.js";
import { formatCount, formatPercent, ranked } from "../figures.js";
import { sparkline } from "../time/chart.js";
import { valueIn } from "../time/measures.js";
import { totalIn } from "../time/timeline.js";

/** @typedef {import("../scope.js").Scope} Scope */

/**
 * @param {string} title
 * @param {string} reason
 */
export function unknownPanel(title, reason) {
  return [card(title, "", blank(reason))];
}

/**
 * Marks what a tab's detail chooses, so that a link to it brings it into sight.
 * @param {HTMLElement} element
 */
export function selection(element) {
  element.classList.add("selection");
  return element;
}

/**
 * A title for what does not follow the range.
 * @param {string} title
 */
export function allTime(title) {
  return timeline ? `${title}, all time` : title;
}

/**
 * What the schema says about an event's fields.
 * @param {string} eventName
 */
export function fieldNotes(eventName) {
  const notes = (eventNamed(eventName)?.fields ?? [])
    .filter((field) => field.description)
    .map(({ name, description }) => html("li", {}, html("b", {}, `${name}:`), ` ${description}`));
  return notes.length > 0 && html("ul", { class: "field-notes" }, ...notes);
}

/**
 * A bar for each event, most frequent first.
 * @param {Scope} scope
 */
export function eventBars({ events }) {
  const rows = events.map(({ name }) => ({
    label: name,
    value: countOf(events, name),
    href: linkTo("events", name),
  }));
  return ranked(rows, (row) => row.value);
}

/** @param {import("../data.js").Step} step */
export function stepBar({ from, to, count }) {
  return { label: `${from} → ${to}`, value: count, href: linkTo("paths", from) };
}

/** @param {Scope} scope */
export function excessNotice({ events }) {
  const views = viewFigures(events).filter((view) => view.engagements > view.opens);
  const names = views.map((view) => view.name).join(", ");
  const reason = `This is so for ${names}. Opens were lost, or fall before the range, so the rate is no true share.`;
  return views.length > 0 && notice("More engagements than opens.", reason);
}

/**
 * How far a figure has moved: a rate in points, and anything else in percent.
 * @param {number | null} before
 * @param {number | null} now
 * @param {boolean} isRate
 * @param {number} good 1 if more is better, -1 if it is worse, or 0
 */
export function changeBadge(before, now, isRate, good) {
  if (before === null || now === null) return null;
  const size = 100 * Math.abs(isRate ? now - before : now / before - 1);
  if (!(size >= (isRate ? 0.05 : 0.5))) return html("span", { class: "change" }, "no change");
  const percent = before === 0 ? "from 0" : `${formatCount(size)}%`;
  const way = Math.sign(now - before);
  const tone = ["bad", "", "good"][way * good + 1];
  const amount = isRate ? `${size.toFixed(1)} pts` : percent;
  return html("span", { class: `change ${tone}` }, `${way > 0 ? "↑" : "↓"} ${amount}`);
}

/**
 * What a headline gains from the history: its change, its sparkline and a link to its chart.
 * Counts are compared for each day, as the two spans may differ in length.
 * @param {Scope} scope
 * @param {string | undefined} id of a measure
 * @returns {Partial<import("../charts.js").Headline>}
 */
export function trendOf({ range }, id) {
  const measure = measureNamed(id);
  if (!timeline || !range || !measure) return {};
  const { days } = timeline;
  const line = measure.line();
  const level = (/** @type {import("../time/timeline.js").Span} */ span) =>
    line.whole ? valueIn(line, span) : (valueIn(line, span) ?? 0) / totalIn(days, span);
  const { comparison } = range;
  const isRate = Boolean(line.whole);
  return {
    change:
      comparison &&
      changeBadge(level(comparison.before), level(comparison.now), isRate, measure.good),
    sparkline: sparkline(range, line),
    href: linkTo("trends", id),
    ...(isRate && { format: formatPercent }),
  };
}
