// The embedded data (see report/data.h for its format), and the figures that follow from it.
import { byId } from "./dom.js";
import { magnitude, plural, ranked, ratio, sum } from "./figures.js";
import { measuresOf } from "./time/measures.js";
import { Timeline } from "./time/timeline.js";

/** @typedef {import("./figures.js").Figure} Figure */
/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string | null} description
 * @property {string[] | null} values null for a field with a shape, such as a version
 *
 * @typedef {{values: string[], count: number}} Total values are in the order of the fields
 *
 * @typedef {object} EventData
 * @property {string} name
 * @property {string | null} description
 * @property {Field[]} fields
 * @property {Total[]} totals only those above zero
 *
 * @typedef {{from: string, to: string, count: Figure}} Step
 *
 * @typedef {object} Sessions
 * @property {number} total
 * @property {number} unordered those with compacted opens
 * @property {number} unfollowed those reclaimed before the schema declared views
 * @property {number} unfollowed_engagement those reclaimed before engaged reach was counted
 * @property {{from: number, to: number | null, sessions: Figure}[]} active_days
 * @property {{view: string, sessions: Figure, engaged: Figure}[] | null} reach
 * @property {Step[]} steps
 *
 * @typedef {object} PeriodColumns each list has an entry for each period
 * @property {string[]} from
 * @property {string[]} to
 * @property {(number | null)[]} visitors
 * @property {(number | null)[]} engaged_visitors
 * @property {number} unfinished how many of the last periods are
 *
 * @typedef {object} DayColumns
 * @property {number[]} new_visitors
 * @property {number[]} visitor_days
 * @property {number[][]} totals in the order of all the events' totals; -n stands for n zeros
 * @property {number[][][]} funnels the sessions at each step of each funnel
 *
 * @typedef {object} Funnel
 * @property {string} name
 * @property {{event: string, fields: Record<string, string[]>}[]} steps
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
 * @property {{visitors: string[], funnels: string[]}} notes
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
 * @property {string | null} problem why nothing could be counted
 * @property {string | null} stale why a later run could not renew these figures
 * @property {Record<string, number> | null} coverage
 * @property {{opened: string, engaged: string, field: string} | null} views
 * @property {{loaded: string, failed: string, kind: string, source: string, reason: string} | null} loads
 * @property {EventData[]} events
 * @property {Sessions | null} sessions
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

/**
 * How often an event happened with the given values.
 * @param {EventData[]} events with their totals for some range
 * @param {string} name
 * @param {Record<string, string>} where
 */
export function countOf(events, name, where = {}) {
  const { fields = [], totals = [] } = events.find((event) => event.name === name) ?? {};
  const wanted = fields.map((field) =>
    Object.hasOwn(where, field.name) ? where[field.name] : null,
  );
  const matching = totals.filter(({ values }) =>
    wanted.every((value, index) => value === null || value === values[index]),
  );
  return sum(matching.map((total) => total.count));
}

/**
 * The values that a field may have in any of these events; for a shape, those that were seen.
 * @param {string} fieldName
 * @param {string[]} eventNames
 */
export function valuesOf(fieldName, ...eventNames) {
  const values = eventNames.flatMap((name) => {
    const { fields = [], totals = [] } = eventNamed(name) ?? {};
    const index = fields.findIndex((field) => field.name === fieldName);
    return index < 0 ? [] : (fields[index].values ?? totals.map((total) => total.values[index]));
  });
  return [...new Set(values)];
}

/**
 * Each view's figures, most opened first. Reach is for all time.
 * @param {EventData[]} events
 */
export function viewFigures(events) {
  if (!report.views) return [];
  const { opened, engaged, field } = report.views;
  const views = valuesOf(field, opened, engaged).map((name) => {
    const opens = countOf(events, opened, { [field]: name });
    const engagements = countOf(events, engaged, { [field]: name });
    const counted = report.sessions?.reach?.find(({ view }) => view === name);
    // Reclaiming keeps the events of a view that the schema does not have yet, but not its reach.
    const known = (/** @type {Figure | undefined} */ sessions, /** @type {string} */ event) =>
      sessions === 0 && countOf(report.events, event, { [field]: name })
        ? null
        : (sessions ?? null);
    return {
      name,
      opens,
      engagements,
      rate: ratio(engagements, opens),
      reach: known(counted?.sessions, opened),
      engagedReach: known(counted?.engaged, engaged),
    };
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
  const kinds = valuesOf(kind, loaded, failed).map((name) => {
    const loads = countOf(events, loaded, { [kind]: name });
    const failures = countOf(events, failed, { [kind]: name });
    return { name, loads, failures, rate: ratio(failures, loads + failures) };
  });
  return ranked(kinds, ({ loads, failures }) => loads + failures);
}

/** The steps between views, most taken first. */
export function rankedSteps() {
  return ranked(report.sessions?.steps ?? [], (step) => step.count);
}

/**
 * Sessions that were active on more than one day.
 * @returns {Figure}
 */
export function returningSessions() {
  if (!report.sessions) return null;
  const oneDay = report.sessions.active_days[0].sessions;
  return oneDay === "withheld" ? oneDay : report.sessions.total - magnitude(oneDay);
}

/**
 * Why a part of the report has no figures, or null if it has them.
 * @param {"views" | "loads"} [key] the declaration in the schema that the part needs
 */
export function whyUnknown(key) {
  if (report.problem) return "Nothing could be counted, for the reason above.";
  if (key && !report[key]) {
    return `The schema does not say which events belong here. Declare them under "report", "${key}".`;
  }
  return null;
}

/** Why reach and paths leave some sessions out, or null. */
export function whyUnfollowed() {
  const unfollowed = report.sessions?.unfollowed;
  if (!unfollowed) return null;
  return `Reach and paths leave out ${plural(unfollowed, "session")} reclaimed before the schema declared its views.`;
}

/** Why a report that has a history has no dates in it. */
export function whyUndated() {
  const visitors = report.history?.visitors ?? 0;
  if (visitors === 0) return "No events have been recorded yet.";
  return visitors < report.min_sessions
    ? `Dates are shown once there are ${plural(report.min_sessions, "visitor")}.`
    : "Too few of the events have a date. Those that an earlier usagelog reclaimed have none.";
}
