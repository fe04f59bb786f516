// Days as numbers, counted in UTC from 1970-01-01, and how they are written.

/** @typedef {"day" | "week" | "month"} Grain */

const DAY_MS = 86400000;
const MONTH_NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

/** @type {Grain[]} */
export const GRAINS = ["day", "week", "month"];
export const GRAIN_DAYS = { day: 1, week: 7, month: 365.25 / 12 };

/** @param {string} date as YYYY-MM-DD; anything else gives NaN */
export function dayOf(date) {
  return /^\d{4}-\d\d-\d\d$/.test(date) ? Date.parse(date) / DAY_MS : NaN;
}

/** @param {number} day */
export function isoDate(day) {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

/** @param {number} day */
function calendarOf(day) {
  const date = new Date(day * DAY_MS);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth()];
  return { year, month, name: MONTH_NAMES[month], date: date.getUTCDate() };
}

/**
 * The first day of a month.
 * @param {number} day
 * @param {number} later how many months after that day's
 */
export function monthStart(day, later = 0) {
  const { year, month } = calendarOf(day);
  return Date.UTC(year, month + later) / DAY_MS;
}

/**
 * Such as "2 – 8 Mar 2026".
 * @param {{from: number, to: number}} span
 */
export function formatDates({ from, to }) {
  const [a, b] = [calendarOf(from), calendarOf(to)];
  const last = `${b.date} ${b.name} ${b.year}`;
  if (from === to) return last;
  if (a.year !== b.year) return `${a.date} ${a.name} ${a.year} – ${last}`;
  return a.month === b.month ? `${a.date} – ${last}` : `${a.date} ${a.name} – ${last}`;
}

/**
 * Such as "2 Mar".
 * @param {number} day
 */
export function formatDay(day) {
  const { date, name } = calendarOf(day);
  return `${date} ${name}`;
}

/**
 * Round dates for an axis.
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
export function dateTicks(from, to, most) {
  const ticks = [];
  const days = [1, 2, 7, 14].find((step) => (to - from) / step < most);
  if (days) {
    const firstMonday = from + ((11 - (from % 7)) % 7);
    for (let day = days < 7 ? from : firstMonday; day <= to; day += days) {
      ticks.push({ day, label: formatDay(day) });
    }
    return ticks;
  }
  const length = (to - from) / GRAIN_DAYS.month;
  const months = [1, 2, 3, 6, 12, 24, 60].find((step) => length / step < most) ?? 240;
  for (let day = monthStart(from - 1, 1); day <= to; day = monthStart(day, 1)) {
    const { year, month, name } = calendarOf(day);
    if ((year * 12 + month) % months === 0) ticks.push({ day, label: month ? name : `${year}` });
  }
  return ticks;
}
