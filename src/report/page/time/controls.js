// The bar above every dated tab: the dates that it covers, and the controls that choose them.
import { choose } from "../address.js";
import { marks, report } from "../data.js";
import { html, menu, segments, setChildren } from "../dom.js";
import { plural, sum } from "../figures.js";
import { formatDates, dayOf, isoDate } from "./dates.js";
import { canCompareAt, finishedPart } from "./range.js";
import { totalIn } from "./timeline.js";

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

export class RangeBar {
  /**
   * @param {HTMLElement} element
   * @param {import("./timeline.js").Timeline} timeline
   */
  constructor(element, timeline) {
    this.timeline = timeline;
    this.undated = sum(
      report.events.map(
        ({ name, totals }) =>
          sum(totals.map(({ count }) => count)) - totalIn(timeline.eventSeries(name), timeline.all),
      ),
    );
    this.summary = html("div", { class: "covers", "aria-live": "polite" });
    this.buttons = html("div", { class: "controls" });
    // These two are never replaced, which would interrupt the typing of a date.
    this.inputs = ["First day", "Last day"].map((label) => this.dateInput(label));
    this.dates = html("div", { class: "controls dates" }, this.inputs[0], "to", this.inputs[1]);
    element.append(this.summary, this.buttons, this.dates);
  }

  /** @param {string} label */
  dateInput(label) {
    const { from, to } = this.timeline.all;
    const limits = { min: isoDate(from), max: isoDate(to), required: "" };
    const input = html("input", { type: "date", "aria-label": label, ...limits });
    input.addEventListener("change", () => {
      if (!this.inputs.every((each) => each.validity.valid)) return;
      const dates = this.inputs.map((each) => each.value).sort();
      this.typing = true;
      choose({ range: dates.join("..") });
      this.typing = false;
    });
    return input;
  }

  /** @param {DateRange} range */
  caption({ key, by, span, periods, comparison, mark }) {
    const undated = plural(this.undated, "undated event");
    const last = periods[periods.length - 1];
    const whyNot = finishedPart(this.timeline, span)
      ? "Nothing earlier to compare"
      : "No finished day to compare yet";
    return [
      mark && `After ${mark.label}`,
      comparison ? `Compared with ${formatDates(comparison.before)}` : whyNot,
      last.unfinished &&
        (last.joined ? `${formatDates(last)} is unfinished` : `The last ${by} is unfinished`),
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
    if (!this.typing) this.inputs.forEach((input, index) => (input.value = dates[index]));
  }
}
