// Charts made of plain elements, so that their figures can be read, copied and searched.
import { blank, html, nameOf } from "./dom.js";
import { figure, formatBriefly, formatCount, magnitude, sum, WITHHELD_HEADING } from "./figures.js";

/** @typedef {import("./figures.js").Figure} Figure */
/** @typedef {import("./figures.js").Format} Format */

export const SERIES_COLOURS = 8; // --series-0 and on, in style/base.css
const NOTHING_YET = "None recorded.";

/**
 * @param {string} property
 * @param {number} part
 * @param {number} whole
 */
function scaled(property, part, whole) {
  return `${property}:${whole > 0 ? Math.min(100, (100 * part) / whole) : 0}%`;
}

/** @param {number} index */
export function seriesColour(index) {
  return `background:var(--series-${index % SERIES_COLOURS})`;
}

/**
 * @param {import("./dom.js").Attributes} swatch
 * @param {string} text
 */
export function legendEntry(swatch, text) {
  return html("li", {}, html("i", swatch), ...nameOf(text));
}

/**
 * @typedef {object} Headline
 * @property {string} label
 * @property {Figure} value
 * @property {Format} [format]
 * @property {string} [note]
 * @property {string} [href]
 * @property {import("./dom.js").Child} [change]
 * @property {import("./dom.js").Child} [sparkline]
 */

/**
 * A strip of large figures.
 * @param {Headline[]} items
 */
export function headlines(items) {
  const cells = items.map(({ label, value, format, note, href, change, sparkline }) =>
    html(
      href ? "a" : "div",
      { class: "headline", href },
      html("span", { class: "label" }, ...nameOf(label, 0)),
      html("strong", {}, figure(value, format)),
      (change || note) && html("small", {}, note && html("span", {}, note), " ", change),
      sparkline,
    ),
  );
  return html("div", { class: "headlines" }, ...cells);
}

/** @typedef {{label: string, value: Figure, share?: Figure, href?: string}} Bar */
/**
 * @typedef {object} BarOptions
 * @property {Format} [format]
 * @property {Format} [shareFormat]
 * @property {number} [whole] the value that fills a bar
 * @property {string[]} [heads]
 * @property {string} [empty]
 * @property {number} [most] how many ranked rows to show
 * @property {string} [current] the label of the row that is chosen
 */

/**
 * Rows with a bar behind each label. Withheld ones have no bar, and stand apart.
 * @param {Bar[]} rows
 * @param {BarOptions} options
 */
export function barList(rows, options = {}) {
  const { format = formatCount, shareFormat, whole, heads, most, current } = options;
  if (rows.length === 0) return blank(options.empty ?? NOTHING_YET);
  const known = rows.filter((row) => row.value !== "withheld").slice(0, most);
  const withheld = rows.filter((row) => row.value === "withheld");
  const longest = whole ?? Math.max(...known.map((row) => magnitude(row.value)));
  const item = (/** @type {Bar} */ { label, value, share, href }) => {
    const bar = typeof value === "number" && html("i", { style: scaled("width", value, longest) });
    const chosen = label === current ? "true" : null;
    const row = html(
      href ? "a" : "div",
      { class: "bar-row", href, "data-key": href && `bar ${label}`, "aria-current": chosen },
      html("span", { class: "bar-label" }, bar, html("span", {}, ...nameOf(label))),
      html("span", { class: "bar-value" }, figure(value, format)),
      share !== undefined && html("span", { class: "bar-share" }, figure(share, shareFormat)),
    );
    return html("li", {}, row);
  };
  // One width for all the values keeps the bars on one scale.
  const digits = Math.max(1, ...known.map((row) => format(magnitude(row.value)).length));
  const more = withheld.length === 1 ? "1 more is" : `${formatCount(withheld.length)} more are`;
  const apart = most
    ? [html("p", { class: "apart" }, `${more} withheld, and may be large.`)]
    : [
        html("p", { class: "apart" }, WITHHELD_HEADING),
        html("ul", { class: "bars unranked" }, ...withheld.map(item)),
      ];
  return html(
    "div",
    { style: `--digits:${digits}` },
    heads && html("div", { class: "bar-heads" }, ...heads.map((head) => html("span", {}, head))),
    html("ul", { class: "bars" }, ...known.map(item)),
    ...(withheld.length > 0 ? apart : []),
  );
}

/**
 * One bar a row, divided among the series, with each part's figure under it.
 * @param {string[]} series
 * @param {{label: string, parts: number[], value: Figure}[]} rows
 * @param {Format} format
 */
export function stackedBars(series, rows, format = formatCount) {
  const longest = Math.max(0, ...rows.map((row) => sum(row.parts)));
  if (longest === 0) return blank(NOTHING_YET);
  const items = rows.map(({ label, parts, value }) => {
    const pieces = parts.map((part, index) => {
      const style = `${scaled("width", part, longest)};${seriesColour(index)}`;
      return part > 0 && html("i", { style });
    });
    const figures = parts.map((part, index) => {
      const swatch = html("i", { style: seriesColour(index) });
      return part > 0 && html("span", {}, swatch, `${series[index]} `, html("b", {}, format(part)));
    });
    return html(
      "li",
      {},
      html("span", {}, ...nameOf(label)),
      figure(value, format),
      html("div", { class: "stack" }, ...pieces),
      html("p", { class: "legend" }, ...figures),
    );
  });
  return html("ul", { class: "stacks" }, ...items);
}

/**
 * Groups of upright bars, one bar for each series. On a phone they lie down.
 * @param {string[]} series
 * @param {{label: string, values: number[]}[]} groups
 */
export function columnChart(series, groups) {
  const tallest = Math.max(0, ...groups.flatMap((group) => group.values));
  if (tallest === 0) return blank(NOTHING_YET);
  const format = series.length > 1 ? formatBriefly : formatCount;
  const items = groups.map(({ label, values }) => {
    const columns = values.map((value, index) => {
      const style = `${scaled("--size", value, tallest)};${seriesColour(index)}`;
      return html("div", { class: "column", style, title: series[index] }, figure(value, format));
    });
    const name = html("span", { class: "column-label" }, label.replaceAll("_", "_\u200b"));
    return html("li", {}, name, html("div", { class: "column-group" }, ...columns));
  });
  const chart = html("ul", { class: "columns" }, ...items);
  const entries = series.map((name, index) => legendEntry({ style: seriesColour(index) }, name));
  return html("div", {}, chart, series.length > 1 && html("ul", { class: "legend" }, ...entries));
}
