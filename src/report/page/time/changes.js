// "What changed": the largest moves between two spans that are too large to be chance.
import { ranked } from "../figures.js";
import { MoveMeter } from "./moves.js";
import { chanceAbove, likeliestTurnDay, MOST_DEGREES } from "./statistics.js";

/** @typedef {import("./measures.js").Measure} Measure */
/** @typedef {import("./measures.js").Where} Where */
/** @typedef {import("./timeline.js").Timeline} Timeline */
/**
 * @typedef {import("./moves.js").Move & {measure: Measure, where: Where}} MeasuredMove
 * @typedef {MeasuredMove & {turnDay: number}} Change
 * @typedef {{subject: string, factor: number}} Sensitivity the least move that would be listed
 */

const FALSE_ALARM_CHANCE = 0.01; // for all the tests of one comparison together
const LEAST_RATIO = 1.15; // a smaller move is not news, however sure
const LEAST_OLD_FUNNEL_FALL = 1.5; // a funnel counted by log, not by visit, sinks in its last days
const MOST_CHANGES = 5;
const MOST_FOR_ONE_TOPIC = 2;
const MOST_PARTS = 300; // an event or a field with more is tested only as a whole
const POWER_DEVIATIONS = 0.84; // a move this far past the threshold is found four times in five
const MOST_FACTOR = 5; // if only a larger move would show, there is too little to tell

/**
 * What to test of a measure: the whole, and each of its parts. When an event is tested on visits,
 * its parts are its combinations, since the visits of one field's value alone are not known.
 * @param {Timeline} timeline
 * @param {Measure} measure
 * @param {boolean} byVisits
 * @returns {Where[]}
 */
function partsOf({ events }, { id, splits }, byVisits) {
  const event = byVisits && splits.size > 0 && events.find(({ name }) => name === id);
  const lists = event
    ? [
        event.totals.map(({ values }) =>
          Object.fromEntries(event.fields.map(({ name }, index) => [name, [values[index]]])),
        ),
      ]
    : [...splits].map(([field, values]) => values.map((value) => ({ [field]: [value] })));
  return [{}, ...lists.filter((parts) => parts.length <= MOST_PARTS).flat()];
}

/**
 * Bonferroni's correction. The failure rates share half of the chance, since they are few and are
 * what people come to see, and all the other figures share the rest.
 * @param {MeasuredMove[]} moves
 * @returns {(move: MeasuredMove) => number} the chance of a false alarm that one test may have
 */
function levelsFor(moves) {
  const isFailureRate = (/** @type {MeasuredMove} */ move) => move.measure.id === "failure-rate";
  const rates = moves.filter(isFailureRate).length;
  const shared = FALSE_ALARM_CHANCE / (rates > 0 ? 2 : 1);
  return (move) => shared / (isFailureRate(move) ? rates : moves.length - rates);
}

/**
 * The levels that are shown (in events) and the shares that are tested (in visits) must both have
 * moved far enough, and in the same direction.
 * @param {MeasuredMove} move
 * @param {boolean} byVisits
 */
function isLarge({ measure, before, now, test }, byVisits) {
  const isOldFall = !byVisits && measure.group === "Funnels" && now < before;
  const least = isOldFall ? LEAST_OLD_FUNNEL_FALL : LEAST_RATIO;
  const way = Math.sign(now - before);
  return way * test.logRatio >= Math.log(least) && (now / before) ** way >= least;
}

/** @param {MeasuredMove} move */
function isForTheWorse({ measure, test }) {
  return measure.good * test.logRatio < 0;
}

/**
 * The size of a move less two standard errors, so that a precise estimate ranks above a large but
 * uncertain one. 0 if the move may be chance.
 * @param {import("./moves.js").Test} test
 * @param {number} level
 */
function sureSize({ sides, logRatio, statistic, noise }, level) {
  const mostF = statistic(sides);
  // Dispersion only lowers F, so most moves are ruled out without a look at their days.
  const seen = chanceAbove(mostF, MOST_DEGREES) < level && noise();
  if (!seen) return 0;
  const f = mostF / seen.dispersion;
  return chanceAbove(f, seen.degrees) < level ? Math.abs(logRatio) * (1 - 2 / Math.sqrt(f)) : 0;
}

/**
 * The least rise, or else fall, that the test would have found four times in five.
 * @param {MeasuredMove} move
 * @param {number} level
 * @returns {Sensitivity | null}
 */
function sensitivityOf({ subject: name, per, test }, level) {
  const subject = per === "visits" ? `The share of visits with ${name}` : name;
  const noise = test.noise();
  const [before, { exposure }] = test.sides;
  if (!noise) return null;
  for (const way of [1, -1]) {
    for (let ratio = LEAST_RATIO; ratio <= MOST_FACTOR; ratio *= 1.02) {
      const rate = (before.count / before.exposure) * ratio ** way;
      if (test.isShare && rate > 1) break;
      const f = test.statistic([before, { count: rate * exposure, exposure }]) / noise.dispersion;
      const margin = Math.max(0, Math.sqrt(f) - POWER_DEVIATIONS);
      if (chanceAbove(margin ** 2, noise.degrees) < level) return { subject, factor: ratio ** way };
    }
  }
  return null;
}

/**
 * The figures by which to say how large a move could have been found: the failure rate, and after
 * that the commonest event.
 * @param {MeasuredMove[]} moves
 */
function examplesOf(moves) {
  const wholes = moves.filter(({ where }) => Object.keys(where).length === 0);
  const events = wholes.filter(({ measure }) => measure.group === "Events");
  return [
    ...wholes.filter(({ measure }) => measure.id === "failure-rate"),
    ...ranked(events, ({ test }) => test.sides[0].count).slice(0, 1),
  ];
}

/**
 * Keeps a few moves of each topic. An event is dropped if a rate that is made from it moved too.
 * @param {MeasuredMove[]} moves the surest first
 */
function withoutRepeats(moves) {
  const topicOf = (/** @type {MeasuredMove} */ { measure }) => measure.topic ?? measure.id;
  // The share above a bound explains a move of the event's parts, but not of its whole count.
  const isCovered = (/** @type {MeasuredMove} */ { measure: { id }, where }) =>
    moves.some(
      ({ measure }) =>
        measure.topic === id && (measure.group === "Rates" || Object.keys(where).length > 0),
    );
  return moves
    .filter((move) => !isCovered(move))
    .filter((move, index, all) => {
      const earlier = all.slice(0, index).filter((other) => topicOf(other) === topicOf(move));
      return earlier.length < MOST_FOR_ONE_TOPIC;
    });
}

/**
 * @param {Timeline} timeline
 * @param {Measure[]} measures
 * @param {Pick<import("../data.js").Report, "views">} roles
 * @param {import("./range.js").Comparison} comparison
 * @returns {{tested: number, changes: Change[], sensitivity: Sensitivity | null,
 *   gaps: import("./gaps.js").Gap[]}} moves for the worse come first, and then by size
 */
export function findChanges(timeline, measures, { views }, comparison) {
  const meter = new MoveMeter(timeline, comparison);
  const coveredByAnother = ["visitor-days", "all-visits", "load-attempts", views?.engaged];
  const moves = measures
    .filter(({ id }) => !coveredByAnother.includes(id))
    .flatMap((measure) =>
      partsOf(timeline, measure, meter.hasVisits).flatMap((where) => {
        const move = meter.measure(measure.line(where), measure.group === "Visitors");
        return move ? [{ ...move, measure, where }] : [];
      }),
    );
  const levelOf = levelsFor(moves);
  const real = moves
    .filter((move) => isLarge(move, meter.hasVisits))
    .map((move) => ({ ...move, size: sureSize(move.test, levelOf(move)) }))
    .filter(({ size }) => size > 0);
  const changes = withoutRepeats(ranked(real, ({ size }) => size))
    .sort((a, b) => Number(isForTheWorse(b)) - Number(isForTheWorse(a)))
    .slice(0, MOST_CHANGES)
    .map((move) => ({ ...move, turnDay: likeliestTurnDay(move.samples(), move.test.isShare) }));
  const sensitivities = examplesOf(moves).map((move) => sensitivityOf(move, levelOf(move)));
  const sensitivity = sensitivities.find(Boolean) ?? null;
  return { tested: moves.length, changes, sensitivity, gaps: meter.gaps };
}
