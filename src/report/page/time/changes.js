// "What changed": the largest moves between two spans that are too large to be chance.
import { ranked } from "../figures.js";
import { GRAINS } from "./dates.js";
import {
  chanceAbove,
  compareRates,
  dispersionOf,
  LEAST_DIFFERENCES,
  likeliestStep,
  MOST_DEGREES,
} from "./statistics.js";
import { totalIn } from "./timeline.js";

/** @typedef {import("./measures.js").Measure} Measure */
/** @typedef {import("./range.js").Comparison} Comparison */
/** @typedef {import("./timeline.js").Timeline} Timeline */
/**
 * @typedef {object} Candidate
 * @property {Measure} measure
 * @property {string} [field]
 * @property {string} [value]
 *
 * @typedef {object} Move
 * @property {string} subject
 * @property {number} before
 * @property {number} now
 * @property {ReturnType<typeof likeliestStep>} step
 *
 * @typedef {Candidate & Move} Change
 */

const FALSE_ALARM_CHANCE = 0.02; // for all the tests of one comparison together
const LEAST_RATIO = 1.15; // a smaller move is not news, however sure
const LEAST_FUNNEL_FALL = 1.5; // recent sessions may yet finish, so a funnel always seems to sink
const MOST_CHANGES = 5;
const MOST_FOR_ONE_MEASURE = 2;
const MOST_VALUES = 100; // a field with more is tested only as a whole

/**
 * The fewest visitors that a span can have had: those of some period in it, and all who were
 * new after that.
 * @param {Timeline} timeline
 * @param {import("./timeline.js").Span} span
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
 * The design effect of visitors who come back, taking the worst case: that each does the same every
 * time. It is the mean days of the visitor behind a random visitor day, which is 2m - 1 if days are
 * geometric with mean m.
 * @param {Timeline} timeline
 * @param {Comparison} comparison
 */
function designEffectOf(timeline, { before, now }) {
  const days = totalIn(timeline.visitorDays, before) + totalIn(timeline.visitorDays, now);
  const visitors = leastVisitorsIn(timeline, before) + leastVisitorsIn(timeline, now);
  return Math.max(1, (2 * days) / Math.max(1, visitors) - 1);
}

/**
 * @param {Measure} measure
 * @returns {Candidate[]}
 */
function candidatesOf(measure) {
  const parts = [...measure.splits]
    .filter(([, values]) => values.length <= MOST_VALUES)
    .flatMap(([field, values]) => values.map((value) => ({ measure, field, value })));
  return [{ measure }, ...parts];
}

/**
 * Visitors are taken per day, and events per visitor day, so that growth is told once and not again
 * by every event.
 * @param {Timeline} timeline
 * @param {Comparison} comparison
 * @param {Candidate} candidate
 */
function measureMove(timeline, { before, now }, candidate) {
  const { measure, field, value } = candidate;
  const { subject, part, whole } = measure.line(field, value);
  if (!part) return [];
  const exposure = whole ?? (measure.group === "Visitors" ? timeline.days : timeline.visitorDays);
  const sampleOf = (/** @type {import("./timeline.js").Span} */ span) => ({
    day: span.from,
    count: totalIn(part, span),
    exposure: totalIn(exposure, span),
  });
  const isShare = Boolean(whole);
  const rates = compareRates([before, now].map(sampleOf), isShare);
  const runs = () =>
    [before, now].map(({ first, end }) => timeline.periods.day.slice(first, end).map(sampleOf));
  return rates ? [{ ...candidate, ...rates, subject, isShare, runs }] : [];
}

/** @typedef {ReturnType<typeof measureMove>[0]} MeasuredMove */

/** @param {MeasuredMove} move */
function isLarge({ measure, logRatio }) {
  const least = measure.group === "Funnels" && logRatio < 0 ? LEAST_FUNNEL_FALL : LEAST_RATIO;
  return Math.abs(logRatio) >= Math.log(least);
}

/** @param {MeasuredMove} move */
function isForTheWorse({ measure, logRatio }) {
  return measure.good * logRatio < 0;
}

/**
 * A move's size less two standard errors, so that a sure one beats a wild one. 0 if it may be chance.
 * @param {MeasuredMove} move
 * @param {number} designEffect
 * @param {number} level the chance of a false alarm that this one test may have
 */
function sureSize({ measure, logRatio, deviance, isShare, runs }, designEffect, level) {
  const mostF = deviance / (measure.id === "new-visitors" ? 1 : designEffect); // each is new once
  // Dispersion only lowers F, so most moves are ruled out without a look at their days.
  const noise = chanceAbove(mostF, MOST_DEGREES) < level && dispersionOf(runs(), isShare);
  if (!noise) return 0;
  const f = mostF / noise.dispersion;
  return chanceAbove(f, noise.degrees) < level ? Math.abs(logRatio) * (1 - 2 / Math.sqrt(f)) : 0;
}

/**
 * @param {Timeline} timeline
 * @param {Measure[]} measures
 * @param {Pick<import("../data.js").Report, "views" | "loads">} roles
 * @param {Comparison} comparison
 * @returns {{tested: number, changes: Change[]}} moves for the worse first, then by size
 */
export function findChanges(timeline, measures, { views, loads }, comparison) {
  const { before, now } = comparison;
  const periods = before.end - before.first + now.end - now.first;
  if (periods <= LEAST_DIFFERENCES) return { tested: 0, changes: [] };
  const toldByAnother = ["visitor-days", "load-attempts", views?.engaged, loads?.failed];
  const moves = measures
    .filter(({ id }) => !toldByAnother.includes(id))
    .flatMap(candidatesOf)
    .flatMap((candidate) => measureMove(timeline, comparison, candidate));
  const level = FALSE_ALARM_CHANCE / moves.length; // Bonferroni's correction
  const designEffect = designEffectOf(timeline, comparison);
  const real = moves
    .filter(isLarge)
    .map((move) => ({ ...move, size: sureSize(move, designEffect, level) }))
    .filter(({ size }) => size > 0);
  const changes = ranked(real, ({ size }) => size)
    .filter(({ measure }, index, all) => {
      const earlier = all.slice(0, index).filter((other) => other.measure === measure);
      return earlier.length < MOST_FOR_ONE_MEASURE;
    })
    .sort((a, b) => Number(isForTheWorse(b)) - Number(isForTheWorse(a)))
    .slice(0, MOST_CHANGES)
    .map((move) => ({ ...move, step: likeliestStep(move.runs().flat(), move.isShare) }));
  return { tested: moves.length, changes };
}
