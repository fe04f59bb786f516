// The Events tab: every combination that the schema allows, and a chart of the chosen event.
import { barList, SERIES_COLOURS, stackedBars } from "../charts.js";
import { countOf, measureNamed, valuesOf } from "../data.js";
import { card, html, notice } from "../dom.js";
import { formatCount, knownOrNull, plural, ranked } from "../figures.js";
import { Table } from "../table.js";
import { timeChart } from "../time/chart.js";
import { histogramCards } from "./histograms.js";
import { eventBars, fieldNotes, selection, visitsNotice } from "./panels.js";

/** @typedef {import("../scope.js").Scope} Scope */
/** @typedef {import("../data.js").EventData} EventData */

const MOST_COMBINATIONS = 20000; // for one event; more would make the page slow
const MOST_BARS = 20;

/** @param {EventData} event */
function choicesOf({ name, fields }) {
  return fields
    .map((field) => valuesOf(field.name, name))
    .map((values) => (values.length ? values : ["*"]));
}

/** @param {EventData} event */
function isTooLarge(event) {
  return choicesOf(event).reduce((size, values) => size * values.length, 1) > MOST_COMBINATIONS;
}

/** @param {EventData} event */
function combinationsOf(event) {
  if (isTooLarge(event)) return event.totals;
  const seen = new Map(event.totals.map((total) => [total.values.join(" "), total]));
  /** @type {string[][]} */
  let combinations = [[]];
  for (const choices of choicesOf(event)) {
    combinations = combinations.flatMap((values) => choices.map((value) => [...values, value]));
  }
  return combinations.map((values) => seen.get(values.join(" ")) ?? { values, count: 0 });
}

/** @param {Scope} scope */
function eventsTable(scope) {
  const rows = scope.events.flatMap((event) =>
    combinationsOf(event).map(({ values, count, visits = 0 }) => {
      /** @type {[string, string][]} */
      const pairs = values.map((value, index) => [event.fields[index].name, value]);
      const text = pairs.map((pair) => pair.join("=")).join(" ");
      const cells = [event.name, text, count, knownOrNull(visits)];
      return { count, cells, fields: new Map([["event", event.name], ...pairs]) };
    }),
  );
  const columns = [
    { title: "Event" },
    { title: "Fields" },
    { title: "Count", format: formatCount },
    ...(scope.range ? [{ title: "Visits", format: formatCount }] : []),
  ];
  return new Table(
    scope,
    "events",
    columns,
    ranked(rows, (row) => row.count),
    { detail: "event" },
  );
}

/**
 * An event by its first field, divided by its second where that has few enough values. Fields with
 * buckets have their own cards.
 * @param {EventData} event
 */
function eventChart(event) {
  const { name, fields } = event;
  const [first, second] = fields.filter(({ buckets }) => !buckets);
  if (!first) return barList([{ label: name, value: countOf([event], name) }]);
  const all = valuesOf(first.name, name).map((label) => ({
    label,
    value: countOf([event], name, { [first.name]: label }),
  }));
  const rows = ranked(all, (row) => row.value).slice(0, MOST_BARS);
  const series = second ? valuesOf(second.name, name) : [];
  if (series.length === 0 || series.length > SERIES_COLOURS) return barList(rows);
  const partsOf = (/** @type {string} */ label) =>
    series.map((value) => countOf([event], name, { [first.name]: label, [second.name]: value }));
  return stackedBars(
    series,
    rows.map((row) => ({ ...row, parts: partsOf(row.label) })),
  );
}

/** @param {EventData} event */
function eventCard(event) {
  const { name, description, fields } = event;
  const first = fields.find(({ buckets }) => !buckets);
  const values = first ? valuesOf(first.name, name).length : 0;
  const cut = `These are the ${MOST_BARS} most frequent of ${plural(values, "value")}. The table has all.`;
  const note = values > MOST_BARS && html("p", { class: "apart" }, cut);
  return card(name, description ?? "", eventChart(event), note, fieldNotes(name));
}

/**
 * @param {Scope} scope
 * @param {string} name
 */
function eventOverTime({ range }, name) {
  const line = measureNamed(name)?.line();
  if (!range || !line) return null;
  return card(`${name} by ${range.by}`, "", timeChart(range, [{ name, line, colour: 0 }]));
}

/** @param {EventData} event */
function tooLargeNotice(event) {
  const size = `more than ${plural(MOST_COMBINATIONS, "combination")}`;
  return notice("Zeros left out.", `${event.name} has ${size}, so only those seen are listed.`);
}

/** @type {import("../tablist.js").Tab} */
export const eventsTab = {
  id: "events",
  title: "Events",
  isPresent: true,
  draw(scope) {
    const bars = eventBars(scope);
    const [event] = [scope.place.detail, bars[0].label].flatMap((name) =>
      scope.events.filter((candidate) => candidate.name === name),
    );
    const heads = ["Event", "Count", ...(scope.range ? ["Visits"] : [])];
    const list = barList(bars, { current: event.name, heads });
    // Until the reader chooses an event, and on paper, every number has its histogram.
    const isChosen = event.name === scope.place.detail && !scope.printing;
    const others = isChosen ? [] : scope.events.filter((other) => other !== event);
    return [
      visitsNotice(scope),
      ...scope.events.filter(isTooLarge).map(tooLargeNotice),
      html(
        "div",
        { class: "side-by-side chooser" },
        card("Events", scope.printing ? "" : "Choose one to chart it.", list),
        selection(eventCard(event)),
      ),
      ...histogramCards(scope, event.name),
      eventOverTime(scope, event.name),
      ...others.flatMap(({ name }) => histogramCards(scope, name)),
      card("Every combination", "", eventsTable(scope).element),
    ];
  },
};
