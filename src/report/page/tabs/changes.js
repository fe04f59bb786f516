// The Overview's card "What changed".
import { linkTo } from "../address.js";
import { marks, measures, report, timeline } from "../data.js";
import { blank, card, html } from "../dom.js";
import { formatAverage, formatPercent, plural } from "../figures.js";
import { findChanges } from "../time/changes.js";
import { dayOf, formatDates } from "../time/dates.js";
import { compareWithin } from "../time/range.js";

const MARK_SLACK_DAYS = 2;

/**
 * @param {import("../time/changes.js").Change} change
 * @param {import("../time/range.js").Mark | undefined} chosen the mark that is compared already
 */
function changeRow({ measure, field = "", value = "", subject, before, now, step }, chosen) {
  const { group, good } = measure;
  const isRate = group === "Rates" || group === "Funnels";
  const [scale, unit] = group === "Events" ? [100, " for each 100 visitor days"] : [1, " a day"];
  const format = (/** @type {number} */ level) =>
    isRate ? formatPercent(level) : formatAverage(scale * level);
  const [was, is] = [before, now].map((level) => html("b", {}, format(level)));
  const way = Math.sign(now - before);
  const tone = ["bad", "", "good"][way * good + 1];
  const verb = way > 0 ? "rose" : "fell";
  // Steady growth has a likeliest step too, which would fall at a mark only by chance.
  const mark =
    group !== "Visitors" &&
    marks.find(({ date }) => Math.abs(dayOf(date) - step.day) <= MARK_SLACK_DAYS);
  const sides = `from ${format(step.before)} to ${format(step.since)}`;
  const turn =
    mark && mark !== chosen && html("small", {}, ` It turned at ${mark.label}, ${sides}.`);
  const link = html(
    "a",
    { href: linkTo("trends", measure.id, { split: field, only: value }) },
    html("i", { class: `change ${tone}`, "aria-hidden": "true" }, way > 0 ? "↑" : "↓"),
    html("span", {}, `${subject} ${verb} from `, was, " to ", is, isRate ? "." : `${unit}.`, turn),
  );
  return html("li", {}, link);
}

/** @param {import("../time/range.js").DateRange} range */
export function changesCard({ span, mark, comparison: withBefore }) {
  const title = "What changed";
  const comparison = timeline && (withBefore ?? compareWithin(timeline, span));
  if (!timeline || !comparison) {
    return card(title, "", blank("There is too little history to compare yet."));
  }
  const { tested, changes } = findChanges(timeline, measures, report, comparison);
  const dates = `${formatDates(comparison.now)}, against ${formatDates(comparison.before)}.`;
  if (tested === 0)
    return card(title, dates, blank("Too few periods to tell a change from chance."));
  const none = `Nothing moved by more than chance would explain. ${plural(tested, "figure")} tested.`;
  if (changes.length === 0) return card(title, dates, blank(none));
  const rows = changes.map((change) => changeRow(change, mark));
  return card(title, dates, html("ul", { class: "changes" }, ...rows));
}
