// The shapes of the graph: a box for a view, and a curved arrow for a step.
import { svg } from "../dom.js";
import { formatCount, plural } from "../figures.js";

/** @typedef {import("./layout.js").Point} Point */
/** @typedef {Point & {width: number, height: number}} Box x and y are its centre */

const BOX_HEIGHT = 48;
const BOX_MARGIN = 5; // between a box and an arrow's end
const LETTER_WIDTH = 8.6; // generous, as the reader's font is not known
// None is straight, which keeps the two directions apart.
const BENDS = [0.09, 0.06, 0.13, 0.03, -0.11, 0.17, -0.15, 0.21, -0.19, 0.25, -0.23];
const CURVE_SAMPLES = 160;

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

/**
 * @param {Box} box
 * @param {Point} point
 */
function touches(box, { x, y }) {
  return (
    Math.abs(x - box.x) < box.width / 2 + BOX_MARGIN &&
    Math.abs(y - box.y) < box.height / 2 + BOX_MARGIN
  );
}

/**
 * Points along a curve from one box's edge to the other's.
 * @param {Box} from
 * @param {Box} to
 * @param {number} bend how far its middle lies to the left, as a share of its length
 */
function curveBetween(from, to, bend) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const points = Array.from({ length: CURVE_SAMPLES }, (_, index) => {
    const along = index / CURVE_SAMPLES;
    const aside = 4 * along * (1 - along) * bend;
    return { x: from.x + dx * along + dy * aside, y: from.y + dy * along - dx * aside };
  });
  return points.filter((point) => !touches(from, point) && !touches(to, point));
}

/**
 * The gentlest curve that goes round the other boxes, or the gentlest of all if none does.
 * @param {Box} from
 * @param {Box} to
 * @param {Box[]} boxes
 */
export function routeBetween(from, to, boxes) {
  for (const bend of BENDS) {
    const curve = curveBetween(from, to, bend);
    if (!boxes.some((box) => curve.some((point) => touches(box, point)))) return curve;
  }
  return curveBetween(from, to, BENDS[0]);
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
  const [start, middle, base] = [shaft[0], shaft[shaft.length >> 1], shaft[shaft.length - 1]];
  const control = {
    x: 2 * middle.x - (start.x + base.x) / 2,
    y: 2 * middle.y - (start.y + base.y) / 2,
  };
  const wing = (/** @type {number} */ side) => ({
    x: base.x + side * (tip.y - base.y),
    y: base.y - side * (tip.x - base.x),
  });
  return [
    svg("path", {
      d: `M${coordinates(start)}Q${coordinates(control, base)}`,
      "stroke-width": thickness.toFixed(1),
    }),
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
    ...arrowParts(curve, 1.3 + 7 * weight ** 1.5),
  );
}
