// What a tab is drawn from: the reader's choices, and the figures of the range that they name.
import { marks, report, timeline } from "./data.js";
import { rangeOf } from "./time/range.js";

/**
 * @typedef {object} Scope
 * @property {import("./address.js").Place} place
 * @property {boolean} printing
 * @property {import("./time/range.js").DateRange | null} range null if nothing has a date
 * @property {import("./data.js").EventData[]} events with their totals for the range
 */

/**
 * Only the range "all" holds the undated events.
 * @param {import("./address.js").Place} place
 * @param {boolean} printing
 * @returns {Scope}
 */
export function scopeOf(place, printing) {
  const range = timeline && rangeOf(timeline, marks, place.get("range"), place.get("by"));
  const inRange = range && range.key !== "all" ? timeline?.eventsIn(range.span) : null;
  return { place, printing, range, events: inRange ?? report.events };
}
