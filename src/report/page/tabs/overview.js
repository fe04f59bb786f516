// The Overview tab: headline figures, the top of the other tabs, and what the figures cover.
import { barList, headlines } from "../charts.js";
import {
  countOf,
  loadFigures,
  rankedSteps,
  report,
  returningSessions,
  viewFigures,
  whyUnknown,
} from "../data.js";
import { blank, card, fragment, html, sideBySide } from "../dom.js";
import { figure, formatPercent, ratio } from "../figures.js";
import { eventBars, stepBar } from "./panels.js";

const TOP_ROWS = 7;

const COVERAGE = [
  ["live_logs", "Live logs", "On disk now."],
  ["reclaimed_logs", "Reclaimed logs", "Removed, and still counted in full."],
  ["compacted_logs", "Compacted logs", "Counted in full, except in Paths."],
  ["full_logs", "Full logs", "At the size cap: later events are missing."],
  ["unreadable_logs", "Unreadable logs", "Their events are missing."],
  ["malformed_lines", "Malformed lines", "Skipped, and in no other figure."],
];

function overviewHeadlines() {
  const views = report.problem ? null : report.views;
  const loads = report.problem ? null : report.loads;
  const sessions = report.sessions?.total ?? null;
  const opens = views && countOf(views.opened);
  const loaded = loads && countOf(loads.loaded);
  const tried = loads && countOf(loads.loaded) + countOf(loads.failed);
  const percent = (/** @type {import("../figures.js").Figure} */ value, note = "") => ({
    value,
    note,
    format: formatPercent,
  });
  return headlines([
    { label: "Sessions", value: sessions, note: "one for each log", href: "#return" },
    {
      label: "Returned",
      ...percent(ratio(returningSessions(), sessions), "on another day"),
      href: "#return",
    },
    { label: "View opens", value: opens, note: "of all views", href: "#views" },
    {
      label: "Engaged",
      ...percent(ratio(views && countOf(views.engaged), opens), "of opens"),
      href: "#views",
    },
    { label: "Reports loaded", value: loaded, note: "of all kinds", href: "#reports" },
    {
      label: "Loads failed",
      ...percent(ratio(loads && countOf(loads.failed), tried), "of attempts"),
      href: "#reports",
    },
  ]);
}

function topViews() {
  const rows = viewFigures()
    .filter((view) => view.opens > 0)
    .map(({ name, opens, rate }) => ({
      label: name,
      value: opens,
      share: rate,
      href: fragment("views", name),
    }));
  const heads = ["View", "Opens", "Engaged"];
  return barList(rows.slice(0, TOP_ROWS), { heads, shareFormat: formatPercent });
}

function topSteps() {
  const rows = rankedSteps().map(stepBar);
  const empty = "No steps to show. Paths says why.";
  return barList(rows.slice(0, TOP_ROWS), { heads: ["Step", "Times"], empty });
}

function stepsCaveat() {
  const { unordered = 0, unfollowed = 0 } = report.sessions ?? {};
  return report.views && unordered + unfollowed > 0 ? "Partial. Paths says why." : "";
}

function topKinds() {
  const rows = loadFigures()
    .filter(({ loads, failures }) => loads + failures > 0)
    .map(({ name, loads, rate }) => ({
      label: name,
      value: loads,
      share: rate,
      href: fragment("reports", name),
    }));
  const heads = ["Kind", "Loads", "Failed"];
  return barList(rows.slice(0, TOP_ROWS), { heads, shareFormat: formatPercent });
}

function topEvents() {
  const rows = eventBars().filter((row) => row.value > 0);
  return barList(rows.slice(0, TOP_ROWS), { heads: ["Event", "Count"] });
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
    "Coverage",
    "What these figures rest on.",
    html("dl", { class: "coverage" }, ...entries),
  );
}

/**
 * @param {() => HTMLElement} draw
 * @param {"views" | "loads"} [key]
 */
function drawIfKnown(draw, key) {
  const reason = whyUnknown(key);
  return reason ? blank(reason) : draw();
}

/** @type {import("../tablist.js").Tab} */
export const overviewTab = {
  id: "overview",
  title: "Overview",
  build: () => ({
    content: [
      overviewHeadlines(),
      sideBySide(
        card("Most used views", "", drawIfKnown(topViews, "views")),
        card("Most taken steps", stepsCaveat(), drawIfKnown(topSteps, "views")),
      ),
      sideBySide(
        card("Reports", "", drawIfKnown(topKinds, "loads")),
        card("Events", "", drawIfKnown(topEvents)),
      ),
      coverageCard(),
    ],
  }),
};
