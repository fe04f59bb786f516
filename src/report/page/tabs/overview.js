// The Overview tab: headline figures, visitors over time, what changed, and the top of the other tabs.
import { linkTo } from "../address.js";
import { barList, headlines } from "../charts.js";
import {
  countOf,
  isHosted,
  loadFigures,
  measureNamed,
  rankedSteps,
  report,
  returningSessions,
  timeline,
  viewFigures,
  whyUnknown,
} from "../data.js";
import { blank, card, html, sideBySide } from "../dom.js";
import { figure, formatAverage, formatPercent, ratio } from "../figures.js";
import { timeChart } from "../time/chart.js";
import { averageVisitors } from "../time/measures.js";
import { totalIn } from "../time/timeline.js";
import { changesCard } from "./changes.js";
import { allTime, changeBadge, eventBars, excessNotice, stepBar, trendOf } from "./panels.js";

/** @typedef {import("../charts.js").Headline} Headline */
/** @typedef {import("../scope.js").Scope} Scope */

const TOP_ROWS = 7;

const COVERAGE = [
  ["live_logs", "Live logs", "On disk now."],
  ["reclaimed_logs", "Reclaimed logs", "Removed, and still counted in full."],
  ["compacted_logs", "Compacted logs", "Counted in full, except in Paths and Funnels."],
  ["full_logs", "Full logs", "At the size cap: later events are missing."],
  ["unreadable_logs", "Unreadable logs", "Their events are missing."],
  ["malformed_lines", "Malformed lines", "Skipped, and in no other figure."],
];

/** @returns {Headline[]} */
function sessionHeadlines() {
  const sessions = report.sessions?.total ?? null;
  const returned = ratio(returningSessions(), sessions);
  const href = linkTo("return");
  return [
    { label: "Sessions", value: sessions, note: "one for each log", href },
    { label: "Returned", value: returned, format: formatPercent, note: "on another day", href },
  ];
}

/**
 * Visitors do not add up over periods, so a range has their average, and the new ones.
 * @param {Scope} scope
 * @returns {Headline[]}
 */
function visitorHeadlines(scope) {
  if (!timeline || !scope.range) return sessionHeadlines();
  const { span, comparison } = scope.range;
  if (!isHosted) {
    const value = totalIn(timeline.visitorDays, span);
    return [{ label: "Active days", value, ...trendOf(scope, "visitor-days") }];
  }
  const averages = (/** @type {import("../time/dates.js").Grain} */ grain) =>
    [span, ...(comparison ? [comparison.before, comparison.now] : [])].map(
      (each) => timeline && averageVisitors(timeline, grain, each),
    );
  // Where the average week or month is unknown, the average day is still exact.
  const by = averages(scope.range.by).includes(null) ? "day" : scope.range.by;
  const [value, before = null, now = null] = averages(by);
  return [
    {
      label: `Visitors a ${by}`,
      value,
      format: formatAverage,
      note: "on average",
      ...trendOf(scope, by === scope.range.by ? "active-visitors" : "visitor-days"),
      change: changeBadge(before, now, false, 1),
    },
    {
      label: "New visitors",
      value: totalIn(timeline.newVisitors, span),
      note: "in all",
      ...trendOf(scope, "new-visitors"),
    },
  ];
}

/** @param {Scope} scope */
function overviewHeadlines(scope) {
  const views = report.problem ? null : report.views;
  const loads = report.problem ? null : report.loads;
  const [opens, engaged, loaded, failed] = [
    views?.opened,
    views?.engaged,
    loads?.loaded,
    loads?.failed,
  ].map((name) => (name ? countOf(scope.events, name) : null));
  const [inViews, inReports] = [{ href: linkTo("views") }, { href: linkTo("reports") }];
  return headlines([
    ...visitorHeadlines(scope),
    {
      label: "View opens",
      value: opens,
      note: "all views",
      ...inViews,
      ...trendOf(scope, views?.opened),
    },
    {
      label: "Engaged",
      value: ratio(engaged, opens),
      format: formatPercent,
      note: "of opens",
      ...inViews,
      ...trendOf(scope, "engagement-rate"),
    },
    {
      label: "Reports loaded",
      value: loaded,
      note: "all kinds",
      ...inReports,
      ...trendOf(scope, loads?.loaded),
    },
    {
      label: "Loads failed",
      value: ratio(failed, (loaded ?? 0) + (failed ?? 0)),
      format: formatPercent,
      note: "of attempts",
      ...inReports,
      ...trendOf(scope, "failure-rate"),
    },
  ]);
}

/**
 * A local install has one visitor, so its main chart is of views.
 * @param {import("../time/range.js").DateRange} range
 */
function mainChart(range) {
  const { views } = report;
  const ofViews = !isHosted && views;
  const ids = ofViews
    ? [views.opened, views.engaged]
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
      share: rate,
      href: linkTo("views", name),
    }));
  const heads = ["View", "Opens", "Engaged"];
  return barList(rows, { heads, shareFormat: formatPercent, most: TOP_ROWS });
}

function topSteps() {
  const rows = rankedSteps().map(stepBar);
  const empty = "No steps to show. Paths says why.";
  return barList(rows, { heads: ["Step", "Times"], empty, most: TOP_ROWS });
}

function stepsCaveat() {
  const { unordered = 0, unfollowed = 0 } = report.sessions ?? {};
  return report.views && unordered + unfollowed > 0 ? "Partial. Paths says why." : "";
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
  return barList(rows, { heads: ["Event", "Count"], most: TOP_ROWS });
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
  );
}

/** @type {import("../tablist.js").Tab} */
export const overviewTab = {
  id: "overview",
  title: "Overview",
  draw(scope) {
    /** @type {(draw: (scope: Scope) => HTMLElement, key?: "views" | "loads") => HTMLElement} */
    const ifKnown = (draw, key) => {
      const reason = whyUnknown(key);
      return reason ? blank(reason) : draw(scope);
    };
    const { range } = scope;
    return [
      excessNotice(scope),
      overviewHeadlines(scope),
      range && html("div", { class: "side-by-side lead" }, mainChart(range), changesCard(range)),
      sideBySide(
        card("Most used views", "", ifKnown(topViews, "views")),
        card(allTime("Most taken steps"), stepsCaveat(), ifKnown(topSteps, "views")),
      ),
      sideBySide(
        card("Reports", "", ifKnown(topKinds, "loads")),
        card("Events", "", ifKnown(topEvents)),
      ),
      coverageCard(),
    ];
  },
};
