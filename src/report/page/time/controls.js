// The bar above every dated tab: the dates that it covers, and the controls that choose them.
import { choose } from "../address.js";
import { marks, report } from "../data.js";
import { html, menu, segments, setChildren } from "../dom.js";
import { plural, sum } from "../figures.js";
import { dayOf, formatDates, formatDay, isoDate } from "./dates.js";
import { marksIn } from "./marks.js";
import { canCompareAt, finishedPart } from "./range.js";
import { totalIn } from "./series.js";

/** @typedef {import("./range.js").DateRange} DateRange */

/** @type {[string, string][]} */
const RANGE_CHOICES = [
  ["4w", "4 weeks"],
  ["quarter", "Quarter"],
  ["all", "All"],
  ["dates", "Dates"],
];
/** @type {[string, string][]} */
const GRAIN_CHOICES = [
  ["day", "Day"],
  ["week", "Week"],
  ["month", "Month"],
];

const MOST_NAMED_MARKS = 4;

/**
 * Such as "3 days with no events and 1 day with refused batches".
 * @param {import("./gaps.js").Gap[]} gaps at least one
 */
export function describeGaps(gaps) {
  return Object.entries({ empty: "no events", refused: "refused batches" })
    .flatMap(([cause, words]) => {
      const days = gaps.filter((gap) => gap.cause === cause).map(({ from, to }) => to - from + 1);
      return days.length > 0 ? [`${plural(sum(days), "day")} with ${words}`] : [];
    })
    .join(" and ");
}

/**
 * The other marks among the days that are compared at one.
 * @param {DateRange} range
 */
function otherMarks({ mark, span, comparison }) {
  if (!mark) return "";
  // A mark on the very first day divides none of the compared days, so it is not named.
  const others = marksIn({ from: (comparison?.before ?? span).from + 1, to: span.to })
    .filter((other) => other !== mark)
    .map(({ date, label }) => `${label} (${formatDay(dayOf(date))})`);
  const names = others.length > MOST_NAMED_MARKS ? `${others.length} marks` : others.join(", ");
  return names && `These days also hold ${names}`;
}

export class RangeBar {
  /**
   * @param {HTMLElement} element
   * @param {import("./timeline.js").Timeline} timeline
   */
  constructor(element, timeline) {
    this.timeline = timeline;
    const everything = report.events.map(({ name }) => ({ event: name, fields: {} }));
    this.undated =
      sum(report.events.flatMap(({ totals }) => totals.map(({ count }) => count))) -
      totalIn(timeline.countsOf(everything), timeline.all);
    this.summary = html("div", { class: "covers", "aria-live": "polite" });
    this.buttons = html("div", { class: "controls" });
    // These two are never replaced, which would interrupt the typing of a date.
    this.inputs = ["First day", "Last day"].map((label) => this.dateInput(label));
    this.dates = html("div", { class: "controls dates" }, this.inputs[0], "to", this.inputs[1]);
    this.complaint = html("p", { class: "complaint", role: "status" });
    element.append(this.summary, this.buttons, this.dates, this.complaint);
  }

  /** @param {string} label */
  dateInput(label) {
    const { from, to } = this.timeline.all;
    const limits = { min: isoDate(from), max: isoDate(to), required: "" };
    const input = html("input", { type: "date", "aria-label": label, ...limits });
    input.addEventListener("change", () => {
      const isValid = this.inputs.every((each) => each.validity.valid);
      const all = formatDates({ from, to });
      this.complaint.textContent = isValid ? "" : `Choose days that have figures: ${all}.`;
      if (!isValid) return;
      const dates = this.inputs.map((each) => each.value).sort();
      this.typing = true;
      choose({ range: dates.join("..") });
      this.typing = false;
    });
    return input;
  }

  /** @param {DateRange} range */
  caption(range) {
    const { key, by, span, periods, comparison, mark, widened } = range;
    const undated = plural(this.undated, "undated event");
    const last = periods[periods.length - 1];
    const whyNot = finishedPart(this.timeline, span)
      ? "Nothing earlier to compare"
      : "No finished day to compare yet";
    const asked = RANGE_CHOICES.find(([value]) => value === key)?.[1].toLowerCase();
    const compared = comparison ? [comparison.before, comparison.now] : [span];
    const gaps = compared.flatMap((each) => this.timeline.gapsIn(each));
    const affected = comparison ? "The comparison is affected by" : "The range has";
    return [
      mark && `After ${mark.label}`,
      widened && `Wider than ${asked ? `“${asked}”` : "was chosen"}, because ${widened}`,
      comparison ? `Compared with ${formatDates(comparison.before)}` : whyNot,
      comparison && comparison.alike.end < comparison.before.end && "Counts by the same weekdays",
      otherMarks(range),
      gaps.length > 0 && `${affected} ${describeGaps(gaps)}`,
      last.unfinished &&
        (last.joined ? `${formatDates(last)} is unfinished` : `The last ${by} is unfinished`),
      last.to < span.to && `The last ${by} is not sealed yet, and is not drawn`,
      this.timeline.history.has_stopped && "No event in the week before this report was made",
      this.undated > 0 && (key === "all" ? `Totals include ${undated}` : `“All” adds ${undated}`),
    ]
      .filter(Boolean)
      .join(" · ");
  }

  /** @param {DateRange} range */
  markMenu({ key, mark }) {
    const usable = marks.filter((each) => canCompareAt(this.timeline, each)).reverse();
    const options = usable.map(({ date, label }) => {
      const when = formatDates({ from: dayOf(date), to: dayOf(date) });
      return html("option", { value: `after-${date}` }, `${label} (${when})`);
    });
    const none = html("option", { value: "" }, "Compare at…");
    const action = (/** @type {string} */ range) => choose({ range });
    return (
      usable.length > 0 && menu("Compare at a mark", mark ? key : "", action, none, ...options)
    );
  }

  /** @param {DateRange} range */
  show(range) {
    const { key, by, span } = range;
    const { all } = this.timeline;
    const isCustom = key.includes("..");
    const [from, to] = isCustom ? key.split("..").map(dayOf) : [span.from, span.to];
    const dates = [Math.max(from, all.from), Math.min(to, all.to)].map(isoDate);
    const chooseRange = (/** @type {string} */ value) =>
      choose({ range: value === "dates" ? dates.join("..") : value });
    setChildren(this.summary, [
      html("strong", {}, formatDates(span)),
      html("span", {}, this.caption(range)),
    ]);
    setChildren(this.buttons, [
      segments("Range", RANGE_CHOICES, isCustom ? "dates" : key, chooseRange),
      segments("Period", GRAIN_CHOICES, by, (value) => choose({ by: value })),
      this.markMenu(range),
    ]);
    this.dates.hidden = !isCustom;
    if (this.typing) return;
    this.inputs.forEach((input, index) => (input.value = dates[index]));
    this.complaint.textContent = "";
  }
}
