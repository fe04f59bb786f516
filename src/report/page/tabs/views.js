// The Views tab: opens, engagements, their ratio, and reach.
import { barList, columnChart } from "../charts.js";
import { eventNamed, isHosted, report, viewFigures, whyUnfollowed, whyUnknown } from "../data.js";
import { card, notice, sideBySide } from "../dom.js";
import { formatCount, formatPercent, plural, ranked, ratio } from "../figures.js";
import { Table } from "../table.js";
import { filteredPanel, unknownPanel } from "./panels.js";

/** @typedef {ReturnType<typeof viewFigures>} Views */

const CHARTED_VIEWS = 12;

/** @param {Views} views */
function opensCard(views) {
  const groups = views
    .slice(0, CHARTED_VIEWS)
    .map(({ name, opens, engagements }) => ({ label: name, values: [opens, engagements] }));
  const meaning = eventNamed(report.views?.engaged ?? "")?.description;
  const scope = views.length > groups.length ? `The ${groups.length} most opened views. ` : "";
  const explanation = scope + (meaning ? `Engagement: ${meaning}` : "");
  return card("Opens and engagements", explanation, columnChart(["Opens", "Engagements"], groups));
}

/** @param {Views} views */
function engagementCard(views) {
  const rows = ranked(views, (view) => view.rate).map(({ name, rate }) => ({
    label: name,
    value: rate,
  }));
  const explanation = "Engagements for each open. A view that was never opened has no rate.";
  return card("Engagement rate", explanation, barList(rows, { format: formatPercent, whole: 1 }));
}

/** @param {Views} views */
function reachCard(views) {
  const whole = (report.sessions?.total ?? 0) - (report.sessions?.unfollowed ?? 0);
  const rows = ranked(views, (view) => view.reach).map(({ name, reach }) => ({
    label: name,
    value: reach,
    share: typeof reach === "number" && whole > 0 ? ratio(reach, whole) : undefined,
  }));
  const explanation = [
    `How many of the ${plural(whole, "session")} opened each view.`,
    views.some((view) => view.reach === "withheld") &&
      `Withheld if fewer than ${report.min_sessions} did, or fewer than that did not.`,
    views.some((view) => view.reach === null && view.opens > 0) &&
      "Unknown if its logs were reclaimed before the schema had the view.",
  ]
    .filter(Boolean)
    .join(" ");
  return card("Reach", explanation, barList(rows, { whole, shareFormat: formatPercent }));
}

/** @param {Views} views */
function viewsTable(views) {
  const columns = [
    { title: "View" },
    { title: "Opens", format: formatCount },
    { title: "Engagements", format: formatCount },
    { title: "Rate", format: formatPercent },
    ...(isHosted ? [{ title: "Reach", format: formatCount }] : []),
  ];
  const rows = views.map(({ name, opens, engagements, rate, reach }) => ({
    cells: [name, opens, engagements, rate, ...(isHosted ? [reach] : [])],
    fields: new Map([["view", name]]),
  }));
  return new Table("views", columns, rows);
}

/** @type {import("../tablist.js").Tab} */
export const viewsTab = {
  id: "views",
  title: "Views",
  build() {
    const reason = whyUnknown("views");
    if (reason) return unknownPanel("Views", reason);
    const views = viewFigures();
    const table = viewsTable(views);
    const unfollowed = whyUnfollowed();
    const noReach = isHosted ? "" : "A local install is one session, so there is no reach.";
    return filteredPanel(
      "views",
      "view",
      [table],
      [
        unfollowed && notice("Partial figures.", unfollowed),
        opensCard(views),
        sideBySide(engagementCard(views), isHosted && reachCard(views)),
        card("All views", noReach, table.element),
      ],
    );
  },
};
