// The page that `usagelog report` writes, opened from a file. Its figures over time are tested in
// report-history.test.mjs.

import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";

import { SOURCE } from "./helpers.mjs";
import {
  attribute,
  BROWSERS,
  count,
  DESKTOP,
  fragment,
  inCard,
  lines,
  makeReport,
  MARKUP,
  opens,
  openTab,
  overlap,
  PANEL,
  PHONE,
  press,
  rectangles,
  scratch,
  selectedTab,
  setUp,
  synthesize,
  tabNames,
  TABS,
  tabTo,
  tearDown,
  textOf,
  texts,
  viewBox,
  withPage,
  writeLogs,
} from "./report-helpers.mjs";

let known, synthetic;

/** Twelve visitors: two common kinds and one odd one. */
function fillKnown(root) {
  const loaded = "report_loaded kind=npe source=upload";
  const failed = "report_load_failed kind=npe reason_class=other";
  const engaged = "view_engaged view=operations";
  const tool = "mcp_tool_called tool=top_ops outcome=refused";
  writeLogs(root, 6, lines(1, ...opens("reports"), loaded, ...opens("operations"), engaged));
  writeLogs(root, 5, lines(1, ...opens("reports", "graph", "operations")) + lines(9, failed));
  writeLogs(root, 1, lines(1, ...opens("mlir", "operations")) + lines(3, tool));
}

describe("the report", () => {
  before(async () => {
    await setUp();
    known = makeReport(fillKnown);
    synthetic = makeReport(synthesize("--logs", 300));
  });

  after(tearDown);

  for (const [browser, withPageIn] of BROWSERS) {
    test(`shows the known answers on every tab, in ${browser}`, () =>
      withPageIn(known, async (page) => {
        assert.deepEqual(await texts(page, ".headline strong"), [
          "1.2", // 18 visitor days in 15 days, since joined days run to a Sunday
          "12",
          "18",
          "29",
          "20.7%",
          "6",
          "45.5%",
        ]);
        assert.deepEqual(await inCard(page, "Most used views", "li"), [
          "operations 12 50.0%",
          "reports 11 0%",
          "graph 5 0%",
          "mlir 1 0%",
        ]);
        assert.deepEqual(await texts(page, ".coverage dt + dd"), ["12", "0", "0", "0", "0", "0"]);
        assert.match(
          await textOf(page, "footer"),
          /A visit ends.*usagelog \d.*ttnn-visualizer version 1.*format 1/s,
        );

        await openTab(page, "Views");
        assert.deepEqual((await texts(page, "tbody tr")).slice(0, 5), [
          "operations 12 6 50.0% 12 6",
          "reports 11 0 0% 11 0",
          "graph 5 0 0% 5 0",
          "mlir 1 0 0% 1 0",
          "operation_details 0 0 unknown 0 0",
        ]);

        await openTab(page, "Paths");
        assert.deepEqual(await texts(page, "tbody tr"), [
          "reports operations 6",
          "reports graph 5",
          "Not ranked: these are withheld, and may be large",
          "graph operations withheld",
        ]);
        assert.equal(await count(page, ".step.dashed"), 1);

        await openTab(page, "Reports");
        assert.deepEqual(await texts(page, ".headline strong"), ["11", "6", "5", "45.5%"]);
        assert.equal((await inCard(page, "Loads", "tbody tr"))[0], "npe upload 6 100% 6");
        assert.equal((await inCard(page, "Failures", "tbody tr"))[0], "npe other 5 45.5% 5");
        assert.equal((await inCard(page, "Failures by reason", "li"))[0], "other 5 100%");
        assert.deepEqual(await texts(page, ".stacks .legend > *"), ["upload 6", "other 45.5%"]);

        await openTab(page, "Return");
        assert.deepEqual(await texts(page, ".headline strong"), ["12", "6", "50.0%"]);

        await openTab(page, "Events");
        assert.equal((await texts(page, "tbody tr"))[0], "view_opened view=operations 12 12");
        assert.deepEqual(await texts(page, ".table [role=status]"), [
          `1–25 of ${3 * 3 * 4 + 20 + 30 + 11 + 11 + 60 + 59}`,
        ]);
      }));
  }

  test("has no date, and no tab that needs one, with --no-history", () =>
    withPage(makeReport(fillKnown, { options: ["--no-history"] }), async (page) => {
      assert.equal(await count(page, "[role=tab]"), 6);
      assert.equal(await count(page, "#range *, .time-chart"), 0);
      assert.deepEqual((await texts(page, ".headline strong")).slice(0, 2), ["29", "20.7%"]);
    }));

  test("has tabs, search and help that work by keyboard alone", () =>
    withPage(known, async (page) => {
      await tabTo(page, "#tab-overview");
      for (const name of [...TABS.slice(1), TABS[0]]) {
        await press(page, "ArrowRight");
        assert.equal(await selectedTab(page), name);
        assert.equal(await fragment(page), `#${name.toLowerCase()}`);
        assert.equal(await attribute(page, PANEL, "id"), `panel-${name.toLowerCase()}`);
      }
      await press(page, "End", "ArrowLeft");
      assert.equal(await selectedTab(page), "Return");
      await press(page, "Home", "?");
      assert.equal(await selectedTab(page), "Overview");
      assert.equal(await count(page, "dialog:modal"), 1);
      await press(page, "Escape");
      assert.equal(await count(page, "dialog[open]"), 0);

      await press(page, "/");
      await page.keyboard.type("L1_peak error");
      assert.deepEqual(await texts(page, "tbody tr"), [
        "mcp_tool_called tool=l1_peak outcome=error 0 0",
      ]);
      await press(page, "Escape");
      assert.equal((await texts(page, "tbody tr")).length, 25);
    }));

  test("has tables that sort, filter and page, and keep their state", () =>
    withPage(`${known}#events`, async (page) => {
      await tabTo(page, `${PANEL} select`);
      await press(page, "m");
      assert.equal(await fragment(page), "#events/mcp_tool_called");
      await tabTo(page, "th button", "Fields");
      await press(page, "Enter", "Enter");
      assert.equal(
        (await texts(page, "tbody tr"))[0],
        "mcp_tool_called tool=zone_timings outcome=refused 0 0",
      );
      await tabTo(page, "button", "Next");
      await press(page, "Enter", "Enter");
      await openTab(page, "Views");
      await page.goBack();
      assert.deepEqual(await texts(page, ".table [role=status]"), ["51–60 of 60"]);

      await page.getByLabel("Filter events by outcome").selectOption("refused");
      await page.click("th button:text-is('Count')");
      assert.equal(
        (await texts(page, "tbody tr"))[0],
        "mcp_tool_called tool=top_ops outcome=refused 1 1",
      );
      assert.deepEqual(await texts(page, ".table [role=status]"), ["1–20 of 20"]);
    }));

  test("has a graph that works by keyboard alone", () =>
    withPage(`${known}#paths`, async (page) => {
      const [x, y, width, height] = await viewBox(page);
      await tabTo(page, ".graph [role=group]");
      await press(page, "ArrowRight", "ArrowUp");
      const panned = await viewBox(page);
      assert.ok(panned[0] > x && panned[1] < y && panned[2] === width);
      await press(page, "+", "+");
      const [, , zoomedIn] = await viewBox(page);
      await press(page, "-");
      const [, , zoomedOut] = await viewBox(page);
      assert.ok(zoomedIn < zoomedOut && zoomedOut < width);
      await press(page, "0");
      assert.deepEqual(await viewBox(page), [x, y, width, height]);

      await tabTo(page, ".node[aria-label^=graph]");
      await press(page, "Enter");
      assert.equal(await fragment(page), "#paths/graph");
      assert.deepEqual(await texts(page, ".graph-details li"), [
        "reports 5",
        "operations withheld",
      ]);
      await openTab(page, "Views");
      await press(page, "ArrowRight");
      assert.equal(await fragment(page), "#paths/graph");
      await press(page, "Escape");
      assert.equal(await fragment(page), "#paths");
      assert.equal(await count(page, ".node[aria-pressed=true]"), 0);
    }));

  test("has a graph that pans by dragging and selects by clicking", () =>
    withPage(`${known}#paths`, async (page) => {
      const [x] = await viewBox(page);
      const node = page.locator(".node[aria-label^=graph]");
      await node.hover();
      const box = await node.boundingBox();
      await page.mouse.down();
      await page.mouse.move(box.x + box.width / 2 + 60, box.y + box.height / 2, { steps: 3 });
      await page.mouse.up();
      assert.ok((await viewBox(page))[0] < x);
      assert.match(await fragment(page), /^#paths\?zoom=/);
      await node.click();
      assert.match(await fragment(page), /^#paths\/graph\?zoom=/);
    }));

  test("follows fragment links, and survives bad ones", () =>
    withPage(`${known}#paths/reports`, async (page) => {
      assert.deepEqual(await texts(page, ".graph-details h3"), ["reports"]);
      await openTab(page, "Overview");
      await page.click("a[href='#views/graph']");
      await page.waitForSelector("#panel-views:not([hidden])");
      assert.deepEqual(await texts(page, "tbody tr"), ["graph 5 0 0% 5 0"]);
      for (const [bad, tab] of [
        ["paths/%E0", "paths"],
        ["nowhere", "overview"],
        ["events/__proto__", "events"],
      ]) {
        await page.evaluate((hash) => (location.hash = hash), bad);
        await page.waitForSelector(`#panel-${tab}:not([hidden])`);
      }
      assert.equal((await texts(page, "tbody tr")).length, 25);
    }));

  test("exports the whole graph as an SVG that stands alone", async () => {
    const file = path.join(scratch, "paths.svg");
    let whole;
    await withPage(`${known}#paths`, async (page) => {
      whole = await attribute(page, ".graph [role=group]", "viewBox");
      await page.getByLabel("Zoom in").click();
      await page.focus("button:text-is('Export SVG')");
      const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Enter")]);
      assert.equal(download.suggestedFilename(), "ttnn-visualizer-paths.svg");
      await download.saveAs(file);
    });
    await withPage(pathToFileURL(file).href, async (page) => {
      const { names, strokes, words } = await page.evaluate(() => ({
        names: [...document.querySelectorAll("rect + text")].map((one) => one.textContent),
        words: document.documentElement.textContent,
        strokes: [...document.querySelectorAll("path")].map((one) => getComputedStyle(one).stroke),
      }));
      assert.deepEqual(
        (await attribute(page, "svg", "viewBox")).split(" ", 3),
        whole.split(" ", 3),
      );
      assert.deepEqual(names, ["operations", "reports", "graph", "mlir"]);
      assert.equal(strokes.filter((stroke) => stroke.startsWith("rgb")).length, 3 + 2);
      assert.match(words, /thicker is more often.*Count withheld; it may be large/);
    });
  });

  test("remembers the theme, and applies it before the body exists", () => {
    const initScript = () =>
      new MutationObserver(() => {
        if (document.body) window.firstTheme ??= String(document.documentElement.dataset.theme);
      }).observe(document, { childList: true, subtree: true });
    return withPage(
      known,
      async (page) => {
        await page.click("#dark-theme");
        await page.reload();
        assert.equal(await page.evaluate(() => window.firstTheme), "dark");
      },
      { initScript },
    );
  });

  test("changes theme without local storage", () => {
    const initScript = () =>
      Object.defineProperty(window, "localStorage", {
        get() {
          throw new Error("denied");
        },
      });
    return withPage(
      known,
      async (page) => {
        await page.click("#dark-theme");
        assert.equal(await attribute(page, "html", "data-theme"), "light");
      },
      { initScript, colorScheme: "dark" },
    );
  });

  for (const [n, [browser, withPageIn]] of BROWSERS.entries()) {
    const width = [320, 390][n];
    test(`cuts off no column at ${width} px, or says that it scrolls, in ${browser}`, () =>
      withPageIn(
        `${synthetic}#trends/view_opened?split=view`,
        async (page) => {
          for (const name of TABS) {
            await openTab(page, name);
            const cutOff = await page.evaluate(() =>
              [...document.querySelectorAll("html, .table-scroll, .cohort-scroll, #tabs")]
                .filter((one) => one.scrollWidth > one.clientWidth)
                .filter((one) => !one.previousElementSibling?.innerText.includes("Scroll sideways"))
                .map((one) => one.className || one.tagName),
            );
            assert.deepEqual(cutOff, [], name);
          }
        },
        { viewport: { ...PHONE, width } },
      ));
  }

  test("has all eleven views apart on a phone, and a tapped one in sight with its details", () =>
    withPage(
      `${synthetic}#paths`,
      async (page) => {
        const boxes = await rectangles(page, ".node rect");
        assert.equal(boxes.length, 11);
        assert.ok(boxes.every((a) => a.left >= 0 && a.right <= PHONE.width));
        assert.ok(!boxes.some((a) => boxes.some((b) => a !== b && overlap(a, b))));
        for (const name of ["mcp", "graph", "buffers"]) {
          await page.click(`.node[aria-label^=${name}]`);
          const [box, details] = await rectangles(page, ".node[aria-pressed=true], .graph-details");
          assert.ok(box.top >= 0 && box.bottom <= details.top, name);
          assert.ok(details.bottom <= PHONE.height + 1 && details.height > 100, name);
          await page.click(".graph-details .close");
        }
      },
      { viewport: PHONE },
    ));

  for (const [screen, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    test(`passes no arrow behind a box, and covers no count, on a ${screen}`, () => {
      const { events } = JSON.parse(readFileSync(path.join(SOURCE, "data/events.json")));
      const everyView = events.view_opened.fields.view.values;
      const fill = (root) => {
        const pairs = everyView.flatMap((from) => everyView.flatMap((to) => [from, to]));
        writeLogs(root, 5, lines(1, ...opens(...pairs)));
      };
      return withPage(
        `${makeReport(fill)}#paths/graph?show=all`,
        async (page) => {
          const behind = await page.evaluate(() => {
            const boxes = [...document.querySelectorAll(".node rect")].map((one) => one.getBBox());
            const isInBox = ([x, y]) =>
              boxes.some((b) => x > b.x && x < b.x + b.width && y > b.y && y < b.y + b.height);
            return [...document.querySelectorAll(".step")].map((step) => {
              const points = step.querySelector("path").getAttribute("d").slice(1).split(" ");
              return points.some((point) => isInBox(point.split(",").map(Number)));
            });
          });
          assert.deepEqual(behind, Array(11 * 10).fill(false));
          const boxes = await rectangles(page, ".node rect");
          const counts = await rectangles(page, ".count.incoming, .count.outgoing");
          assert.equal(counts.length, 20);
          assert.ok(!counts.some((label) => boxes.some((box) => overlap(label, box))));
        },
        { viewport },
      );
    });
  }

  test("sets withheld figures apart, unranked and with no bar, and says that they may be large", () =>
    withPage(`${known}#paths?steps.sort=Times`, async (page) => {
      assert.deepEqual(await texts(page, "tbody td:last-child"), [
        "5",
        "6",
        "Not ranked: these are withheld, and may be large",
        "withheld",
      ]);
      await page.click(".node[aria-label^=graph]");
      assert.deepEqual(await texts(page, ".unranked li"), ["operations withheld"]);
      assert.equal(await count(page, ".unranked i"), 0);
      assert.match(await textOf(page, "footer"), /withheld.*may be large/);
      await openTab(page, "Overview");
      assert.deepEqual(await texts(page, ".apart"), ["1 more is withheld, and may be large."]);
    }));

  test("keeps both tables of Reports on one kind, through a reload and Back", () =>
    withPage(`${known}#reports`, async (page) => {
      const kinds = async () => [...new Set(await texts(page, "tbody td:first-child"))];
      await page.getByLabel("Filter failures by kind").selectOption("mlir");
      await page.getByLabel("Filter failures by reason").selectOption("other");
      await page.reload();
      assert.deepEqual(await kinds(), ["mlir"]);
      assert.deepEqual(await inCard(page, "Failures", "tbody tr"), ["mlir other 0 unknown 0"]);
      await page.goBack();
      await page.goBack();
      await page.waitForFunction(() => document.querySelectorAll("tbody tr").length === 45);
    }));

  test("keeps a table's counts and the graph's arrows in sight on a phone", () => {
    const visit = lines(1, ...opens("npe", "graph", "npe", "mlir", "graph"));
    const fill = (root) => writeLogs(root, 5, visit);
    return withPage(
      `${makeReport(fill)}#events`,
      async (page) => {
        const overflow = await page.evaluate(() => {
          const table = document.querySelector("#panel-events .table-scroll");
          return table.scrollWidth - table.clientWidth;
        });
        await openTab(page, "Paths");
        const lengths = await page.evaluate(() =>
          [...document.querySelectorAll(".step path")].map((shaft) => shaft.getTotalLength()),
        );
        const visible = lengths.filter((length) => length > 15).length;
        assert.deepEqual({ overflow, visible }, { overflow: 0, visible: 4 });
      },
      { viewport: PHONE },
    );
  });

  test("shows a new event with no change, and its description as text", () => {
    const editSchema = ({ events }) => {
      const fields = { constructor: { description: MARKUP, values: ["__proto__", "b"] } };
      events.playback = { origin: "client", description: MARKUP, fields };
    };
    const fill = (root) => writeLogs(root, 2, lines(1, "playback constructor=__proto__"));
    return withPage(`${makeReport(fill, { editSchema })}#events/playback`, async (page) => {
      assert.equal((await inCard(page, "Events", "li"))[0], "playback 2");
      assert.deepEqual(await inCard(page, "playback", "p"), [MARKUP]);
      assert.deepEqual(await texts(page, ".field-notes li"), [`constructor: ${MARKUP}`]);
      assert.deepEqual(await texts(page, "tbody tr"), [
        "playback constructor=__proto__ 2",
        "playback constructor=b 0",
      ]);
      assert.equal(await count(page, "img"), 0);
    });
  });

  test("draws only the most opened of very many views, and lists all their steps", () => {
    const views = Array.from({ length: 50 }, (_, index) => `v${index}`);
    const editSchema = ({ events }) => events.view_opened.fields.view.values.push(...views);
    const fill = (root) => writeLogs(root, 5, lines(1, ...opens(...views, "v49")));
    return withPage(`${makeReport(fill, { editSchema })}#paths`, async (page) => {
      assert.equal(await count(page, ".node"), 40);
      assert.equal(await count(page, ".node[aria-label^=v49]"), 1);
      assert.match((await texts(page, ".notice"))[0], /40 most opened views/);
      assert.deepEqual(await texts(page, ".table [role=status]"), ["1–25 of 49"]);
      await openTab(page, "Events");
      assert.match(await textOf(page, "main"), /the 20 most frequent of 61 values/);
      await openTab(page, "Views");
      assert.match(await textOf(page, "main"), /The 12 most opened of 61 views/);
    });
  });

  const summary = "ts=2026-03-01T09:41:27Z event=view_opened schema_version=1 view=npe count=3\n";
  const shortfalls = {
    "no data": [() => {}, {}, "Overview", /No events have been recorded yet/],
    "damaged logs": [
      (root) => writeLogs(root, 2, "garbage\n"),
      {},
      "Views",
      /No line could be counted. 2 malformed lines could not be counted/,
    ],
    "three visitors": [
      (root) => writeLogs(root, 3, lines(1, ...opens("npe", "graph"))),
      {},
      "Trends",
      /Dates are shown once there are 5/s,
    ],
    "only unfinished lines": [
      (root) => writeLogs(root, 2, summary.trim()),
      {},
      "Overview",
      /No line could be counted. 2 unfinished lines, with no line end/,
    ],
    "more engagements than opens": [
      (root) =>
        writeLogs(root, 5, lines(1, ...opens("npe"), ...Array(4).fill("view_engaged view=npe"))),
      {},
      "Views",
      /More engagements than opens. This is so for npe.*npe\s+5\s+20\s+>100%/s,
    ],
    "compacted logs": [
      (root) => writeLogs(root, 2, summary),
      {},
      "Paths",
      /no order, so their steps are missing/,
    ],
    "no root": [
      (root) => rmSync(root, { recursive: true }),
      { status: 66 },
      "Overview",
      /No figures.*is missing.*unknown/s,
    ],
    "a ledger that was damaged since the last run": [
      fillKnown,
      { damage: (root) => writeFileSync(path.join(root, "ledger"), "damaged"), status: 65 },
      "Overview",
      /Out of date.*ledger.*NEW VISITORS\s+12/s,
    ],
    "a local install": [
      (root) => writeFileSync(path.join(root, "events.log"), summary),
      { hosted: false },
      "Views",
      /Visits are unknown for this range/,
    ],
  };
  for (const [name, [fill, options, tab, reason]] of Object.entries(shortfalls)) {
    test(`opens with ${name}, and says why a figure is missing`, () =>
      withPage(makeReport(fill, options), async (page) => {
        const tabs = await tabNames(page);
        for (const each of [...tabs, tab]) {
          await openTab(page, each);
          assert.doesNotMatch(await textOf(page, "main"), /NaN|undefined|null|Infinity/);
        }
        assert.match(await textOf(page, "main"), reason);
      }));
  }
});
