// What a tab is drawn from: the reader's choices, and the figures of the range that they name.
import { marks, report, timeline } from "./data.js";
import { knownOrNull } from "./figures.js";
import { rangeOf } from "./time/range.js";
import { totalIn } from "./time/series.js";

/**
 * @typedef {object} Scope
 * @property {import("./address.js").Place} place
 * @property {boolean} printing
 * @property {import("./time/range.js").DateRange | null} range null if nothing has a date
 * @property {import("./data.js").EventData[]} events with their figures for the range
 * @property {number | null} visits all those of the range
 */

/**
 * Only the range "all" holds the undated events. Their visits are unknown. A sealed report has
 * no undated events, and takes `uncounted` from the dated figures.
 * @param {import("./data.js").EventData[]} dated
 */
function withUndated(dated) {
  return report.events.map((event, index) => {
    const known = new Map(dated[index].totals.map((total) => [total.values, total]));
    const totals = event.totals.map((total) => {
      const { count, visits } = known.get(total.values) ?? {};
      return { ...total, visits: count === total.count ? visits : NaN };
    });
    const isDated = totals.every(({ visits }) => !Number.isNaN(visits));
    const uncounted = report.sealed ? dated[index].uncounted : event.uncounted;
    return { ...event, totals, uncounted, visits: isDated ? dated[index].visits : NaN };
  });
}

/**
 * @param {import("./address.js").Place} place
 * @param {boolean} printing
 * @returns {Scope}
 */
export function scopeOf(place, printing) {
  if (!timeline) return { place, printing, range: null, events: report.events, visits: null };
  const range = rangeOf(timeline, marks, place.get("range"), place.get("by"));
  const dated = timeline.eventsIn(range.span);
  const visits = knownOrNull(totalIn(timeline.visits, range.span));
  const events = range.key === "all" ? withUndated(dated) : dated;
  return { place, printing, range, events, visits };
}
