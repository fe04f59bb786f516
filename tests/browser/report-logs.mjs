// Counts what a report should show straight from the logs of its root, without usagelog.

import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const VISIT_GAP_MS = 30 * 60 * 1000;

export const logsIn = (root) =>
  readdirSync(root)
    .filter((name) => /^[0-9a-f]{32}$/.test(name))
    .map((name) => path.join(root, name, "events.log"));

/**
 * Reads every visit from the logs of a report's root. A visit is a list of events, and an event is
 * an object with the keys and values of its line.
 */
export function visitsBehind(url) {
  const visits = [];
  for (const log of logsIn(path.join(path.dirname(fileURLToPath(url)), "root"))) {
    let last;
    for (const line of readFileSync(log, "utf8").trimEnd().split("\n")) {
      const event = Object.fromEntries(line.split(" ").map((pair) => pair.split("=")));
      event.day = event.ts.slice(0, 10);
      if (event.day !== last?.day || Date.parse(event.ts) - Date.parse(last.ts) > VISIT_GAP_MS)
        visits.push([]);
      visits.at(-1).push((last = event));
    }
  }
  return visits;
}

/** Ways to count the visits from one date to another. A wanted value may be a list of values. */
export function counterOf(allVisits, from, to) {
  const visits = allVisits.filter(([{ day }]) => day >= from && day <= to);
  const events = visits.flat();
  const fits = (name, wanted) => {
    const lists = Object.entries(wanted).map(([field, values]) => [field, [values].flat()]);
    return (event) =>
      event.event === name && lists.every(([field, values]) => values.includes(event[field]));
  };
  return {
    all: visits.length,
    count: (name, wanted = {}) => events.filter(fits(name, wanted)).length,
    visits(name, wanted = {}) {
      const isWanted = fits(name, wanted);
      return visits.filter((visit) => visit.some(isWanted)).length;
    },
  };
}
