// Two tests of whether a rate differs between two runs of periods.
//
// A plain Poisson or binomial test takes every event to be independent, and so finds changes
// everywhere: one visit makes many events. The G-test here counts visits instead. Where those are
// unknown, the quasi-likelihood F test divides the likelihood ratio of the events by how much more
// than chance the figure is seen to vary from day to day.

/** @typedef {{day: number, count: number, exposure: number}} Sample one period, from that day */

const LEAST_DIFFERENCES = 6;
export const MOST_DEGREES = 200; // more would change little

/** @param {{count: number, exposure: number}[]} samples */
function pooled(samples) {
  let [count, exposure] = [0, 0];
  for (const sample of samples) {
    count += sample.count;
    exposure += sample.exposure;
  }
  return { count, exposure, rate: count / exposure };
}

/**
 * Twice the log of the likelihood ratio of a rate for each side to one rate for both.
 * @param {{count: number, exposure: number}[]} sides
 * @param {boolean} isShare
 */
export function devianceOf(sides, isShare) {
  const common = pooled(sides).rate;
  const gain = (/** @type {number} */ seen, /** @type {number} */ expected) =>
    seen > 0 ? 2 * seen * Math.log(seen / expected) : 0;
  let deviance = 0;
  for (const { count, exposure } of sides) {
    deviance += gain(count, exposure * common);
    if (isShare) deviance += gain(exposure - count, exposure * (1 - common));
  }
  return Math.max(0, deviance);
}

/**
 * The G statistic of two shares, with Yates's correction: each side's count moves half a visit
 * towards the other's. Without it, a handful of visits on the smaller side would pass for news.
 * @param {{count: number, exposure: number}[]} sides
 */
export function correctedG(sides) {
  const common = pooled(sides).rate;
  const corrected = sides.map(({ count, exposure }) => {
    const excess = count - exposure * common;
    return { count: count - Math.sign(excess) * Math.min(0.5, Math.abs(excess)), exposure };
  });
  return devianceOf(corrected, true);
}

/**
 * The chance that F with 1 and `degrees` degrees of freedom is above `f`. That equals the chance
 * that Student's t is beyond the square root of `f`, which for even degrees is a finite series.
 * @param {number} f
 * @param {number} degrees rounded down to an even number, 2 or more
 */
export function chanceAbove(f, degrees) {
  const half = Math.floor(degrees / 2);
  const rest = (2 * half) / (2 * half + f);
  let [term, series] = [1, 0];
  for (let k = 1; k <= half; k++) {
    series += term;
    term *= (rest * (2 * k - 1)) / (2 * k);
  }
  return Math.max(0, 1 - Math.sqrt(1 - rest) * series);
}

/**
 * How many times more than chance a figure varies. Each period's Pearson residual is compared with
 * that of a week before, or failing that with the previous one. So neither quiet weekends nor a
 * lasting change are mistaken for noise. Null if there are too few periods.
 * @param {Sample[][]} runs in order of time
 * @param {boolean} isShare
 */
export function dispersionOf(runs, isShare) {
  /** @type {Map<number, number>} */
  const residuals = new Map();
  let [squares, differences, last] = [0, 0, NaN];
  for (const samples of runs) {
    const { rate } = pooled(samples);
    for (const { day, count, exposure } of samples) {
      const variance = exposure * rate * (isShare ? 1 - rate : 1);
      if (!(variance > 0)) continue;
      const residual = (count - exposure * rate) / Math.sqrt(variance);
      const inFirstWeek = day - runs[0][0].day < 7;
      const other = residuals.get(day - 7) ?? (inFirstWeek ? NaN : last);
      if (!Number.isNaN(other)) {
        squares += (residual - other) ** 2 / 2;
        differences++;
      }
      residuals.set(day, (last = residual));
    }
  }
  // Neighbouring differences share a period, so each is worth two thirds of a degree of freedom.
  const degrees = Math.min(MOST_DEGREES, (2 * differences) / 3);
  return differences < LEAST_DIFFERENCES
    ? null
    : { dispersion: Math.max(1, squares / differences), degrees };
}

/**
 * Two rates, and the log of their ratio. Null if either is undefined, or both are 0.
 * @param {{count: number, exposure: number}[]} sides the totals before, and now
 * @param {boolean} isShare whether each count is a part of its exposure
 */
export function compareRates(sides, isShare) {
  const areRates = sides.every(
    ({ count, exposure }) => exposure > 0 && count >= 0 && (!isShare || count <= exposure),
  );
  if (!areRates || pooled(sides).count === 0) return null;
  const [before, now] = sides.map(({ count, exposure }) => count / exposure);
  // Half an event on each side keeps a move from or to zero finite.
  const [was, is] = sides.map(({ count, exposure }) => (count + 0.5) / exposure);
  return { before, now, logRatio: Math.log(is / was) };
}

/**
 * The day on which the rate most likely changed, if it changed just once. NaN if it never differs.
 * @param {Sample[]} samples in order of time
 * @param {boolean} isShare
 */
export function likeliestTurnDay(samples, isShare) {
  const all = pooled(samples);
  const early = { count: 0, exposure: 0 };
  let best = { deviance: 0, day: NaN };
  for (const { day, count, exposure } of samples) {
    const late = { count: all.count - early.count, exposure: all.exposure - early.exposure };
    const deviance = devianceOf([early, late], isShare);
    if (deviance > best.deviance) best = { deviance, day };
    early.count += count;
    early.exposure += exposure;
  }
  return best.day;
}

/**
 * The rate before a day, and the rate from that day on. A side with no samples gives NaN.
 * @param {Sample[]} samples
 * @param {number} day
 */
export function ratesAround(samples, day) {
  const before = samples.filter((sample) => sample.day < day);
  const since = samples.filter((sample) => sample.day >= day);
  return [pooled(before).rate, pooled(since).rate];
}
