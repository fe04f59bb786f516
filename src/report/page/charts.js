// Charts made of plain elements, so that their figures can be read, copied and searched.
import { blank, html } from "./dom.js";
import { figure, formatBriefly, formatCount, formatPercent, magnitude, sum } from "./figures.js";

/** @typedef {import("./figures.js").Figure} Figure */
/** @typedef {import("./figures.js").Format} Format */

const SERIES_COLOURS = 8; // --series-0 and on, in base.css
const NOTHING_YET = "None recorded yet.";

/**
 * @param {string} property
 * @param {number} part
 * @param {number} whole
 */
function scaled(property, part, whole) {
  return `${property}:${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;
}

/** @param {number} index */
function seriesColour(index) {
  return `background:var(--series-${index % SERIES_COLOURS})`;
}

/** @param {string[]} names */
function legend(names) {
  const entries = names.map((name, index) =>
    html("li", {}, html("i", { style: seriesColour(index) }), name),
  );
  return html("ul", { class: "legend" }, ...entries);
}

/**
 * A strip of large figures.
 * @param {{label: string, value: Figure, format?: Format, note?: string, href?: string}[]} items
 */
export function headlines(items) {
  const cells = items.map(({ label, value, format, note, href }) =>
    html(
      href ? "a" : "div",
      { class: "headline", href },
      html("span", { class: "label" }, label),
      html("strong", {}, figure(value, format)),
      note && html("small", {}, note),
    ),
  );
  return html("div", { class: "headlines" }, ...cells);
}

/**
 * Rows with a bar behind each label.
 * @param {{label: string, value: Figure, share?: Figure, href?: string}[]} rows
 * @param {{format?: Format, shareFormat?: Format, whole?: number, heads?: string[], empty?: string}} options
 */
export function barList(rows, { format, shareFormat, whole, heads, empty = NOTHING_YET } = {}) {
  if (rows.length === 0) return blank(empty);
  const longest = whole ?? Math.max(...rows.map((row) => magnitude(row.value)));
  const items = rows.map(({ label, value, share, href }) => {
    const bar = html("i", { style: scaled("width", magnitude(value), longest) });
    const row = html(
      href ? "a" : "div",
      { class: "bar-row", href },
      html("span", { class: "bar-label" }, bar, html("span", {}, label)),
      html("span", { class: "bar-value" }, figure(value, format)),
      share !== undefined && html("span", { class: "bar-share" }, figure(share, shareFormat)),
    );
    return html("li", {}, row);
  });
  const head =
    heads && html("div", { class: "bar-heads" }, ...heads.map((h) => html("span", {}, h)));
  // One width for all the values keeps the bars on one scale.
  const digits = Math.max(
    ...rows.map((row) => (format ?? formatCount)(magnitude(row.value)).length),
  );
  return html(
    "div",
    { style: `--digits:${digits}` },
    head,
    html("ul", { class: "bars" }, ...items),
  );
}

/**
 * One bar a row, divided among the series.
 * @param {string[]} series
 * @param {{label: string, parts: number[], value: Figure}[]} rows
 * @param {Format} format
 */
export function stackedBars(series, rows, format = formatCount) {
  const longest = Math.max(0, ...rows.map((row) => sum(row.parts)));
  if (longest === 0) return blank(NOTHING_YET);
  const items = rows.map(({ label, parts, value }) => {
    const titles = parts.map((part, index) => `${series[index]}: ${format(part)}`);
    const segments = parts.map((part, index) => {
      const style = `${scaled("width", part, longest)};${seriesColour(index)}`;
      return part > 0 && html("i", { style, title: titles[index] });
    });
    const bar = html("div", { role: "img", "aria-label": titles.join(", ") }, ...segments);
    return html("li", {}, html("span", {}, label), bar, figure(value, format));
  });
  return html("div", {}, html("ul", { class: "stacks" }, ...items), legend(series));
}

/**
 * Groups of upright bars, one bar for each series. On a phone they lie down.
 * @param {string[]} series
 * @param {{label: string, values: Figure[]}[]} groups
 */
export function columnChart(series, groups) {
  const tallest = Math.max(0, ...groups.flatMap((group) => group.values.map(magnitude)));
  if (groups.every(({ values }) => values.every((value) => value === 0))) return blank(NOTHING_YET);
  const format = series.length > 1 ? formatBriefly : formatCount;
  const items = groups.map(({ label, values }) => {
    const columns = values.map((value, index) => {
      const style = `${scaled("--size", magnitude(value), tallest)};${seriesColour(index)}`;
      return html("div", { class: "column", style, title: series[index] }, figure(value, format));
    });
    const name = html("span", { class: "column-label" }, label.replaceAll("_", "_\u200b"));
    return html("li", {}, name, html("div", { class: "column-group" }, ...columns));
  });
  const chart = html("ul", { class: "columns" }, ...items);
  return html("div", {}, chart, series.length > 1 && legend(series));
}

/**
 * Shares of a whole, as a ring. What is not a number is left grey.
 * @param {{label: string, share: Figure}[]} parts
 */
export function ringChart(parts) {
  let turned = 0;
  const arcs = parts.map(({ share }, index) => {
    turned += magnitude(share);
    return `var(--series-${index % SERIES_COLOURS}) 0 ${turned}turn`;
  });
  const style = `background:conic-gradient(${arcs.join()},var(--line) 0)`;
  const entries = parts.map(({ label, share }, index) => {
    const colour = typeof share === "number" ? seriesColour(index) : "background:var(--line)";
    return html("li", {}, html("i", { style: colour }), label, figure(share, formatPercent));
  });
  const ring = html("div", { class: "ring", style });
  return html("div", { class: "ring-chart" }, ring, html("ul", { class: "legend" }, ...entries));
}
