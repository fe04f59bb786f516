// The report over time: its figures against `usagelog history`, its controls, marks and printing.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import path from "node:path";
import { after, before, describe, test } from "node:test";

import axe from "axe-core";

import { waitUntil } from "./helpers.mjs";
import {
  attribute,
  BROWSERS,
  count,
  date,
  datesOf,
  fragment,
  inCard,
  lines,
  makeReport,
  MARKUP,
  opens,
  openTab,
  overlap,
  PANEL,
  percent,
  press,
  printed,
  scratch,
  selectedTab,
  seriousViolations,
  setUp,
  synthesize,
  TABS,
  tabTo,
  tearDown,
  textOf,
  texts,
  usagelogFor,
  whole,
  withPage,
  writeLogs,
} from "./report-helpers.mjs";

const LAST_DAY = 122; // Tuesday, 30 June
const RANGES = {
  all: [],
  "4w": ["--since", date(LAST_DAY - 27)],
  [`${date(40)}..${date(75)}`]: ["--since", date(40), "--until", date(75)],
};

let known, synthetic;

/** Four months in which weekdays grow from 6 visitors, weekends are quiet and one week is empty. */
function fillKnown(root) {
  const visit = (n) => [
    ...opens("reports"),
    n % 4
      ? "report_loaded kind=npe source=upload"
      : "report_load_failed kind=mlir reason_class=other",
    ...(n % 3 ? [...opens("graph"), "view_engaged view=graph"] : []),
    ...(n % 8 ? [] : ["report_loaded kind=mlir source=demo"]),
  ];
  let n = 0;
  for (let day = 2; day <= LAST_DAY; day++) {
    const newcomers = day % 7 < 2 ? 1 : 6 + Math.floor(day / 40);
    for (let each = 0; each < newcomers; each++, n++) {
      const days = [day, ...(n % 2 ? [day + 7] : []), ...(n % 5 ? [] : [day + 14])];
      const active = days.filter((one) => one <= LAST_DAY && (one < 51 || one > 57));
      if (active.length) writeLogs(root, 1, active.map((one) => lines(one, ...visit(n))).join(""));
    }
  }
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const dayCount = ({ from, to }) => (Date.parse(to) - Date.parse(from)) / 86400000 + 1;
const events = (periods, name, where = {}) =>
  sum(
    periods
      .flatMap((period) => period.totals)
      .filter(
        ({ event, fields }) =>
          event === name && Object.entries(where).every(([key, value]) => fields[key] === value),
      )
      .map((total) => total.count),
  );

function historyOf(by, options) {
  return JSON.parse(
    usagelogFor(known, ["history", "--format", "json", "--by", by, ...options]).stdout,
  );
}

function checkPeriods({ cells }, periods, figuresOf) {
  assert.deepEqual(
    cells.map(([label, ...figures]) => [...datesOf(label), ...figures]).reverse(),
    periods.map((period) => [period.from, period.to, ...figuresOf(period)]),
  );
}

function checkHeadlines({ rows }, periods, calendar) {
  const total = (name) => events(periods, name);
  const [loaded, failed] = [total("report_loaded"), total("report_load_failed")];
  assert.deepEqual(
    rows.slice(1).map(([, value]) => value),
    [
      whole(sum(periods.map((period) => period.new_visitors))),
      whole(sum(periods.map((period) => period.visits))),
      whole(total("view_opened")),
      percent(total("view_engaged"), total("view_opened")),
      whole(loaded),
      percent(failed, loaded + failed),
    ],
  );
  const [label, shown] = rows[0];
  const finished = calendar.periods.filter(
    ({ from, to }) => from >= calendar.from && to <= date(LAST_DAY),
  );
  const average =
    label === "Visitors a day"
      ? sum(periods.map((day) => day.visitor_days)) / sum(periods.map(dayCount))
      : sum(finished.map((period) => period.visitors ?? NaN)) / finished.length;
  assert.ok(["Visitors a day", `Visitors a ${calendar.by}`].includes(label));
  assert.ok(Math.abs(shown - average) <= (average < 100 ? 0.051 : 0.5), `${shown}, ${average}`);
}

function checkTotals(cards, periods) {
  const total = (name, where) => events(periods, name, where);
  const rows = cards["events: Every combination"].cells;
  for (const [name, pairs, shown] of rows) {
    const where = Object.fromEntries(pairs.split(" ").map((pair) => pair.split("=")));
    assert.equal(shown, whole(total(name, where)), `${name} ${pairs}`);
  }
  assert.equal(rows.filter(([, , shown]) => shown !== "0").length, 6);
  for (const [view, ...shown] of cards["views: All views"].cells) {
    const [opened, engaged] = ["view_opened", "view_engaged"].map((name) => total(name, { view }));
    assert.deepEqual(shown.slice(0, 3), [whole(opened), whole(engaged), percent(engaged, opened)]);
  }
  for (const [kind, source, ...shown] of cards["reports: Loads"].cells) {
    const loads = total("report_loaded", { kind, source });
    assert.deepEqual(shown.slice(0, 2), [
      whole(loads),
      percent(loads, total("report_loaded", { kind })),
    ]);
  }
  for (const [kind, reason, ...shown] of cards["reports: Failures"].cells) {
    const failures = total("report_load_failed", { kind, reason_class: reason });
    const attempts = total("report_load_failed", { kind }) + total("report_loaded", { kind });
    assert.deepEqual(shown.slice(0, 2), [whole(failures), percent(failures, attempts)]);
  }
  for (const [name, shown] of cards["overview: Events"].rows)
    assert.equal(shown, whole(total(name)));
}

function checkFunnels(cards, periods) {
  for (const [name, steps] of Object.entries(periods[0].funnels)) {
    const passed = steps.map((_, step) => sum(periods.map(({ funnels }) => funnels[name][step])));
    const expected = passed.map((visits, step) => {
      const lost = passed[step - 1] - visits;
      const loss = step ? [`${lost} lost (${percent(lost, passed[step - 1])})`] : [];
      return [whole(visits), percent(visits, passed[0]), ...loss];
    });
    const shown = cards[`funnels: ${name}`].rows.map((row, step) => row.slice(step ? -3 : -2));
    assert.deepEqual(shown, expected);
  }
}

function checkCohorts({ cells: [, ...rows] }, cohorts, key) {
  const weeks = rows[0].length - 2;
  const cell = (visitors) => (number) =>
    number === null ? "<5" : `${Math.round((100 * number) / visitors)}% ${number}`;
  assert.deepEqual(
    rows.map(([label, ...figures]) => [...datesOf(label), ...figures]),
    cohorts.map(({ from, to, visitors, [key]: later }) => [
      ...[from, to, whole(visitors)],
      ...later.slice(0, weeks).map(cell(visitors)),
    ]),
  );
  assert.ok(cohorts.every((cohort) => cohort[key].slice(weeks).every((n) => n === null)));
}

/** The words of each page of a PDF, with their boxes. */
function wordsOf(file) {
  const boxes = execFileSync("pdftotext", ["-bbox", file, "-"], { maxBuffer: Infinity });
  const word = /xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)</g;
  return String(boxes)
    .split("<page ")
    .slice(1)
    .map((sheet) =>
      [...sheet.matchAll(word)].map(([, left, top, right, bottom, text]) => {
        // A word's box is as tall as its font, which is far more than its letters.
        const trim = (bottom - top) / 3;
        return {
          left: +left + 0.5,
          right: right - 0.5,
          top: +top + trim,
          bottom: bottom - trim,
          text,
        };
      }),
    );
}

describe("the report over time", () => {
  before(async () => {
    await setUp();
    known = makeReport(fillKnown, { marks: `${date(65)} ${MARKUP}\n${date(100)} v2\n` });
    synthetic = makeReport(synthesize(), { options: ["--marks", "root/.synthetic-marks"] });
  });

  after(tearDown);

  for (const [browser, withPageIn] of BROWSERS) {
    test(`shows the figures of usagelog history for each range and period, in ${browser}`, () =>
      withPageIn(known, async (page) => {
        for (const [range, options] of Object.entries(RANGES).slice(
          browser === "Firefox" ? -1 : 0,
        )) {
          for (const by of ["day", "week", "month"]) {
            // A preset range, such as 4 weeks, covers the same days whether it is drawn by day,
            // week or month.
            const spanned = historyOf(range.includes("..") ? by : "day", options).periods;
            const covered = [spanned[0].from, spanned.at(-1).to];
            const bounds = ["--since", covered[0], "--until", covered[1]];
            const [{ periods }, { periods: days }] = [by, "day"].map((unit) =>
              historyOf(unit, bounds),
            );
            const query = `range=${range}&by=${by}`;
            const split = await printed(page, `#trends/failure-rate?${query}&split=kind&only=mlir`);
            checkPeriods(split[`trends: Each ${by}`], periods, (period) => {
              const [failed, loaded] = ["report_load_failed", "report_loaded"].map((name) =>
                events([period], name, { kind: "mlir" }),
              );
              return [percent(failed, failed + loaded)];
            });
            const cards = await printed(page, `#trends?${query}`);
            assert.deepEqual(datesOf(await textOf(page, ".covers strong")), covered);
            checkPeriods(cards[`trends: Each ${by}`], periods, (p) =>
              [p.visitors, p.engaged_visitors, p.new_visitors, p.visitor_days, p.visits].map(whole),
            );
            checkHeadlines(cards["overview: "], days, { by, periods, from: covered[0] });
            checkTotals(cards, days);
            checkFunnels(cards, days);
            const { cohorts, visitors, returned_visitors: returned } = historyOf(by, bounds);
            checkCohorts(cards["return: Who came back"], cohorts, "returned");
            checkCohorts(cards["return: Who came back and engaged"], cohorts, "engaged");
            assert.deepEqual(
              cards["return: "].rows.slice(0, 3).map(([, value]) => value),
              [whole(visitors), whole(returned), percent(returned, visitors)],
            );
          }
        }
      }));
  }

  test("compares a range with the one before, and the two sides of a mark", () =>
    withPage(known, async (page) => {
      for (const [query, now, earlier] of [
        [`range=${date(72)}..${date(85)}&by=week`, [72, 85], [58, 71]],
        [`range=${date(93)}..${date(93)}&by=month`, [93, 122], [62, 92]],
        [`range=after-${date(65)}`, [65, 92], [37, 64]],
      ]) {
        const { rows } = (await printed(page, `#overview?${query}`))["overview: "];
        const [is, was] = [now, earlier].map(([from, to]) => {
          const { periods } = historyOf("day", ["--since", date(from), "--until", date(to)]);
          const span = { from: periods[0].from, to: periods.at(-1).to };
          return { ...span, opens: events(periods, "view_opened") / dayCount(span) };
        });
        const change = Math.round(100 * (is.opens / was.opens - 1));
        const caption = await textOf(page, ".covers");
        assert.deepEqual(datesOf(caption), [is.from, is.to]);
        assert.deepEqual(datesOf(caption.split("Compared with ")[1]), [was.from, was.to]);
        assert.equal(rows[3].at(-1), `${change > 0 ? "↑" : "↓"} ${Math.abs(change)}%`, query);
      }
    }));

  test("sets joined and unfinished periods apart, and compares no unfinished day", () => {
    const tomorrow = Math.floor((Date.now() - Date.parse(date(0))) / 86400000) + 1;
    const saturday = 7 * Math.floor((tomorrow - 10) / 7);
    const fill = (root) => {
      for (let day = tomorrow - 30; day <= tomorrow; day++) {
        const copies = day === saturday ? 1 : day > tomorrow - 2 ? 50 : 5;
        writeLogs(root, copies, lines(day, ...opens("npe")));
      }
    };
    const range = `${date(tomorrow - 3)}..${date(tomorrow)}`;
    return withPage(`${makeReport(fill)}#trends?range=4w&by=day`, async (page) => {
      assert.equal(await count(page, ".plot .joined"), 1);
      assert.equal(await count(page, ".plot .dashed"), 1);
      const labels = await texts(page, "tbody td:first-child");
      assert.match(labels[0], /\(unfinished\)/);
      assert.equal(labels.filter((label) => label.includes("(joined)")).length, 1);
      const { rows } = (await printed(page, `#overview?range=${range}`))["overview: "];
      // A test that runs over midnight sees one more finished day.
      if (labels[1].includes("unfinished")) assert.equal(rows[3].at(-1), "no change");
    });
  });

  test("sees no growth in a steady site's part months, and says that its events stopped", () => {
    const steady = makeReport((root) => {
      for (let day = 18; day <= 107; day++) writeLogs(root, 5, lines(day, ...opens("graph")));
    });
    return withPage(`${steady}#overview?range=4w&by=month`, async (page) => {
      assert.doesNotMatch(await textOf(page, ".headlines"), /[↑↓]/);
      assert.match(await textOf(page, "#range"), /No event in the week before this report/);
    });
  });

  test("names the release's failures first, and links to their chart", () =>
    withPage(synthetic, async (page) => {
      for (const range of ["", "4w", "all", "after-2026-06-11"]) {
        await page.evaluate((hash) => (location.hash = hash), `overview?range=${range}&by=week`);
        await page.evaluate(() => dispatchEvent(new Event("chosen")));
        const [first] = await inCard(page, "What changed", "li");
        assert.match(
          first,
          /share of (profiler )?loads that fail (with unsupported_version )?rose/,
        );
        assert.equal(first.includes("It turned at Release 0.108"), !range.startsWith("after"));
      }
      await page.click(".changes a:has-text('profiler')");
      await page.waitForSelector("#panel-trends .plot");
      assert.deepEqual(await texts(page, "thead th"), ["Period", "profiler"]);
    }));

  test("has controls that work by keyboard alone, survive a reload and go Back", () =>
    withPage(`${known}#trends`, async (page) => {
      const state = () =>
        page.evaluate(() => {
          const values = [...document.querySelectorAll("main select, main input")].map(
            (one) => `${one.value} ${one.checked}`,
          );
          const pressed = [...document.querySelectorAll("[aria-pressed=true], [aria-sort]")];
          const zoom = document.querySelector(".graph [viewBox]")?.viewBox.baseVal.width.toFixed();
          const main = document.querySelector("main").innerText;
          return JSON.stringify([
            location.hash,
            values,
            pressed.map((one) => one.textContent),
            zoom,
            main,
          ]);
        });
      const steps = [
        ["button", "Quarter", "Enter"],
        ["button", "Dates", "Space"],
        ["button", "Day", "Enter"],
        ["[aria-label='First day']", "", "ArrowUp"],
        ["[aria-label=Measure]", "", "ArrowDown"],
        ["[aria-label=Measure]", "", "f"],
        ["[aria-label=Split]", "", "ArrowDown"],
        ["[aria-label=Value]", "", "ArrowDown"],
        ["[aria-label='Filter by reason_class']", "", "End"],
        ["th button", "Period", "Enter"],
        ["button", "Next", "Enter"],
        ["[type=search]", "", "m", "a", "y"],
        ["[aria-label='Compare at a mark']", "", "ArrowDown"],
        ["[role=tab]", "", "ArrowRight"],
        ["[role=tab]", "", "ArrowRight"],
        ["[role=tab]", "", "ArrowRight"],
        ["[type=checkbox]", "", "Space"],
        ["button", "+", "Enter"],
        [".node", "graph", "Enter"],
        ["[role=tab]", "", "End"],
        ["[role=tab]", "", "ArrowLeft"],
        ["button", "Engaged", "Enter"],
      ];
      const states = [await state()];
      for (const [selector, text, ...keys] of steps) {
        await tabTo(page, selector, text);
        await press(page, ...keys);
        assert.ok(await page.evaluate((css) => document.activeElement.matches(css), selector));
        assert.notEqual(await fragment(page), JSON.parse(states.at(-1))[0], `${selector} ${text}`);
        states.push(await state());
      }
      // Each state includes the earlier choices, so it is enough to reload once on each tab, in its
      // last state.
      let reloaded;
      for (const expected of states.reverse()) {
        if (expected !== states[0]) await page.evaluate(() => history.back());
        await waitUntil(async () => (await state()) === expected, expected);
        const tab = await selectedTab(page);
        if (tab !== reloaded) await page.reload();
        reloaded = tab;
        assert.equal(await state(), expected);
      }
    }));

  test("reads a chart's figures out by keyboard", () =>
    withPage(`${known}#trends/new-visitors?range=all&by=week`, async (page) => {
      await tabTo(page, ".plot");
      await press(page, "Home", "ArrowRight");
      assert.deepEqual(await texts(page, ".readout"), ["9 – 15 Mar 2020 New visitors 32"]);
    }));

  test("shows a mark's label as text, and gives way to the default for a bad range", () =>
    withPage(`${known}#overview?range=all`, async (page) => {
      assert.deepEqual(await texts(page, ".mark-labels a"), [MARKUP, "v2"]);
      await page.click(".mark-labels a");
      await page.waitForSelector(".plot .before");
      assert.ok((await textOf(page, ".covers")).includes(`After ${MARKUP}`));
      assert.equal(await count(page, "img"), 0);
      for (const bad of [
        "x",
        "..",
        "1999-01-01..1999-02-01",
        "2020-05-01..2020-04-01",
        "after-1",
      ]) {
        await printed(
          page,
          `#trends/__proto__?range=${bad}&by=constructor&split=x&periods.page=-9`,
        );
        assert.equal(await textOf(page, ".covers strong"), "3 – 30 Jun 2020");
      }
    }));

  for (const [colorScheme, format] of [
    ["light", "Letter"],
    ["dark", "A4"],
  ]) {
    test(`has no serious accessibility violation in the ${colorScheme} theme`, () =>
      withPage(
        `${known}#paths/graph?range=${date(1)}..${date(120)}&by=month`,
        async (page) => {
          assert.equal(await attribute(page, "html", "data-theme"), colorScheme);
          await page.evaluate(axe.source);
          for (const name of TABS) {
            await openTab(page, name);
            const part = name === TABS[0] ? "html" : PANEL;
            assert.deepEqual(await seriousViolations(page, part), [], name);
          }
          await press(page, "?");
          assert.deepEqual(await seriousViolations(page, "dialog:modal"), []);
        },
        { colorScheme },
      ));

    test(`prints every tab and row on ${format} from the ${colorScheme} theme`, () =>
      withPage(
        `${synthetic}#events/view_opened?range=all&events.search=graph`,
        async (page) => {
          const file = path.join(scratch, "report.pdf");
          await page.pdf({ path: file, format });
          assert.equal(await count(page, "tbody tr"), 1);
          const sheets = wordsOf(file);
          const tops = sheets.map((words) => [...words].sort((a, b) => a.top - b.top)[0].text);
          assert.deepEqual(
            tops.filter((word, n) => TABS.includes(word) && n > 0),
            TABS.slice(1),
          );
          for (const words of sheets) {
            const clash = words.find((a, n) => words.slice(0, n).some((b) => overlap(a, b)));
            assert.equal(clash, undefined);
          }

          const text = String(execFileSync("pdftotext", ["-layout", file, "-"]));
          const squeezed = text.replace(/ +/g, "");
          const cards = await printed(page, await fragment(page));
          // Some cells take several lines, which a PDF's text does not keep together.
          const rows = Object.values(cards).flatMap(({ name, cells }) =>
            cells.map((row) =>
              /^(features|return)/.test(name) || row[0] === "app_start"
                ? [row[0].split(" against")[0]]
                : row,
            ),
          );
          assert.ok(rows.length > 350);
          for (const row of rows) assert.ok(squeezed.includes(row.join("").replace(/ /g, "")), row);
          const tables = text.split("\f").filter((sheet) => / tool=/.test(sheet));
          assert.ok(
            tables.length > 1 && tables.every((sheet) => /Event +Fields +Count/.test(sheet)),
          );
          assert.doesNotMatch(text, /Search|Previous|Export SVG|Quarter|Any event/);

          await page.emulateMedia({ media: "print" });
          const colours = await page.evaluate(() => {
            const { color, backgroundColor } = getComputedStyle(document.body);
            return [color, backgroundColor];
          });
          await page.emulateMedia({ media: null });
          assert.deepEqual(colours, ["rgb(17, 24, 39)", "rgb(255, 255, 255)"]);
        },
        { colorScheme },
      ));
  }
});
