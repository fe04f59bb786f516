// The Overview tab: headline figures, visitors over time, what changed, and the top of the other tabs.
import { linkTo } from "../address.js";
import { barList, headlines } from "../charts.js";
import {
  countOf,
  hasFigures,
  isHosted,
  isRateKnown,
  loadFigures,
  measureNamed,
  rankedSteps,
  report,
  timeline,
  viewFigures,
  visitsOf,
} from "../data.js";
import { card, html, sideBySide } from "../dom.js";
import { figure, formatAverage, formatPercent, ranked, ratio } from "../figures.js";
import { timeChart } from "../time/chart.js";
import { averageVisitors } from "../time/lines.js";
import { totalIn } from "../time/series.js";
import { changesCard } from "./changes.js";
import { allTime, eventBars, excessNotice, rateNotice, stepBar, trendOf } from "./panels.js";

/** @typedef {import("../charts.js").Headline} Headline */
/** @typedef {import("../scope.js").Scope} Scope */

const TOP_ROWS = 7;
const EVENT_TILES = 4; // how many follow the visitors' tiles

const COVERAGE = [
  ["live_logs", "Live logs", "On disk now."],
  ["reclaimed_logs", "Reclaimed logs", "Removed, and still counted in full."],
  ["compacted_logs", "Compacted logs", "Counted in full, except in visits, paths and funnels."],
  ["full_logs", "Full logs", "At the size cap: later events are missing."],
  ["unreadable_logs", "Unreadable logs", "Their events are missing."],
  ["malformed_lines", "Malformed lines", "Skipped, and in no other figure."],
];

/**
 * Visitors do not add up over periods, so a range shows their average. New visitors do add up.
 * @param {Scope} scope
 * @returns {Headline[]}
 */
function visitorHeadlines(scope) {
  if (!timeline || !scope.range) return [];
  const { span } = scope.range;
  const visits = { label: "Visits", value: scope.visits, note: "in all" };
  const visitTiles = scope.visits === null ? [] : [{ ...visits, ...trendOf(scope, "all-visits") }];
  if (!isHosted) {
    const value = totalIn(timeline.visitorDays, span);
    return [{ label: "Active days", value, ...trendOf(scope, "visitor-days") }, ...visitTiles];
  }
  // Where the average week or month is unknown, the average day is still exact.
  const by = averageVisitors(timeline, scope.range.by, span) === null ? "day" : scope.range.by;
  return [
    {
      label: `Visitors a ${by}`,
      value: averageVisitors(timeline, by, span),
      format: formatAverage,
      note: "on average",
      ...trendOf(scope, by === scope.range.by ? "active-visitors" : "visitor-days"),
    },
    {
      label: "New visitors",
      value: totalIn(timeline.newVisitors, span),
      note: "in all",
      ...trendOf(scope, "new-visitors"),
    },
    ...visitTiles,
  ];
}

/**
 * @param {Scope} scope
 * @param {string} tab what the tile links to if there is no history
 * @param {[string, string]} words its label and its note
 * @param {string} event
 * @returns {Headline}
 */
function countTile(scope, tab, [label, note], event) {
  const value = countOf(scope.events, event);
  return { label, note, value, href: linkTo(tab), ...trendOf(scope, event) };
}

/**
 * @param {Scope} scope
 * @param {string} tab what the tile links to if there is no history
 * @param {[string, string]} words its label and its note
 * @param {{id: string, part: string, whole: string[]}} rate a measure, and its events
 * @returns {Headline}
 */
function rateTile(scope, tab, [label, note], { id, part, whole }) {
  const { events } = scope;
  const all = whole.reduce((total, name) => total + countOf(events, name), 0);
  const value = isRateKnown(events, part, ...whole) ? ratio(countOf(events, part), all) : null;
  return { label, note, value, format: formatPercent, href: linkTo(tab), ...trendOf(scope, id) };
}

/**
 * The tiles of the parts that the schema declares, and then its most used other events.
 * @param {Scope} scope
 */
function eventHeadlines(scope) {
  const { views, loads } = report;
  /** @type {Headline[]} */
  const tiles = [];
  if (views) tiles.push(countTile(scope, "views", ["View opens", "all views"], views.opened));
  if (views?.engaged) {
    const rate = { id: "engagement-rate", part: views.engaged, whole: [views.opened] };
    tiles.push(rateTile(scope, "views", ["Engaged", "of opens"], rate));
  }
  if (loads) {
    const rate = { id: "failure-rate", part: loads.failed, whole: [loads.loaded, loads.failed] };
    tiles.push(countTile(scope, "reports", ["Reports loaded", "all kinds"], loads.loaded));
    tiles.push(rateTile(scope, "reports", ["Loads failed", "of attempts"], rate));
  }
  const withTiles = [views?.opened, views?.engaged, loads?.loaded, loads?.failed];
  const others = eventBars(scope)
    .filter(({ label }) => !withTiles.includes(label))
    .slice(0, EVENT_TILES - tiles.length);
  return [
    ...tiles,
    ...others.map(({ label }) => countTile(scope, "events", [label, "in all"], label)),
  ];
}

/**
 * A local install has one visitor, so its main chart is of views.
 * @param {import("../time/range.js").DateRange} range
 */
function mainChart(range) {
  const { views } = report;
  const ofViews = !isHosted && views;
  const ids = ofViews
    ? [views.opened, views.engaged ?? ""]
    : ["active-visitors", "engaged-visitors", "new-visitors"];
  const traces = ids.flatMap((id, colour) => {
    const measure = measureNamed(id);
    return measure ? [{ name: measure.title, line: measure.line(), colour }] : [];
  });
  const title = `${ofViews ? "Views" : "Visitors"} by ${range.by}`;
  return card(title, "", timeChart(range, traces, { filled: true }));
}

/** @param {Scope} scope */
function topViews({ events }) {
  const rows = viewFigures(events)
    .filter((view) => view.opens > 0)
    .map(({ name, opens, rate }) => ({
      label: name,
      value: opens,
      share: report.views?.engaged ? rate : undefined,
      href: linkTo("views", name),
    }));
  const heads = ["View", "Opens", ...(report.views?.engaged ? ["Engaged"] : [])];
  return barList(rows, { heads, shareFormat: formatPercent, most: TOP_ROWS });
}

function topSteps() {
  const rows = rankedSteps().map(stepBar);
  const empty = "No steps to show. Paths says why.";
  return barList(rows, { heads: ["Step", "Times"], empty, most: TOP_ROWS });
}

function stepsCaveat() {
  const { unordered = 0, unfollowed = 0 } = report.sessions ?? {};
  return unordered + unfollowed > 0 ? "Partial. Paths says why." : "";
}

/** @param {Scope} scope */
function topKinds({ events }) {
  const rows = loadFigures(events)
    .filter(({ loads, failures }) => loads + failures > 0)
    .map(({ name, loads, rate }) => ({
      label: name,
      value: loads,
      share: rate,
      href: linkTo("reports", name),
    }));
  const heads = ["Kind", "Loads", "Failed"];
  return barList(rows, { heads, shareFormat: formatPercent, most: TOP_ROWS });
}

/** @param {Scope} scope */
function topEvents(scope) {
  const rows = eventBars(scope).filter((row) => row.value > 0);
  const heads = ["Event", "Count", ...(scope.range ? ["Visits"] : [])];
  return barList(rows, { heads, most: TOP_ROWS });
}

/** @param {Scope} scope */
function topFeatures({ events, range, visits }) {
  const rows = report.features.map(({ event }) => ({
    label: event,
    value: countOf(events, event),
    share: range ? ratio(visitsOf(events, event) ?? null, visits) : undefined,
    href: linkTo("features", event),
  }));
  const heads = ["Feature", "Uses", ...(range ? ["Of visits"] : [])];
  return barList(
    ranked(rows, ({ value }) => value),
    { heads, shareFormat: formatPercent, most: TOP_ROWS },
  );
}

function coverageCard() {
  const entries = COVERAGE.map(([key, label, meaning]) =>
    html(
      "div",
      {},
      html("dt", {}, label),
      html("dd", {}, figure(report.coverage?.[key] ?? null)),
      html("dd", { class: "meaning" }, meaning),
    ),
  );
  return card(
    allTime("Coverage"),
    "What these figures rest on.",
    html("dl", { class: "coverage" }, ...entries),
    ...(report.history?.notes.all ?? []).map((note) => html("p", { class: "apart" }, note)),
  );
}

/** @type {import("../tablist.js").Tab} */
export const overviewTab = {
  id: "overview",
  title: "Overview",
  isPresent: true,
  draw(scope) {
    if (!hasFigures) {
      return [headlines(eventHeadlines(scope).map(({ label }) => ({ label, value: null })))];
    }
    const { range } = scope;
    const { views, loads, features, sessions } = report;
    const cards = [
      views && card("Most used views", "", topViews(scope)),
      features.length > 0 && card("Most used features", "", topFeatures(scope)),
      loads && card("Reports", "", topKinds(scope)),
      card("Events", "", topEvents(scope)),
      views && sessions && card(allTime("Most taken steps"), stepsCaveat(), topSteps()),
      report.coverage && coverageCard(),
    ].filter(Boolean);
    return [
      views?.engaged && rateNotice(scope, [views.opened, views.engaged]),
      loads && rateNotice(scope, [loads.loaded, loads.failed]),
      excessNotice(scope),
      headlines([...visitorHeadlines(scope), ...eventHeadlines(scope)]),
      range && html("div", { class: "side-by-side lead" }, mainChart(range), changesCard(range)),
      ...cards.map((each, index) => index % 2 === 0 && sideBySide(each, cards[index + 1])),
    ];
  },
};
