// The Paths tab: the graph, the details of the selected view, and every step as a table.
import { barList } from "../charts.js";
import { isHosted, rankedSteps, report, viewFigures, whyUnfollowed, whyUnknown } from "../data.js";
import { blank, button, card, fragment, html, notice, setChildren } from "../dom.js";
import { formatCount, plural } from "../figures.js";
import { downloadSvg } from "../graph/export.js";
import { Graph } from "../graph/graph.js";
import { Table } from "../table.js";
import { rememberSelection } from "../tablist.js";
import { stepBar, unknownPanel } from "./panels.js";

/** @typedef {import("../data.js").Step} Step */

const SUGGESTED_STEPS = 10;
const GRAPHED_VIEWS = 40; // more would be slow to place, and illegible

function pathNotices() {
  const unordered = report.sessions?.unordered ?? 0;
  const compacted = `Compacted lines have no order, so steps are missing from ${plural(unordered, "session")}.`;
  const reasons = [unordered > 0 && compacted, whyUnfollowed()].filter(Boolean);
  return reasons.length > 0 && notice("Partial figures.", reasons.join(" "));
}

function pathRules() {
  const order =
    "A step is one view opened after another. Opening the same view again is none, and compacted lines have no order.";
  if (!isHosted || report.min_sessions <= 1) return order;
  return (
    `${order} A step that fewer than ${plural(report.min_sessions, "session")} took is left out, ` +
    "like one that nobody took. A dashed step's count is withheld, as it would give a rare one away."
  );
}

/**
 * @param {Step[]} steps
 * @param {"from" | "to"} end
 */
function neighbourList(steps, end) {
  const rows = steps.map((step) => ({
    label: step[end],
    value: step.count,
    href: fragment("paths", step[end]),
  }));
  return barList(rows, { empty: "None to show." });
}

/**
 * @param {string} name
 * @param {Step[]} steps
 */
function selectionDetails(name, steps) {
  const view = viewFigures().find((candidate) => candidate.name === name);
  if (!view) {
    const rows = steps.slice(0, SUGGESTED_STEPS).map(stepBar);
    const hint = html("p", {}, "Select a view to see what comes before and after it.");
    return [html("h3", {}, "Most taken steps"), hint, barList(rows, { empty: "None to show." })];
  }
  return [
    html("h3", {}, name),
    html("p", {}, `${plural(view.opens, "open")} · ${plural(view.engagements, "engagement")}`),
    html("h4", { class: "incoming" }, "Came from"),
    neighbourList(
      steps.filter((step) => step.to === name),
      "from",
    ),
    html("h4", { class: "outgoing" }, "Went to"),
    neighbourList(
      steps.filter((step) => step.from === name),
      "to",
    ),
  ];
}

/**
 * @param {import("../graph/graph.js").GraphView[]} views most opened first
 * @param {Step[]} steps
 */
function graphOfTopViews(views, steps) {
  const top = views.slice(0, GRAPHED_VIEWS);
  const names = new Set(top.map((view) => view.name));
  return new Graph(
    top,
    steps.filter(({ from, to }) => names.has(from) && names.has(to)),
  );
}

/** @param {Graph} graph */
function graphTools(graph) {
  const all = html("input", { type: "checkbox" });
  all.addEventListener("change", () => graph.showAllSteps(all.checked));
  const save = () =>
    downloadSvg(graph.drawing, graph.bounds, `${report.schema.service}-paths`, pathRules());
  return html(
    "div",
    { class: "graph-tools" },
    html("label", {}, all, "All steps"),
    button("−", () => graph.viewport.zoomOut(), { "aria-label": "Zoom out" }),
    button("+", () => graph.viewport.zoomIn(), { "aria-label": "Zoom in" }),
    button("Fit", () => graph.viewport.fit()),
    button("Export SVG", save),
  );
}

/** @param {Step[]} steps */
function stepsCard(steps) {
  const columns = [{ title: "From" }, { title: "To" }, { title: "Times", format: formatCount }];
  const rows = steps.map(({ from, to, count }) => ({
    cells: [from, to, count],
    fields: new Map([
      ["origin", from],
      ["destination", to],
    ]),
  }));
  return card("Steps", "", new Table("steps", columns, rows).element);
}

/** @type {import("../tablist.js").Tab} */
export const pathsTab = {
  id: "paths",
  title: "Paths",
  build() {
    const title = "Which view follows which";
    const reason = whyUnknown("views");
    if (reason) return unknownPanel(title, reason);
    const views = viewFigures().filter((view) => view.opens > 0);
    if (views.length === 0)
      return { content: [card(title, pathRules(), blank("No view has been opened yet."))] };

    const steps = rankedSteps();
    const graph = graphOfTopViews(views, steps);
    const details = html("div", { class: "graph-details", "aria-live": "polite" });
    const select = (/** @type {string} */ name) => {
      graph.select(name);
      const hadFocus = details.contains(document.activeElement);
      setChildren(details, selectionDetails(graph.selected, steps));
      if (hadFocus) graph.focusSelected();
    };
    graph.onChoose = (name) => {
      select(name);
      rememberSelection("paths", name);
    };
    select("");
    const canvas = html("div", { class: "graph-canvas" }, graphTools(graph), graph.drawing);
    const stage = html("div", { class: "graph" }, canvas, details);
    const cut = `It has the ${GRAPHED_VIEWS} most opened views. The table has every step.`;
    const content = [
      pathNotices(),
      views.length > GRAPHED_VIEWS && notice("The graph is partial.", cut),
      card(title, pathRules(), stage),
      stepsCard(steps),
    ];
    return { content, select, selected: () => graph.selected };
  },
};
