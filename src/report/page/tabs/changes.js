// The Overview's card "What changed".
import { linkTo } from "../address.js";
import { marks, measures, report, timeline } from "../data.js";
import { blank, card, html, nameOf } from "../dom.js";
import { formatAverage, formatCount, formatPercent, plural } from "../figures.js";
import { findChanges } from "../time/changes.js";
import { describeGaps } from "../time/controls.js";
import { dayOf, formatDates } from "../time/dates.js";
import { marksIn } from "../time/marks.js";
import { compareWithin, rangeOf } from "../time/range.js";
import { ratesAround } from "../time/statistics.js";

/** @typedef {import("../time/changes.js").Change} Change */
/** @typedef {import("../time/range.js").DateRange} DateRange */
/** @typedef {import("../time/range.js").Mark} Mark */

const MOST_DAYS_FROM_MARK = 2; // a change that began further from a mark is not put down to it
const LEVEL_UNITS = {
  share: "",
  visits: " of visits",
  "visitor days": " for each 100 visitor days",
  days: " a day",
};

/**
 * The chart of a change. Its last field splits it, and any others narrow it.
 * @param {Change} change
 */
function chartOf({ measure, where }) {
  const pairs = Object.entries(where).map(([field, [value]]) => [field, value]);
  const [split = "", only = ""] = pairs.pop() ?? [];
  const filters = Object.fromEntries(pairs.map(([field, value]) => [`with.${field}`, value]));
  return linkTo("trends", measure.id, { split, only, ...filters });
}

/**
 * @param {Change} change
 * @param {number} level
 */
function formatLevel({ per }, level) {
  if (per === "share" || per === "visits") return formatPercent(level);
  return formatAverage(per === "days" ? level : 100 * level);
}

/**
 * Names the mark at which a figure changed, if there is one, with the levels on its two sides.
 * @param {Change} change
 * @param {Mark | undefined} chosen the mark that is compared already, and so needs no note
 */
function turnNote(change, chosen) {
  const distance = (/** @type {Mark} */ { date }) => Math.abs(dayOf(date) - change.turnDay);
  const [mark] = marks
    .filter((each) => distance(each) <= MOST_DAYS_FROM_MARK)
    .sort((a, b) => distance(a) - distance(b));
  // Visitors often grow steadily. They then have a likeliest day too, which means nothing.
  if (!mark || mark === chosen || change.per === "days") return null;
  const levels = ratesAround(change.samples(), dayOf(mark.date));
  if (!levels.every(Number.isFinite)) return null;
  const [was, is] = levels.map((level) => formatLevel(change, level));
  return html("small", {}, ` It turned at ${mark.label}, from ${was} to ${is}.`);
}

/**
 * @param {Change} change
 * @param {Mark | undefined} chosen the mark that is compared already
 */
function changeRow(change, chosen) {
  const { measure, subject, per, before, now } = change;
  const [was, is] = [before, now].map((level) => html("b", {}, formatLevel(change, level)));
  const way = Math.sign(now - before);
  const tone = ["bad", "", "good"][way * measure.good + 1];
  const verb = way > 0 ? "rose" : "fell";
  const words = [...nameOf(subject), ` ${verb} from `, was, " to ", is, `${LEVEL_UNITS[per]}.`];
  const link = html(
    "a",
    { href: chartOf(change) },
    html("i", { class: `change ${tone}`, "aria-hidden": "true" }, way > 0 ? "↑" : "↓"),
    html("span", {}, ...words, turnNote(change, chosen)),
  );
  return html("li", {}, link);
}

/** @param {ReturnType<typeof findChanges>} found */
function whyNothing({ tested, sensitivity }) {
  if (!sensitivity) return "There is too little to tell a change from chance.";
  const { subject, factor } = sensitivity;
  const verb = factor > 1 ? "rise" : "fall";
  const percent = formatCount(100 * Math.abs(factor - 1));
  return (
    `Nothing moved by more than chance would explain. ${plural(tested, "figure")} tested. ` +
    `${subject} would have had to ${verb} by about ${percent}% to be listed.`
  );
}

/** @param {import("../time/range.js").Comparison} comparison */
function describeComparison({ now, before }) {
  return `${formatDates(now)}, against ${formatDates(before)}.`;
}

/** @param {ReturnType<typeof findChanges>} found */
function leftOutNote({ gaps }) {
  return gaps.length > 0 && html("p", { class: "aside" }, `It leaves out ${describeGaps(gaps)}.`);
}

/**
 * The few days since a release hardly move the figures of a long range. So the days since its last
 * mark get a comparison of their own.
 * @param {import("../time/timeline.js").Timeline} timeline
 * @param {DateRange} range
 */
function sinceLastMark(timeline, range) {
  const [last] = marksIn(range.span)
    .slice(-2)
    .reverse()
    .map(({ date }) => rangeOf(timeline, marks, `after-${date}`, "day"))
    .filter(({ mark, comparison }) => mark && comparison);
  if (range.mark || !last?.mark || !last.comparison) return null;
  const found = findChanges(timeline, measures, report, last.comparison);
  const href = linkTo("overview", "", { range: last.key });
  const heading = html("h3", {}, html("a", { href }, `Since ${last.mark.label}`));
  const rows = found.changes.map((change) => changeRow(change, last.mark));
  const dates = describeComparison(last.comparison);
  const section = html(
    "div",
    { class: "since" },
    heading,
    html("p", { class: "aside" }, rows.length > 0 ? dates : `${dates} ${whyNothing(found)}`),
    rows.length > 0 && html("ul", { class: "changes" }, ...rows),
    leftOutNote(found),
  );
  return { section, hasChanges: rows.length > 0 };
}

/** @param {DateRange} range */
export function changesCard(range) {
  const title = "What changed";
  if (!timeline) return null;
  const since = sinceLastMark(timeline, range);
  const comparison = range.comparison ?? compareWithin(timeline, range.span);
  if (!comparison) {
    const reason = blank("There is too little history to compare yet.");
    return card(title, "", since?.section ?? reason);
  }
  const found = findChanges(timeline, measures, report, comparison);
  const rows = found.changes.map((change) => changeRow(change, range.mark));
  // "Nothing moved" would contradict a change that is listed since the last mark.
  const nothing = since?.hasChanges ? null : blank(whyNothing(found));
  const list = rows.length > 0 ? html("ul", { class: "changes" }, ...rows) : nothing;
  const dates = list ? describeComparison(comparison) : "";
  return card(title, dates, list, list && leftOutNote(found), since?.section);
}
