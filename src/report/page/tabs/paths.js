// The Paths tab: the graph, the details of the selected view, and every step as a table.
import { choose, here, noteChoice } from "../address.js";
import { barList } from "../charts.js";
import { isHosted, rankedSteps, report, viewFigures } from "../data.js";
import { blank, button, card, html, notice } from "../dom.js";
import { formatCount, plural } from "../figures.js";
import { downloadSvg } from "../graph/export.js";
import { Graph } from "../graph/graph.js";
import { graphKey } from "../graph/shapes.js";
import { Table } from "../table.js";
import { allTime, selection, stepBar } from "./panels.js";

/** @typedef {import("../scope.js").Scope} Scope */
/** @typedef {import("../data.js").Step} Step */

const SUGGESTED_STEPS = 10;
const GRAPHED_VIEWS = 40; // more would be slow to place, and illegible

/** @type {Graph | undefined} made once, since placing the views takes a while */
let pathsGraph;

function pathNotices() {
  const { unordered = 0, unfollowed = 0 } = report.sessions ?? {};
  const reasons = [
    unordered > 0 && "Compacted lines have no order, so their steps are missing.",
    unfollowed > 0 &&
      "Visits that were reclaimed before the schema declared its views are missing.",
  ].filter(Boolean);
  return reasons.length > 0 && notice("Partial figures.", reasons.join(" "));
}

function pathRules() {
  const order =
    "A step is one view opened after another in a visit. Reopening the same view is not a step.";
  if (!isHosted || report.min_sessions <= 1) return order;
  return (
    `${order} A step that too few visitors took is left out, ` +
    "like one that nobody took. A dashed step's count is withheld, as it would give a rare one away."
  );
}

/**
 * @param {string} name a view
 * @param {Step[]} steps
 * @param {"from" | "to"} end "from" for the views before it, and "to" for those after it
 */
function neighbourList(name, steps, end) {
  const rows = steps
    .filter((step) => step[end === "from" ? "to" : "from"] === name)
    .map((step) => ({
      label: step[end],
      value: step.count,
      href: here().with({ detail: step[end] }).href,
    }));
  const [kind, title] = end === "from" ? ["incoming", "Came from"] : ["outgoing", "Went to"];
  const list = barList(rows, { empty: "None to show." });
  return html("div", {}, html("h4", { class: kind }, title), list);
}

/**
 * @param {string} name
 * @param {Step[]} steps
 */
function selectionDetails(name, steps) {
  const view = viewFigures(report.events).find((candidate) => candidate.name === name);
  if (!view) {
    return [
      html("h3", {}, "Most taken steps"),
      html("p", {}, "Select a view to see what comes before and after it."),
      barList(steps.map(stepBar), { empty: "None to show.", most: SUGGESTED_STEPS }),
    ];
  }
  const neighbours = [neighbourList(name, steps, "from"), neighbourList(name, steps, "to")];
  const engagements = ` · ${plural(view.engagements, "engagement")}`;
  return [
    button("Close", () => choose({ detail: "" }), { class: "close" }),
    html("h3", {}, name),
    html("p", {}, plural(view.opens, "open"), report.views?.engaged && engagements),
    html("div", { class: "neighbours" }, ...neighbours),
  ];
}

/**
 * @param {import("../graph/graph.js").GraphView[]} views most opened first
 * @param {Step[]} steps
 */
function graphOfTopViews(views, steps) {
  const top = views.slice(0, GRAPHED_VIEWS);
  const names = new Set(top.map((view) => view.name));
  const graph = new Graph(
    top,
    steps.filter(({ from, to }) => names.has(from) && names.has(to)),
  );
  graph.onChoose = (name) => {
    choose({ detail: name });
    // On a narrow screen the details rise over the foot of the graph.
    graph.nodes.get(name)?.scrollIntoView({ block: "nearest" });
  };
  graph.viewport.onMoved = () => noteChoice("zoom", { zoom: graph.viewport.position });
  return graph;
}

/**
 * @param {Scope} scope
 * @param {Graph} graph
 * @param {SVGSVGElement} key
 */
function graphTools({ place }, { drawing, bounds, viewport }, key) {
  const all = html("input", { type: "checkbox", "data-key": "All steps" });
  all.checked = place.get("show") === "all";
  all.addEventListener("change", () => choose({ show: all.checked ? "all" : "" }));
  /** @type {(text: string, label: string, move: () => void) => HTMLElement} */
  const mover = (text, label, move) => {
    const action = () => {
      move();
      viewport.onMoved();
    };
    return button(text, action, { "aria-label": label, "data-key": label });
  };
  const save = () =>
    downloadSvg(drawing, key, bounds, `${report.schema.service}-paths`, pathRules());
  return html(
    "div",
    { class: "graph-tools" },
    html("label", {}, all, "All steps"),
    mover("−", "Zoom out", () => viewport.zoomOut()),
    mover("+", "Zoom in", () => viewport.zoomIn()),
    mover("Fit", "Fit", () => viewport.fit()),
    button("Export SVG", save),
  );
}

/**
 * @param {Scope} scope
 * @param {Graph} graph
 * @param {Step[]} steps
 */
function graphStage(scope, graph, steps) {
  const { place, printing } = scope;
  graph.select(place.detail);
  graph.showAllSteps(place.get("show") === "all");
  graph.viewport.position = printing ? "" : place.get("zoom");
  const { selected } = graph;
  const key = graphKey(
    selected,
    steps.some((step) => step.count === "withheld"),
  );
  const details = html("div", { class: "graph-details" }, ...selectionDetails(selected, steps));
  return html(
    "div",
    { class: "graph" },
    html("div", { class: "graph-canvas" }, graphTools(scope, graph, key), graph.drawing, key),
    selected ? selection(details) : details,
  );
}

/**
 * @param {Scope} scope
 * @param {Step[]} steps
 */
function stepsCard(scope, steps) {
  const columns = [{ title: "From" }, { title: "To" }, { title: "Times", format: formatCount }];
  const rows = steps.map(({ from, to, count }) => ({
    cells: [from, to, count],
    fields: new Map([
      ["origin", from],
      ["destination", to],
    ]),
  }));
  const table = new Table(scope, "steps", columns, rows, { rankedBy: 2 });
  return card(allTime("Steps"), "", table.element);
}

/** @type {import("../tablist.js").Tab} */
export const pathsTab = {
  id: "paths",
  title: "Paths",
  isPresent: Boolean(report.views && report.sessions),
  allTime: true,
  draw(scope) {
    const title = allTime("Which view follows which");
    const views = viewFigures(report.events).filter((view) => view.opens > 0);
    if (views.length === 0)
      return [card(title, pathRules(), blank("No view has been opened yet."))];
    const steps = rankedSteps();
    pathsGraph ??= graphOfTopViews(views, steps);
    const cut = `It has the ${GRAPHED_VIEWS} most opened views. The table has every step.`;
    return [
      pathNotices(),
      views.length > GRAPHED_VIEWS && notice("The graph is partial.", cut),
      card(title, pathRules(), graphStage(scope, pathsGraph, steps)),
      stepsCard(scope, steps),
    ];
  },
};
