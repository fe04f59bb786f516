// Lines over time, and sparklines. The lines are an SVG that stretches, and all text is HTML placed
// by percentages, so a chart fits any screen or paper without being drawn again.
import { legendEntry, seriesColour } from "../charts.js";
import { timeline } from "../data.js";
import { blank, html, nameOf, onKeys, setChildren, svg } from "../dom.js";
import { figure, formatAverage, formatBriefly, formatCount, formatPercent } from "../figures.js";
import { dateTicks, formatDates, GRAIN_DAYS } from "./dates.js";
import { runsOf } from "./gaps.js";
import { drawnValue, exactValue } from "./lines.js";
import { marksIn, marksOn } from "./marks.js";
import { spanOver } from "./range.js";
import { countBefore, totalIn } from "./series.js";

/** @typedef {import("./range.js").DateRange} DateRange */
/** @typedef {import("./timeline.js").Period} Period */
/** @typedef {{name: string, line: import("./lines.js").Line, colour: number}} Trace */
/** @typedef {(day: number) => number} Across from a day's start to a percentage of the width */

const MOST_DATE_TICKS = 8;
const MOST_DOTS = 45; // with more periods, only a point that stands alone gets a dot
const MOST_BANDS = 120; // with more periods, joined neighbours share their hatching
const GAP_NOTES = { refused: "Refused batches", empty: "No events on a usually busy day" };
const SPARKLINE_POINTS = 120;
const CANVAS = 10000; // the width and height of the SVG, so large that coordinates can be whole
const STRETCHED = {
  viewBox: `0 0 ${CANVAS} ${CANVAS}`,
  preserveAspectRatio: "none",
  "aria-hidden": "true",
};

/**
 * @param {Period[]} periods
 * @returns {Across}
 */
function acrossOf(periods) {
  const { from, to } = spanOver(periods);
  return (day) => (100 * (day - from)) / (to + 1 - from);
}

/**
 * Round values from 0 to at least the highest.
 * @param {number} highest
 * @param {boolean} isRate
 */
function valueTicks(highest, isRate) {
  const top = highest || 1;
  const power = 10 ** Math.floor(Math.log10(top / 6));
  const round = [1, 2, 5, 10].map((digit) => digit * power).find((step) => top / step <= 6) ?? top;
  const step = isRate || top < 1 ? round : Math.max(1, round);
  return Array.from({ length: Math.ceil(top / step - 1e-9) + 1 }, (_, index) => index * step);
}

/**
 * The SVG paths of one line. An ordinary period is a point at its middle, and a joined one is
 * flat over all its days. The segment that leads to an unfinished period is dashed.
 * @param {Period[]} periods
 * @param {(number | null)[]} values
 * @param {number} top
 * @param {boolean} dotted
 */
function pathsOf(periods, values, top, dotted = false) {
  const across = acrossOf(periods);
  const paths = { area: "", solid: "", dashed: "", dots: "", hollow: "" };
  let last = "";
  periods.forEach(({ from, to, joined, unfinished }, index) => {
    const value = values[index];
    if (value === null) return void (last = "");
    const y = Math.round(CANVAS * (1 - Math.min(value, top) / top));
    const xs = (joined ? [from, to + 1] : [(from + to + 1) / 2]).map((x) =>
      Math.round((CANVAS / 100) * across(x)),
    );
    const points = xs.map((x) => `${x},${y}`);
    const isLast = (values[index + 1] ?? null) === null;
    const way = `L${points.join(" ")}`;
    if (unfinished) paths.dashed += `M${last || points[0]}${way}`;
    else {
      paths.solid += last ? way : `M${points.join(" ")}`;
      paths.area += last ? way : `M${xs[0]},${CANVAS}${way}`;
      if (isLast || periods[index + 1].unfinished) paths.area += `V${CANVAS}Z`;
    }
    if (!joined && (dotted || unfinished || (!last && isLast))) {
      paths.dots += `M${points[0]}h0.1`;
      if (unfinished) paths.hollow += `M${points[0]}h0.1`;
    }
    last = points[points.length - 1];
  });
  return paths;
}

/**
 * @param {Record<string, string>} paths by class
 * @param {number} colour
 */
function traceShape(paths, colour) {
  const shapes = Object.entries(paths).map(([name, d]) => d && svg("path", { class: name, d }));
  return svg("g", { style: `color:var(--series-${colour})` }, ...shapes);
}

/** @param {(number | null)[]} values */
function highestOf(values) {
  return values.reduce((/** @type {number} */ most, value) => Math.max(most, value ?? 0), 0);
}

/** @param {Period[]} periods */
function gapsOn(periods) {
  return timeline?.gapsIn(spanOver(periods)) ?? [];
}

/**
 * @param {DateRange} range
 * @param {import("./lines.js").Line} line
 */
export function sparkline({ periods, by }, line) {
  // An unfinished period would end every line with a fall.
  const finished = periods.filter(
    (period) => !period.unfinished && drawnValue(line, period, by) !== null,
  );
  // A long range shows every nth period. If n were a multiple of 7, all would be of one weekday.
  const stride = Math.ceil(finished.length / SPARKLINE_POINTS);
  const shown = finished.filter((_, index) => index % (stride % 7 ? stride : stride + 1) === 0);
  if (shown.length < 2) return null;
  const values = shown.map((period) => drawnValue(line, period, by));
  const { area, solid } = pathsOf(shown, values, highestOf(values) || 1);
  const across = acrossOf(shown);
  const shades = gapsOn(shown).map(({ from, to }) => {
    const [left, right] = [from, to + 1].map((day) => (CANVAS / 100) * across(day));
    return svg("rect", { x: left, width: right - left, height: CANVAS });
  });
  const shape = traceShape({ area, solid }, 0);
  return svg("svg", { class: "sparkline", ...STRETCHED }, ...shades, shape);
}

/**
 * Hatching behind joined periods, and a shade behind gaps and behind the days compared at a mark.
 * @param {DateRange} range
 * @param {Across} across
 */
function bandsOf({ periods, mark, comparison }, across) {
  const band = (/** @type {string} */ kind, /** @type {{from: number, to: number}} */ days) => {
    const [left, right] = [across(days.from), 100 - across(days.to + 1)];
    const style = `left:${Math.max(0, left)}%;right:${Math.max(0, right)}%`;
    return html("i", { class: kind, style });
  };
  const joined = periods.filter((period) => period.joined);
  return [
    ...(mark && comparison
      ? [band("before", comparison.before), band("after", comparison.now)]
      : []),
    ...(periods.length > MOST_BANDS ? runsOf(joined) : joined).map((run) => band("joined", run)),
    ...gapsOn(periods).map((gap) => band(`gap ${gap.cause}`, gap)),
  ];
}

/**
 * A period's dates, and what sets it apart.
 * @param {Period} period
 */
export function periodLabel(period) {
  const refused = timeline ? totalIn(timeline.refused, period) : 0;
  const notes = [
    period.joined && "joined",
    period.unfinished && "unfinished",
    refused > 0 && `${formatCount(refused)} refused ${refused === 1 ? "batch" : "batches"}`,
  ].filter(Boolean);
  return formatDates(period) + (notes.length > 0 ? ` (${notes.join(", ")})` : "");
}

/**
 * @param {Period} period
 * @param {DateRange} range
 * @param {Trace[]} traces
 */
function readoutOf(period, { by }, traces) {
  const rows = traces.map(({ name, line, colour }) => {
    const [exact, drawn] = [exactValue(line, period), drawnValue(line, period, by)];
    const average = drawn !== null && drawn !== exact && `${formatAverage(drawn)} a ${by}`;
    return html(
      "p",
      {},
      html("i", { style: seriesColour(colour) }),
      html("span", {}, ...nameOf(name)),
      average && html("small", {}, average),
      (exact !== null || !average) && figure(exact, line.whole ? formatPercent : formatCount),
    );
  });
  const labels = marksIn(period).map(({ label }) => html("p", { class: "marked" }, label));
  return [html("strong", {}, periodLabel(period)), ...rows, ...labels];
}

/**
 * Shows the figures of the period under the pointer, or of the one that the arrow keys have reached.
 * @param {HTMLElement} plot
 * @param {DateRange} range
 * @param {Trace[]} traces
 */
function addReadout(plot, range, traces) {
  const { periods } = range;
  const across = acrossOf(periods);
  const cursor = html("i", { class: "cursor" });
  const readout = html("div", { class: "readout", role: "status" });
  let current = periods.length - 1;
  const read = (/** @type {number} */ index) => {
    current = Math.max(0, Math.min(index, periods.length - 1));
    const [left, right] = [periods[current].from, periods[current].to + 1].map(across);
    cursor.style.cssText = `left:${left}%;width:${right - left}%`;
    readout.style.cssText = `--at:${(left + right) / 2}%`;
    readout.classList.toggle("leftward", left + right > 100);
    setChildren(readout, readoutOf(periods[current], range, traces));
    plot.classList.add("reading");
  };
  const follow = (/** @type {PointerEvent} */ { clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    read(countBefore(periods, ({ to }) => across(to + 1) > (100 * (clientX - left)) / width));
  };
  const stop = () => plot.classList.remove("reading");
  plot.addEventListener("pointermove", follow);
  plot.addEventListener("pointerdown", follow);
  plot.addEventListener("pointerleave", (event) => event.pointerType === "touch" || stop());
  plot.addEventListener("focus", () => read(current));
  plot.addEventListener("blur", stop);
  onKeys(plot, {
    ArrowLeft: () => read(current - 1),
    ArrowRight: () => read(current + 1),
    Home: () => read(0),
    End: () => read(periods.length - 1),
  });
  plot.append(cursor, readout);
}

/**
 * @param {DateRange} range
 * @param {Trace[]} traces
 */
function timeLegend({ periods, by, mark, comparison }, traces) {
  const unknown = traces.filter(({ line }) => line.distinct && (by !== "day" || !line.part));
  const isAveraged = !traces[0].line.whole && unknown.length < traces.length;
  const names = unknown.map(({ name }) => name.toLowerCase()).join(" and ");
  const causes = new Set(gapsOn(periods).map(({ cause }) => cause));
  const joined =
    "Joined for privacy" +
    (isAveraged ? `, drawn as the average ${by}` : "") +
    (names && `; ${names} are unknown there`);
  return html(
    "ul",
    { class: "legend" },
    ...traces.map(({ name, colour }) => legendEntry({ style: seriesColour(colour) }, name)),
    mark && comparison && legendEntry({ class: "before" }, "Before the mark"),
    mark && comparison && legendEntry({ class: "after" }, "After it"),
    ...[...causes].map((cause) => legendEntry({ class: `gap ${cause}` }, GAP_NOTES[cause])),
    periods.some((period) => period.joined) && legendEntry({ class: "joined" }, joined),
    periods.some((period) => period.unfinished) &&
      legendEntry({ class: "unfinished" }, "Unfinished"),
  );
}

/**
 * @param {DateRange} range
 * @param {Trace[]} traces all counts, or all rates
 * @param {{filled?: boolean}} options whether the first line has a shaded area under it
 */
export function timeChart(range, traces, { filled = traces.length === 1 } = {}) {
  if (traces.length === 0) return blank("None recorded in this range.");
  const { periods, by } = range;
  const across = acrossOf(periods);
  const isRate = Boolean(traces[0].line.whole);
  const values = traces.map(({ line }) => periods.map((period) => drawnValue(line, period, by)));
  const ticks = valueTicks(Math.min(isRate ? 1 : Infinity, highestOf(values.flat())), isRate);
  const top = ticks[ticks.length - 1];
  const { from, to } = spanOver(periods);
  const dotted = (to - from) / GRAIN_DAYS[by] < MOST_DOTS;
  const shapes = traces.map(({ colour }, index) => {
    const paths = pathsOf(periods, values[index], top, dotted);
    return traceShape({ ...paths, area: filled && index === 0 ? paths.area : "" }, colour);
  });
  const grid = ticks.map((tick) => {
    const label = isRate ? `${formatAverage(100 * tick)}%` : formatBriefly(tick);
    const style = `bottom:${(100 * tick) / top}%`;
    return html("div", { class: "level", style, "aria-hidden": "true" }, html("span", {}, label));
  });
  const dates = dateTicks(from, to, MOST_DATE_TICKS)
    .map(({ day, label }) => ({ x: across(by === "day" ? day + 0.5 : day), label }))
    .filter(({ x }) => x < 98)
    .map(({ x, label }) => html("span", { style: `left:${x}%` }, label));
  const marked = marksOn(across, range.mark);
  const names = traces.map(({ name }) => name).join(", ");
  const label = `${names}, by ${by}. The arrow keys read each period.`;
  const plot = html(
    "div",
    { class: "plot", role: "group", tabindex: 0, "aria-label": label },
    ...bandsOf(range, across),
    ...grid,
    ...marked.lines,
    svg("svg", { ...STRETCHED, class: periods.length > 200 ? "dense" : null }, ...shapes.reverse()),
  );
  addReadout(plot, range, traces);
  return html(
    "div",
    { class: "time-chart" },
    marked.labels,
    plot,
    html("div", { class: "date-axis", "aria-hidden": "true" }, ...dates),
    timeLegend(range, traces),
    marked.key,
  );
}
