// The Return tab's cohorts: of the visitors who were new in a week, how many came in each later one.
import { choose } from "../address.js";
import { legendEntry } from "../charts.js";
import { report, timeline } from "../data.js";
import { blank, card, html, segments, withControls } from "../dom.js";
import { figure, formatCount, sum } from "../figures.js";
import { dayOf, formatDates } from "../time/dates.js";
import { finishedPart } from "../time/range.js";

/** @typedef {import("../data.js").Cohort} Cohort */
/** @typedef {"returned" | "engaged"} Activity */

/** @type {[Activity, string][]} */
const ACTIVITIES = [
  ["returned", "Active"],
  ["engaged", "Engaged"],
];
const MOST_COHORTS = 27; // on the screen; the first of them then has all its 26 weeks
const LEAST_WEEKS = 6; // shown even if all their cells are withheld
const ROOMY_WEEKS = 14; // with more, cells are narrow

/** @param {number} share */
function wholePercent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

/**
 * Whether some of these days may have been reclaimed while the schema had other views, or none. For
 * joined weeks, the data does not say.
 * @param {number} from
 * @param {number} to
 */
function lacksEngagement(from, to) {
  const weeks = timeline?.touching("week", from, to) ?? [];
  return weeks.some(({ engaged }) => engaged === null);
}

/**
 * @param {Cohort[]} cohorts
 * @param {Activity} activity
 */
function cohortRows(cohorts, activity) {
  const lastWholeDay = (timeline && finishedPart(timeline, timeline.all)?.to) ?? 0;
  return cohorts.map(({ from, to, visitors, returned, [activity]: counts }) => ({
    label: formatDates({ from: dayOf(from), to: dayOf(to) }),
    visitors,
    cells: counts.map((count, week) => ({
      count,
      // If too few came back to be shown, then too few engaged as well.
      isUnknown:
        count === null &&
        returned[week] !== null &&
        lacksEngagement(dayOf(from) + 7 * (week + 1), dayOf(to) + 7 * (week + 1)),
      unfinished: dayOf(to) + 7 * (week + 1) > lastWholeDay,
    })),
  }));
}

/** @param {ReturnType<typeof cohortRows>[0]} row */
function weeksWithFigures({ cells }) {
  return cells.map(({ count, isUnknown }) => count !== null || isUnknown).lastIndexOf(true) + 1;
}

/**
 * Each week's share over the cohorts that have finished it. A withheld cell adds nobody.
 * @param {ReturnType<typeof cohortRows>} rows
 * @param {number[]} weeks
 */
function averageRow(rows, weeks) {
  const cells = weeks.map((week) => {
    const done = rows.filter(({ cells }) => cells[week] && !cells[week].unfinished);
    const counts = done.map(({ cells }) => cells[week].count);
    const share = sum(counts.map((count) => count ?? 0)) / sum(done.map((row) => row.visitors));
    if (done.length === 0 || (counts.includes(null) && share < 0.01)) return html("td");
    const least = `≥${Math.floor(100 * share)}%`;
    return html("td", {}, counts.includes(null) ? least : wholePercent(share));
  });
  const visitors = html("td", {}, figure(sum(rows.map((row) => row.visitors))));
  const label = html("th", { scope: "row" }, "Together");
  return html("tr", { class: "together" }, label, visitors, ...cells);
}

/**
 * @param {ReturnType<typeof cohortRows>[0]} row
 * @param {number} highest the share that gets the deepest colour
 */
function cohortRow({ label, visitors, cells }, highest) {
  const drawn = cells.map(({ count, isUnknown, unfinished }) => {
    const kind = unfinished ? "cell unfinished" : "cell";
    if (isUnknown) return html("td", { class: kind }, figure(null));
    if (count === null) {
      return html("td", { class: `${kind} few` }, `<${formatCount(report.min_sessions)}`);
    }
    const style = `--depth:${(count / visitors / highest).toFixed(2)}`;
    const exact = html("small", {}, formatCount(count));
    return html("td", { class: kind, style }, wholePercent(count / visitors), " ", exact);
  });
  const size = html("td", {}, figure(visitors));
  return html("tr", {}, html("th", { scope: "row" }, label), size, ...drawn);
}

/**
 * @param {Cohort[]} cohorts
 * @param {Activity} activity
 * @param {boolean} printing
 */
function cohortTable(cohorts, activity, printing) {
  const rows = cohortRows(cohorts, activity);
  const allWeeks = Math.max(...rows.map(({ cells }) => cells.length));
  const length = Math.min(allWeeks, Math.max(LEAST_WEEKS, ...rows.map(weeksWithFigures)));
  const shown = rows
    .slice(printing ? 0 : -MOST_COHORTS)
    .map((row) => ({ ...row, cells: row.cells.slice(0, length) }));
  const weeks = Array.from({ length }, (_, week) => week);
  const highest = Math.max(
    Number.EPSILON,
    ...rows.map(({ cells, visitors }) => Math.max(0, ...cells.map((c) => c.count ?? 0)) / visitors),
  );
  const isRoomy = length <= ROOMY_WEEKS;
  const titles = ["First came", "Visitors", ...weeks.map((n) => `${isRoomy ? "Wk " : ""}${n + 1}`)];
  const table = html(
    "table",
    { class: isRoomy ? "cohorts" : "cohorts narrow" },
    html("thead", {}, html("tr", {}, ...titles.map((text) => html("th", { scope: "col" }, text)))),
    html("tbody", {}, averageRow(rows, weeks), ...shown.map((row) => cohortRow(row, highest))),
  );
  const cells = shown.flatMap((row) => row.cells);
  const withheld = `Withheld: fewer than ${report.min_sessions} visitors, or none`;
  const attributes = { class: "cohort-scroll", role: "group", tabindex: 0 };
  return [
    length > 2 && html("p", { class: "sideways" }, "Scroll sideways for later weeks →"),
    html("div", { ...attributes, "aria-label": `Cohorts, ${activity}` }, table),
    html(
      "ul",
      { class: "legend" },
      cells.some((cell) => cell.unfinished) &&
        legendEntry({ class: "unfinished-cell" }, "The week is unfinished"),
      cells.some((cell) => cell.count === null && !cell.isUnknown) &&
        legendEntry({ class: "joined" }, withheld),
      length < allWeeks && html("li", {}, `Every cell after week ${length} is withheld.`),
      shown.length < rows.length &&
        html(
          "li",
          {},
          `The latest ${shown.length} of ${rows.length} cohorts; choose dates for others.`,
        ),
    ),
  ];
}

/**
 * On paper there is a card for each activity.
 * @param {import("../scope.js").Scope} scope
 */
export function cohortCards({ place, range, printing }) {
  if (!timeline || !range) return [];
  const cohorts = timeline.history.cohorts.filter(
    ({ from, to }) => dayOf(to) >= range.span.from && dayOf(from) <= range.span.to,
  );
  const all = timeline.history.cohorts.length;
  const rest = `${cohorts.length} of ${all} cohorts began in this range; “All” has the others.`;
  /** @param {Activity} activity */
  const cardOf = (activity) =>
    card(
      activity === "engaged" ? "Who came back and engaged" : "Who came back",
      `The share of new visitors who ${activity === "engaged" ? "engaged" : "were active"} in each ` +
        "week after their first. It is a lower bound: somebody who has lost the cookie is new again.",
      ...(cohorts.length > 0
        ? cohortTable(cohorts, activity, printing)
        : [blank("Nobody new in this range.")]),
      cohorts.length < all && html("p", { class: "apart" }, rest),
    );
  if (!report.views?.engaged) return [cardOf("returned")];
  if (printing) return ACTIVITIES.map(([activity]) => cardOf(activity));
  const chosen = place.detail === "engaged" ? "engaged" : "returned";
  const action = (/** @type {string} */ value) =>
    choose({ detail: value === "engaged" ? value : "" });
  return [withControls(cardOf(chosen), segments("Counting", ACTIVITIES, chosen, action))];
}
