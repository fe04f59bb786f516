// The Funnels tab: how many sessions pass each step, how many are lost, and the rate over time.
import { measureNamed, timeline, whyUndated } from "../data.js";
import { blank, card, html, notice } from "../dom.js";
import { figure, formatCount, formatPercent, magnitude, ratio } from "../figures.js";
import { timeChart } from "../time/chart.js";
import { totalIn } from "../time/timeline.js";
import { trendOf, unknownPanel } from "./panels.js";

/** @typedef {import("../data.js").Funnel} Funnel */

const FUNNEL_RULES =
  "A session passes a step with a matching event after the one that passed the step before. It " +
  "counts once, on the day of its first step, so the latest rates may still rise.";

/**
 * @param {Funnel["steps"]} steps
 * @param {number[]} sessions at each step; some at the first
 */
function funnelSteps(steps, sessions) {
  const items = steps.map(({ event, fields }, index) => {
    const narrowed = Object.entries(fields).map(([name, all]) => `${name}: ${all.join(", ")}`);
    const [passed, before] = [sessions[index], sessions[Math.max(0, index - 1)]];
    const lost = before - passed;
    const share = before > 0 ? ` (${formatPercent(lost / before)})` : "";
    const width = (/** @type {number} */ count) => `width:${(100 * count) / sessions[0]}%`;
    return html(
      "li",
      {},
      html("span", { class: "step-name" }, event, html("small", {}, narrowed.join("; "))),
      html("b", {}, figure(passed)),
      figure(ratio(passed, sessions[0]), formatPercent),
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
  const sessions = steps.map((_, step) =>
    timeline ? totalIn(timeline.funnelSeries(index, step), range.span) : 0,
  );
  if (sessions[0] === 0) return card(name, "", blank("No session began it in this range."));
  const rate = magnitude(ratio(sessions[sessions.length - 1], sessions[0]));
  const outcome = html(
    "p",
    { class: "outcome" },
    html("strong", {}, formatPercent(rate)),
    " finish it ",
    trendOf(scope, id).change,
  );
  const chart = timeChart(range, [{ name: `Share who finish, by ${range.by}`, line, colour: 0 }]);
  const left = html("div", {}, outcome, funnelSteps(steps, sessions));
  return card(name, "", html("div", { class: "side-by-side funnel-parts" }, left, chart));
}

/** @type {import("../tablist.js").Tab} */
export const funnelsTab = {
  id: "funnels",
  title: "Funnels",
  needsHistory: true,
  draw(scope) {
    if (!timeline) return unknownPanel("Funnels", whyUndated());
    const { funnels, notes } = timeline.history;
    const none = 'The schema has no funnel. Declare one under "report", "funnels".';
    if (funnels.length === 0) return unknownPanel("Funnels", none);
    return [
      notes.funnels.length > 0 && notice("Partial figures.", notes.funnels.join(" ")),
      ...funnels.map((funnel, index) => funnelCard(scope, funnel, index)),
      html("p", { class: "aside" }, FUNNEL_RULES),
    ];
  },
};
