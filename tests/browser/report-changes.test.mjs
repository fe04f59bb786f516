// The statistics of "What changed", on simulated sites. It needs no browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { findChanges } from "../../src/report/page/time/changes.js";
import { isoDate } from "../../src/report/page/time/dates.js";
import { measuresOf } from "../../src/report/page/time/measures.js";
import { rangeOf } from "../../src/report/page/time/range.js";
import { chanceAbove } from "../../src/report/page/time/statistics.js";
import { Timeline } from "../../src/report/page/time/timeline.js";

const MONDAY = 20458;
const DAYS = 182;
const LEAD_IN = 600; // days before the first, in which the loyal visitors gather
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

/**
 * Visitors here are as unlike as a test could fear. Each has a favourite view and kind, an appetite,
 * and odds of engaging and of failing, and keeps them on every day that they come back.
 */
function simulate(seed, visitors, failureFactor = () => 1) {
  const random = randomFrom(seed);
  const geometric = (mean) => Math.floor(-mean * Math.log(random()));
  const isOff = (day) => (day + 7 * LEAD_IN) % 7 > 4 && random() > 0.2;
  const days = Array.from({ length: DAYS }, () => ({
    active: 0,
    arrived: 0,
    totals: Array(EVENTS.length * VALUES).fill(0),
  }));
  const weeks = Array.from({ length: DAYS / 7 }, () => new Set());
  for (let visitor = 0; visitor < visitors; visitor++) {
    const favourite = Math.floor(VALUES * random() ** 2);
    const [appetite, engaging] = [1 + geometric(5), random()];
    const [failing, usesTools] = [random() < 0.1 ? 0.7 : 0.03, random() < 0.05];
    const loyalty = [0, 0, 0, 0.5, 0.5, 0.8, 0.95][Math.floor(7 * random())];
    let day = Math.floor(random() * (DAYS + LEAD_IN)) - LEAD_IN;
    for (let isNew = true; day < DAYS; day += 1 + geometric(4)) {
      if (isOff(day)) continue;
      if (day >= 0) {
        const add = (event, value) => days[day].totals[EVENTS.indexOf(event) * VALUES + value]++;
        days[day].active++;
        days[day].arrived += isNew;
        weeks[Math.floor(day / 7)].add(visitor);
        for (let left = 1 + geometric(appetite); left > 0; left--) {
          const value = random() < 0.7 ? favourite : Math.floor(VALUES * random());
          add("opened", value);
          if (random() < engaging) add("engaged", value);
          if (random() < 0.3)
            add(random() < failing * failureFactor(day, value) ? "failed" : "loaded", value);
          if (usesTools) for (let call = geometric(4); call > 0; call--) add("tool", value);
        }
      }
      isNew = false;
      if (random() > loyalty) break;
    }
  }
  return timelineOf(days, weeks);
}

function timelineOf(days, weeks) {
  const periods = (counts, length) => ({
    from: counts.map((_, index) => isoDate(MONDAY + length * index)),
    to: counts.map((_, index) => isoDate(MONDAY + length * (index + 1) - 1)),
    visitors: counts,
    engaged_visitors: counts,
    unfinished: 0,
  });
  const active = days.map((day) => day.active);
  const totals = Array.from({ length: VALUES }, (_, value) => ({ values: [`v${value}`] }));
  return new Timeline(
    EVENTS.map((name) => ({ name, fields: [{ name: "which" }], totals })),
    {
      funnels: [],
      day: {
        ...periods(active, 1),
        new_visitors: days.map((day) => day.arrived),
        visitor_days: active,
        totals: days.map((day) => day.totals),
      },
      week: periods(
        weeks.map((week) => week.size),
        7,
      ),
      month: periods([], 0),
    },
  );
}

function changesIn(timeline, range) {
  const { comparison } = rangeOf(timeline, [], range, "day");
  const { tested, changes } = findChanges(timeline, measuresOf(timeline, ROLES), ROLES, comparison);
  assert.ok(tested >= 10);
  return changes;
}

test("the F distribution's tail is that of the tables of Student's t", () => {
  for (const [t, degrees, chance] of [
    [4.303, 2, 0.05],
    [3.169, 10, 0.01],
    [3.373, 120, 0.001],
  ]) {
    assert.ok(Math.abs(chanceAbove(t * t, degrees) / chance - 1) < 0.005);
  }
});

test("at most 5 of 100 steady sites show a change", (context) => {
  const sites = Array.from({ length: 100 }, (_, n) => simulate(n + 1, [1000, 3000, 10000][n % 3]));
  for (const range of ["4w", "quarter", `${isoDate(MONDAY + 170)}..${isoDate(MONDAY + 179)}`]) {
    const alarms = sites.filter((site) => changesIn(site, range).length > 0).length;
    context.diagnostic(`${range}: ${alarms} of 100`);
    assert.ok(alarms <= 5, `${range}: ${alarms}`);
  }
});

test("a kind that starts to fail is named first, with the day on which it did", () => {
  for (let seed = 1; seed <= 5; seed++) {
    const site = simulate(seed, 30000, (day, kind) => (day >= 157 && kind === 0 ? 20 : 1));
    const [{ measure, value, step }] = changesIn(site, "4w");
    assert.deepEqual([measure.id, value], ["failure-rate", "v0"]);
    assert.ok(Math.abs(step.day - (MONDAY + 157)) <= 1);
  }
});
