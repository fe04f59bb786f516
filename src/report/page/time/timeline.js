// The embedded history, made quick to add up over any run of periods.
//
// Only the periods by day carry counts, and every week or month is a run of those. A series is a
// running total over them, so the count for any span is one subtraction.
import { dayOf, GRAINS, monthStart } from "./dates.js";

/** @typedef {import("./dates.js").Grain} Grain */
/** @typedef {Float64Array} Series entry n is the total of the first n periods by day */
/**
 * @typedef {object} Span
 * @property {number} from
 * @property {number} to the last day
 * @property {number} first the index of its first period by day
 * @property {number} end the index after its last
 *
 * @typedef {object} PeriodFacts
 * @property {number | null} visitors
 * @property {number | null} engaged
 * @property {boolean} joined it is not one calendar day, week or month
 * @property {boolean} unfinished
 *
 * @typedef {Span & PeriodFacts} Period
 */

/**
 * @param {Series} series
 * @param {{first: number, end: number}} span
 */
export function totalIn(series, { first, end }) {
  return series[end] - series[first];
}

/** @param {ArrayLike<number>} counts */
function runningTotal(counts) {
  const series = new Float64Array(counts.length + 1);
  for (let index = 0; index < counts.length; index++) {
    series[index + 1] = series[index] + counts[index];
  }
  return series;
}

/**
 * How many items come before the first that passes. All after that one must pass too.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => boolean} passes
 */
export function countBefore(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @param {Grain} by
 * @param {number} from
 * @param {number} to
 */
function isCalendarPeriod(by, from, to) {
  if (by === "month") return from === monthStart(from) && to + 1 === monthStart(from, 1);
  return to - from === (by === "week" ? 6 : 0);
}

export class Timeline {
  /**
   * @param {import("../data.js").EventData[]} events
   * @param {import("../data.js").HistoryData} history with at least one period
   */
  constructor(events, history) {
    const { day } = history;
    this.events = events;
    this.history = history;
    this.bounds = day.from.map((from, index) => ({ from: dayOf(from), to: dayOf(day.to[index]) }));
    const [days, weeks, months] = GRAINS.map((by) => this.readPeriods(by));
    this.periods = { day: days, week: weeks, month: months };
    this.all = this.span(0, days.length);
    this.days = runningTotal(days.map(({ from, to }) => to - from + 1));
    this.newVisitors = runningTotal(day.new_visitors);
    this.visitorDays = runningTotal(day.visitor_days);
    /** @type {Map<string, Series>} */
    this.made = new Map();

    /** For each event and each of its totals: a period's index, its count there, and so on. */
    this.counts = events.map(({ totals }) => totals.map(() => /** @type {number[]} */ ([])));
    const columns = this.counts.flat();
    day.totals.forEach((row, period) => {
      let column = 0;
      for (const count of row) {
        if (count < 0) column -= count;
        else columns[column++].push(period, count);
      }
    });
  }

  /**
   * @param {Grain} by
   * @returns {Period[]}
   */
  readPeriods(by) {
    const columns = this.history[by];
    return columns.from.map((date, index) => {
      const [from, to] = [dayOf(date), dayOf(columns.to[index])];
      return {
        from,
        to,
        first: countBefore(this.bounds, (day) => day.to >= from),
        end: countBefore(this.bounds, (day) => day.from > to),
        visitors: columns.visitors[index],
        engaged: columns.engaged_visitors[index],
        joined: !isCalendarPeriod(by, from, to),
        unfinished: index >= columns.from.length - columns.unfinished,
      };
    });
  }

  /**
   * @param {number} first
   * @param {number} end more than `first`
   * @returns {Span}
   */
  span(first, end) {
    return { from: this.bounds[first].from, to: this.bounds[end - 1].to, first, end };
  }

  /**
   * @param {Grain} by
   * @param {number} from
   * @param {number} to
   */
  touching(by, from, to) {
    const periods = this.periods[by];
    return periods.slice(
      countBefore(periods, (period) => period.to >= from),
      countBefore(periods, (period) => period.from > to),
    );
  }

  /**
   * @param {string} key
   * @param {() => ArrayLike<number>} countEachPeriod
   */
  series(key, countEachPeriod) {
    const series = this.made.get(key) ?? runningTotal(countEachPeriod());
    this.made.set(key, series);
    return series;
  }

  /**
   * An event's counts. If it has the field, only those with that value.
   * @param {string} name
   * @param {string} field
   * @param {string} value
   */
  eventSeries(name, field = "", value = "") {
    const index = this.events.findIndex((event) => event.name === name);
    const { fields, totals } = this.events[index];
    const position = fields.findIndex((candidate) => candidate.name === field);
    return this.series(position < 0 ? name : `${name} ${field} ${value}`, () => {
      const counts = new Float64Array(this.bounds.length);
      this.counts[index].forEach((pairs, total) => {
        if (position >= 0 && totals[total].values[position] !== value) return;
        for (let at = 0; at < pairs.length; at += 2) counts[pairs[at]] += pairs[at + 1];
      });
      return counts;
    });
  }

  /**
   * The sessions that passed a step.
   * @param {number} funnel
   * @param {number} step
   */
  funnelSeries(funnel, step) {
    const { funnels } = this.history.day;
    return this.series(`#${funnel} ${step}`, () => funnels.map((row) => row[funnel][step]));
  }

  /**
   * The events, with their totals for a span.
   * @param {Span} span
   */
  eventsIn({ first, end }) {
    return this.events.map((event, index) => {
      const totals = event.totals.map(({ values }, total) => {
        const pairs = this.counts[index][total];
        let count = 0;
        for (let at = 0; at < pairs.length && pairs[at] < end; at += 2) {
          if (pairs[at] >= first) count += pairs[at + 1];
        }
        return { values, count };
      });
      return { ...event, totals: totals.filter(({ count }) => count > 0) };
    });
  }
}
