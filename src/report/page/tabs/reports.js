// The Reports tab: loads by kind and source, and failures by kind and reason.
import { barList, headlines, stackedBars } from "../charts.js";
import { countOf, isRateKnown, loadFigures, report, valuesOf, visitsOf } from "../data.js";
import { blank, card, sideBySide } from "../dom.js";
import { formatCount, formatPercent, magnitude, plural, ranked, ratio, sum } from "../figures.js";
import { Table } from "../table.js";
import { histogramCards } from "./histograms.js";
import { fieldNotes, rateNotice, selection, trendOf, visitsNotice } from "./panels.js";

/** @typedef {import("../scope.js").Scope} Scope */

/**
 * Splits each kind's count of an event by a second field. Its commonest value comes first.
 * @param {Scope} scope
 * @param {string} event
 * @param {string} kindField
 * @param {string} field
 */
function splitKinds(scope, event, kindField, field) {
  const count = (/** @type {Record<string, string>} */ where) =>
    countOf(scope.events, event, where);
  const visits = (/** @type {Record<string, string>} */ where) =>
    visitsOf(scope.events, event, where);
  const series = ranked(valuesOf(field, event), (value) => count({ [field]: value }));
  const kinds = loadFigures(scope.events).map((kind) => ({
    ...kind,
    counts: series.map((value) => count({ [kindField]: kind.name, [field]: value })),
    visits: series.map((value) => visits({ [kindField]: kind.name, [field]: value })),
  }));
  return { scope, series, kinds, notes: fieldNotes(event) };
}

/** @typedef {ReturnType<typeof splitKinds>} Split */

/**
 * @param {string} name
 * @param {string[]} titles of the columns: the series, the count and the share
 * @param {Split} split
 * @param {(kind: Split["kinds"][0]) => number | null} whole what a share is of
 */
function splitTable(name, [seriesTitle, countTitle, shareTitle], { scope, series, kinds }, whole) {
  const columns = [
    { title: "Kind" },
    { title: seriesTitle },
    { title: countTitle, format: formatCount },
    { title: shareTitle, format: formatPercent },
    ...(scope.range ? [{ title: "Visits", format: formatCount }] : []),
  ];
  const rows = kinds.flatMap((kind) =>
    kind.counts.map((count, index) => ({
      count,
      cells: [
        kind.name,
        series[index],
        count,
        ratio(count, whole(kind)),
        kind.visits[index] === undefined ? "" : kind.visits[index],
      ],
      fields: new Map([
        ["kind", kind.name],
        [seriesTitle.toLowerCase(), series[index]],
      ]),
    })),
  );
  return new Table(
    scope,
    name,
    columns,
    ranked(rows, (row) => row.count),
    { detail: "kind" },
  );
}

/** @param {Split} sources */
function loadsCard({ series, kinds }) {
  const rows = kinds.map(({ name, counts, loads }) => ({
    label: name,
    parts: counts,
    value: loads,
  }));
  return card("Loads by kind and source", "Reports that loaded.", stackedBars(series, rows));
}

/**
 * @param {Split} reasons
 * @param {boolean} hasRates
 */
function failuresCard({ series, kinds }, hasRates) {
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
    hasRates ? stackedBars(series, rows, formatPercent) : blank("The rate is unknown."),
  );
}

/**
 * Each value's total over all kinds.
 * @param {string} title
 * @param {string[]} heads
 * @param {Split} split
 */
function totalsCard(title, heads, { series, kinds, notes }) {
  const totals = series.map((_, index) => sum(kinds.map((kind) => kind.counts[index])));
  const rows = series.map((label, index) => ({
    label,
    value: totals[index],
    share: ratio(totals[index], sum(totals)),
  }));
  return card(title, "", barList(rows, { heads, shareFormat: formatPercent }), notes);
}

/**
 * @param {Split} split
 * @param {boolean} hasRates
 */
function loadHeadlines({ scope, kinds }, hasRates) {
  const loads = sum(kinds.map((kind) => kind.loads));
  const failures = sum(kinds.map((kind) => kind.failures));
  const rate = hasRates ? ratio(failures, loads + failures) : null;
  const inVisits = (event = "") => {
    const visits = scope.range && visitsOf(scope.events, event);
    return typeof visits === "number" ? { note: `in ${plural(visits, "visit")}` } : {};
  };
  const { loaded, failed } = report.loads ?? {};
  return headlines([
    { label: "Attempts", value: loads + failures, ...trendOf(scope, "load-attempts") },
    { label: "Loaded", value: loads, ...inVisits(loaded), ...trendOf(scope, loaded) },
    { label: "Failed", value: failures, ...inVisits(failed), ...trendOf(scope, failed) },
    {
      label: "Failure rate",
      value: rate,
      format: formatPercent,
      ...trendOf(scope, "failure-rate"),
    },
  ]);
}

/** @type {import("../tablist.js").Tab} */
export const reportsTab = {
  id: "reports",
  title: "Reports",
  isPresent: Boolean(report.loads),
  draw(scope) {
    if (!report.loads) return [];
    const { loaded, failed, kind, source, reason } = report.loads;
    const hasRates = isRateKnown(scope.events, loaded, failed);
    const sources = splitKinds(scope, loaded, kind, source);
    const reasons = splitKinds(scope, failed, kind, reason);
    const loads = splitTable("loads", ["Source", "Loads", "Share"], sources, (k) => k.loads);
    const failures = splitTable("failures", ["Reason", "Failures", "Rate"], reasons, (k) =>
      hasRates ? k.loads + k.failures : null,
    );
    return [
      rateNotice(scope, [loaded, failed]),
      visitsNotice(scope),
      loadHeadlines(sources, hasRates),
      sideBySide(loadsCard(sources), failuresCard(reasons, hasRates)),
      ...[loaded, failed].flatMap((event) => histogramCards(scope, event)),
      sideBySide(
        totalsCard("Loads by source", ["Source", "Loads", "Share"], sources),
        totalsCard("Failures by reason", ["Reason", "Failures", "Share"], reasons),
      ),
      sideBySide(
        selection(card("Loads", "The share is of that kind's loads.", loads.element)),
        card("Failures", "The rate is of that kind's attempts.", failures.element),
      ),
    ];
  },
};
