// Where an arrow runs, and where its count stands. No arrow passes behind a box.
//
// Boxes stand in rows, with a gap between neighbours and an empty channel between rows. An arrow is
// one gentle curve if there is room. Otherwise it crosses each row through a gap, and moves
// sideways only in the channels, which is always possible.

/** @typedef {import("./layout.js").Point} Point */
/** @typedef {import("./shapes.js").Box} Box */

const BOX_MARGIN = 5; // between a box and an arrow; more than half of the thickest
const GAP_MARGIN = 8; // between a box and an arrow that passes it in a gap
const LANE = 3; // keeps the two directions apart in a gap
const ARCH_HEIGHT = 34;
// In the order in which they are tried. None is 0, so the arrows of two directions never coincide.
const BENDS = [0.09, 0.06, 0.13, 0.03, -0.11, 0.17, -0.15, 0.21, -0.19, 0.25, -0.23];
const SAMPLE_SPACING = 3;
const LABEL = { letterWidth: 7.4, height: 14 };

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
 * @param {Point} from
 * @param {Point} to
 * @param {(along: number) => Point} pointAt for `along` from 0 to 1
 */
function sampled(from, to, pointAt) {
  const count = Math.ceil(Math.hypot(to.x - from.x, to.y - from.y) / SAMPLE_SPACING) + 1;
  return Array.from({ length: count + 1 }, (_, index) => pointAt(index / count));
}

/**
 * Points along a curve from one box's edge to the other's.
 * @param {Box} from
 * @param {Box} to
 * @param {number} bend how far its middle lies to the left, as a share of its length
 */
function curveBetween(from, to, bend) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const points = sampled(from, to, (along) => {
    const aside = 4 * along * (1 - along) * bend;
    return { x: from.x + dx * along + dy * aside, y: from.y + dy * along - dx * aside };
  });
  return points.filter((point) => !touches(from, point) && !touches(to, point));
}

/**
 * A cubic curve that leaves and arrives upright.
 * @param {Point} from
 * @param {Point} to
 * @param {number} level the height of both control points
 */
function uprightCurve(from, to, level) {
  return sampled(from, to, (t) => ({
    x: from.x + (to.x - from.x) * t * t * (3 - 2 * t),
    y: from.y * (1 - t) ** 3 + 3 * level * t * (1 - t) + to.y * t ** 3,
  }));
}

/**
 * The place nearest to `x` where an arrow can cross a row.
 * @param {Box[]} row
 * @param {number} x
 * @param {number} lane
 */
function gapNear(row, x, lane) {
  const reach = (/** @type {Box} */ box) => box.width / 2 + GAP_MARGIN + LANE;
  const blocker = row.find((box) => Math.abs(x - box.x) < reach(box));
  return (blocker ? blocker.x + (x < blocker.x ? -1 : 1) * reach(blocker) : x) + lane;
}

/**
 * @param {Box} from
 * @param {Box} to
 * @param {Box[]} boxes
 */
function routeThroughGaps(from, to, boxes) {
  const way = Math.sign(to.y - from.y) || Math.sign(from.x - to.x);
  const half = way * (from.height / 2 + BOX_MARGIN);
  const port = (/** @type {Box} */ box, /** @type {Box} */ other) =>
    box.x + (Math.sign(other.x - box.x) * box.width) / 4 + 2 * way * LANE;
  const start = { x: port(from, to), y: from.y + half };
  if (from.y === to.y) {
    return uprightCurve(start, { x: port(to, from), y: start.y }, start.y + way * ARCH_HEIGHT);
  }
  const levels = [...new Set(boxes.map((box) => box.y))]
    .filter((y) => (y - from.y) * (y - to.y) < 0)
    .sort((a, b) => way * (a - b));
  const crossings = levels.flatMap((y) => {
    const straight = from.x + ((to.x - from.x) * (y - from.y)) / (to.y - from.y);
    const row = boxes.filter((box) => box.y === y);
    const x = gapNear(row, straight, way * LANE);
    return [y - half, y + half].map((edge) => ({ x, y: edge }));
  });
  const stops = [start, ...crossings, { x: port(to, from), y: to.y - half }];
  return stops
    .slice(1)
    .flatMap((stop, index) => uprightCurve(stops[index], stop, (stops[index].y + stop.y) / 2));
}

/**
 * Points along an arrow.
 * @param {Box} from
 * @param {Box} to
 * @param {Box[]} boxes
 */
export function routeBetween(from, to, boxes) {
  for (const bend of BENDS) {
    const curve = curveBetween(from, to, bend);
    if (!boxes.some((box) => curve.some((point) => touches(box, point)))) return curve;
  }
  return routeThroughGaps(from, to, boxes);
}

/**
 * The place on a curve, as near as may be to `along`, where a label covers the least.
 * @param {Point[]} curve
 * @param {number} along from 0 to 1
 * @param {string} text
 * @param {Box[]} taken
 * @returns {Box}
 */
export function labelSpot(curve, along, text, taken) {
  const [width, height] = [text.length * LABEL.letterWidth + 4, LABEL.height];
  const costs = curve.map(({ x, y }, index) => {
    let cost = Math.abs(index / curve.length - along);
    for (const box of taken) {
      const across = (width + box.width) / 2 - Math.abs(x - box.x);
      const down = (height + box.height) / 2 - Math.abs(y - box.y);
      if (across > 0 && down > 0) cost += 1 + across * down;
    }
    return cost;
  });
  return { ...curve[costs.indexOf(Math.min(...costs))], width, height };
}
