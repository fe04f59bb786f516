// The Reports tab: loads by kind and source, and failures by kind and reason.
import { headlines, stackedBars } from "../charts.js";
import { countOf, loadFigures, report, valuesOf, whyUnknown } from "../data.js";
import { card, sideBySide } from "../dom.js";
import { formatCount, formatPercent, magnitude, ranked, ratio, sum } from "../figures.js";
import { Table } from "../table.js";
import { fieldNotes, filteredPanel, unknownPanel } from "./panels.js";

/**
 * Splits each kind's count of an event by a second field. Its commonest value comes first.
 * @param {string} event
 * @param {string} kindField
 * @param {string} field
 */
function splitKinds(event, kindField, field) {
  const series = ranked(valuesOf(field, event), (value) => countOf(event, { [field]: value }));
  const kinds = loadFigures().map((kind) => ({
    ...kind,
    counts: series.map((value) => countOf(event, { [kindField]: kind.name, [field]: value })),
  }));
  return { series, kinds, notes: fieldNotes(event) };
}

/** @typedef {ReturnType<typeof splitKinds>} Split */

/**
 * @param {string} name
 * @param {string[]} titles of the columns: the series, the count and the share
 * @param {Split} split
 * @param {(kind: Split["kinds"][0]) => number} whole what a share is of
 */
function splitTable(name, [seriesTitle, countTitle, shareTitle], { series, kinds }, whole) {
  const columns = [
    { title: "Kind" },
    { title: seriesTitle },
    { title: countTitle, format: formatCount },
    { title: shareTitle, format: formatPercent },
  ];
  const rows = kinds.flatMap((kind) =>
    kind.counts.map((count, index) => ({
      count,
      cells: [kind.name, series[index], count, ratio(count, whole(kind))],
      fields: new Map([
        ["kind", kind.name],
        [seriesTitle.toLowerCase(), series[index]],
      ]),
    })),
  );
  return new Table(
    name,
    columns,
    ranked(rows, (row) => row.count),
  );
}

/** @param {Split} sources */
function loadsCard({ series, kinds, notes }) {
  const rows = kinds.map(({ name, counts, loads }) => ({
    label: name,
    parts: counts,
    value: loads,
  }));
  return card("Loads by kind and source", "Reports that loaded.", stackedBars(series, rows), notes);
}

/** @param {Split} reasons */
function failuresCard({ series, kinds, notes }) {
  const rows = ranked(kinds, (kind) => kind.rate).map(
    ({ name, counts, loads, failures, rate }) => ({
      label: name,
      parts: counts.map((count) => magnitude(ratio(count, loads + failures))),
      value: rate,
    }),
  );
  const explanation = "Failures as a share of the attempts to load each kind.";
  return card(
    "Failure rate by kind and reason",
    explanation,
    stackedBars(series, rows, formatPercent),
    notes,
  );
}

/** @param {Split} split */
function loadHeadlines({ kinds }) {
  const loads = sum(kinds.map((kind) => kind.loads));
  const failures = sum(kinds.map((kind) => kind.failures));
  return headlines([
    { label: "Attempts", value: loads + failures },
    { label: "Loaded", value: loads },
    { label: "Failed", value: failures },
    { label: "Failure rate", value: ratio(failures, loads + failures), format: formatPercent },
  ]);
}

/** @type {import("../tablist.js").Tab} */
export const reportsTab = {
  id: "reports",
  title: "Reports",
  build() {
    const unknown = whyUnknown("loads");
    if (unknown || !report.loads) return unknownPanel("Reports", unknown ?? "");
    const { loaded, failed, kind, source, reason } = report.loads;
    const sources = splitKinds(loaded, kind, source);
    const reasons = splitKinds(failed, kind, reason);
    const loads = splitTable("loads", ["Source", "Loads", "Share"], sources, (k) => k.loads);
    const failures = splitTable(
      "failures",
      ["Reason", "Failures", "Rate"],
      reasons,
      (k) => k.loads + k.failures,
    );
    return filteredPanel(
      "reports",
      "kind",
      [loads, failures],
      [
        loadHeadlines(sources),
        sideBySide(loadsCard(sources), failuresCard(reasons)),
        sideBySide(
          card("Loads", "The share is of that kind's loads.", loads.element),
          card("Failures", "The rate is of that kind's attempts.", failures.element),
        ),
      ],
    );
  },
};
