// The shapes of the graph: a box for a view, and a curved arrow for a step.
import { svg } from "../dom.js";
import { formatCount, plural } from "../figures.js";

/** @typedef {import("./layout.js").Point} Point */
/** @typedef {Point & {width: number, height: number}} Box x and y are its centre */

const BOX_HEIGHT = 48;
const LETTER_WIDTH = 8.6; // generous, as the reader's font is not known
const KEY_ROW_HEIGHT = 18;
const WITHHELD_THICKNESS = 2.4;

/**
 * @param {string} name
 * @param {number} opens
 */
export function boxSize(name, opens) {
  const letters = Math.max(name.length, 0.85 * plural(opens, "open").length);
  return { width: Math.max(96, letters * LETTER_WIDTH + 20), height: BOX_HEIGHT };
}

/**
 * @param {string} name
 * @param {number} opens
 * @param {Box} box
 */
export function nodeShape(name, opens, { x, y, width, height }) {
  return svg(
    "g",
    {
      class: "node",
      role: "button",
      tabindex: 0,
      "aria-label": `${name} ${plural(opens, "open")}`,
    },
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: 10 }),
    svg("text", { class: "name", x, y: y - 3 }, name),
    " ",
    svg("text", { x, y: y + 14 }, plural(opens, "open")),
  );
}

/** @param {Point[]} points */
function coordinates(...points) {
  return points.map(({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`).join(" ");
}

/**
 * @param {Point[]} curve
 * @param {number} thickness
 */
function arrowParts(curve, thickness) {
  const tip = curve[curve.length - 1];
  const isClear = (/** @type {Point} */ { x, y }) =>
    Math.hypot(tip.x - x, tip.y - y) > 7 + thickness * 1.2;
  const shaft = [curve[0], ...curve.filter(isClear)];
  const base = shaft[shaft.length - 1];
  const wing = (/** @type {number} */ side) => ({
    x: base.x + side * (tip.y - base.y),
    y: base.y - side * (tip.x - base.x),
  });
  return [
    svg("path", { d: `M${coordinates(...shaft)}`, "stroke-width": thickness.toFixed(1) }),
    svg("polygon", { points: coordinates(tip, wing(0.55), wing(-0.55)) }),
  ];
}

/** @param {import("../data.js").Step} step */
export function stepLabel({ count }) {
  return svg(
    "text",
    { class: "count", dy: 4 },
    typeof count === "number" ? formatCount(count) : count,
  );
}

/**
 * @param {import("../data.js").Step} step
 * @param {Point[]} curve
 * @param {number} weight from 0 to 1
 */
export function stepArrow(step, curve, weight) {
  return svg(
    "g",
    {
      class: step.count === "withheld" ? "step dashed" : "step",
      style: `--weight:${weight.toFixed(2)}`,
    },
    svg("title", {}, `${step.from} → ${step.to}: ${stepLabel(step).textContent}`),
    ...arrowParts(curve, step.count === "withheld" ? WITHHELD_THICKNESS : 1.3 + 7 * weight ** 1.5),
  );
}

/**
 * What the arrows mean, as rows from the origin down.
 * @param {string} selected a view, or ""
 * @param {boolean} anyWithheld
 */
export function graphKey(selected, anyWithheld) {
  const rows = selected
    ? [
        ["incoming", `Into ${selected}; thicker is more often`],
        ["outgoing", `Out of ${selected}`],
      ]
    : [["", "A step; thicker is more often"]];
  if (anyWithheld) rows.push(["dashed", "Count withheld; it may be large"]);
  const entries = rows.flatMap(([kind, meaning], index) => {
    const y = KEY_ROW_HEIGHT * (index + 0.5);
    const line = Array.from({ length: 32 }, (_, x) => ({ x, y }));
    return [
      svg("g", { class: `sample ${kind}` }, ...arrowParts(line, WITHHELD_THICKNESS)),
      svg("text", { x: 40, y: y + 4 }, meaning),
    ];
  });
  const height = KEY_ROW_HEIGHT * rows.length;
  return svg("svg", { class: "graph-key", width: "100%", height }, ...entries);
}
