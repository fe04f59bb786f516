// One line of a chart, and its value in a period or a span of days.
import { knownOrNull, ratio, sum } from "../figures.js";
import { GRAIN_DAYS } from "./dates.js";
import { finishedPart } from "./range.js";
import { totalIn } from "./series.js";

/** @typedef {import("../data.js").Match} Match */
/** @typedef {import("./dates.js").Grain} Grain */
/** @typedef {import("./series.js").Series} Series */
/** @typedef {import("./timeline.js").Period} Period */
/** @typedef {import("./timeline.js").Span} Span */
/** @typedef {import("./timeline.js").Timeline} Timeline */
/**
 * A line with `distinct` counts visitors, which do not add up over periods. One with `whole` is the
 * rate `part` / `whole`. Any other is the count `part`.
 * @typedef {object} Line
 * @property {string} subject its name, worded to start a sentence
 * @property {Series} [part] for distinct visitors, the sum of each day's
 * @property {Series} [whole]
 * @property {"visitors" | "engaged"} [distinct]
 * @property {{part: Match[], whole: Match[]}} [matches] the events that it counts, if it does
 * @property {{counted: Series, uncounted: Series}} [lines] all the stored lines of those events
 */

const MOST_UNCOUNTED_SHARE = 0.02; // of an event's lines; a few stray ones leave a rate known

/**
 * Whether so many lines do not fit the schema that a rate of the others would mislead.
 * @param {number} counted
 * @param {number} uncounted
 */
export function isTooIncomplete(counted, uncounted) {
  return uncounted > MOST_UNCOUNTED_SHARE * (counted + uncounted);
}

/**
 * The count of some events, or their rate for each of some others.
 * @param {Timeline} timeline
 * @param {string} subject
 * @param {Match[]} part
 * @param {Match[]} whole
 * @returns {Line}
 */
export function eventLine(timeline, subject, part, whole = []) {
  const names = new Set([...part, ...whole].map(({ event }) => event));
  const events = [...names].map((event) => ({ event, fields: {} }));
  return {
    subject,
    part: timeline.countsOf(part),
    whole: whole.length > 0 ? timeline.countsOf(whole) : undefined,
    matches: { part, whole },
    lines: { counted: timeline.countsOf(events), uncounted: timeline.uncountedOf(events) },
  };
}

/**
 * @param {Line} line
 * @param {Span} span
 */
export function isIncompleteIn({ lines }, span) {
  return !!lines && isTooIncomplete(totalIn(lines.counted, span), totalIn(lines.uncounted, span));
}

/**
 * A count or a rate over a span.
 * @param {Line} line
 * @param {Span} span
 */
function valueIn(line, span) {
  const { part, whole } = line;
  if (!part || (whole && isIncompleteIn(line, span))) return null;
  if (!whole) return knownOrNull(totalIn(part, span));
  return /** @type {number | null} */ (ratio(totalIn(part, span), totalIn(whole, span)));
}

/**
 * What two spans are compared by: a rate, or a count for each day.
 * @param {Timeline} timeline
 * @param {Line} line
 * @param {Span} span
 */
function levelIn({ days }, line, span) {
  const value = valueIn(line, span);
  return line.whole || value === null ? value : value / totalIn(days, span);
}

/**
 * A period's exact figure.
 * @param {Line} line
 * @param {Period} period
 */
export function exactValue(line, period) {
  return line.distinct ? period[line.distinct] : valueIn(line, period);
}

/**
 * The height at which a period is drawn. A joined one has its average, so that its length does not
 * look like a rise.
 * @param {Line} line
 * @param {Period} period
 * @param {Grain} by
 */
export function drawnValue(line, period, by) {
  if (!period.joined || line.whole) return exactValue(line, period);
  const total = line.distinct && by !== "day" ? null : valueIn(line, period);
  return total === null ? null : (total * GRAIN_DAYS[by]) / (period.to - period.from + 1);
}

/**
 * The visitors of an average finished period in a span. Null if some weeks or months are joined:
 * theirs are unknown, and the others are the busy ones.
 * @param {Timeline} timeline
 * @param {Grain} by
 * @param {Span} span
 */
export function averageVisitors(timeline, by, span) {
  if (by === "day") {
    const finished = finishedPart(timeline, span) ?? span;
    return totalIn(timeline.visitorDays, finished) / totalIn(timeline.days, finished);
  }
  const periods = timeline
    .touching(by, span.from, span.to)
    .filter(({ from, to }) => from >= span.from && to <= span.to)
    .filter(({ unfinished }) => !unfinished);
  if (periods.length === 0 || periods.some(({ joined }) => joined)) return null;
  return sum(periods.map(({ visitors }) => visitors ?? 0)) / periods.length;
}

/**
 * A line's levels before and now. Both are null if there is no comparison. A count is compared over
 * the same weekdays, and a rate over all the days.
 * @param {Timeline} timeline
 * @param {Line} line
 * @param {import("./range.js").Comparison | null} comparison
 */
export function comparedLevels(timeline, line, comparison) {
  if (!comparison) return [null, null];
  const before = line.whole ? comparison.before : comparison.alike;
  return [before, comparison.now].map((span) => levelIn(timeline, line, span));
}
