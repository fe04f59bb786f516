// What a link's "range" and "by" come to: the periods shown, and the two spans that are compared.
import { dayOf, GRAIN_DAYS, GRAINS, monthStart } from "./dates.js";
import { totalIn } from "./series.js";

/** @typedef {import("./dates.js").Grain} Grain */
/** @typedef {import("./timeline.js").Span} Span */
/** @typedef {import("./timeline.js").Timeline} Timeline */
/** @typedef {{date: string, label: string}} Mark */
/**
 * @typedef {object} Comparison none of its spans holds an unfinished day
 * @property {Span} now
 * @property {Span} before
 * @property {Span} alike the part of `before` that has the weekdays of `now`. Counts for each day
 *   are compared with this, or else a weekend on one side would pass for a change.
 *
 * @typedef {object} DateRange
 * @property {string} key "4w", "quarter", "all", "DATE..DATE" or "after-DATE"
 * @property {Grain} by
 * @property {Span} span what the figures cover
 * @property {import("./timeline.js").Period[]} periods what the charts draw
 * @property {Comparison | null} comparison
 * @property {Mark | undefined} mark
 * @property {string} widened why the span has more days than were asked for, or ""
 */

const PRESET_DAYS = new Map([
  ["4w", 28],
  ["quarter", 91],
  ["all", Infinity],
]);
const LEAST_PERIODS = 12;
const MARK_DAYS = 28;
const MOST_DAILY_DAYS = 45; // a longer range starts by week
const MOST_WEEKLY_DAYS = 800; // and a longer one than this by month

/** @param {Span[]} periods at least one */
export function spanOver(periods) {
  const [{ from, first }, { to, end }] = [periods[0], periods[periods.length - 1]];
  return { from, to, first, end };
}

/**
 * A span less its unfinished day, or null if nothing is left.
 * @param {Timeline} timeline
 * @param {Span} span
 */
export function finishedPart(timeline, { first, end }) {
  const finished = Math.min(end, timeline.all.end - timeline.history.day.unfinished);
  return finished > first ? timeline.span(first, finished) : null;
}

/**
 * Compares a span with the same weekdays before it, or with the months before it. There is no
 * comparison if the history holds less than half of those days.
 * @param {Timeline} timeline
 * @param {Span} span
 * @param {boolean} byMonth
 * @returns {Comparison | null}
 */
function compareWithBefore(timeline, span, byMonth) {
  const now = finishedPart(timeline, span);
  if (!now) return null;
  const length = span.to - span.from + 1;
  const from = byMonth
    ? monthStart(span.from, -Math.max(1, Math.round(length / GRAIN_DAYS.month)))
    : span.from - 7 * Math.ceil(length / 7);
  const to = byMonth && now.to === span.to ? span.from - 1 : from + now.to - span.from;
  const days = timeline.touching("day", from, to).filter((day) => day.end <= span.first);
  if (days.length === 0) return null;
  const before = spanOver(days);
  const isTooShort = 2 * totalIn(timeline.days, before) < totalIn(timeline.days, now);
  return isTooShort ? null : { now, before, alike: before };
}

/**
 * For a range with nothing before it: its last four weeks, or its later half if that is less.
 * @param {Timeline} timeline
 * @param {Span} span
 */
export function compareWithin(timeline, span) {
  const finished = finishedPart(timeline, span);
  const weeks = finished && Math.min(4, Math.floor((finished.to - finished.from + 1) / 14));
  if (!finished || !weeks) return null;
  const days = timeline.touching("day", finished.to - 7 * weeks + 1, finished.to);
  return compareWithBefore(timeline, spanOver(days), false);
}

/**
 * The days that a key names, or null if it names none.
 * @param {Timeline} timeline
 * @param {Mark[]} marks in order
 * @param {string} key
 * @returns {{from: number, to: number, mark?: Mark} | null}
 */
function daysNamed({ all }, marks, key) {
  const preset = PRESET_DAYS.get(key);
  if (preset) return { from: Math.max(all.from, all.to - preset + 1), to: all.to };
  const mark = marks.find(({ date }) => key === `after-${date}`);
  if (mark) {
    const from = dayOf(mark.date);
    const next = marks.map(({ date }) => dayOf(date)).find((day) => day >= from + 7) ?? Infinity;
    return { from, to: Math.min(from + MARK_DAYS, next) - 1, mark };
  }
  const [from, to] = key.split("..").map(dayOf);
  return from <= to && from <= all.to && to >= all.from ? { from, to } : null;
}

/**
 * The longest preset that has a whole range before it, and enough periods to show a trend.
 * @param {Timeline} timeline
 */
function defaultKey(timeline) {
  const { from, to } = timeline.all;
  const fits = (/** @type {string} */ key) => {
    const start = to + 1 - (PRESET_DAYS.get(key) ?? 0);
    return start - from > to - start && timeline.touching("day", start, to).length >= LEAST_PERIODS;
  };
  return ["quarter", "4w"].find(fits) ?? "all";
}

/**
 * The finest grain that suits the length, unless most of its days would be joined.
 * @param {Timeline} timeline
 * @param {{from: number, to: number}} days
 * @returns {Grain}
 */
function defaultGrain(timeline, { from, to }) {
  const suits = (/** @type {Grain} */ by, /** @type {number} */ mostDays) => {
    if (to - from >= mostDays) return false;
    const periods = timeline.touching(by, from, to);
    const joined = periods.filter((period) => period.joined);
    return 2 * joined.reduce((days, period) => days + period.to - period.from + 1, 0) <= to - from;
  };
  if (suits("day", MOST_DAILY_DAYS)) return "day";
  if (suits("week", MOST_WEEKLY_DAYS)) return "week";
  // Only periods by day can give an average of visitors where weeks are joined.
  return to - from < MOST_WEEKLY_DAYS ? "day" : "month";
}

/**
 * A mark can be chosen if it has at least one whole period on each side.
 * @param {Timeline} timeline
 * @param {Mark} mark
 */
export function canCompareAt({ daily }, { date }) {
  return daily[0].to < dayOf(date) && dayOf(date) <= daily[daily.length - 1].from;
}

/**
 * Compares the days from a mark on with as many whole weeks before it.
 * @param {Timeline} timeline
 * @param {{from: number, to: number}} days from a mark on
 */
function compareAtMark(timeline, { from, to }) {
  const { day } = timeline.periods;
  const later = day.filter((period) => period.from >= from);
  const span = spanOver(later.filter((period, index) => index === 0 || period.from <= to));
  const now = finishedPart(timeline, span);
  const length = (now ?? span).to - span.from + 1;
  const earlier = day.filter((period) => period.to < from);
  // Joined days that hold the mark are on neither side, so the weeks count back from their start.
  const start = earlier[earlier.length - 1].to + 1 - 7 * Math.ceil(length / 7);
  const weeks = earlier.filter((period) => period.to >= start);
  const before = spanOver(weeks);
  const alike = weeks.filter((period) => period.from < start + length);
  const comparison = now && { now, before, alike: spanOver(alike.length > 0 ? alike : weeks) };
  return { span, comparison, start: before.from };
}

/**
 * @param {Timeline} timeline
 * @param {{from: number, to: number}} days those that were asked for
 * @param {Span} span those that are covered
 * @param {Grain} by
 */
function whyWidened({ all }, { from, to }, span, by) {
  if (Math.max(span.from, all.from) >= from && Math.min(span.to, all.to) <= to) return "";
  return by === "day" ? "quiet days are joined for privacy" : `it holds whole ${by}s`;
}

/**
 * An invalid key or grain is replaced by the default.
 * @param {Timeline} timeline
 * @param {Mark[]} marks in order
 * @param {string} key
 * @param {string} grain
 * @returns {DateRange}
 */
export function rangeOf(timeline, marks, key, grain) {
  const usable = marks.filter((mark) => canCompareAt(timeline, mark));
  const days = daysNamed(timeline, usable, key);
  if (!days) return rangeOf(timeline, marks, defaultKey(timeline), grain);
  const wanted = GRAINS.find((candidate) => candidate === grain) ?? defaultGrain(timeline, days);
  // A sealed report has no month until a later one has begun.
  const by = timeline.touching(wanted, days.from, days.to).length > 0 ? wanted : "week";
  const { mark } = days;
  if (mark) {
    const { span, comparison, start } = compareAtMark(timeline, days);
    const periods = timeline.touching(by, start, span.to);
    const widened = whyWidened(timeline, days, span, "day");
    return { key, by, span, periods, comparison, mark, widened };
  }
  // A preset covers the same days whether the charts are by day, week or month.
  const lastDay = Math.min(days.to, timeline.all.to);
  const isCovered = timeline.touching(by, lastDay, lastDay).length > 0;
  const unit = PRESET_DAYS.has(key) || !isCovered ? "day" : by;
  const span = spanOver(timeline.touching(unit, days.from, days.to));
  const periods = timeline.touching(by, span.from, span.to);
  const comparison = compareWithBefore(timeline, span, unit === "month");
  const widened = whyWidened(timeline, days, span, unit);
  return { key, by, span, periods, comparison, mark, widened };
}
