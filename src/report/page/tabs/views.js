// The Views tab: opens, engagements, their ratio, and reach.
import { barList, columnChart } from "../charts.js";
import { eventNamed, isHosted, report, viewFigures, whyUnfollowed, whyUnknown } from "../data.js";
import { card, html, notice } from "../dom.js";
import { formatCount, formatPercent, plural, ranked, ratio } from "../figures.js";
import { Table } from "../table.js";
import { allTime, excessNotice, selection, unknownPanel } from "./panels.js";

/** @typedef {import("../scope.js").Scope} Scope */
/** @typedef {ReturnType<typeof viewFigures>} Views */

const CHARTED_VIEWS = 12;

/** @param {Views} views */
function opensCard(views) {
  const groups = views
    .slice(0, CHARTED_VIEWS)
    .map(({ name, opens, engagements }) => ({ label: name, values: [opens, engagements] }));
  const meaning = eventNamed(report.views?.engaged ?? "")?.description;
  const cut = `The ${groups.length} most opened of ${views.length} views. The table has all. `;
  const explanation =
    (views.length > groups.length ? cut : "") + (meaning ? `Engagement: ${meaning}` : "");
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

/**
 * @param {Views} views
 * @param {"reach" | "engagedReach"} key
 */
function reachCard(views, key) {
  const missed = report.sessions?.[key === "reach" ? "unfollowed" : "unfollowed_engagement"] ?? 0;
  const whole = (report.sessions?.total ?? 0) - missed;
  const rows = ranked(views, (view) => view[key]).map(({ name, [key]: reach }) => ({
    label: name,
    value: reach,
    share: typeof reach === "number" && whole > 0 ? ratio(reach, whole) : undefined,
  }));
  const [title, did] = key === "reach" ? ["Reach", "opened"] : ["Engaged reach", "engaged with"];
  const rest = key === "reach" ? "did not" : "opened it and did not";
  const explanation = [
    `How many of the ${plural(whole, "session")} ${did} each view.`,
    missed > 0 && `It leaves out ${formatCount(missed)} reclaimed before this was counted.`,
    rows.some((row) => row.value === "withheld") &&
      `Withheld if fewer than ${report.min_sessions} did, or fewer than that ${rest}.`,
    rows.some((row) => row.value === null) &&
      "Unknown if its logs were reclaimed before this was counted for the view.",
  ]
    .filter(Boolean)
    .join(" ");
  return card(allTime(title), explanation, barList(rows, { whole, shareFormat: formatPercent }));
}

/**
 * @param {Scope} scope
 * @param {Views} views
 */
function viewsCard(scope, views) {
  const columns = [
    { title: "View" },
    { title: "Opens", format: formatCount },
    { title: "Engagements", format: formatCount },
    { title: "Rate", format: formatPercent },
    ...(isHosted ? ["Reach", "Engaged reach"] : []).map((title) => ({
      title,
      format: formatCount,
    })),
  ];
  const rows = views.map(({ name, opens, engagements, rate, reach, engagedReach }) => ({
    cells: [name, opens, engagements, rate, reach, engagedReach].slice(0, columns.length),
    fields: new Map([["view", name]]),
  }));
  const table = new Table(scope, "views", columns, rows, { detail: "view" });
  const reach = scope.range ? "Both kinds of reach are for all time." : "";
  const noReach = "A local install is one session, so there is no reach.";
  return card("All views", isHosted ? reach : noReach, table.element);
}

/** @type {import("../tablist.js").Tab} */
export const viewsTab = {
  id: "views",
  title: "Views",
  draw(scope) {
    const reason = whyUnknown("views");
    if (reason) return unknownPanel("Views", reason);
    const views = viewFigures(scope.events);
    const unfollowed = whyUnfollowed();
    return [
      unfollowed && notice("Partial figures.", unfollowed),
      excessNotice(scope),
      opensCard(views),
      html(
        "div",
        { class: "side-by-side thirds" },
        engagementCard(views),
        isHosted && reachCard(views, "reach"),
        isHosted && reachCard(views, "engagedReach"),
      ),
      selection(viewsCard(scope, views)),
    ];
  },
};
