// The Views tab: opens, the visits that had them, engagements, and the engagement rate.
import { barList, columnChart } from "../charts.js";
import { eventNamed, report, viewFigures } from "../data.js";
import { card, sideBySide } from "../dom.js";
import { formatCount, formatPercent, ranked, ratio } from "../figures.js";
import { Table } from "../table.js";
import { histogramCards } from "./histograms.js";
import { excessNotice, rateNotice, selection, visitsNotice } from "./panels.js";

/** @typedef {import("../scope.js").Scope} Scope */
/** @typedef {ReturnType<typeof viewFigures>} Views */

const CHARTED_VIEWS = 12;

const engagedEvent = report.views?.engaged;

/** @param {Views} views */
function opensCard(views) {
  const series = engagedEvent ? ["Opens", "Engagements"] : ["Opens"];
  const groups = views.slice(0, CHARTED_VIEWS).map(({ name, opens, engagements }) => ({
    label: name,
    values: [opens, engagements].slice(0, series.length),
  }));
  const meaning = eventNamed(engagedEvent ?? "")?.description;
  const cut = `The ${groups.length} most opened of ${views.length} views. The table has all. `;
  const explanation =
    (views.length > groups.length ? cut : "") + (meaning ? `Engagement: ${meaning}` : "");
  const title = engagedEvent ? "Opens and engagements" : "Opens";
  return card(title, explanation, columnChart(series, groups));
}

/** @param {Views} views */
function engagementCard(views) {
  const opened = views.filter(({ opens }) => opens > 0);
  const rows = ranked(opened, (view) => view.rate).map(({ name, rate }) => ({
    label: name,
    value: rate,
  }));
  const list = barList(rows, { format: formatPercent, whole: 1 });
  return card("Engagement rate", "Engagements for each open.", list);
}

/**
 * @param {Views} views
 * @param {number} all the visits of the range
 */
function visitsCard(views, all) {
  const rows = views.map(({ name, visits = null }) => ({
    label: name,
    value: visits,
    share: ratio(visits, all),
  }));
  const list = barList(
    ranked(rows, ({ value }) => value),
    { whole: all, shareFormat: formatPercent },
  );
  return card("Visits", `How many of the ${formatCount(all)} visits opened each view.`, list);
}

/**
 * @param {Scope} scope
 * @param {Views} views
 */
function viewsCard(scope, views) {
  /** @type {[string, keyof Views[0], import("../figures.js").Format, unknown][]} */
  const all = [
    ["Opens", "opens", formatCount, true],
    ["Engagements", "engagements", formatCount, engagedEvent],
    ["Rate", "rate", formatPercent, engagedEvent],
    ["Visits", "visits", formatCount, scope.range],
    ["Engaged visits", "engagedVisits", formatCount, scope.range && engagedEvent],
  ];
  const shown = all.filter(([, , , isShown]) => isShown);
  const columns = [{ title: "View" }, ...shown.map(([title, , format]) => ({ title, format }))];
  const rows = views.map((view) => ({
    cells: [view.name, ...shown.map(([, key]) => (view[key] === undefined ? "" : view[key]))],
    fields: new Map([["view", view.name]]),
  }));
  const table = new Table(scope, "views", columns, rows, { detail: "view" });
  return card("All views", "", table.element);
}

/** @type {import("../tablist.js").Tab} */
export const viewsTab = {
  id: "views",
  title: "Views",
  isPresent: Boolean(report.views),
  draw(scope) {
    const views = viewFigures(scope.events);
    const events = [report.views?.opened, engagedEvent].flatMap((name) => name ?? []);
    const hasVisits = views.every(({ visits }) => typeof visits === "number");
    return [
      engagedEvent && rateNotice(scope, events),
      visitsNotice(scope),
      excessNotice(scope),
      opensCard(views),
      sideBySide(
        engagedEvent && engagementCard(views),
        hasVisits && scope.visits !== null && visitsCard(views, scope.visits),
      ),
      ...events.flatMap((name) => histogramCards(scope, name)),
      selection(viewsCard(scope, views)),
    ];
  },
};
