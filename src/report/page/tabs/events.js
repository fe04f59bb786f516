// The Events tab: every combination that the schema allows, and a chart of the chosen event.
import { barList, stackedBars } from "../charts.js";
import { countOf, eventNamed, report, valuesOf, whyUnknown } from "../data.js";
import { card, fragment, html, notice, setAttributes, setChildren } from "../dom.js";
import { formatCount, plural, ranked } from "../figures.js";
import { Table } from "../table.js";
import { rememberSelection } from "../tablist.js";
import { eventBars, fieldNotes, unknownPanel } from "./panels.js";

/** @typedef {import("../data.js").EventData} EventData */

const MOST_COMBINATIONS = 20000; // for one event; more would make the page slow
const MOST_SERIES = 8; // as many as there are colours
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
  const counts = new Map(event.totals.map(({ values, count }) => [values.join(" "), count]));
  /** @type {string[][]} */
  let combinations = [[]];
  for (const choices of choicesOf(event)) {
    combinations = combinations.flatMap((values) => choices.map((value) => [...values, value]));
  }
  return combinations.map((values) => ({ values, count: counts.get(values.join(" ")) ?? 0 }));
}

function eventsTable() {
  const rows = report.events.flatMap((event) =>
    combinationsOf(event).map(({ values, count }) => {
      /** @type {[string, string][]} */
      const pairs = values.map((value, index) => [event.fields[index].name, value]);
      const cells = [event.name, pairs.map((pair) => pair.join("=")).join(" "), count];
      return { count, cells, fields: new Map([["event", event.name], ...pairs]) };
    }),
  );
  const columns = [
    { title: "Event" },
    { title: "Fields" },
    { title: "Count", format: formatCount },
  ];
  return new Table(
    "events",
    columns,
    ranked(rows, (row) => row.count),
  );
}

/**
 * An event by its first field, divided by its second where that has few enough values.
 * @param {EventData} event
 */
function eventChart({ name, fields: [first, second] }) {
  if (!first) return barList([{ label: name, value: countOf(name) }]);
  const all = valuesOf(first.name, name).map((label) => ({
    label,
    value: countOf(name, { [first.name]: label }),
  }));
  const rows = ranked(all, (row) => row.value).slice(0, MOST_BARS);
  const series = second ? valuesOf(second.name, name) : [];
  if (series.length === 0 || series.length > MOST_SERIES) return barList(rows);
  const partsOf = (/** @type {string} */ label) =>
    series.map((value) => countOf(name, { [first.name]: label, [second.name]: value }));
  return stackedBars(
    series,
    rows.map((row) => ({ ...row, parts: partsOf(row.label) })),
  );
}

/** @param {EventData} event */
function eventCard(event) {
  return card(event.name, event.description ?? "", eventChart(event), fieldNotes(event.name));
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
  build() {
    const reason = whyUnknown();
    if (reason) return unknownPanel("Events", reason);
    const events = eventBars();
    const list = barList(events);
    const table = eventsTable();
    const chart = html("div", { class: "slot" });
    const selected = () => table.filters.get("event") ?? "";
    const drawChart = () => {
      const event = eventNamed(selected() || events[0]?.label);
      setChildren(chart, [event && eventCard(event)]);
      for (const link of list.querySelectorAll("a")) {
        setAttributes(link, {
          "aria-current": link.hash === fragment("events", event?.name) ? "true" : null,
        });
      }
    };
    table.onFilter = () => {
      rememberSelection("events", selected());
      drawChart();
    };
    const select = (/** @type {string} */ name) => {
      table.showOnly("event", name);
      drawChart();
      if (name) scrollTo(0, 0);
    };
    drawChart();
    const content = [
      ...report.events.filter(isTooLarge).map(tooLargeNotice),
      html(
        "div",
        { class: "side-by-side chooser" },
        card("Events", "Choose one to chart it.", list),
        chart,
      ),
      card("Every combination", "Choose an event to filter by its fields.", table.element),
    ];
    return { content, select, selected };
  },
};
