// The statistics of "What changed", on simulated sites. It needs no browser. $SITES sets how many
// steady sites of each kind are tried.

import assert from "node:assert/strict";
import { test } from "node:test";

import { findChanges } from "../../src/report/page/time/changes.js";
import { isoDate } from "../../src/report/page/time/dates.js";
import { measuresOf } from "../../src/report/page/time/measures.js";
import { MoveMeter } from "../../src/report/page/time/moves.js";
import { rangeOf } from "../../src/report/page/time/range.js";
import { chanceAbove } from "../../src/report/page/time/statistics.js";
import { Timeline } from "../../src/report/page/time/timeline.js";

const MONDAY = 20458;
const DAYS = 182;
const LEAD_IN = 600; // days before the first, in which the loyal visitors gather
const SITES = Number(process.env.SITES ?? 50);
const VALUES = 8;
const EVENTS = ["opened", "engaged", "loaded", "failed", "tool"];
const ROLES = {
  views: { opened: "opened", engaged: "engaged", field: "which" },
  loads: { loaded: "loaded", failed: "failed", kind: "which", reason: "why" },
};

/** Numbers between 0 and 1 (Park and Miller's generator). */
function randomFrom(seed) {
  let state = (seed * 2654435761) % 2147483647;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/** The counts of one day, and in how many visits each occurred. */
class Day {
  active = 0;
  arrived = 0;
  visits = 0;
  totals = Array(EVENTS.length * VALUES).fill(0);
  combinationVisits = Array(EVENTS.length * VALUES).fill(0);
  eventVisits = Array(EVENTS.length).fill(0);
  #lastVisit = []; // the last visit that had each combination, followed by the same for each event

  add(event, value, count) {
    const index = EVENTS.indexOf(event);
    const [column, whole] = [index * VALUES + value, this.totals.length + index];
    this.totals[column] += count;
    this.combinationVisits[column] += this.#lastVisit[column] !== this.visits;
    this.eventVisits[index] += this.#lastVisit[whole] !== this.visits;
    this.#lastVisit[column] = this.#lastVisit[whole] = this.visits;
  }
}

/**
 * Visitors here differ widely, which invites false alarms. Each has a favourite view and kind, a
 * usual length of visit, and odds of engaging and of failing, and keeps them on every visit. With
 * `isHeavy`, one visit in fifty does everything 200 times, so those hold four fifths of the events.
 */
function simulate(seed, visitors, { isHeavy = false, failureFactor = () => 1 } = {}) {
  const random = randomFrom(seed);
  const geometric = (mean) => Math.floor(-mean * Math.log(random()));
  const isOff = (day) => (day + 7 * LEAD_IN) % 7 > 4 && random() > 0.2;
  const days = Array.from({ length: DAYS }, () => new Day());
  const weeks = Array.from({ length: DAYS / 7 }, () => new Set());
  for (let visitor = 0; visitor < visitors; visitor++) {
    const favourite = Math.floor(VALUES * random() ** 2);
    const [usualLength, engaging] = [1 + geometric(5), random()];
    const [failing, usesTools] = [random() < 0.1 ? 0.7 : 0.03, random() < 0.05];
    const loyalty = [0, 0, 0, 0.5, 0.5, 0.8, 0.95][Math.floor(7 * random())];
    const visit = (day) => {
      const times = isHeavy && random() < 0.02 ? 200 : 1;
      days[day].visits++;
      for (let left = 1 + geometric(usualLength); left > 0; left--) {
        const value = random() < 0.7 ? favourite : Math.floor(VALUES * random());
        const add = (event) => days[day].add(event, value, times);
        add("opened");
        if (random() < engaging) add("engaged");
        if (random() < 0.3)
          add(random() < failing * failureFactor(day, value) ? "failed" : "loaded");
        if (usesTools) for (let call = geometric(4); call > 0; call--) add("tool");
      }
    };
    let day = Math.floor(random() * (DAYS + LEAD_IN)) - LEAD_IN;
    for (let isNew = true; day < DAYS; day += 1 + geometric(4)) {
      if (isOff(day)) continue;
      if (day >= 0) {
        days[day].active++;
        days[day].arrived += isNew;
        weeks[Math.floor(day / 7)].add(visitor);
        do visit(day);
        while (random() < 0.25);
      }
      isNew = false;
      if (random() > loyalty) break;
    }
  }
  return { days, weeks };
}

function timelineOf({ days, weeks }, hasVisits = true) {
  const periods = (counts, length) => ({
    from: counts.map((_, index) => isoDate(MONDAY + length * index)),
    to: counts.map((_, index) => isoDate(MONDAY + length * (index + 1) - 1)),
    visitors: counts,
    engaged_visitors: counts,
    unfinished: 0,
  });
  const column = (key, isKnown = true) => days.map((day) => (isKnown ? day[key] : null));
  const totals = Array.from({ length: VALUES }, (_, value) => ({ values: [`v${value}`] }));
  return new Timeline(
    EVENTS.map((name) => ({ name, fields: [{ name: "which" }], totals })),
    {
      funnels: [],
      day: {
        ...periods(column("active"), 1),
        new_visitors: column("arrived"),
        visitor_days: column("active"),
        totals: column("totals"),
        visits: column("visits", hasVisits),
        combination_visits: column("combinationVisits", hasVisits),
        event_visits: column("eventVisits", hasVisits),
        refused_batches: column("refused"),
        uncounted: days.map(() => []),
      },
      week: periods(
        weeks.map((week) => week.size),
        7,
      ),
      month: periods([], 0),
    },
  );
}

/** Finds the changes in a range. There is a mark each Thursday, and four days follow the last. */
function changesIn(timeline, range) {
  const marks = Array.from({ length: DAYS / 7 }, (_, n) => ({ date: isoDate(MONDAY + 7 * n + 3) }));
  const { comparison } = rangeOf(timeline, marks, range, "day");
  const found = findChanges(timeline, measuresOf(timeline, ROLES), ROLES, comparison);
  assert.ok(found.tested >= 10);
  return found;
}

/** A site in whose last four days some loads have become failures. */
function withFailuresTimes({ days, weeks }, factor) {
  const shift = (counts, width) => {
    const [loaded, failed] = ["loaded", "failed"].map((name) => EVENTS.indexOf(name) * width);
    const result = [...counts];
    for (let value = 0; value < width; value++) {
      const moved = Math.min(counts[loaded + value], counts[failed + value] * (factor - 1));
      result[loaded + value] -= moved;
      result[failed + value] += moved;
    }
    return result;
  };
  const last = days.slice(-4).map((day) => ({
    ...day,
    totals: shift(day.totals, VALUES),
    combinationVisits: shift(day.combinationVisits, VALUES),
    eventVisits: shift(day.eventVisits, 1),
  }));
  return { days: [...days.slice(0, -4), ...last], weeks };
}

const AFTER_LAST_MARK = `after-${isoDate(MONDAY + DAYS - 4)}`;

test("the F distribution's tail is that of the tables of Student's t", () => {
  for (const [t, degrees, chance] of [
    [4.303, 2, 0.05],
    [3.169, 10, 0.01],
    [3.373, 120, 0.001],
  ]) {
    assert.ok(Math.abs(chanceAbove(t * t, degrees) / chance - 1) < 0.005);
  }
});

for (const [kind, isHeavy, hasVisits] of [
  ["steady sites", false, true],
  ["steady sites where a few visits hold most events", true, true],
  ["steady sites with no visit figures", false, false],
]) {
  test(`at most 2% of ${kind} show a change`, (context) => {
    const ranges = [AFTER_LAST_MARK, `after-${isoDate(MONDAY + DAYS - 11)}`, "4w", "quarter"];
    const alarms = ranges.map(() => 0);
    for (let seed = 1; seed <= SITES; seed++) {
      const site = timelineOf(
        simulate(seed, [1000, 3000, 10000][seed % 3], { isHeavy }),
        hasVisits,
      );
      ranges.forEach((range, n) => (alarms[n] += changesIn(site, range).changes.length > 0));
    }
    context.diagnostic(`${ranges.map((range, n) => `${range}: ${alarms[n]}`).join(", ")}`);
    assert.ok(Math.max(...alarms) <= 0.02 * SITES, String(alarms));
  });
}

test("at a mark in mid-week, visitors are taken to return as often as in a calendar week", () => {
  const site = simulate(1, 30000);
  const timeline = timelineOf(site);
  const marks = [DAYS - 11, DAYS - 4].map((day) => ({ date: isoDate(MONDAY + day) }));
  const { comparison } = rangeOf(timeline, marks, AFTER_LAST_MARK, "day");
  const visitorDays = site.days.slice(-7).reduce((sum, { active }) => sum + active, 0);
  const inLastWeek = visitorDays / site.weeks.at(-1).size;
  const { daysPerVisitor } = new MoveMeter(timeline, comparison);
  assert.ok(Math.abs(daysPerVisitor / inLastWeek - 1) < 0.1, `${daysPerVisitor}, ${inLastWeek}`);
});

for (const hasVisits of [true, false]) {
  test(`a kind that starts to fail is named first, ${hasVisits ? "with" : "without"} visits`, () => {
    const failureFactor = (day, kind) => (day >= 157 && kind === 0 ? 20 : 1);
    for (let seed = 1; seed <= 3; seed++) {
      const site = timelineOf(simulate(seed, 30000, { failureFactor }), hasVisits);
      const [{ measure, where, turnDay }] = changesIn(site, "4w").changes;
      assert.deepEqual([measure.id, where], ["failure-rate", { which: ["v0"] }]);
      assert.ok(Math.abs(turnDay - (MONDAY + 157)) <= 1);
    }
  });
}

test("days with refused batches are left out", () => {
  const failureFactor = (day) => (day === DAYS - 3 ? 30 : 1);
  const site = simulate(1, 30000, { failureFactor });
  assert.equal(changesIn(timelineOf(site), AFTER_LAST_MARK).changes[0].measure.id, "failure-rate");
  site.days[DAYS - 3].refused = 1;
  const { changes, gaps } = changesIn(timelineOf(site), AFTER_LAST_MARK);
  assert.deepEqual([changes, gaps.map(({ from }) => from - MONDAY)], [[], [DAYS - 3]]);
});

test("a move of the size that it says it would find is mostly found, and half of that seldom", () => {
  const found = [0, 0];
  for (let seed = 1; seed <= 20; seed++) {
    const site = simulate(seed, 10000);
    const { factor } = changesIn(timelineOf(site), AFTER_LAST_MARK).sensitivity;
    [factor, (1 + factor) / 2].forEach((size, n) => {
      const timeline = timelineOf(withFailuresTimes(site, size));
      const { changes } = changesIn(timeline, AFTER_LAST_MARK);
      found[n] += changes.some(({ measure }) => measure.id === "failure-rate");
    });
  }
  assert.ok(found[0] >= 12 && found[1] <= 8, String(found));
});
