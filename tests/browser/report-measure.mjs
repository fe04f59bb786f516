// Usage: node tests/browser/report-measure.mjs
//
// Measures what is too slow, or too much a matter of timing, for a test: the size of a year's
// report, the time to change the range over ten years, and false alarms on 100 synthetic sites.

import { statSync } from "node:fs";

import {
  count,
  makeReport,
  setUp,
  synthesize,
  TABS,
  tearDown,
  textOf,
  withPage,
} from "./report-helpers.mjs";

const ROUNDS = 3;
const RANGES = ["4w", "quarter", "2015-01-05..2019-12-29", "all"];

const kibOf = (url) => Math.round(statSync(new URL(url)).size / 1024);

/**
 * The median milliseconds from choosing a range to the next frame. They are those for which the
 * page's thread ran, so that a busy machine does not count.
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

async function measureTenYears() {
  const url = makeReport(synthesize("--days", 3650, "--logs", 30000, "--first-day", "2010-01-04"));
  console.log(`Ten years, 30,000 visitors: ${kibOf(url)} KiB. The slowest range of each tab:`);
  const tabs = TABS.filter((tab) => tab !== "Paths").map((tab) => `#${tab.toLowerCase()}?`);
  await withPage(url, async (page) => {
    const session = await page.context().newCDPSession(page);
    await session.send("Performance.enable", { timeDomain: "threadTicks" });
    for (const tab of [...tabs, "#trends/view_opened?split=view&"]) {
      const results = [];
      for (const query of RANGES.flatMap((range) =>
        ["day", "week"].map((by) => `range=${range}&by=${by}`),
      )) {
        results.push({ query, ms: await timeChoice(page, session, tab + query) });
      }
      const [{ query, ms }] = results.sort((a, b) => b.ms - a.ms);
      console.log(`${ms.toFixed().padStart(5)} ms  ${tab}${query}`);
    }
  });
}

async function countFalseAlarms() {
  let [alarms, tested] = [0, 0];
  for (let seed = 1; seed <= 100; seed++) {
    const url = makeReport(synthesize("--steady", "--days", 56, "--logs", 400, "--seed", seed));
    await withPage(url, async (page) => {
      const isAlarm = (await count(page, ".changes li")) > 0;
      alarms += isAlarm;
      tested += isAlarm || /figures tested/.test(await textOf(page, "main"));
    });
  }
  console.log(`Steady sites that show a change: ${alarms} of the ${tested} that could be tested`);
}

await setUp();
try {
  console.log(
    `A year, 10,000 visitors: ${kibOf(makeReport(synthesize("--days", 365, "--logs", 10000)))} KiB`,
  );
  await measureTenYears();
  await countFalseAlarms();
} finally {
  await tearDown();
}
