// Places the graph's nodes on a staggered grid by simulated annealing: strong links short, few
// crossings, and no link through a node. The same graph always gets the same places.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{a: number, b: number, weight: number}} Link nodes by index; weight from 0 to 1 */

const SLOTS_PER_NODE = 1.4;
const MOST_MOVES = 20000;
const MOST_COMPARISONS = 3e7; // keeps a large graph's layout well under a second
const CROSSING_COST = 1.2;
const OBSTRUCTION_COST = 6;
const CLEARANCE = 0.42; // between a link and a node's centre, in slots

/**
 * @param {number} nodes
 * @param {number} aspect columns for each row
 * @returns {Point[]}
 */
function gridSlots(nodes, aspect) {
  const wanted = Math.ceil(nodes * SLOTS_PER_NODE);
  const columns = Math.max(2, Math.round(Math.sqrt(wanted * aspect)));
  const slots = [];
  for (let y = 0; slots.length < wanted; y++) {
    for (let x = (y % 2) / 2; x < columns; x++) slots.push({ x, y });
  }
  return slots;
}

/**
 * Which side of the line from a to b the point is on.
 * @param {Point} a
 * @param {Point} b
 * @param {Point} point
 */
function sideOf(a, b, point) {
  return (b.x - a.x) * (point.y - a.y) - (b.y - a.y) * (point.x - a.x);
}

/**
 * @param {Point} a
 * @param {Point} b
 * @param {Point} point
 */
function obstructs(a, b, point) {
  const squared = (b.x - a.x) ** 2 + (b.y - a.y) ** 2;
  const along = (point.x - a.x) * (b.x - a.x) + (point.y - a.y) * (b.y - a.y);
  return along > 0 && along < squared && sideOf(a, b, point) ** 2 < CLEARANCE ** 2 * squared;
}

/**
 * @param {Point[]} places
 * @param {number} nodes how many of the places are taken
 * @param {Link[]} links
 */
function layoutCost(places, nodes, links) {
  let cost = 0;
  links.forEach((link, index) => {
    const a = places[link.a];
    const b = places[link.b];
    cost += (0.3 + link.weight) * ((b.x - a.x) ** 2 + (b.y - a.y) ** 2) * 0.5;
    for (let node = 0; node < nodes; node++) {
      if (obstructs(a, b, places[node])) cost += OBSTRUCTION_COST;
    }
    for (let other = 0; other < index; other++) {
      const c = places[links[other].a];
      const d = places[links[other].b];
      const crosses =
        sideOf(a, b, c) * sideOf(a, b, d) < 0 && sideOf(c, d, a) * sideOf(c, d, b) < 0;
      if (crosses) cost += CROSSING_COST;
    }
  });
  return cost;
}

/** Numbers from 0 to 1, the same every time (Park and Miller's generator). */
function repeatableRandom() {
  let state = 1;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/**
 * @param {number} nodes
 * @param {Link[]} links
 * @param {number} aspect columns for each row
 * @returns {Point[]} each node's place, in slots
 */
export function placeNodes(nodes, links, aspect) {
  const places = gridSlots(nodes, aspect);
  const random = repeatableRandom();
  const moves =
    links.length &&
    Math.min(MOST_MOVES, MOST_COMPARISONS / (links.length * (links.length + nodes)));
  let cost = layoutCost(places, nodes, links);
  for (let move = 0; move < moves; move++) {
    const i = Math.floor(random() * nodes);
    const j = Math.floor(random() * places.length);
    [places[i], places[j]] = [places[j], places[i]];
    const newCost = layoutCost(places, nodes, links);
    const temperature = OBSTRUCTION_COST * (1 - move / moves) ** 2;
    if (newCost - cost < -temperature * Math.log(random())) cost = newCost;
    else [places[i], places[j]] = [places[j], places[i]];
  }
  return places.slice(0, nodes);
}
