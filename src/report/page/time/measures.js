// All that can be followed over time: visitors, rates, funnels and each event.
import { ratio, sum } from "../figures.js";
import { GRAIN_DAYS } from "./dates.js";
import { finishedPart } from "./range.js";
import { totalIn } from "./timeline.js";

/** @typedef {import("./dates.js").Grain} Grain */
/** @typedef {import("./timeline.js").Period} Period */
/** @typedef {import("./timeline.js").Series} Series */
/** @typedef {import("./timeline.js").Span} Span */
/** @typedef {import("./timeline.js").Timeline} Timeline */
/**
 * One line of a chart. With `distinct` it counts visitors, which do not add up over periods. With
 * `whole` it is a rate. Otherwise it is a count.
 * @typedef {object} Line
 * @property {string} subject what it is, to start a sentence
 * @property {Series} [part] for distinct visitors, the sum of each day's
 * @property {Series} [whole]
 * @property {"visitors" | "engaged"} [distinct]
 *
 * @typedef {object} Measure
 * @property {string} id an event's name, or else a name with a hyphen
 * @property {string} title
 * @property {"Visitors" | "Rates" | "Funnels" | "Events"} group
 * @property {string} meaning
 * @property {number} good 1 if more is better, -1 if it is worse, or 0
 * @property {Map<string, string[]>} splits the fields, with the values that were seen
 * @property {(field?: string, value?: string) => Line} line
 */

/** @param {import("../data.js").EventData[]} events those that have the first one's fields */
function splitsOf(...events) {
  const seen = (/** @type {string} */ name) =>
    events.flatMap(({ fields, totals }) => {
      const index = fields.findIndex((field) => field.name === name);
      return index < 0 ? [] : totals.map(({ values }) => values[index]);
    });
  return new Map(events[0].fields.map(({ name }) => [name, [...new Set(seen(name))]]));
}

/**
 * @param {Timeline} timeline
 * @returns {Measure[]}
 */
function visitorMeasures({ visitorDays, newVisitors }) {
  /** @type {[string, string, Line][]} */
  const rows = [
    [
      "active-visitors",
      "Visitors with an event in the period.",
      { subject: "Visitors", distinct: "visitors", part: visitorDays },
    ],
    [
      "engaged-visitors",
      "Visitors who engaged with a view in the period.",
      { subject: "Engaged visitors", distinct: "engaged" },
    ],
    [
      "new-visitors",
      "Visitors whose first day is in the period.",
      { subject: "New visitors", part: newVisitors },
    ],
    [
      "visitor-days",
      "The sum of each day's visitors.",
      { subject: "Visitor days", part: visitorDays },
    ],
  ];
  return rows.map(([id, meaning, line]) => ({
    id,
    title: line.subject,
    group: "Visitors",
    meaning,
    good: 1,
    splits: new Map(),
    line: () => line,
  }));
}

/**
 * @param {Timeline} timeline
 * @param {string[]} names
 */
function eventsNamed({ events }, ...names) {
  return names.flatMap((name) => events.filter((event) => event.name === name));
}

/**
 * @param {Timeline} timeline
 * @param {NonNullable<import("../data.js").Report["views"]>} views
 * @returns {Measure}
 */
function engagementMeasure(timeline, { opened, engaged, field: view }) {
  const seen = splitsOf(...eventsNamed(timeline, opened, engaged)).get(view) ?? [];
  return {
    id: "engagement-rate",
    title: "Engagement rate",
    group: "Rates",
    meaning: "Engagements for each open of a view.",
    good: 1,
    splits: new Map([[view, seen]]),
    line: (field, value) => ({
      subject: `Engagement with ${value ?? "views"}`,
      part: timeline.eventSeries(engaged, field, value),
      whole: timeline.eventSeries(opened, field, value),
    }),
  };
}

/**
 * @param {Timeline} timeline
 * @param {NonNullable<import("../data.js").Report["loads"]>} loads
 * @returns {Measure}
 */
function failureMeasure(timeline, { loaded, failed, kind, reason }) {
  const splits = [...splitsOf(...eventsNamed(timeline, failed, loaded))];
  return {
    id: "failure-rate",
    title: "Failure rate",
    group: "Rates",
    meaning: "Failed loads, as a share of the attempts.",
    good: -1,
    splits: new Map(splits.filter(([field]) => field === kind || field === reason)),
    line(field, value) {
      const ofKind = field === kind ? [field, value] : [];
      const [good, bad] = [loaded, failed].map((name) => timeline.eventSeries(name, ...ofKind));
      const loads = field === kind ? `${value} loads` : "loads";
      return {
        subject: `The share of ${loads} that fail${field === reason ? ` with ${value}` : ""}`,
        part: timeline.eventSeries(failed, field, value),
        whole: good.map((count, index) => count + bad[index]),
      };
    },
  };
}

/**
 * @param {Measure} failureRate
 * @param {string} kind the field
 * @returns {Measure}
 */
function attemptsMeasure({ splits, line }, kind) {
  return {
    id: "load-attempts",
    title: "Attempts to load",
    group: "Events",
    meaning: "Loads, good and failed.",
    good: 0,
    splits: new Map([[kind, splits.get(kind) ?? []]]),
    line: (field, value) => ({ subject: "Attempts to load", part: line(field, value).whole }),
  };
}

/**
 * @param {Timeline} timeline
 * @returns {Measure[]}
 */
function funnelMeasures(timeline) {
  return timeline.history.funnels.map(({ name, steps }, index) => ({
    id: `funnel-${name}`,
    title: name,
    group: "Funnels",
    meaning: "Sessions that passed the last step, as a share of those that passed the first.",
    good: 1,
    splits: new Map(),
    line: () => ({
      subject: `The share of sessions that finish ${name}`,
      part: timeline.funnelSeries(index, steps.length - 1),
      whole: timeline.funnelSeries(index, 0),
    }),
  }));
}

/**
 * @param {Timeline} timeline
 * @param {Pick<import("../data.js").Report, "views" | "loads">} roles
 * @returns {Measure[]}
 */
export function measuresOf(timeline, { views, loads }) {
  const welcome = [views?.opened, views?.engaged, loads?.loaded];
  /** @type {Measure[]} */
  const events = timeline.events.map((event) => ({
    id: event.name,
    title: event.name,
    group: "Events",
    meaning: event.description ?? "",
    good: event.name === loads?.failed ? -1 : Number(welcome.includes(event.name)),
    splits: splitsOf(event),
    line: (field, value) => ({
      subject: field ? `${event.name} with ${field} ${value}` : event.name,
      part: timeline.eventSeries(event.name, field, value),
    }),
  }));
  const failures = loads && failureMeasure(timeline, loads);
  return [
    ...visitorMeasures(timeline).filter(({ id }) => views || id !== "engaged-visitors"),
    ...(views ? [engagementMeasure(timeline, views)] : []),
    ...(failures ? [failures] : []),
    ...funnelMeasures(timeline),
    ...events,
    ...(failures ? [attemptsMeasure(failures, loads.kind)] : []),
  ];
}

/**
 * A count or a rate over a span.
 * @param {Line} line
 * @param {Span} span
 */
export function valueIn({ part, whole }, span) {
  if (!part) return null;
  if (!whole) return totalIn(part, span);
  return /** @type {number | null} */ (ratio(totalIn(part, span), totalIn(whole, span)));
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
