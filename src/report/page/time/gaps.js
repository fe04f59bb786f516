// Finds the days whose events are missing: the pool refused batches, or a busy site fell silent.
import { sum } from "../figures.js";
import { countBefore } from "./series.js";

/** @typedef {import("./timeline.js").Span} Span */
/** @typedef {Span & {cause: "refused" | "empty"}} Gap */
/** @typedef {Span & {visitors: number, refused: number}} Day one period by day */

const USUAL_WEEKS = 4; // on each side
const LEAST_USUAL_VISITORS = 3; // a day; a site with fewer is often empty
const LEAST_MISSING_VISITORS = 15; // over a run of days; so many are hardly ever absent by chance

/**
 * The median visitors on a day's weekday in the weeks around a run of days. NaN if there are none.
 * @param {Day[]} days
 * @param {number} day
 * @param {{from: number, to: number}} run which holds the day
 */
export function usualVisitors(days, day, run) {
  const [before, after] = [day - run.from, run.to - day].map((length) => Math.floor(length / 7));
  const counts = Array.from({ length: USUAL_WEEKS }, (_, week) => week + 1)
    .flatMap((weeks) => [day - 7 * (before + weeks), day + 7 * (after + weeks)])
    .filter((other) => other >= days[0].from && other <= days[days.length - 1].to)
    .map((other) => days[countBefore(days, ({ to }) => to >= other)])
    .map(({ from, to, visitors }) => visitors / (to - from + 1))
    .sort((a, b) => a - b);
  return counts[(counts.length - 1) >> 1] ?? NaN;
}

/**
 * Merges periods that are next to each other into runs.
 * @param {Span[]} periods in order
 */
export function runsOf(periods) {
  /** @type {Span[]} */
  const runs = [];
  for (const { from, to, first, end } of periods) {
    const last = runs[runs.length - 1];
    if (last?.end === first) Object.assign(last, { to, end });
    else runs.push({ from, to, first, end });
  }
  return runs;
}

/**
 * @param {Day[]} days
 * @param {Span} run of empty days
 */
function isUnusual(days, run) {
  const length = run.to - run.from + 1;
  const usual = Array.from({ length }, (_, n) => usualVisitors(days, run.from + n, run) || 0);
  return (
    usual.some((visitors) => visitors >= LEAST_USUAL_VISITORS) &&
    sum(usual) >= LEAST_MISSING_VISITORS
  );
}

/**
 * @param {Day[]} days
 * @returns {Gap[]} in order, and none overlaps another
 */
export function findGaps(days) {
  const refused = runsOf(days.filter((day) => day.refused > 0));
  const empty = runsOf(days.filter((day) => day.visitors === 0 && !(day.refused > 0)));
  /** @type {(cause: Gap["cause"]) => (run: Span) => Gap} */
  const causedBy = (cause) => (run) => ({ ...run, cause });
  return [
    ...refused.map(causedBy("refused")),
    ...empty.filter((run) => isUnusual(days, run)).map(causedBy("empty")),
  ].sort((a, b) => a.from - b.from);
}
