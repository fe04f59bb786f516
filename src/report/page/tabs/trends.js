// The Trends tab: any measure over time, split by a field and narrowed by others, as a chart and a table.
import { choose, here } from "../address.js";
import { SERIES_COLOURS } from "../charts.js";
import { eventNamed, measureNamed, measures, report, whyUndated } from "../data.js";
import { card, html, menu, withControls } from "../dom.js";
import { formatCount, formatPercent, ranked, ratio } from "../figures.js";
import { Table } from "../table.js";
import { periodLabel, timeChart } from "../time/chart.js";
import { exactValue } from "../time/lines.js";
import { describeWhere } from "../time/measures.js";
import { spanOver } from "../time/range.js";
import { totalIn } from "../time/series.js";
import { unknownPanel } from "./panels.js";

/** @typedef {import("../time/lines.js").Line} Line */
/** @typedef {import("../time/measures.js").Measure} Measure */
/** @typedef {import("../time/measures.js").Where} Where */
/** @typedef {import("../time/range.js").DateRange} DateRange */

const MOST_LINES = SERIES_COLOURS;
const FILTER_PREFIX = "with."; // of a key in the address; the rest is a field's name
const JOINED_VISITORS_NOTE =
  " The visitors of some joined periods are unknown, since one visitor may be in several parts.";

/**
 * The filters in the address that fit a measure. The field that splits it has its own menu.
 * @param {import("../address.js").Place} place
 * @param {Measure} measure
 * @param {string} split
 * @returns {Where}
 */
function filtersOf(place, { splits }, split) {
  const filters = [...splits].flatMap(([field, values]) => {
    const value = place.get(FILTER_PREFIX + field);
    return field !== split && values.includes(value) ? [[field, [value]]] : [];
  });
  return Object.fromEntries(filters);
}

/**
 * @param {Measure} measure
 * @param {string} split
 * @param {Where} where
 */
function filterMenus({ splits }, split, where) {
  return [...splits]
    .filter(([field]) => field !== split)
    .map(([field, values]) =>
      menu(
        `Filter by ${field}`,
        Object.hasOwn(where, field) ? where[field][0] : "",
        (value) => choose({ [FILTER_PREFIX + field]: value }),
        html("option", { value: "" }, `Any ${field}`),
        ...values.map((value) => html("option", { value }, `${field}: ${value}`)),
      ),
    );
}

/**
 * A line for each value that the range holds, the most frequent first. Buckets keep their order.
 * @param {DateRange} range
 * @param {Measure} measure
 * @param {Where} where
 * @param {string} field
 * @param {string} only a value to keep, even if the range does not hold it
 */
function splitLines({ periods }, measure, where, field, only) {
  const drawn = spanOver(periods);
  const lines = (measure.splits.get(field) ?? []).map((name) => {
    const line = measure.line({ ...where, [field]: [name] });
    const [part, whole] = [line.part, line.whole].map((each) => (each ? totalIn(each, drawn) : 0));
    return { name, line, size: part + whole };
  });
  const fields = eventNamed(measure.topic ?? measure.id)?.fields ?? [];
  const hasBuckets = fields.some(({ name, buckets }) => name === field && buckets);
  const ordered = hasBuckets ? lines : ranked(lines, ({ size }) => size);
  return ordered.filter(({ name, size }) => size > 0 || name === only);
}

/**
 * The most frequent lines, in the order that they have, or the one that the reader has chosen.
 * @param {{name: string, line: Line, size: number}[]} lines
 * @param {string} only
 */
function tracesOf(lines, only) {
  const largest = ranked(lines, ({ size }) => size).slice(0, MOST_LINES);
  const shown = lines.filter((line) => largest.includes(line));
  // A line keeps its colour when it is shown alone.
  return (only ? lines.filter(({ name }) => name === only) : shown).map((line) => ({
    ...line,
    colour: Math.max(0, shown.indexOf(line)),
  }));
}

function visitorLines() {
  const visitors = measures.filter(({ group }) => group === "Visitors");
  return visitors.map(({ title, line }) => ({ name: title, line: line() }));
}

/** @param {Measure} chosen */
function measureMenu(chosen) {
  const groups = [...new Set(measures.map(({ group }) => group))].map((label) => {
    const members = measures.filter(({ group }) => group === label);
    const options = members.map(({ id, title }) => html("option", { value: id }, title));
    return html("optgroup", { label }, ...options);
  });
  const filters = [...here().keys.keys()].filter((key) => key.startsWith(FILTER_PREFIX));
  const cleared = Object.fromEntries([...filters, "split", "only"].map((key) => [key, ""]));
  const action = (/** @type {string} */ detail) => choose({ detail, ...cleared });
  return menu("Measure", chosen.id, action, ...groups);
}

/**
 * @param {Measure} measure
 * @param {string} field
 */
function splitMenu({ splits }, field) {
  const options = [...splits.keys()].map((value) => html("option", { value }, `Split by ${value}`));
  const whole = html("option", { value: "" }, "Not split");
  const action = (/** @type {string} */ split) => choose({ split, only: "" });
  return splits.size > 0 && menu("Split", field, action, whole, ...options);
}

/**
 * @param {string[]} values
 * @param {string} only
 */
function valueMenu(values, only) {
  const all = values.length > MOST_LINES ? `The top ${MOST_LINES}` : "Every value";
  const options = values.map((value) => html("option", { value }, `Only ${value}`));
  const action = (/** @type {string} */ value) => choose({ only: value });
  return menu("Value", only, action, html("option", { value: "" }, all), ...options);
}

/**
 * @param {import("../scope.js").Scope} scope
 * @param {DateRange} range
 * @param {{name: string, line: Line}[]} traces
 */
function periodsCard(scope, { periods, by }, traces) {
  const columns = traces.map(({ name, line }) => ({
    title: name,
    format: line.whole ? formatPercent : formatCount,
  }));
  const rows = periods.map((period) => {
    const values = traces.map(({ line }) => exactValue(line, period));
    // Counts sort by their average for a day, or else the longest periods would always lead.
    const levels = values.map((value, index) =>
      traces[index].line.whole ? value : ratio(value, period.to - period.from + 1),
    );
    return { cells: [periodLabel(period), ...values], order: [period.from, ...levels] };
  });
  const table = new Table(scope, "periods", [{ title: "Period" }, ...columns], rows.reverse());
  const lacksVisitors = periods.some(({ joined, visitors }) => joined && visitors === null);
  const explanation =
    "Every figure is exact for its dates. Counts sort by their average for a day." +
    (lacksVisitors && traces.some(({ line }) => line.distinct) ? JOINED_VISITORS_NOTE : "");
  return card(`Each ${by}`, explanation, table.element);
}

/** @type {import("../tablist.js").Tab} */
export const trendsTab = {
  id: "trends",
  title: "Trends",
  isPresent: Boolean(report.history),
  keepsDetail: true,
  draw(scope) {
    const { place, range } = scope;
    if (!range) return unknownPanel("Trends", whyUndated());
    const measure = measureNamed(place.detail) ?? measures[0];
    const field = measure.splits.has(place.get("split")) ? place.get("split") : "";
    const where = filtersOf(place, measure, field);
    const lines = field
      ? splitLines(range, measure, where, field, place.get("only"))
      : [{ name: measure.title, line: measure.line(where), size: 0 }];
    const names = lines.map(({ name }) => name);
    const only = field && names.includes(place.get("only")) ? place.get("only") : "";
    const traces = tracesOf(lines, only);
    const isCut = !only && lines.length > MOST_LINES;
    const cut = ` These are the ${MOST_LINES} most frequent of ${lines.length} values.`;
    const subject = measure.title + describeWhere(where);
    const title = `${subject} by ${range.by}${field && ` and ${field}`}`;
    return [
      withControls(
        card(title, measure.meaning + (isCut ? cut : ""), timeChart(range, traces)),
        measureMenu(measure),
        splitMenu(measure, field),
        field && valueMenu(names, only),
        ...filterMenus(measure, field, where),
      ),
      periodsCard(scope, range, measure.group === "Visitors" ? visitorLines() : traces),
    ];
  },
};
