// The Features tab: how much each feature and each of its values is used, and which are not.
import { linkTo } from "../address.js";
import { countOf, isRateKnown, report, timeline, valuesOf, visitsOf } from "../data.js";
import { card, html, nameOf } from "../dom.js";
import { formatAverage, formatCount, formatPercent, ranked, ratio } from "../figures.js";
import { Table } from "../table.js";
import { sparkline } from "../time/chart.js";
import { comparedLevels, eventLine } from "../time/lines.js";
import { describeWhere } from "../time/measures.js";
import { totalIn } from "../time/series.js";
import { histogramCards } from "./histograms.js";
import { changeBadge, rateNotice, selection, visitsNotice } from "./panels.js";

/** @typedef {import("../data.js").Feature} Feature */
/** @typedef {import("../data.js").Match} Match */
/** @typedef {import("../scope.js").Scope} Scope */

const MOST_VALUE_ROWS = 25; // a feature with more has a table with pages

/** @param {Match} against */
function describeMatch({ event, fields }) {
  return event + describeWhere(fields);
}

/**
 * A feature that is read against an event has the trend of its rate, since its uses alone would
 * rise and fall with that event. Any other has the trend of its uses.
 * @param {Scope} scope
 * @param {Match} use
 * @param {Match | null} against
 */
function trendCell({ range }, use, against) {
  if (!timeline || !range) return { change: null, drawn: null };
  const line = eventLine(timeline, "", [use], against ? [against] : []);
  const [before, now] = comparedLevels(timeline, line, range.comparison);
  const isUsed = line.part && totalIn(line.part, range.span) > 0;
  const badge = (before || now) && changeBadge(before, now, false, 0);
  return {
    change: ratio(now, before),
    drawn: html("span", { class: "trend" }, isUsed && sparkline(range, line), badge || null),
  };
}

/**
 * @param {Scope} scope
 * @param {Feature} feature
 * @param {Record<string, string>} where nothing for the whole feature, or one of its values
 */
function useRow(scope, { event, against }, where) {
  const { events } = scope;
  const [[field, value] = []] = Object.entries(where);
  const use = { event, fields: field && value ? { [field]: [value] } : {} };
  const uses = countOf(events, event, where);
  const isKnown = against && isRateKnown(events, event, against.event);
  const rate = isKnown ? ratio(100 * uses, countOf(events, against.event, against.fields)) : null;
  const visits = visitsOf(events, event, where);
  const trend = trendCell(scope, use, against);
  const href = timeline
    ? linkTo("trends", event, { split: field ?? "", only: value ?? "" })
    : linkTo("events", event);
  const name = value ?? event;
  const meaning = !field && against && html("small", {}, `against ${describeMatch(against)}`);
  return {
    name,
    uses,
    cells: [
      name,
      uses,
      against ? rate : "",
      visits === undefined ? "" : ratio(visits, scope.visits),
      trend.change ?? "",
    ],
    drawn: {
      0: html("span", {}, html("a", { href }, ...nameOf(name)), " ", meaning),
      4: trend.drawn,
    },
  };
}

/**
 * @param {Scope} scope
 * @param {string} name
 * @param {string} heading of the first column
 * @param {ReturnType<typeof useRow>[]} rows
 */
function usesTable(scope, name, heading, rows) {
  const columns = [
    { title: heading },
    { title: "Uses", format: formatCount },
    { title: "Per 100", format: formatAverage },
    ...(scope.range
      ? [
          { title: "Share of visits", format: formatPercent },
          { title: "Trend", format: formatAverage },
        ]
      : []),
  ];
  const table = new Table(scope, name, columns, rows, { plain: rows.length <= MOST_VALUE_ROWS });
  table.element.classList.add("uses");
  return table.element;
}

/**
 * @param {Scope} scope
 * @param {Feature} feature
 */
function featureFigures(scope, feature) {
  const event = scope.events.find(({ name }) => name === feature.event);
  const fields = (event?.fields ?? []).map(({ name, buckets }) => {
    const rows = valuesOf(name, feature.event).map((value) =>
      useRow(scope, feature, { [name]: value }),
    );
    return { name, rows: buckets ? rows : ranked(rows, ({ uses }) => uses), buckets };
  });
  return { ...feature, description: event?.description, whole: useRow(scope, feature, {}), fields };
}

/** @typedef {ReturnType<typeof featureFigures>} FeatureFigures */

/** @param {FeatureFigures[]} features */
function unusedCard(features) {
  const items = features.flatMap(({ event, whole, fields }) => {
    const rows = fields.filter(({ buckets }) => !buckets).flatMap((field) => field.rows);
    const unused = rows.filter(({ uses }) => uses === 0).map(({ name }) => name);
    const what = whole.uses === 0 ? "not used at all" : unused.join(", ");
    return what ? [html("li", {}, html("b", {}, ...nameOf(event)), ": ", ...nameOf(what))] : [];
  });
  return items.length > 0 && card("Nobody used", "", html("ul", { class: "unused" }, ...items));
}

/**
 * @param {Scope} scope
 * @param {FeatureFigures} feature
 */
function featureCards(scope, { event, against, description, fields }) {
  if (fields.length === 0) return [];
  const isChosen = scope.place.detail === event;
  const tables = fields.map(({ name, rows }) => usesTable(scope, `${event} ${name}`, name, rows));
  const explanation = [
    description,
    against && `Read against ${describeMatch(against)}.`,
    fields.length > 1 && "Visits do not add up over combinations, so a value may have no share.",
  ];
  const section = card(event, explanation.filter(Boolean).join(" "), ...tables);
  return [isChosen ? selection(section) : section, ...histogramCards(scope, event)];
}

/** @type {import("../tablist.js").Tab} */
export const featuresTab = {
  id: "features",
  title: "Features",
  isPresent: report.features.length > 0,
  draw(scope) {
    const all = report.features.map((feature) => featureFigures(scope, feature));
    const features = ranked(all, ({ whole }) => whole.uses);
    const wholes = features.map(({ whole }) => whole);
    const explanation =
      "Per 100 is the uses for each 100 of the event that gives a chance to use the feature." +
      (scope.range ? " The trend is of that figure, or else of the uses." : "");
    return [
      rateNotice(
        scope,
        ...all.flatMap(({ event, against }) => (against ? [[event, against.event]] : [])),
      ),
      visitsNotice(scope),
      card("Features", explanation, usesTable(scope, "features", "Feature", wholes)),
      unusedCard(features),
      ...features.flatMap((feature) => featureCards(scope, feature)),
    ];
  },
};
