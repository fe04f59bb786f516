// The embedded history, made quick to add up over any run of periods.
//
// Only the periods by day carry counts, and every week or month is a run of those.
import { dayOf, GRAINS, monthStart } from "./dates.js";
import { findGaps, usualVisitors } from "./gaps.js";
import { columnTotal, countBefore, seriesOf, sparseColumns } from "./series.js";

/** @typedef {import("./dates.js").Grain} Grain */
/** @typedef {import("./series.js").Series} Series */
/** @typedef {import("../data.js").EventData} EventData */
/** @typedef {import("../data.js").Match} Match */
/**
 * @typedef {object} Span
 * @property {number} from
 * @property {number} to the last day
 * @property {number} first the index of its first period by day
 * @property {number} end the index after its last
 *
 * @typedef {object} PeriodFigures
 * @property {number | null} visitors
 * @property {number | null} engaged
 * @property {boolean} joined it is not one calendar day, week or month
 * @property {boolean} unfinished it has not ended, or the events stop before its end
 *
 * @typedef {Span & PeriodFigures} Period
 */

/**
 * Tells which of an event's combinations have one of the wanted values in each field that is named.
 * @param {Pick<EventData, "fields">} event
 * @param {Match["fields"]} wanted
 * @returns {(total: {values: string[]}) => boolean}
 */
export function matcherOf({ fields }, wanted) {
  const lists = fields.map(({ name }) => (Object.hasOwn(wanted, name) ? wanted[name] : null));
  return ({ values }) => lists.every((list, index) => !list || list.includes(values[index]));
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

/**
 * Each event with its sparse columns, and those of each of its combinations.
 * @param {EventData[]} events
 * @param {import("../data.js").DayColumns} day
 */
function columnsOf(events, day) {
  const width = events.flatMap((event) => event.totals).length;
  const [counts, visits] = [day.totals, day.combination_visits].map((rows) =>
    sparseColumns(rows, width),
  );
  const [eventVisits, uncounted] = [day.event_visits, day.uncounted].map((rows) =>
    sparseColumns(rows, events.length),
  );
  let column = 0;
  return events.map((event, index) => ({
    ...event,
    visits: eventVisits[index],
    uncounted: uncounted[index],
    totals: event.totals.map(({ values }) => ({
      values,
      counts: counts[column],
      visits: visits[column++],
    })),
  }));
}

/** @typedef {ReturnType<typeof columnsOf>[0]} EventColumns */

export class Timeline {
  /**
   * @param {EventData[]} events
   * @param {import("../data.js").HistoryData} history with at least one period
   */
  constructor(events, history) {
    const { day } = history;
    this.events = events;
    this.history = history;
    /** The periods by day. The `first` and `end` of a span are indexes in this. */
    this.daily = day.from.map((from, index) => ({
      from: dayOf(from),
      to: dayOf(day.to[index]),
      first: index,
      end: index + 1,
      // A day can have events and no visitor, if the visitor's earlier log was deleted by hand.
      visitors: Math.max(day.visitor_days[index], Math.sign(day.totals[index].length)),
      refused: day.refused_batches[index] ?? 0,
    }));
    this.all = this.span(0, this.daily.length);
    this.lastActiveDay = this.daily.filter(({ visitors }) => visitors > 0).pop()?.to ?? this.all.to;
    const [days, weeks, months] = GRAINS.map((by) => this.readPeriods(by));
    this.periods = { day: days, week: weeks, month: months };
    this.gaps = findGaps(this.daily);
    /** How many days each has: more than 1 if it is joined. */
    this.days = seriesOf(days.map(({ from, to }) => to - from + 1));
    this.newVisitors = seriesOf(day.new_visitors);
    this.visitorDays = seriesOf(day.visitor_days);
    this.visits = seriesOf(day.visits);
    this.refused = seriesOf(this.daily.map(({ refused }) => refused));
    this.columns = columnsOf(events, day);
    /** @type {Map<string, Series>} what sumOf has made so far */
    this.made = new Map();
  }

  /**
   * Whether the events stop before the day `to`. Days that are usually empty, such as the weekends
   * of some sites, do not count as missing.
   * @param {number} to
   */
  stopsBefore(to) {
    const rest = { from: this.lastActiveDay + 1, to };
    for (let day = rest.from; day <= to; day++) {
      if (usualVisitors(this.daily, day, rest) !== 0) return true;
    }
    return false;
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
        first: countBefore(this.daily, (day) => day.to >= from),
        end: countBefore(this.daily, (day) => day.from > to),
        visitors: columns.visitors[index],
        engaged: columns.engaged_visitors[index],
        joined: !isCalendarPeriod(by, from, to),
        unfinished:
          index >= columns.from.length - columns.unfinished ||
          (from <= this.lastActiveDay && this.stopsBefore(to)),
      };
    });
  }

  /**
   * @param {number} first
   * @param {number} end more than `first`
   * @returns {Span}
   */
  span(first, end) {
    return { from: this.daily[first].from, to: this.daily[end - 1].to, first, end };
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
   * The parts of the gaps that lie in a span.
   * @param {{first: number, end: number}} span
   * @returns {import("./gaps.js").Gap[]}
   */
  gapsIn({ first, end }) {
    return this.gaps
      .filter((gap) => gap.first < end && gap.end > first)
      .map((gap) => ({ ...gap, ...this.span(Math.max(first, gap.first), Math.min(end, gap.end)) }));
  }

  /**
   * Adds up some of the sparse columns of each matching event.
   * @param {string} figure names the result, so that it is made only once
   * @param {Match[]} matches
   * @param {(event: EventColumns, totals: EventColumns["totals"]) => number[][]} pick is given the
   *   matching combinations
   */
  sumOf(figure, matches, pick) {
    const key = figure + JSON.stringify(matches);
    const made = this.made.get(key);
    if (made) return made;
    const counts = new Float64Array(this.daily.length);
    for (const { event: name, fields } of matches) {
      const event = /** @type {EventColumns} */ (this.columns.find((each) => each.name === name));
      for (const column of pick(event, event.totals.filter(matcherOf(event, fields)))) {
        for (let at = 0; at < column.length; at += 2) counts[column[at]] += column[at + 1];
      }
    }
    const series = seriesOf(counts);
    this.made.set(key, series);
    return series;
  }

  /** @param {Match[]} matches */
  countsOf(matches) {
    return this.sumOf("counts", matches, (_, totals) => totals.map(({ counts }) => counts));
  }

  /**
   * The lines of these events, with any values, that the schema does not count.
   * @param {Match[]} matches
   */
  uncountedOf(matches) {
    return this.sumOf("uncounted", matches, (event) => [event.uncounted]);
  }

  /**
   * The visits that had a matching event. That is exact if all the event's combinations match, or
   * just one. Otherwise a visit counts once for each matching combination that it had.
   * @param {Match[]} matches
   */
  visitsOf(matches) {
    return this.sumOf("visits", matches, (event, totals) =>
      totals.length === event.totals.length ? [event.visits] : totals.map(({ visits }) => visits),
    );
  }

  /**
   * Each visit that had the event, once for each of its combinations that it had.
   * @param {string} name
   */
  combinationVisitsOf(name) {
    const whole = [{ event: name, fields: {} }];
    return this.sumOf("each", whole, (_, totals) => totals.map(({ visits }) => visits));
  }

  /**
   * The visits that passed a step.
   * @param {number} funnel
   * @param {number} step
   */
  funnelSeries(funnel, step) {
    return seriesOf(this.history.day.funnels.map((row) => row[funnel][step]));
  }

  /**
   * The events, with their totals and visits for a span.
   * @param {Span} span
   * @returns {EventData[]}
   */
  eventsIn(span) {
    return this.columns.map((event) => ({
      ...event,
      visits: columnTotal(event.visits, span),
      uncounted: columnTotal(event.uncounted, span),
      totals: event.totals
        .map(({ values, counts, visits }) => ({
          values,
          count: columnTotal(counts, span),
          visits: columnTotal(visits, span),
        }))
        .filter(({ count }) => count > 0),
    }));
  }
}
