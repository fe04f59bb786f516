// The measures: all that can be followed over time, from visitors and rates to single events. Each
// gives a line (lines.js), which may be narrowed to some values of its fields.
import { eventLine } from "./lines.js";

/** @typedef {import("../data.js").EventData} EventData */
/** @typedef {import("../data.js").Match} Match */
/** @typedef {Match["fields"]} Where */
/** @typedef {import("./lines.js").Line} Line */
/** @typedef {import("./timeline.js").Timeline} Timeline */
/**
 * @typedef {object} Measure
 * @property {string} id an event's name, or else a name with a hyphen
 * @property {string} title
 * @property {"Visitors" | "Rates" | "Numbers" | "Funnels" | "Events"} group
 * @property {string} meaning
 * @property {number} good 1 if more is better, -1 if it is worse, or 0
 * @property {Map<string, string[]>} splits the fields that can split or narrow it, with their values
 * @property {(where?: Where) => Line} line
 * @property {string} [topic] the event that it is made from; "What changed" prefers it to that
 */

/**
 * The values that a field may have in any of these events; for a shape, those that were seen.
 * @param {EventData[]} events
 * @param {string} name
 */
export function valuesIn(events, name) {
  const values = events.flatMap(({ fields, totals }) => {
    const index = fields.findIndex((field) => field.name === name);
    return index < 0 ? [] : (fields[index].values ?? totals.map((total) => total.values[index]));
  });
  return [...new Set(values)];
}

/**
 * @param {Timeline} timeline
 * @param {string[]} eventNames
 * @param {string[]} fieldNames
 */
function splitsOf(timeline, eventNames, fieldNames) {
  const events = timeline.events.filter(({ name }) => eventNames.includes(name));
  return new Map(fieldNames.map((name) => [name, valuesIn(events, name)]));
}

/**
 * Such as " with kind npe and source demo", or nothing.
 * @param {Where} where
 */
export function describeWhere(where) {
  const parts = Object.entries(where).map(([field, values]) => `${field} ${values.join(" or ")}`);
  return parts.length > 0 ? ` with ${parts.join(" and ")}` : "";
}

/**
 * @param {Timeline} timeline
 * @returns {Measure[]}
 */
function visitorMeasures({ visitorDays, newVisitors, visits }) {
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
    [
      "all-visits",
      "A visit ends after 30 minutes with no event, and at midnight.",
      { subject: "Visits", part: visits },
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
 * @param {import("../data.js").Report["views"]} views
 * @returns {Measure[]}
 */
function engagementMeasures(timeline, views) {
  if (!views?.engaged) return [];
  const { opened, engaged, field } = views;
  /** @type {Measure["line"]} */
  const line = (fields = {}) =>
    eventLine(
      timeline,
      `Engagement with ${Object.values(fields)[0] ?? "views"}`,
      [{ event: engaged, fields }],
      [{ event: opened, fields }],
    );
  return [
    {
      id: "engagement-rate",
      title: "Engagement rate",
      group: "Rates",
      meaning: "Engagements for each open of a view.",
      good: 1,
      splits: splitsOf(timeline, [opened, engaged], [field]),
      line,
    },
  ];
}

/**
 * @param {Timeline} timeline
 * @param {import("../data.js").Report["loads"]} loads
 * @returns {Measure[]}
 */
function loadMeasures(timeline, loads) {
  if (!loads) return [];
  const { loaded, failed, kind, reason } = loads;
  const only = (/** @type {Where} */ where, /** @type {string} */ field) =>
    Object.hasOwn(where, field) ? where[field] : null;
  const attempts = (/** @type {Where} */ where) => {
    const kinds = only(where, kind);
    return [loaded, failed].map((event) => ({ event, fields: kinds ? { [kind]: kinds } : {} }));
  };
  return [
    {
      id: "failure-rate",
      title: "Failure rate",
      group: "Rates",
      meaning: "Failed loads, as a share of the attempts.",
      good: -1,
      topic: failed,
      splits: splitsOf(timeline, [loaded, failed], [kind, reason]),
      line(where = {}) {
        const [kinds, reasons] = [only(where, kind), only(where, reason)];
        const words = ["The share of", kinds, "loads that fail", reasons && `with ${reasons}`];
        const failures = [{ event: failed, fields: where }];
        return eventLine(timeline, words.filter(Boolean).join(" "), failures, attempts(where));
      },
    },
    {
      id: "load-attempts",
      title: "Attempts to load",
      group: "Events",
      meaning: "Loads, good and failed.",
      good: 0,
      splits: splitsOf(timeline, [loaded, failed], [kind]),
      line: (where = {}) => eventLine(timeline, "Attempts to load", attempts(where)),
    },
  ];
}

/**
 * The buckets of a field that takes numbers, in their order, without the value for no number.
 * @param {import("../data.js").Field} field
 */
export function bucketsOf({ values, buckets }) {
  return buckets && values ? values.slice(0, buckets.length + 1) : [];
}

/**
 * @param {string} event
 * @param {string} field
 * @param {number} bound
 */
export function boundMeasureId(event, field, bound) {
  return `${event}-${field}-${bound}`;
}

/**
 * For each bound of a field with buckets, the share of the numbers that are at or above it.
 * @param {Timeline} timeline
 * @param {EventData} event
 * @param {import("../data.js").Field} field
 * @returns {Measure[]}
 */
function boundMeasures(timeline, { name: event, fields }, field) {
  const buckets = bucketsOf(field);
  const others = fields.filter((other) => other !== field).map(({ name }) => name);
  return (field.buckets ?? []).map((bound, index) => {
    const least = `${field.name} of ${bound}${field.unit ? ` ${field.unit}` : ""} or more`;
    /** @type {(where: Where, from: number) => Match[]} */
    const from = (where, at) => [{ event, fields: { ...where, [field.name]: buckets.slice(at) } }];
    return {
      id: boundMeasureId(event, field.name, bound),
      title: `${event} with a ${least}`,
      group: "Numbers",
      meaning: `As a share of those whose ${field.name} is known.`,
      good: 0,
      topic: event,
      splits: splitsOf(timeline, [event], others),
      line(where = {}) {
        const subject = `The share of ${event}${describeWhere(where)} that has a ${least}`;
        return eventLine(timeline, subject, from(where, index + 1), from(where, 0));
      },
    };
  });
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
    meaning: "Visits that passed the last step, as a share of those that passed the first.",
    good: 1,
    splits: new Map(),
    line: () => ({
      subject: `The share of visits that finish ${name}`,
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
  const goodEvents = [views?.opened, views?.engaged, loads?.loaded];
  /** @type {Measure[]} */
  const events = timeline.events.map(({ name, description, fields }) => ({
    id: name,
    title: name,
    group: "Events",
    meaning: description ?? "",
    good: name === loads?.failed ? -1 : Number(goodEvents.includes(name)),
    splits: splitsOf(
      timeline,
      [name],
      fields.map((field) => field.name),
    ),
    line: (where = {}) =>
      eventLine(timeline, name + describeWhere(where), [{ event: name, fields: where }]),
  }));
  return [
    ...visitorMeasures(timeline).filter(({ id }) => views?.engaged || id !== "engaged-visitors"),
    ...engagementMeasures(timeline, views),
    ...loadMeasures(timeline, loads),
    ...timeline.events.flatMap((event) =>
      event.fields.flatMap((field) => boundMeasures(timeline, event, field)),
    ),
    ...funnelMeasures(timeline),
    ...events,
  ];
}
