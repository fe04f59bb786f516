// A series is a running total over the periods by day, so any span's total is one subtraction.

/**
 * @typedef {object} Series entry n of each list is for the first n periods by day
 * @property {Float64Array} totals
 * @property {Uint32Array} unknowns how many of them have no figure
 */

/**
 * @param {ArrayLike<number | null>} counts one for each period; null and NaN are unknown
 * @returns {Series}
 */
export function seriesOf(counts) {
  const totals = new Float64Array(counts.length + 1);
  const unknowns = new Uint32Array(counts.length + 1);
  for (let index = 0; index < counts.length; index++) {
    const count = counts[index] ?? NaN;
    totals[index + 1] = totals[index] + (count || 0);
    unknowns[index + 1] = unknowns[index] + Number(Number.isNaN(count));
  }
  return { totals, unknowns };
}

/**
 * NaN if any of the span's periods is unknown, so that no figure is ever partial.
 * @param {Series} series
 * @param {{first: number, end: number}} span
 */
export function totalIn({ totals, unknowns }, { first, end }) {
  return unknowns[end] > unknowns[first] ? NaN : totals[end] - totals[first];
}

/**
 * Turns a row for each period, in which -n stands for n zeros, into a list for each column: a
 * period's index, its count there, and so on. An unknown count is NaN.
 * @param {((number | null)[] | null)[]} rows a row of null is unknown in every column
 * @param {number} width
 */
export function sparseColumns(rows, width) {
  const columns = Array.from({ length: width }, () => /** @type {number[]} */ ([]));
  rows.forEach((row, period) => {
    let column = 0;
    for (const count of row ?? columns.map(() => null)) {
      if (count !== null && count < 0) column -= count;
      else columns[column++].push(period, count ?? NaN);
    }
  });
  return columns;
}

/**
 * @param {number[]} column from sparseColumns
 * @param {{first: number, end: number}} span
 */
export function columnTotal(column, { first, end }) {
  let total = 0;
  for (let at = 0; at < column.length && column[at] < end; at += 2) {
    if (column[at] >= first) total += column[at + 1];
  }
  return total;
}

/**
 * How many items come before the first that passes. All after that one must pass too.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => boolean} passes
 */
export function countBefore(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
