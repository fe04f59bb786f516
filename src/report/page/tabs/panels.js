// Parts that several tabs share.
import { linkTo } from "../address.js";
import {
  countOf,
  eventNamed,
  isRateKnown,
  measureNamed,
  report,
  timeline,
  viewFigures,
  visitsOf,
} from "../data.js";
import { blank, card, html, notice } from "../dom.js";
import { formatCount, formatPercent, plural, ranked, sum } from "../figures.js";
import { sparkline } from "../time/chart.js";
import { formatDates } from "../time/dates.js";
import { comparedLevels } from "../time/lines.js";

/** @typedef {import("../scope.js").Scope} Scope */

/**
 * @param {string} title
 * @param {string} reason
 */
export function unknownPanel(title, reason) {
  return [card(title, "", blank(reason))];
}

/**
 * Marks the element that the address's detail selects, so that a link scrolls to it.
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
 * A bar for each event with its visits beside it, most frequent first.
 * @param {Scope} scope
 */
export function eventBars({ events, range }) {
  const rows = events.map(({ name }) => ({
    label: name,
    value: countOf(events, name),
    share: range ? visitsOf(events, name) : undefined,
    href: linkTo("events", name),
  }));
  return ranked(rows, (row) => row.value);
}

/** @param {import("../data.js").Step} step */
export function stepBar({ from, to, count }) {
  return { label: `${from} → ${to}`, value: count, href: linkTo("paths", from) };
}

/**
 * A notice if some view has more engagements than opens.
 * @param {Scope} scope
 */
export function excessNotice({ events }) {
  const { opened = "", engaged } = report.views ?? {};
  if (!engaged || !isRateKnown(events, opened, engaged)) return null;
  const views = viewFigures(events).filter((view) => view.engagements > view.opens);
  const names = views.map((view) => view.name).join(", ");
  const reason = `This is so for ${names}. Opens were lost, or fall before the range, so the rate is not a true share.`;
  return views.length > 0 && notice("More engagements than opens.", reason);
}

/**
 * A notice if any of these rates is unknown because too many of its lines do not fit the schema.
 * @param {Scope} scope
 * @param {string[][]} rates the events of each
 */
export function rateNotice({ events }, ...rates) {
  const names = rates.filter((rate) => !isRateKnown(events, ...rate)).flat();
  const unfit = events.filter(({ name }) => names.includes(name) && !isRateKnown(events, name));
  if (unfit.length === 0) return null;
  const count = plural(sum(unfit.map(({ uncounted }) => uncounted)), "stored event");
  return notice(
    "The rate is unknown.",
    `The schema does not count ${count} of ${unfit.map(({ name }) => name).join(" and ")}. ` +
      "If a field was added, give it a default; if a value was removed, put it back.",
  );
}

/**
 * Says why the range's visits are unknown, or how they may be wrong.
 * @param {Scope} scope
 */
export function visitsNotice({ range, visits }) {
  if (!timeline || !range) return null;
  const { day, notes } = timeline.history;
  if (visits !== null) {
    const cut = sum(day.cut_visits.slice(range.span.first, range.span.end).map((n) => n ?? 0));
    return (
      cut > visits / 100 && notes.visits.length > 0 && notice("Visits.", notes.visits.join(" "))
    );
  }
  const known = timeline.daily[day.visits.lastIndexOf(null) + 1];
  const later = known && ` They are known from ${formatDates({ ...known, to: known.from })}.`;
  const reason = "Some of these days were compacted, or reclaimed by an earlier usagelog.";
  return notice("Visits are unknown for this range.", reason + (later ?? ""));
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
 * The parts of a headline that need the history: its change, its sparkline and a link to its chart.
 * Counts are compared for each day, as the two spans may differ in length.
 * @param {Scope} scope
 * @param {string | undefined} id of a measure
 * @returns {Partial<import("../charts.js").Headline>}
 */
export function trendOf({ range }, id) {
  const measure = measureNamed(id);
  if (!timeline || !range || !measure) return {};
  const line = measure.line();
  const isRate = Boolean(line.whole);
  const [before, now] = comparedLevels(timeline, line, range.comparison);
  return {
    change: changeBadge(before, now, isRate, measure.good),
    sparkline: sparkline(range, line),
    href: linkTo("trends", id),
    ...(isRate && { format: formatPercent }),
  };
}
