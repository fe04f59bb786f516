// The graph of views and the steps between them, with one view selected or none.
import { setAttributes, svg } from "../dom.js";
import { magnitude } from "../figures.js";
import { placeNodes } from "./layout.js";
import { labelSpot, routeBetween } from "./routes.js";
import { boxSize, nodeShape, stepArrow, stepLabel } from "./shapes.js";
import { Viewport } from "./viewport.js";

/** @typedef {import("../data.js").Step} Step */
/** @typedef {{name: string, opens: number}} GraphView */

const MAIN_STEPS_PER_VIEW = 2;
const PADDING = 18;
const NARROW_PIXELS = 700;
const LEAST_COLUMN_WIDTH = 150; // leaves room for an arrow between the smallest boxes
const WIDE_GRID = { name: "", aspect: 1, gap: 54, rowHeight: 160 };
const NARROW_GRID = { name: "narrow", aspect: 0.2, gap: 22, rowHeight: 112 };

/**
 * The steps that are drawn at first: the most taken, and each view's main way in and out.
 * @param {GraphView[]} views
 * @param {Step[]} steps most taken first
 */
function mainSteps(views, steps) {
  const chosen = views.flatMap(({ name }) => [
    steps.find((step) => step.from === name),
    steps.find((step) => step.to === name),
  ]);
  const isMain = (/** @type {Step} */ step, /** @type {number} */ rank) =>
    rank < MAIN_STEPS_PER_VIEW * views.length || chosen.includes(step);
  return steps.filter(isMain);
}

/**
 * @param {GraphView[]} views
 * @param {Step[]} steps
 * @param {(step: Step) => number} weightOf
 * @param {typeof WIDE_GRID} grid
 */
function placeBoxes(views, steps, weightOf, grid) {
  const indexOf = (/** @type {string} */ name) => views.findIndex((view) => view.name === name);
  const links = steps.map((step) => ({
    a: indexOf(step.from),
    b: indexOf(step.to),
    weight: weightOf(step),
  }));
  const sizes = views.map(({ name, opens }) => boxSize(name, opens));
  const columnWidth = Math.max(LEAST_COLUMN_WIDTH, ...sizes.map((size) => size.width + grid.gap));
  return placeNodes(views.length, links, grid.aspect).map(({ x, y }, index) => ({
    ...sizes[index],
    x: x * columnWidth,
    y: y * grid.rowHeight,
  }));
}

/**
 * A rectangle around the boxes and points. Its minimum size keeps a small graph small.
 * @param {import("./shapes.js").Box[]} boxes
 * @param {import("./layout.js").Point[]} points
 */
function boundsOf(boxes, points) {
  const xs = boxes.flatMap(({ x, width }) => [x - width / 2, x + width / 2]);
  const ys = boxes.flatMap(({ y, height }) => [y - height / 2, y + height / 2]);
  let [left, right] = [Math.min(...xs), Math.max(...xs)];
  let [top, bottom] = [Math.min(...ys), Math.max(...ys)];
  for (const { x, y } of points) {
    [left, right] = [Math.min(left, x), Math.max(right, x)];
    [top, bottom] = [Math.min(top, y), Math.max(bottom, y)];
  }
  const width = Math.max(right - left + 2 * PADDING, 360);
  const height = Math.max(bottom - top + 2 * PADDING, 480);
  return { x: (left + right - width) / 2, y: (top + bottom - height) / 2, width, height };
}

export class Graph {
  /**
   * @param {GraphView[]} views at least one
   * @param {Step[]} steps between those views, most taken first
   */
  constructor(views, steps) {
    this.selected = "";
    /** @type {(name: string) => void} called when the reader picks a view, or none ("") */
    this.onChoose = () => {};

    const weightOf = (/** @type {Step} */ step) =>
      Math.sqrt(magnitude(step.count) / (magnitude(steps[0].count) || 1));
    const main = mainSteps(views, steps);
    const grid = innerWidth < NARROW_PIXELS ? NARROW_GRID : WIDE_GRID;
    const boxes = placeBoxes(views, main, weightOf, grid);
    this.boxes = boxes;
    const boxOf = (/** @type {string} */ name) =>
      boxes[views.findIndex((view) => view.name === name)];
    this.nodes = new Map(views.map((view) => [view.name, this.node(view, boxOf(view.name))]));
    this.edges = [...steps].reverse().map((step) => {
      const curve = routeBetween(boxOf(step.from), boxOf(step.to), boxes);
      const arrow = stepArrow(step, curve, weightOf(step));
      arrow.classList.toggle("lesser", !main.includes(step));
      return { step, curve, arrow, label: stepLabel(step) };
    });
    this.bounds = boundsOf(
      boxes,
      this.edges.flatMap(({ curve }) => curve),
    );
    this.drawing = svg(
      "svg",
      {
        role: "group",
        tabindex: 0,
        style: `--aspect:${(this.bounds.width / this.bounds.height).toFixed(3)}`,
        "aria-label": "Graph of views. Arrows pan, plus and minus zoom, 0 fits.",
      },
      svg("g", { "aria-hidden": "true" }, ...this.edges.map((edge) => edge.arrow)),
      ...this.nodes.values(),
      svg("g", { "aria-hidden": "true" }, ...this.edges.map((edge) => edge.label)),
    );
    this.viewport = new Viewport(this.drawing, this.bounds, grid.name);
    this.drawing.addEventListener("click", (event) => {
      if (event.target === this.drawing && !this.viewport.dragged) this.onChoose("");
    });
  }

  /**
   * @param {GraphView} view
   * @param {import("./shapes.js").Box} box
   */
  node({ name, opens }, box) {
    const node = nodeShape(name, opens, box);
    const toggle = () => this.onChoose(this.selected === name ? "" : name);
    node.addEventListener("click", () => this.viewport.dragged || toggle());
    node.addEventListener("keyup", (event) => event.key === "Tab" && this.viewport.reveal(box));
    node.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      toggle();
    });
    return node;
  }

  /** @param {string} name a view; anything else clears the selection */
  select(name) {
    this.selected = this.nodes.has(name) ? name : "";
    this.drawing.classList.toggle("has-selection", this.selected !== "");
    for (const [view, node] of this.nodes) {
      node.setAttribute("aria-pressed", String(view === name));
      node.classList.toggle("selection", view === name);
    }
    const taken = [...this.boxes];
    for (const { step, curve, arrow, label } of [...this.edges].reverse()) {
      if (step.to === name || step.from === name) {
        // Labels sit away from the selected view, where its arrows have spread out.
        const along = step.to === name ? 0.35 : 0.6;
        const spot = labelSpot(curve, along, label.textContent ?? "", taken);
        taken.push(spot);
        setAttributes(label, { x: spot.x.toFixed(1), y: spot.y.toFixed(1) });
      }
      for (const shape of [arrow, label]) {
        shape.classList.toggle("incoming", step.to === name);
        shape.classList.toggle("outgoing", step.from === name);
      }
    }
  }

  /** @param {boolean} all */
  showAllSteps(all) {
    this.drawing.classList.toggle("all-steps", all);
  }
}
