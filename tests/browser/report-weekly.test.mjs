// The report as a team that releases weekly reads it: marks, ranges, gaps, and a schema of its own.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";

import { waitUntil } from "./helpers.mjs";
import {
  BROWSERS,
  count,
  date,
  datesOf,
  DESKTOP,
  fragment,
  inCard,
  lines,
  makeReport,
  opens,
  openTab,
  overlap,
  PHONE,
  press,
  printed,
  rectangles,
  setUp,
  show,
  synthesize,
  tabNames,
  tearDown,
  textOf,
  texts,
  usagelogIn,
  viewBox,
  withPage,
  writeLogs,
} from "./report-helpers.mjs";

const WEEKLY_MARKS = { options: ["--marks", "root/.synthetic-marks"] };
const LOAD = "report_loaded kind=npe source=upload";
const FAILURE = "report_load_failed kind=npe reason_class=other";

let weekly, steady;

/** Ten visitors on each day from Monday, 2 March. */
const everyDay =
  (last, events = opens("graph"), isEmpty = () => false) =>
  (root) => {
    for (let day = 2; day <= last; day++)
      if (!isEmpty(day)) writeLogs(root, 10, lines(day, ...events));
  };

/**
 * On a chart that runs from day `first` to day `last`, gives the first and last day that each
 * element matching `selector` covers.
 */
async function daysUnder(page, selector, first, last) {
  const [plot] = await rectangles(page, ".plot");
  const dayAt = (x) => first + Math.round(((last + 1 - first) * (x - plot.left)) / plot.width);
  const bands = await rectangles(page, `.plot ${selector}`);
  return bands.map(({ left, right }) => [dayAt(left), dayAt(right) - 1]);
}

/** The words on the open tab that are broken over two lines. */
const brokenWords = (page) =>
  page.evaluate(() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const [broken, range] = [[], document.createRange()];
    while (walker.nextNode()) {
      const node = walker.currentNode;
      if (node.parentElement.matches("script, option")) continue;
      for (const { 0: word, index } of node.data.matchAll(/[a-z]{4,}/gi)) {
        range.setStart(node, index);
        range.setEnd(node, index + word.length);
        const tops = [...range.getClientRects()].filter((box) => box.width).map(({ top }) => top);
        if (Math.max(...tops) - Math.min(...tops) > 5) broken.push(word);
      }
    }
    return broken;
  });

describe("the weekly report", () => {
  before(async () => {
    await setUp();
    weekly = makeReport(synthesize("--until", "2026-06-15"), WEEKLY_MARKS);
    // It has no events from 17 to 19 March, and stops on Wednesday, 6 May.
    const fill = everyDay(67, [...opens("graph"), LOAD], (day) => day >= 17 && day <= 19);
    steady = makeReport(fill, { marks: `${date(47)} v1\n${date(49)} v2\n${date(65)} v3\n` });
  });

  after(tearDown);

  for (const [browser, withPageIn] of BROWSERS) {
    test(`tells of a bad release five days after it, chosen or not, in ${browser}`, () =>
      withPageIn(weekly, async (page) => {
        for (const range of ["", "4w", "all", "after-2026-06-11"]) {
          await show(page, `#overview?range=${range}`);
          const [card] = await texts(page, ".lead .card:last-child");
          assert.match(card, /share of profiler loads that fail rose/, range);
          assert.doesNotMatch(card, /Nothing moved/);
        }
        assert.match(await textOf(page, ".covers"), /Compared with 4 – 10 Jun 2026/);
        await show(page, "#overview?range=after-2026-06-04");
        assert.match(await textOf(page, ".lead"), /would have had to rise by about \d+% to/);
      }));

    for (const viewport of browser === "Firefox" ? [PHONE] : [DESKTOP, PHONE]) {
      test(`names every weekly mark at ${viewport.width} px and on paper, in ${browser}`, () =>
        withPageIn(
          weekly,
          async (page) => {
            for (const [range, marks, draw] of [
              ["4w", 4, show],
              ["quarter", 13, show],
              ["all", 23, show],
              ["all", 23, printed],
            ]) {
              await draw(page, `#overview?range=${range}&by=day`);
              const flags = await texts(page, ".lead .mark-labels a");
              const key = await texts(page, ".lead .mark-key:not([hidden]) li");
              const names = flags.map((flag) =>
                key.length > 0 ? key[flag - 1].replace(`${flag} `, "").split(" (")[0] : flag,
              );
              const expected = Array.from({ length: marks }, (_, n) => 109 - marks + n);
              assert.deepEqual(
                names,
                expected.map((number) => `Release 0.${number}`),
              );
              const boxes = await rectangles(page, ".lead .mark-labels a");
              assert.ok(!boxes.some((a) => boxes.some((b) => a !== b && overlap(a, b))), range);
            }
          },
          { viewport },
        ));
    }
  }

  for (const width of [320, 920]) {
    test(`breaks no word at ${width} px`, () =>
      withPage(
        `${weekly}#trends/perf_chart_viewed?split=chart`,
        async (page) => {
          for (const name of await tabNames(page)) {
            await openTab(page, name);
            assert.deepEqual(await brokenWords(page), [], name);
          }
        },
        { viewport: { ...PHONE, width } },
      ));
  }

  test("shades just the days that it compares at a mark, and names the other marks in them", () =>
    withPage(`${steady}#overview?range=after-${date(47)}&by=day`, async (page) => {
      const caption = await textOf(page, ".covers");
      assert.deepEqual(datesOf(caption.split("Compared with ")[1]), [date(26), date(46)]);
      assert.match(caption, /These days also hold v2 \(18 Apr\)/);
      assert.deepEqual(await daysUnder(page, ".before", 26, 64), [[26, 46]]);
      assert.deepEqual(await daysUnder(page, ".after", 26, 64), [[47, 64]]);
      await show(page, `#overview?range=after-${date(65)}&by=week`);
      assert.deepEqual(await daysUnder(page, ".before", 58, 71), [[58, 64]]);
      assert.deepEqual(await daysUnder(page, ".after", 58, 71), [[65, 67]]);
    }));

  test("shades an outage, says that it affects a comparison, and finds no change in it", () =>
    withPage(`${steady}#overview?range=${date(16)}..${date(29)}&by=day`, async (page) => {
      assert.deepEqual(await daysUnder(page, ".gap.empty", 16, 29), [[17, 19]]);
      assert.match(
        await textOf(page, ".covers"),
        /comparison is affected by 3 days with no events/,
      );
      assert.deepEqual(await inCard(page, "What changed", "li"), []);
      assert.match(await textOf(page, ".lead"), /It leaves out 3 days with no events/);
    }));

  test("takes no weekend for an outage, or for an unfinished week", () =>
    withPage(
      `${makeReport(everyDay(34, undefined, (day) => day % 7 < 2))}#overview?range=all&by=week`,
      async (page) => assert.equal(await count(page, ".gap, .dashed"), 0),
    ));

  test("gives one answer for 4 weeks by day, week and month", () =>
    withPage(weekly, async (page) => {
      const answers = new Set();
      for (const by of ["day", "week", "month"]) {
        await show(page, `#overview?range=4w&by=${by}`);
        const changes = await texts(page, ".headline .change");
        assert.equal(changes.length, 7);
        answers.add(String([await textOf(page, ".covers strong"), changes]));
      }
      assert.equal(answers.size, 1);
    }));

  test("draws a week in which the events stop as unfinished, and leaves it out of the average", () =>
    withPage(`${steady}#overview?range=${date(44)}..${date(67)}&by=week`, async (page) => {
      assert.match((await texts(page, ".headline"))[0], /^VISITORS A WEEK 70 /);
      assert.ok((await count(page, ".plot .dashed")) > 0);
    }));

  test("says why a quiet site's range is wider, and sorts its periods by a day's average", () => {
    const fill = (root) => {
      for (let day = 2; day <= 51; day += 7) writeLogs(root, 1, lines(day, ...opens("npe")));
      writeLogs(root, 5, lines(58, ...opens("npe")));
      for (let day = 65; day <= 71; day++) writeLogs(root, 5, lines(day, ...opens("npe")));
    };
    return withPage(`${makeReport(fill)}#trends/view_opened?range=4w&by=day`, async (page) => {
      assert.match(await textOf(page, ".covers"), /Wider than “4 weeks”, because quiet days are/);
      await page.click("th button:text-is('view_opened')");
      const labels = await texts(page, "tbody td:first-child");
      assert.deepEqual([/joined/.test(labels[0]), /joined/.test(labels.at(-1))], [false, true]);
    });
  });

  test("says how many cohorts are outside the range", () =>
    withPage(`${steady}#return?range=4w`, async (page) =>
      assert.match(await textOf(page, "main"), /5 of 10 cohorts began in this range/),
    ));

  test("keeps the measure on Esc, and says why a date cannot be chosen", () =>
    withPage(`${steady}#trends/view_opened?range=${date(9)}..${date(15)}`, async (page) => {
      await press(page, "Escape");
      assert.match(await fragment(page), /^#trends\/view_opened/);
      await page.getByLabel("Last day").fill(date(90));
      assert.match(await textOf(page, ".complaint"), /have figures: 2 Mar – 6 May 2020/);
      await page.getByLabel("Last day").fill(date(22));
      assert.equal(await textOf(page, ".complaint"), "");
    }));

  test("has both of a view's lists, and a desktop's zoomed graph, in sight on a phone", async () => {
    let link;
    await withPage(`${weekly}#paths/operation_details`, async (page) => {
      await page.focus(".graph [role=group]");
      await press(page, "+", "+", "+", "+", ...Array(12).fill("ArrowRight"));
      await waitUntil(async () => (link = await fragment(page)).includes("zoom="));
    });
    await withPage(
      weekly + link,
      async (page) => {
        const [details, ...heads] = await rectangles(page, ".graph-details, .graph-details h4");
        assert.ok(heads.length === 2 && heads.every(({ bottom }) => bottom + 60 < details.bottom));
        const shown = await viewBox(page);
        await page.getByLabel("Fit", { exact: true }).click();
        assert.deepEqual(await viewBox(page), shown);
      },
      { viewport: PHONE },
    );
  });

  test("has only the parts that the schema declares, and tiles for its most used events", () => {
    const editSchema = (schema) => delete schema.report;
    const fill = everyDay(30, [...opens("graph", "npe", "mlir"), LOAD, LOAD, FAILURE]);
    return withPage(makeReport(fill, { editSchema }), async (page) => {
      assert.deepEqual(await tabNames(page), ["Overview", "Trends", "Return", "Events"]);
      assert.deepEqual((await texts(page, ".headline .label")).slice(3, 6), [
        "VIEW_OPENED",
        "REPORT_LOADED",
        "REPORT_LOAD_FAILED",
      ]);
      assert.doesNotMatch(await textOf(page, "main"), /unknown|schema/);
    });
  });

  test("has nothing unknown on the schema of usagelog schema init, and shows its number", () => {
    let fill;
    const editSchema = (schema) => {
      const { stdout } = usagelogIn(path.dirname(new URL(steady).pathname), [
        "schema",
        "init",
        "a",
      ]);
      Object.assign(schema, JSON.parse(stdout));
      const events = Object.entries(schema.events).flatMap(([name, { fields }]) =>
        Array.from({ length: 8 }, (_, n) => {
          const pairs = Object.entries(fields).map(([field, { values, buckets }]) => {
            return `${field}=${values?.[n % values.length] ?? `0-${buckets[0]}`}`;
          });
          return [name, ...pairs].join(" ");
        }),
      );
      fill = everyDay(30, events);
    };
    return withPage(
      makeReport((root) => fill(root), { editSchema }),
      async (page) => {
        for (const name of await tabNames(page)) {
          await openTab(page, name);
          assert.equal(await count(page, "main .unknown"), 0, name);
        }
        const histogram = "search_finished: duration, in ms";
        assert.ok((await texts(page, "h2")).includes(histogram));
        assert.ok(`events: ${histogram}` in (await printed(page, "#events/view_opened")));
      },
    );
  });

  test("charts the most frequent of many buckets in their own order", () => {
    const buckets = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
    const names = buckets.map((bound) => `${bound - 1}-${bound}`);
    const editSchema = ({ events }) => (events.npe_playback_started.fields.steps = { buckets });
    const events = names.flatMap((name, n) =>
      Array(n + 1).fill(`npe_playback_started steps=${name}`),
    );
    const url = makeReport(everyDay(2, events), { editSchema });
    return withPage(`${url}#trends/npe_playback_started?split=steps`, async (page) =>
      assert.deepEqual(await texts(page, "thead th"), ["Period", ...names.slice(2)]),
    );
  });

  test("shows views that have no engagement", () => {
    const editSchema = ({ report }) => delete report.views.engaged;
    return withPage(makeReport(everyDay(30), { editSchema }), async (page) => {
      for (const name of ["Overview", "Trends", "Paths", "Return", "Views"]) {
        await openTab(page, name);
        assert.doesNotMatch(await textOf(page, "[role=tabpanel]:not([hidden])"), /\bengage/i, name);
      }
      assert.deepEqual(await texts(page, "thead th"), ["View", "Opens", "Visits"]);
    });
  });

  for (const options of [[], ["--no-history"]]) {
    test(`says that the rate is unknown once loads do not fit the schema ${options}`, () => {
      const editSchema = ({ events }) => (events.report_loaded.fields.size = { values: ["a"] });
      const fill = everyDay(9, [LOAD, FAILURE]);
      return withPage(makeReport(fill, { editSchema, options }), async (page) => {
        for (const name of ["Overview", "Reports"]) {
          await openTab(page, name);
          assert.match((await texts(page, ".headline")).at(-1), /FAIL.* unknown/);
          const text = await textOf(page, "main");
          assert.match(text, /The rate is unknown.*80 stored events of report_loaded/);
          assert.doesNotMatch((await texts(page, ".headline, .stacks")).join(), /100%/);
        }
      });
    });
  }

  test("says that the rate for all time is unknown if undated loads do not fit the schema", () => {
    const fill = (root) => {
      everyDay(9, [LOAD, FAILURE])(root);
      writeLogs(root, 80, lines(2, `${LOAD} size=a`).replace("ts=2020", "ts=1970"));
    };
    return withPage(`${makeReport(fill)}#reports?range=all`, async (page) => {
      assert.match((await texts(page, ".headline")).at(-1), /FAIL.* unknown/);
      assert.match(await textOf(page, "main"), /80 stored events of report_loaded/);
      await show(page, "#reports?range=4w");
      assert.match((await texts(page, ".headline")).at(-1), /FAIL.* 50.0%/);
    });
  });

  test("shows a funnel as unknown where its logs were reclaimed before it was declared", () => {
    const fill = (root) => {
      everyDay(8, [LOAD])(root);
      usagelogIn(path.dirname(root), ["reclaim", "--idle", "0s"], { USAGE_SCHEMA: undefined });
      for (let day = 9; day <= 15; day++) writeLogs(root, 10, lines(day, LOAD, ...opens("npe")));
    };
    const later = [{ event: "report_loaded" }, { event: "view_opened" }];
    const editSchema = ({ report }) => (report.funnels = { later });
    return withPage(`${makeReport(fill, { editSchema })}#funnels?range=all`, async (page) => {
      assert.match(await textOf(page, "main"), /Its steps are unknown for this range/);
      await show(page, `#funnels?range=${date(9)}..${date(15)}`);
      assert.deepEqual(await texts(page, ".funnel b"), ["70", "70"]);
    });
  });

  for (const [week, returnDay, cells] of [
    ["a calendar week", 9, ["unknown"]],
    ["joined weeks", 16, ["<5", "unknown"]],
  ]) {
    test(`shows engagement that was reclaimed under other views as unknown, in ${week}`, () => {
      const fill = (root) => {
        const visit = (day) => lines(day, ...opens("npe"), "view_engaged view=npe");
        writeLogs(root, 10, visit(2) + visit(returnDay));
        writeLogs(root, 1, visit(2) + visit(9));
        usagelogIn(path.dirname(root), ["reclaim", "--idle", "0s"], { USAGE_SCHEMA: undefined });
      };
      const editSchema = ({ events, report }) => {
        events.view_used = events.view_engaged;
        report.views.engaged = "view_used";
      };
      return withPage(`${makeReport(fill, { editSchema })}#return/engaged`, async (page) =>
        assert.deepEqual(await texts(page, ".cohorts .cell"), cells),
      );
    });
  }

  test("shades a day with refused batches", () => {
    const fill = (root) => {
      everyDay(29)(root);
      writeFileSync(path.join(root, ".refused"), `${date(20)} 00000000 00000000007\n`);
    };
    return withPage(
      `${makeReport(fill)}#trends?range=${date(16)}..${date(29)}&by=day`,
      async (page) => {
        assert.deepEqual(await daysUnder(page, ".gap.refused", 16, 29), [[20, 20]]);
        const text = await textOf(page, "main");
        assert.match(
          text,
          /affected by 1 day with refused batches.*20 Mar 2020 \(7 refused batches/s,
        );
      },
    );
  });

  test("gives no visits for a range with compacted lines, and says from when it can", () => {
    const fill = (root) => {
      everyDay(15)(root);
      writeLogs(
        root,
        1,
        lines(3, "view_opened view=graph").replace(/run_id=\w+ (.*)/, "$1 count=9"),
      );
    };
    return withPage(`${makeReport(fill)}#views/graph?range=all`, async (page) => {
      assert.match((await texts(page, ".notice"))[0], /Visits are unknown.*known from 4 Mar 2020/);
      assert.match((await texts(page, "tbody tr"))[0], /^graph 149 0 0% unknown/);
    });
  });

  test("is sealed with no figure for all time, and speaks only of visitors and visits", async () => {
    const sealed = makeReport(everyDay(25), { options: ["--sealed"] });
    await withPage(`${sealed}#overview?by=month`, async (page) => {
      assert.match(await textOf(page, "#subtitle"), /sealed/);
      assert.ok(!(await tabNames(page)).includes("Paths"));
      const { rows } = (await printed(page, "#overview?by=month"))["overview: "];
      assert.deepEqual(rows[2].slice(0, 2), ["Visits", "240"]);
      assert.doesNotMatch(await textOf(page, "body"), /NaN|undefined|null|, all time/);
      await show(page, "#overview?by=week");
      assert.match((await texts(page, ".headline"))[0], /^VISITORS A WEEK 70 /);
    });
    await withPage(weekly, async (page) => {
      await printed(page, "#overview");
      assert.doesNotMatch(await textOf(page, "body"), /session|reach\b/i);
    });
  });

  test("says so when no week is sealed yet", () =>
    withPage(
      makeReport((root) => writeLogs(root, 1, lines(2, LOAD)), { options: ["--sealed"] }),
      async (page) => assert.match(await textOf(page, "main"), /No week is sealed yet/),
    ));
});
