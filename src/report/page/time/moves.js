// Measures how far a figure moved between the two sides of a comparison, and sets up the test of
// whether that could be chance. Days in gaps are left out. changes.js picks the moves to list.
//
// A side is a count and its exposure, which is what the count is divided by, such as the visits.
// The design effect is how many times too sure a test would be if it ignored that visitors return.
import { sum } from "../figures.js";
import { GRAINS } from "./dates.js";
import { runsOf } from "./gaps.js";
import { isIncompleteIn } from "./lines.js";
import { totalIn } from "./series.js";
import { compareRates, correctedG, devianceOf, dispersionOf, MOST_DEGREES } from "./statistics.js";

/** @typedef {import("./lines.js").Line} Line */
/** @typedef {import("./series.js").Series} Series */
/** @typedef {import("./statistics.js").Sample} Sample */
/** @typedef {import("./timeline.js").Span} Span */
/** @typedef {import("./timeline.js").Timeline} Timeline */
/** @typedef {{count: number, exposure: number}} Side */
/** @typedef {{periods: Span[], runs: Span[]}[]} Days the periods of each side: before, and now */
/**
 * @typedef {object} Test
 * @property {Side[]} sides what is tested, before and now
 * @property {boolean} isShare
 * @property {number} logRatio
 * @property {(sides: Side[]) => number} statistic before it is divided by the dispersion
 * @property {() => {dispersion: number, degrees: number} | null} noise null with too few periods
 *
 * @typedef {object} Move
 * @property {string} subject
 * @property {"share" | "visits" | "visitor days" | "days"} per what its levels are counted against
 * @property {number} before
 * @property {number} now
 * @property {() => Sample[]} samples of the levels, for each period
 * @property {Test} test
 */

/**
 * A lower bound on the visitors of a span. For any period in it, there were at least that period's
 * visitors and all who were new after it.
 * @param {Timeline} timeline
 * @param {Span} span
 */
function leastVisitorsIn(timeline, span) {
  const counts = GRAINS.flatMap((by) => timeline.touching(by, span.from, span.to))
    .filter(({ first, end }) => first >= span.first && end <= span.end)
    .map(
      ({ visitors, end }) =>
        (visitors ?? 0) + totalIn(timeline.newVisitors, { ...span, first: end }),
    );
  return counts.reduce((a, b) => Math.max(a, b), totalIn(timeline.newVisitors, span));
}

/**
 * The visitors of a span, erring towards too few. The lower bound is loose for a span that starts
 * in mid-week, as at a mark. But if that span is no longer than a week, its visitors are taken to
 * have come on no more days each than those of the calendar weeks around it.
 * @param {Timeline} timeline
 * @param {Span} span
 */
function estimateVisitorsIn(timeline, span) {
  const least = leastVisitorsIn(timeline, span);
  if (span.to - span.from >= 7) return least;
  const daysEach = timeline
    .touching("week", span.from, span.to)
    .map((week) => totalIn(timeline.visitorDays, week) / (week.visitors ?? NaN));
  return Math.max(least, totalIn(timeline.visitorDays, span) / Math.max(1, ...daysEach) || 0);
}

/**
 * @param {Timeline} timeline
 * @param {Span[]} spans
 * @param {{from: number, to: number}[]} leftOut
 * @returns {Days}
 */
function daysOf(timeline, spans, leftOut) {
  return spans.map(({ first, end }) => {
    const periods = timeline.daily
      .slice(first, end)
      .filter(({ from, to }) => !leftOut.some((gap) => gap.from <= to && gap.to >= from));
    return { periods, runs: runsOf(periods) };
  });
}

/**
 * @param {Days} days
 * @param {Series} series
 */
function totalsOf(days, series) {
  return days.map(({ runs }) => sum(runs.map((run) => totalIn(series, run))));
}

/**
 * @param {Days} days
 * @param {Series} part
 * @param {Series} whole
 */
function sidesOf(days, part, whole) {
  const exposures = totalsOf(days, whole);
  return totalsOf(days, part).map((count, side) => ({ count, exposure: exposures[side] }));
}

/**
 * @param {Days} days
 * @param {Series} part
 * @param {Series} whole
 */
function samplesOf(days, part, whole) {
  return days.map(({ periods }) =>
    periods.map((period) => ({
      day: period.from,
      count: totalIn(part, period),
      exposure: totalIn(whole, period),
    })),
  );
}

export class MoveMeter {
  /**
   * @param {Timeline} timeline
   * @param {import("./range.js").Comparison} comparison
   */
  constructor(timeline, { before, now, alike }) {
    this.timeline = timeline;
    this.gaps = [before, now].flatMap((span) => timeline.gapsIn(span));
    this.days = daysOf(timeline, [before, now], this.gaps);
    // Visitors depend on the weekday, so a gap's weekdays are left out of the other side too.
    const shift = now.from - alike.from;
    const counterparts = this.gaps.flatMap(({ from, to }) =>
      [-shift, 0, shift].map((days) => ({ from: from + days, to: to + days })),
    );
    this.alikeDays = daysOf(timeline, [alike, now], counterparts);
    this.hasVisits = !Number.isNaN(sum(totalsOf(this.days, timeline.visits)));
    const visitorDays = sum([before, now].map((span) => totalIn(timeline.visitorDays, span)));
    const visitors = sum([before, now].map((span) => estimateVisitorsIn(timeline, span)));
    this.daysPerVisitor = Math.max(1, visitorDays / Math.max(1, visitors));
  }

  /**
   * The F test. Its design effect assumes the worst: that a visitor does the same every day. The
   * effect is then the expected number of days of the visitor who made a randomly chosen visitor
   * day. If visitors' days are geometrically distributed with mean m, that is 2m - 1.
   * @param {Days} days
   * @param {string} subject
   * @param {Move["per"]} per
   * @param {Series} part
   * @param {Series} whole
   * @returns {Move | null}
   */
  byDays(days, subject, per, part, whole) {
    const isShare = per === "share";
    const sides = sidesOf(days, part, whole);
    const rates = compareRates(sides, isShare);
    if (!rates) return null;
    const designEffect = part === this.timeline.newVisitors ? 1 : 2 * this.daysPerVisitor - 1;
    /** @type {Test} */
    const test = {
      sides,
      isShare,
      logRatio: rates.logRatio,
      statistic: (tested) => devianceOf(tested, isShare) / designEffect,
      noise: () => dispersionOf(samplesOf(days, part, whole), isShare),
    };
    return { ...rates, subject, per, test, samples: () => samplesOf(days, part, whole).flat() };
  }

  /**
   * Adding up the visits of several combinations counts a visit once for each that it had. This is
   * an upper bound on how many times that is, on average.
   * @param {import("../data.js").Match} match
   */
  overlapOf({ event, fields }) {
    const { timeline, days } = this;
    const named = Object.values(fields);
    const fieldCount = timeline.events.find(({ name }) => name === event)?.fields.length;
    if (named.length === 0 || (named.length === fieldCount && named.flat().length === fieldCount))
      return 1;
    const once = sum(totalsOf(days, timeline.visitsOf([{ event, fields: {} }])));
    return sum(totalsOf(days, timeline.combinationVisitsOf(event))) / once || 1;
  }

  /**
   * The G-test on visits. A visitor's visits on different days are taken to be half alike, which
   * makes the design effect m. A rate's levels are still shown in events, as on its chart.
   * @param {Line} line
   * @param {Series} part
   * @returns {Move | null}
   */
  byVisits({ subject, whole, matches }, part) {
    const { timeline, days } = this;
    const hits = matches ? timeline.visitsOf(matches.part) : part;
    const trials = whole ? (matches ? timeline.visitsOf(matches.whole) : whole) : timeline.visits;
    const [shownPart, shownWhole] = whole ? [part, whole] : [hits, trials];
    const sides = sidesOf(days, hits, trials);
    const tested = compareRates(sides, true);
    const shown = compareRates(sidesOf(days, shownPart, shownWhole), true);
    if (!tested || !shown) return null;
    const counted = matches ? [...matches.part, ...matches.whole] : [];
    const designEffect =
      this.daysPerVisitor * Math.max(1, ...counted.map((match) => this.overlapOf(match)));
    /** @type {Test} */
    const test = {
      sides,
      isShare: true,
      logRatio: tested.logRatio,
      statistic: (each) => correctedG(each) / designEffect,
      noise: () => ({ dispersion: 1, degrees: MOST_DEGREES }),
    };
    const samples = () => samplesOf(days, shownPart, shownWhole).flat();
    return { ...shown, subject, per: whole ? "share" : "visits", test, samples };
  }

  /**
   * Visitors are compared for each day, but events for each visit or visitor day. So growth
   * is listed once, and not again for every event. Null if the line has no figure on one side.
   * @param {Line} line
   * @param {boolean} isOfVisitors
   */
  measure(line, isOfVisitors) {
    const { timeline, days } = this;
    const { subject, part, whole } = line;
    if (!part || days.some(({ runs }) => runs.some((run) => isIncompleteIn(line, run))))
      return null;
    if (isOfVisitors) return this.byDays(this.alikeDays, subject, "days", part, timeline.days);
    if (this.hasVisits) return this.byVisits(line, part);
    if (whole) return this.byDays(days, subject, "share", part, whole);
    return this.byDays(days, subject, "visitor days", part, timeline.visitorDays);
  }
}
