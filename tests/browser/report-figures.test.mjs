// Features, visits, filters and histograms, against counts that are made from the logs.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";

import { SOURCE } from "./helpers.mjs";
import {
  BROWSERS,
  datesOf,
  makeReport,
  percent,
  printed,
  setUp,
  synthesize,
  tearDown,
  textOf,
  texts,
  whole,
} from "./report-helpers.mjs";
import { counterOf, logsIn, visitsBehind } from "./report-logs.mjs";

const SCHEMA = JSON.parse(readFileSync(path.join(SOURCE, "data/events.json"), "utf8"));
const BUCKETS = ["0-90", "90-300", "300-1000", "1000+"]; // as text they would sort otherwise
const DURATIONS = [0, 1, 1, 0, 1, 2, 0, 1, 2, 1, 3, 2].map((index) => BUCKETS[index]);

const MARK = "2026-02-19"; // the bad release, though another day fits the rise better

let url, visits;

/** Most failures gain a duration. The others are from before the schema had the field. */
function fill(root) {
  synthesize("--logs", 600, "--days", 70)(root);
  let n = 0;
  const timed = (line) => (n++ % 13 ? `${line} duration=${DURATIONS[(n - 2) % 13]}` : line);
  for (const log of logsIn(root))
    writeFileSync(log, readFileSync(log, "utf8").replace(/event=report_load_failed.*/g, timed));
}

function editSchema({ events }) {
  const duration = { buckets: [90, 300, 1000], unit: "ms", default: "unknown" };
  events.report_load_failed.fields.duration = duration;
}

/**
 * Shows the report at `hash`. Gives its cards, and two counters that read the logs: `now` for the
 * range that is shown, and `earlier` for the one that it is compared with.
 */
async function show(page, hash) {
  const cards = await printed(page, hash);
  const [now, earlier] = (await textOf(page, ".covers"))
    .split("Compared with ")
    .map((text) => counterOf(visits, ...datesOf(text)));
  return { cards, now, earlier };
}

function checkUse([, uses, rate, share, trend], { now, earlier }, event, wanted) {
  const against = SCHEMA.report.features[event];
  const chances = (days) => (against ? days.count(against.event, against.fields) : 1);
  const [is, was] = [now, earlier].map((days) => days.count(event, wanted) / chances(days));
  assert.deepEqual(
    [uses, share],
    [whole(now.count(event, wanted)), percent(now.visits(event, wanted), now.all)],
  );
  if (against) assert.ok(Math.abs(rate - 100 * is) <= (is < 1 ? 0.051 : 0.5), `${rate}, ${is}`);
  const change = Math.round(100 * Math.abs(is / was - 1));
  if (was > 0 && change > 0) assert.equal(trend, `${is > was ? "↑" : "↓"} ${whole(change)}%`);
}

describe("the report's figures", () => {
  before(async () => {
    await setUp();
    url = makeReport(fill, { editSchema, options: ["--min-sessions", "1"], marks: `${MARK} v2` });
    visits = visitsBehind(url);
    for (const event of visits.flat()) event.duration ??= "unknown";
  });

  after(tearDown);

  for (const [browser, withPage] of BROWSERS) {
    test(`gives each feature's and each value's uses, rate, visits and trend, in ${browser}`, () =>
      withPage(url, async (page) => {
        const shown = await show(page, "#features?range=4w");
        const rows = shown.cards["features: Features"].cells;
        const names = rows.map(([name]) => name.split(" ")[0]);
        assert.deepEqual([...names].sort(), Object.keys(SCHEMA.report.features).sort());
        const unused = await texts(page, ".unused li");
        names.forEach((event, index) => {
          checkUse(rows[index], shown, event, {});
          for (const [field, { values }] of Object.entries(SCHEMA.events[event].fields)) {
            const { cells } = shown.cards[`features: ${event}`];
            assert.deepEqual(cells.map(([value]) => value).sort(), [...values].sort());
            for (const row of cells) checkUse(row, shown, event, { [field]: row[0] });
            const never = values.filter((value) => !shown.now.count(event, { [field]: value }));
            assert.equal(unused.includes(`${event}: ${never.join(", ")}`), never.length > 0);
          }
        });
      }));

    test(`gives the range's visits beside the counts, in ${browser}`, () =>
      withPage(url, async (page) => {
        for (const range of ["4w", "all"]) {
          const { cards, now } = await show(page, `#overview?range=${range}`);
          const inVisits = (event, wanted) => whole(now.visits(event, wanted));
          assert.deepEqual(cards["overview: "].rows[2].slice(0, 2), ["Visits", whole(now.all)]);
          for (const [name, , shown] of cards["overview: Events"].rows)
            assert.equal(shown, inVisits(name));
          for (const [name, ...shown] of cards["overview: Most used features"].rows)
            assert.deepEqual(shown, [whole(now.count(name)), percent(now.visits(name), now.all)]);
          for (const [view, , , , ...shown] of cards["views: All views"].cells) {
            const expected = ["view_opened", "view_engaged"].map((e) => inVisits(e, { view }));
            assert.deepEqual(shown, expected);
          }
          for (const [view, ...shown] of cards["views: Visits"].rows) {
            const opened = now.visits("view_opened", { view });
            assert.deepEqual(shown, [whole(opened), percent(opened, now.all)]);
          }
          for (const [kind, source, , , shown] of cards["reports: Loads"].cells)
            assert.equal(shown, inVisits("report_loaded", { kind, source }));
          assert.deepEqual(
            cards["reports: "].rows.slice(1, 3).map((row) => row[2]),
            ["report_loaded", "report_load_failed"].map((event) => `in ${inVisits(event)} visits`),
          );
          // One visit may have failures of several durations, so the visits of each duration cannot
          // be added up. A row that covers several durations therefore shows a dash.
          for (const [kind, reason_class, , , shown] of cards["reports: Failures"].cells) {
            const seen = [...BUCKETS, "unknown"].filter((duration) =>
              now.count("report_load_failed", { kind, reason_class, duration }),
            );
            const exact = inVisits("report_load_failed", { kind, reason_class });
            assert.equal(shown, seen.length > 1 ? "–" : exact);
          }
          for (const [name, pairs, count, shown] of cards["events: Every combination"].cells) {
            const wanted = pairs ? pairs.split(" ").map((pair) => pair.split("=")) : [];
            assert.equal(shown, count === "0" ? "0" : inVisits(name, Object.fromEntries(wanted)));
          }
        }
      }));

    test(`gives the levels of what changed, and those on each side of its mark, in ${browser}`, () =>
      withPage(url, async (page) => {
        const { now, earlier } = await show(page, "#overview?range=4w");
        const rate = (days) => {
          const [failed, loaded] = ["report_load_failed", "report_loaded"].map((event) =>
            days.count(event, { kind: "profiler" }),
          );
          return percent(failed, failed + loaded);
        };
        const beforeMark = counterOf(visits, "2026-01-19", "2026-02-18");
        const sinceMark = counterOf(visits, MARK, "2026-03-15");
        assert.equal(
          (await texts(page, ".changes span")).find((text) => text.includes("profiler loads")),
          `The share of profiler loads that fail rose from ${rate(earlier)} to ${rate(now)}. ` +
            `It turned at v2, from ${rate(beforeMark)} to ${rate(sinceMark)}.`,
        );
      }));

    test(`narrows a trend by any number of fields, in ${browser}`, () =>
      withPage(url, async (page) => {
        const query = "range=all&by=week&with.kind=profiler";
        const kind = "profiler";
        const weeksOf = async (hash) =>
          (await printed(page, hash))["trends: Each week"].cells.map(([label, ...figures]) => [
            counterOf(visits, ...datesOf(label)),
            figures,
          ]);
        const split = `#trends/report_load_failed?${query}&with.reason_class=unsupported_version`;
        const weeks = await weeksOf(`${split}&split=duration`);
        assert.equal(weeks.length, 10);
        for (const [week, shown] of weeks) {
          const wanted = { kind, reason_class: "unsupported_version" };
          const counts = [...BUCKETS, "unknown"].map((duration) =>
            whole(week.count("report_load_failed", { ...wanted, duration })),
          );
          assert.deepEqual(shown, counts);
        }
        const rate = `#trends/failure-rate?${query}&split=reason_class&only=missing_file`;
        for (const [week, shown] of await weeksOf(rate)) {
          const failures = week.count("report_load_failed", { kind, reason_class: "missing_file" });
          const attempts =
            week.count("report_load_failed", { kind }) + week.count("report_loaded", { kind });
          assert.deepEqual(shown, [percent(failures, attempts)]);
        }
      }));

    test(`draws a number's histogram, percentiles and share above a bound, in ${browser}`, () =>
      withPage(url, async (page) => {
        const bound = "bound.report_load_failed.duration=300";
        const { cards, now } = await show(page, `#events/report_load_failed?range=all&${bound}`);
        const countIn = (days, duration) => days.count("report_load_failed", { duration });
        const slowShare = (days) =>
          percent(countIn(days, BUCKETS.slice(2)), countIn(days, BUCKETS));
        const sorted = BUCKETS.flatMap((bucket) => Array(countIn(now, bucket)).fill(bucket));
        const at = (share) => `${sorted[Math.ceil(share * sorted.length) - 1]} ms`;
        assert.deepEqual(cards["events: report_load_failed: duration, in ms"].rows, [
          ["Median", at(0.5)],
          ["90th percentile", at(0.9)],
          ["300 ms or more", slowShare(now)],
          ...BUCKETS.map((bucket) => [bucket, whole(countIn(now, bucket))]),
        ]);
        const trend = "#trends/report_load_failed-duration-300?range=all&by=week";
        for (const [label, shown] of (await printed(page, trend))["trends: Each week"].cells)
          assert.equal(shown, slowShare(counterOf(visits, ...datesOf(label))));
      }));
  }
});
