// The embedded data (see report/data.h for its format), and the figures that follow from it.
import { byId } from "./dom.js";
import { knownOrNull, plural, ranked, ratio, sum } from "./figures.js";
import { isTooIncomplete } from "./time/lines.js";
import { measuresOf, valuesIn } from "./time/measures.js";
import { matcherOf, Timeline } from "./time/timeline.js";

/** @typedef {import("./figures.js").Figure} Figure */
/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string | null} description
 * @property {string[] | null} values null for a field with a shape, such as a version
 * @property {number[] | null} buckets the bounds, for a field that takes numbers
 * @property {string | null} unit
 *
 * @typedef {object} Total one combination
 * @property {string[]} values in the order of the fields
 * @property {number} count
 * @property {number} [visits] only for a range; NaN is unknown
 *
 * @typedef {object} EventData
 * @property {string} name
 * @property {string | null} description
 * @property {Field[]} fields
 * @property {Total[]} totals only those above zero
 * @property {number} uncounted its stored lines that do not fit the schema
 * @property {number} [visits] only for a range; NaN is unknown
 *
 * @typedef {{event: string, fields: Record<string, string[]>}} Match an event with any of these values
 * @typedef {{event: string, against: Match | null}} Feature
 * @typedef {{from: string, to: string, count: Figure}} Step
 *
 * @typedef {object} Paths
 * @property {number} unordered logs with compacted opens
 * @property {number} unfollowed logs reclaimed before the schema declared views
 * @property {Step[]} steps
 *
 * @typedef {object} PeriodColumns each list has an entry for each period
 * @property {string[]} from
 * @property {string[]} to
 * @property {(number | null)[]} visitors
 * @property {(number | null)[]} engaged_visitors
 * @property {number} unfinished how many of the last periods have not ended
 *
 * @typedef {object} DayColumns
 * @property {number[]} new_visitors
 * @property {number[]} visitor_days
 * @property {(number | null)[]} visits
 * @property {(number | null)[]} cut_visits
 * @property {(number | null)[]} refused_batches
 * @property {number[][]} totals in the order of all the events' totals; -n stands for n zeros
 * @property {((number | null)[] | null)[]} combination_visits likewise
 * @property {((number | null)[] | null)[]} event_visits likewise, in the order of the events
 * @property {number[][]} uncounted likewise
 * @property {(number | null)[][][]} funnels the visits at each step of each funnel
 *
 * @typedef {{name: string, steps: Match[]}} Funnel
 *
 * @typedef {object} Cohort
 * @property {string} from
 * @property {string} to
 * @property {number} visitors
 * @property {(number | null)[]} returned null is withheld
 * @property {(number | null)[]} engaged
 *
 * @typedef {object} HistoryData
 * @property {number} visitors
 * @property {Figure} returned_visitors
 * @property {boolean} has_stopped there was no event in the week before the report was made
 * @property {Record<"all" | "visitors" | "visits" | "funnels", string[]>} notes
 * @property {Funnel[]} funnels
 * @property {PeriodColumns & DayColumns} day
 * @property {PeriodColumns} week
 * @property {PeriodColumns} month
 * @property {Cohort[]} cohorts
 *
 * @typedef {object} Report
 * @property {number} format
 * @property {string} tool_version
 * @property {{service: string, version: number}} schema
 * @property {"hosted" | "local"} mode
 * @property {number} min_sessions
 * @property {boolean} sealed it has only finished weeks, and no figure for all time
 * @property {string | null} problem why nothing could be counted
 * @property {string | null} stale why a later run could not renew these figures
 * @property {Record<string, number> | null} coverage
 * @property {{opened: string, engaged: string | null, field: string} | null} views
 * @property {{loaded: string, failed: string, kind: string, source: string, reason: string} | null} loads
 * @property {Feature[]} features
 * @property {EventData[]} events
 * @property {Paths | null} sessions
 * @property {HistoryData | null} history
 * @property {import("./time/range.js").Mark[]} marks in order
 */

/** @type {Report} */
export const report = JSON.parse(byId("report-data").textContent ?? "");

export const isHosted = report.mode === "hosted";

/** Null if nothing has a date. */
export const timeline = report.history?.day.from.length
  ? new Timeline(report.events, report.history)
  : null;

/** If this is false the page shows no counts, since zeros would look like a quiet site. */
export const hasFigures = !report.problem && !(report.sealed && !timeline);

/** One for each date, with the labels of all its lines. */
export const marks = [...new Set(report.marks.map(({ date }) => date))].map((date) => {
  const labels = report.marks.filter((mark) => mark.date === date).map(({ label }) => label);
  return { date, label: labels.join(", ") };
});

export const measures = timeline ? measuresOf(timeline, report) : [];

/** @param {string | undefined} id */
export function measureNamed(id) {
  return measures.find((measure) => measure.id === id);
}

/** @param {string} name */
export function eventNamed(name) {
  return report.events.find((event) => event.name === name);
}

/** @typedef {Record<string, string | string[]>} Wanted the value or values that some fields have */

/**
 * @param {EventData[]} events with their figures for some range
 * @param {string} name
 * @param {Wanted} wanted
 */
function totalsWith(events, name, wanted) {
  const event = events.find((each) => each.name === name);
  const lists = Object.entries(wanted).map(([field, values]) => [field, [values].flat()]);
  return event?.totals.filter(matcherOf(event, Object.fromEntries(lists))) ?? [];
}

/**
 * How often an event happened with the given values.
 * @param {EventData[]} events with their figures for some range
 * @param {string} name
 * @param {Wanted} wanted
 */
export function countOf(events, name, wanted = {}) {
  return sum(totalsWith(events, name, wanted).map((total) => total.count));
}

/**
 * In how many visits that happened. One visit can have several combinations, so their visits do not
 * add up. The answer is undefined unless the values match just one combination, or all of them.
 * @param {EventData[]} events with their figures for some range
 * @param {string} name
 * @param {Wanted} wanted
 */
export function visitsOf(events, name, wanted = {}) {
  const event = events.find((each) => each.name === name);
  const totals = totalsWith(events, name, wanted);
  if (totals.length === 0) return 0;
  const whole = totals.length === event?.totals.length ? event : undefined;
  const visits = (totals.length === 1 ? totals[0] : whole)?.visits;
  return visits === undefined ? visits : knownOrNull(visits);
}

/**
 * Whether enough of these events' lines fit the schema to give a rate between them.
 * @param {EventData[]} events with their figures for some range
 * @param {string[]} names
 */
export function isRateKnown(events, ...names) {
  const named = events.filter(({ name }) => names.includes(name));
  const counted = sum(named.map(({ name }) => countOf(named, name)));
  return !isTooIncomplete(counted, sum(named.map(({ uncounted }) => uncounted)));
}

/**
 * The values that a field may have in any of these events; for a shape, those that were seen.
 * @param {string} fieldName
 * @param {string[]} eventNames
 */
export function valuesOf(fieldName, ...eventNames) {
  const events = eventNames.flatMap((name) => eventNamed(name) ?? []);
  return valuesIn(events, fieldName);
}

/**
 * Each view's figures, most opened first.
 * @param {EventData[]} events
 */
export function viewFigures(events) {
  if (!report.views) return [];
  const { opened, field } = report.views;
  const engaged = report.views.engaged ?? "";
  const hasRates = isRateKnown(events, opened, engaged);
  const views = valuesOf(field, opened, engaged).map((name) => {
    const view = { [field]: name };
    const [opens, engagements] = [opened, engaged].map((event) => countOf(events, event, view));
    const [visits, engagedVisits] = [opened, engaged].map((event) => visitsOf(events, event, view));
    const rate = hasRates ? ratio(engagements, opens) : null;
    return { name, opens, engagements, rate, visits, engagedVisits };
  });
  return ranked(views, (view) => view.opens);
}

/**
 * Each kind's loads and failures, most tried first.
 * @param {EventData[]} events
 */
export function loadFigures(events) {
  if (!report.loads) return [];
  const { loaded, failed, kind } = report.loads;
  const hasRates = isRateKnown(events, loaded, failed);
  const kinds = valuesOf(kind, loaded, failed).map((name) => {
    const loads = countOf(events, loaded, { [kind]: name });
    const failures = countOf(events, failed, { [kind]: name });
    return { name, loads, failures, rate: hasRates ? ratio(failures, loads + failures) : null };
  });
  return ranked(kinds, ({ loads, failures }) => loads + failures);
}

/** The steps between views, most taken first. */
export function rankedSteps() {
  return ranked(report.sessions?.steps ?? [], (step) => step.count);
}

/** Why a report that has a history has no dates in it. */
export function whyUndated() {
  const visitors = report.history?.visitors ?? 0;
  if (report.sealed)
    return `No week is sealed yet. A week is sealed once it has ended and has had ${plural(report.min_sessions, "visitor")}.`;
  if (visitors === 0) return "No events have been recorded yet.";
  return visitors < report.min_sessions
    ? `Dates are shown once there are ${plural(report.min_sessions, "visitor")}.`
    : "Too few of the events have a date. Those that an earlier usagelog reclaimed have none.";
}
