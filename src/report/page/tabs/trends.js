// The Trends tab: any measure over time, split by a field, as a chart and as a table.
import { choose } from "../address.js";
import { measureNamed, measures, whyUndated } from "../data.js";
import { card, html, menu, withControls } from "../dom.js";
import { formatCount, formatPercent, ranked } from "../figures.js";
import { Table } from "../table.js";
import { periodLabel, timeChart } from "../time/chart.js";
import { exactValue } from "../time/measures.js";
import { totalIn } from "../time/timeline.js";
import { unknownPanel } from "./panels.js";

/** @typedef {import("../time/measures.js").Measure} Measure */
/** @typedef {import("../time/range.js").DateRange} DateRange */

const MOST_LINES = 8; // as many as there are colours

/**
 * A line for each value that the range holds, the most frequent first.
 * @param {DateRange} range
 * @param {Measure} measure
 * @param {string} field
 * @param {string} only a value to keep, even if the range does not hold it
 */
function splitLines({ periods }, measure, field, only) {
  const drawn = { first: periods[0].first, end: periods[periods.length - 1].end };
  const lines = (measure.splits.get(field) ?? []).map((name) => {
    const line = measure.line(field, name);
    const [part, whole] = [line.part, line.whole].map((each) => (each ? totalIn(each, drawn) : 0));
    return { name, line, size: part + whole };
  });
  return ranked(lines, ({ size }) => size).filter(({ name, size }) => size > 0 || name === only);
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
  const action = (/** @type {string} */ detail) => choose({ detail, split: "", only: "" });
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
 * @param {{name: string, line: import("../time/measures.js").Line}[]} traces
 */
function periodsCard(scope, { periods, by }, traces) {
  const columns = traces.map(({ name, line }) => ({
    title: name,
    format: line.whole ? formatPercent : formatCount,
  }));
  const rows = periods.map((period) => ({
    cells: [periodLabel(period), ...traces.map(({ line }) => exactValue(line, period))],
    order: period.from,
  }));
  const table = new Table(scope, "periods", [{ title: "Period" }, ...columns], rows.reverse());
  return card(`Each ${by}`, "Every figure is exact for its dates.", table.element);
}

/** @type {import("../tablist.js").Tab} */
export const trendsTab = {
  id: "trends",
  title: "Trends",
  needsHistory: true,
  draw(scope) {
    const { place, range } = scope;
    if (!range) return unknownPanel("Trends", whyUndated());
    const measure = measureNamed(place.detail) ?? measures[0];
    const field = measure.splits.has(place.get("split")) ? place.get("split") : "";
    const lines = field
      ? splitLines(range, measure, field, place.get("only"))
      : [{ name: measure.title, line: measure.line() }];
    const names = lines.map(({ name }) => name);
    const only = field && names.includes(place.get("only")) ? place.get("only") : "";
    const traces = lines
      .map((each, index) => ({ ...each, colour: index % MOST_LINES }))
      .filter(({ name }, index) => (only ? name === only : index < MOST_LINES));
    const isCut = !only && lines.length > MOST_LINES;
    const cut = ` These are the ${MOST_LINES} most frequent of ${lines.length} values.`;
    const title = `${measure.title} by ${range.by}${field && ` and ${field}`}`;
    return [
      withControls(
        card(title, measure.meaning + (isCut ? cut : ""), timeChart(range, traces)),
        measureMenu(measure),
        splitMenu(measure, field),
        field && valueMenu(names, only),
      ),
      periodsCard(scope, range, measure.group === "Visitors" ? visitorLines() : traces),
    ];
  },
};
