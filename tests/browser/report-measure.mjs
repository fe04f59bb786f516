// Usage: node tests/browser/report-measure.mjs [speed|changes]
//
// Measures what is too slow, or too much a matter of timing, for a test: the size of a report, the
// time to change its range, and how often "What changed" is right on synthetic sites.

import { readFileSync, rmSync, statSync } from "node:fs";

import { findChanges } from "../../src/report/page/time/changes.js";
import { measuresOf } from "../../src/report/page/time/measures.js";
import { rangeOf } from "../../src/report/page/time/range.js";
import { Timeline } from "../../src/report/page/time/timeline.js";
import { makeReport, setUp, synthesize, TABS, tearDown, withPage } from "./report-helpers.mjs";

const SEEDS = 500;
const WEEKLY_MARKS = { options: ["--marks", "root/.synthetic-marks"] };
const ROUNDS = 3;

const kibOf = (url) => Math.round(statSync(new URL(url)).size / 1024);

/**
 * The median milliseconds from choosing a range to the next frame. Only the time for which the
 * page's thread ran is counted, so that a busy machine does not change the result.
 */
async function timeChoice(page, session, address) {
  const busyTime = async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "TaskDuration").value;
  };
  const times = [];
  while (times.length < ROUNDS) {
    const start = await busyTime();
    await page.evaluate((hash) => {
      history.replaceState(null, "", hash);
      dispatchEvent(new Event("chosen"));
      return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    }, address);
    times.push((await busyTime()) - start);
  }
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

async function measureSpeed(years, visitors) {
  const firstDay = `${2020 - years}-01-04`;
  const fill = synthesize("--days", 365 * years, "--logs", visitors, "--first-day", firstDay);
  const url = makeReport(fill, WEEKLY_MARKS);
  const ranges = ["4w", "quarter", `${2020 - Math.ceil(years / 2)}-07-01..2019-12-29`, "all"];
  console.log(`${years} years, ${visitors} visitors: ${kibOf(url)} KiB. Each tab's slowest range:`);
  const tabs = TABS.filter((tab) => tab !== "Paths").map((tab) => `#${tab.toLowerCase()}?`);
  await withPage(url, async (page) => {
    const session = await page.context().newCDPSession(page);
    await session.send("Performance.enable", { timeDomain: "threadTicks" });
    for (const tab of [...tabs, "#trends/view_opened?split=view&"]) {
      const results = [];
      for (const query of ranges.flatMap((range) =>
        ["day", "week"].map((by) => `range=${range}&by=${by}`),
      )) {
        results.push({ query, ms: await timeChoice(page, session, tab + query) });
      }
      const [{ query, ms }] = results.sort((a, b) => b.ms - a.ms);
      console.log(`${ms.toFixed().padStart(5)} ms  ${tab}${query}`);
    }
  });
}

/**
 * Counts the seeds for which "What changed" lists a change that `isWanted`, three whole days after
 * the bad release.
 */
function countFinds(isWanted, ...options) {
  const days = ["--since", "2026-06-01", "--until", "2026-06-13"];
  let finds = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const url = makeReport(synthesize(...days, "--seed", seed, ...options), WEEKLY_MARKS);
    const page = readFileSync(new URL(url), "utf8");
    const report = JSON.parse(/id="report-data"[^>]*>(.*?)<\/script>/s.exec(page)[1]);
    const timeline = new Timeline(report.events, report.history);
    const { comparison } = rangeOf(timeline, report.marks, "after-2026-06-11", "day");
    const { changes } = findChanges(timeline, measuresOf(timeline, report), report, comparison);
    finds += changes.some(isWanted);
    rmSync(new URL(".", url), { recursive: true });
  }
  return `${finds} of ${SEEDS}`;
}

const isRiseInFailures = ({ measure, before, now }) =>
  measure.id === "failure-rate" && now > before;

const [part] = process.argv.slice(2);
await setUp();
try {
  if (part !== "changes") {
    await measureSpeed(1, 10000);
    await measureSpeed(10, 30000);
  }
  if (part !== "speed") {
    console.log(`The planted rise is found: ${countFinds(isRiseInFailures)}`);
    console.log(`Steady sites show a change: ${countFinds(Boolean, "--steady")}`);
  }
} finally {
  await tearDown();
}
