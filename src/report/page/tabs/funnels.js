// The Funnels tab: how many visits pass each step, how many are lost, and the rate over time.
import { measureNamed, report, timeline, whyUndated } from "../data.js";
import { blank, card, html, notice } from "../dom.js";
import { figure, formatCount, formatPercent, magnitude, ratio } from "../figures.js";
import { timeChart } from "../time/chart.js";
import { totalIn } from "../time/series.js";
import { trendOf, unknownPanel } from "./panels.js";

/** @typedef {import("../data.js").Funnel} Funnel */

const FUNNEL_RULES =
  "A visit passes a step with a matching event after the one that passed the step before. It " +
  "counts once in each funnel.";
const FUNNEL_UNKNOWN =
  "Its steps are unknown for this range, since some days were reclaimed before the schema had " +
  "this funnel. Choose days that the chart has figures for.";

/**
 * @param {Funnel["steps"]} steps
 * @param {number[]} visits at each step; some at the first
 */
function funnelSteps(steps, visits) {
  const items = steps.map(({ event, fields }, index) => {
    const narrowed = Object.entries(fields).map(([name, all]) => `${name}: ${all.join(", ")}`);
    const [passed, before] = [visits[index], visits[Math.max(0, index - 1)]];
    const lost = before - passed;
    const share = before > 0 ? ` (${formatPercent(lost / before)})` : "";
    const width = (/** @type {number} */ count) => `width:${(100 * count) / visits[0]}%`;
    return html(
      "li",
      {},
      html("span", { class: "step-name" }, event, html("small", {}, narrowed.join("; "))),
      html("b", {}, figure(passed)),
      figure(ratio(passed, visits[0]), formatPercent),
      html(
        "div",
        { class: "passed" },
        html("i", { style: width(passed) }),
        html("i", { class: "lost", style: width(lost) }),
      ),
      index > 0 && html("p", { class: "loss" }, `${formatCount(lost)} lost${share}`),
    );
  });
  return html("ol", { class: "funnel" }, ...items);
}

/**
 * @param {import("../scope.js").Scope} scope
 * @param {Funnel} funnel
 * @param {number} index
 */
function funnelCard(scope, { name, steps }, index) {
  const { range } = scope;
  const id = `funnel-${name}`;
  const line = measureNamed(id)?.line();
  if (!range || !line) return null;
  const visits = steps.map((_, step) =>
    timeline ? totalIn(timeline.funnelSeries(index, step), range.span) : 0,
  );
  if (visits[0] === 0) return card(name, "", blank("No visit began it in this range."));
  const chart = timeChart(range, [{ name: `Share who finish, by ${range.by}`, line, colour: 0 }]);
  if (Number.isNaN(visits[0])) return card(name, FUNNEL_UNKNOWN, chart);
  const rate = magnitude(ratio(visits[visits.length - 1], visits[0]));
  const outcome = html(
    "p",
    { class: "outcome" },
    html("strong", {}, formatPercent(rate)),
    " finish it ",
    trendOf(scope, id).change,
  );
  const left = html("div", {}, outcome, funnelSteps(steps, visits));
  return card(name, "", html("div", { class: "side-by-side funnel-parts" }, left, chart));
}

/** @type {import("../tablist.js").Tab} */
export const funnelsTab = {
  id: "funnels",
  title: "Funnels",
  isPresent: Boolean(report.history?.funnels.length),
  draw(scope) {
    if (!timeline) return unknownPanel("Funnels", whyUndated());
    const { funnels, notes } = timeline.history;
    return [
      notes.funnels.length > 0 && notice("Partial figures.", notes.funnels.join(" ")),
      ...funnels.map((funnel, index) => funnelCard(scope, funnel, index)),
      html("p", { class: "aside" }, FUNNEL_RULES),
    ];
  },
};
