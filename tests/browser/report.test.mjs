// The page that `usagelog report` writes, opened from a file.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";

import axe from "axe-core";

import { launchBrowser, PYTHON, SOURCE, USAGELOG } from "./helpers.mjs";

const TABS = ["Overview", "Views", "Paths", "Reports", "Return", "Events"];
const MARKUP = '</script><!--<script><img src="x" onerror="document.title=1"> & "so on"';
const PHONE = { width: 360, height: 740 };
const DESKTOP = { width: 1280, height: 720 };

let scratch, browser, sharedPage, known, synthetic;
let loads = 0;

const opens = (...views) => views.map((view) => `view_opened view=${view}`);
const lines = (day, ...events) =>
  events
    .map(
      (event) => `ts=2026-03-0${day}T09:41:27Z schema_version=1 run_id=3fa9c21e event=${event}\n`,
    )
    .join("");

function writeLogs(root, copies, content) {
  for (let i = 0; i < copies; i++) {
    const directory = path.join(root, randomBytes(16).toString("hex"));
    mkdirSync(directory);
    writeFileSync(path.join(directory, "events.log"), content);
  }
}

/** Twelve sessions: two common kinds and one odd one. */
function fillKnown(root) {
  const loaded = "report_loaded kind=npe source=upload";
  const failed = "report_load_failed kind=npe reason_class=other";
  const engaged = "view_engaged view=operations";
  const tool = "mcp_tool_called tool=top_ops outcome=refused";
  writeLogs(root, 6, lines(1, ...opens("reports"), loaded, ...opens("operations"), engaged));
  writeLogs(
    root,
    5,
    lines(1, ...opens("reports", "graph"), failed) + lines(9, ...opens("operations")),
  );
  writeLogs(
    root,
    1,
    lines(1, ...opens("mlir")) + lines(2, ...opens("operations")) + lines(3, tool),
  );
}

/** Runs the command on a new root, and again after any `damage`. Gives the file's URL. */
function makeReport(fill, { editSchema = () => {}, hosted = true, damage, status = 0 } = {}) {
  const directory = mkdtempSync(path.join(scratch, "report-"));
  const [root, schemaFile, output] = ["root", "events.json", "report.html"].map((name) =>
    path.join(directory, name),
  );
  const schema = JSON.parse(readFileSync(path.join(SOURCE, "data/events.json"), "utf8"));
  editSchema(schema);
  writeFileSync(schemaFile, JSON.stringify(schema));
  mkdirSync(root);
  fill(root);
  const env = {
    SERVER_MODE: String(hosted),
    USAGE_DIR: root,
    USAGE_SCHEMA: schemaFile,
    HOME: directory,
  };
  const run = () =>
    spawnSync(USAGELOG, ["--env-file", "/dev/null", "report", "--output", output], { env });
  if (damage) {
    run();
    damage(root);
  }
  const result = run();
  assert.equal(result.status, status, String(result.stderr));
  return pathToFileURL(output).href;
}

/**
 * Runs `use` on a freshly loaded page, and fails on any request beyond the file and any console
 * message. A browser tab costs more than most tests, so all but those with an initScript share one.
 */
async function withPage(url, use, { initScript, colorScheme = "light", viewport = DESKTOP } = {}) {
  const page = initScript ? await browser.newPage() : sharedPage;
  const address = new URL(url);
  address.search = String(loads++); // or a change of fragment would keep the last test's page
  const complaints = [];
  page.on("request", (request) => {
    if (new URL(request.url()).pathname !== address.pathname) complaints.push(request.url());
  });
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(String(error)));
  try {
    if (initScript) await page.addInitScript(initScript);
    await Promise.all([page.emulateMedia({ colorScheme }), page.setViewportSize(viewport)]);
    await page.goto(address.href);
    await use(page);
    assert.deepEqual(complaints, []);
  } finally {
    for (const event of ["request", "console", "pageerror"]) page.removeAllListeners(event);
    if (initScript) await page.close();
  }
}

// These use evaluate, since the first locator on each page loads a large script of Playwright's.
const PANEL = "[role=tabpanel]:not([hidden])";
const openTab = (page, name) =>
  page.evaluate((id) => document.getElementById(id).click(), `tab-${name.toLowerCase()}`);
const attribute = (page, selector, name) =>
  page.evaluate(([css, key]) => document.querySelector(css).getAttribute(key), [selector, name]);
const textOf = (page, selector) =>
  page.evaluate((css) => document.querySelector(css).innerText, selector);
const count = (page, selector) =>
  page.evaluate((css) => document.querySelectorAll(css).length, selector);
const selectedTab = (page) => textOf(page, "[role=tab][aria-selected=true]");
const fragment = (page) => page.evaluate(() => location.hash);
const viewBox = async (page) =>
  (await attribute(page, ".graph svg", "viewBox")).split(" ").map(Number);

/** The text of each match in the open tab, or in one card, with its parts set apart by spaces. */
const texts = (page, selector, title) =>
  page.evaluate(
    ([css, heading]) =>
      [...document.querySelectorAll(css)]
        .filter((one) => !heading || one.closest(".card").querySelector("h2").innerText === heading)
        .map((one) => one.innerText.trim().replace(/\s+/g, " ")),
    [`${PANEL} ${selector}`, title],
  );
const inCard = (page, title, selector) => texts(page, `.card ${selector}`, title);

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

async function tabTo(page, selector, text = "") {
  const isFocused = ([css, start]) =>
    document.activeElement.matches(css) && document.activeElement.textContent.startsWith(start);
  for (let presses = 0; presses < 40; presses++) {
    await press(page, "Tab");
    if (await page.evaluate(isFocused, [selector, text])) return;
  }
  assert.fail(`Tab never reaches ${selector} ${text}`);
}

const seriousViolations = (page, selector) =>
  page.evaluate(async (css) => {
    const { violations } = await window.axe.run(css, { resultTypes: ["violations"] });
    return violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  }, selector);

describe("the report", () => {
  before(async () => {
    scratch = mkdtempSync(path.join(tmpdir(), "usagelog-"));
    browser = await launchBrowser();
    sharedPage = await browser.newPage();
    known = makeReport(fillKnown);
    synthetic = makeReport((root) =>
      execFileSync(PYTHON, [path.join(SOURCE, "scripts/synthetic-root"), root, "--logs", "300"]),
    );
  });

  after(async () => {
    await browser?.close();
    rmSync(scratch, { recursive: true, force: true });
  });

  test("shows the known answers on every tab", () =>
    withPage(known, async (page) => {
      assert.deepEqual(await texts(page, ".headline strong"), [
        "12",
        "50.0%",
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
        /A session is a log.*usagelog \d.*ttnn-visualizer version 1.*format 1/s,
      );

      await openTab(page, "Views");
      assert.deepEqual((await texts(page, "tbody tr")).slice(0, 5), [
        "operations 12 6 50.0% 12",
        "reports 11 0 0% withheld",
        "graph 5 0 0% 5",
        "mlir 1 0 0% withheld",
        "operation_details 0 0 unknown 0",
      ]);

      await openTab(page, "Paths");
      assert.deepEqual(await texts(page, "tbody tr"), [
        "reports operations 6",
        "reports graph 5",
        "graph operations withheld",
      ]);
      assert.equal(await count(page, ".step.dashed"), 1);

      await openTab(page, "Reports");
      assert.deepEqual(await texts(page, ".headline strong"), ["11", "6", "5", "45.5%"]);
      assert.equal((await inCard(page, "Loads", "tbody tr"))[0], "npe upload 6 100%");
      assert.equal((await inCard(page, "Failures", "tbody tr"))[0], "npe other 5 45.5%");

      await openTab(page, "Return");
      assert.deepEqual(await texts(page, ".columns li"), [
        "1 day 6",
        "2 days withheld",
        "3–5 days withheld",
        "6 or more days withheld",
      ]);
      assert.match((await texts(page, ".notice"))[0], /Together they hold 6 sessions/);

      await openTab(page, "Events");
      assert.equal((await texts(page, "tbody tr"))[0], "view_opened view=operations 12");
      assert.deepEqual(await texts(page, "[role=status]"), [
        `1–25 of ${3 * 3 * 4 + 20 + 30 + 11 + 11 + 45}`,
      ]);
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
        "mcp_tool_called tool=l1_peak outcome=error 0",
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
        "mcp_tool_called tool=zone_timings outcome=refused 0",
      );
      await tabTo(page, "button", "Next");
      await press(page, "Enter", "Enter");
      await openTab(page, "Views");
      await page.goBack();
      assert.deepEqual(await texts(page, "[role=status]"), ["26–45 of 45"]);

      await page.getByLabel("Filter by outcome").selectOption("refused");
      await page.click("th button:text-is('Count')");
      assert.equal(
        (await texts(page, "tbody tr"))[0],
        "mcp_tool_called tool=top_ops outcome=refused 1",
      );
      assert.deepEqual(await texts(page, "[role=status]"), ["1–15 of 15"]);
    }));

  test("has a graph that works by keyboard alone", () =>
    withPage(`${known}#paths`, async (page) => {
      const [x, y, width, height] = await viewBox(page);
      await tabTo(page, ".graph svg");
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
      assert.equal(await fragment(page), "#paths");
      await node.click();
      assert.equal(await fragment(page), "#paths/graph");
    }));

  test("follows fragment links, and survives bad ones", () =>
    withPage(`${known}#paths/reports`, async (page) => {
      assert.deepEqual(await texts(page, ".graph-details h3"), ["reports"]);
      await openTab(page, "Overview");
      await page.click("a[href='#views/graph']");
      await page.waitForSelector("#panel-views:not([hidden])");
      assert.deepEqual(await texts(page, "tbody tr"), ["graph 5 0 0% 5"]);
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
      whole = await attribute(page, ".graph svg", "viewBox");
      await page.getByLabel("Zoom in").click();
      await page.focus("button:text-is('Export SVG')");
      const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Enter")]);
      assert.equal(download.suggestedFilename(), "ttnn-visualizer-paths.svg");
      await download.saveAs(file);
    });
    await withPage(pathToFileURL(file).href, async (page) => {
      const { names, strokes } = await page.evaluate(() => ({
        names: [...document.querySelectorAll("rect + text")].map((one) => one.textContent),
        strokes: [...document.querySelectorAll("path")].map((one) => getComputedStyle(one).stroke),
      }));
      assert.equal(await attribute(page, "svg", "viewBox"), whole);
      assert.deepEqual(names, ["operations", "reports", "graph", "mlir"]);
      assert.equal(strokes.filter((stroke) => stroke.startsWith("rgb")).length, 3);
    });
  });

  for (const colorScheme of ["light", "dark"]) {
    test(`has no serious accessibility violation in the ${colorScheme} theme`, () =>
      withPage(
        `${known}#paths/graph`,
        async (page) => {
          assert.equal(await attribute(page, "html", "data-theme"), colorScheme);
          await page.evaluate(axe.source);
          for (const name of TABS) await openTab(page, name);
          // One run over all the panels costs far less than one for each.
          await page.evaluate(() => {
            for (const panel of document.querySelectorAll("[role=tabpanel]")) panel.hidden = false;
          });
          assert.deepEqual(await seriousViolations(page, "html"), []);
          await press(page, "?");
          assert.deepEqual(await seriousViolations(page, "dialog:modal"), []);
        },
        { colorScheme },
      ));
  }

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

  test("fits a phone, with all eleven views apart in the graph", () =>
    withPage(
      synthetic,
      async (page) => {
        for (const name of TABS) {
          await openTab(page, name);
          assert.equal(
            await page.evaluate(() => document.documentElement.scrollWidth),
            PHONE.width,
            name,
          );
        }
        await openTab(page, "Paths");
        const boxes = await page.evaluate(() =>
          [...document.querySelectorAll(".node rect")].map((one) => one.getBoundingClientRect()),
        );
        const overlap = (a, b) =>
          a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        assert.equal(boxes.length, 11);
        assert.ok(
          boxes.every(
            (a) => a.left >= 0 && a.right <= PHONE.width && !boxes.some((b) => overlap(a, b)),
          ),
        );
      },
      { viewport: PHONE },
    ));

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
    const editSchema = ({ events }) => (events.view_opened.fields.view.values = views);
    const fill = (root) => writeLogs(root, 5, lines(1, ...opens(...views, "v49")));
    return withPage(`${makeReport(fill, { editSchema })}#paths`, async (page) => {
      assert.equal(await count(page, ".node"), 40);
      assert.equal(await count(page, ".node[aria-label^=v49]"), 1);
      assert.match((await texts(page, ".notice"))[0], /40 most opened views/);
      assert.deepEqual(await texts(page, "[role=status]"), ["1–25 of 49"]);
    });
  });

  const summary = "ts=2026-03-01T09:41:27Z event=view_opened schema_version=1 view=npe count=3\n";
  const shortfalls = {
    "no data": [() => {}, {}, "Overview", /No events have been recorded yet/],
    "damaged logs": [
      (root) => writeLogs(root, 2, "garbage\n"),
      {},
      "Views",
      /2 malformed lines could not be counted/,
    ],
    "compacted logs": [
      (root) => writeLogs(root, 2, summary),
      {},
      "Paths",
      /no order, so steps are missing from 2 sessions/,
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
      /Out of date.*ledger.*SESSIONS\s+12/s,
    ],
    "a view that was reclaimed before the schema had it": [
      (root) => {
        writeLogs(root, 5, lines(1, ...opens("npe", "later")));
        execFileSync(USAGELOG, ["--env-file", "/dev/null", "reclaim", "--idle", "0s"], {
          env: { SERVER_MODE: "true", USAGE_DIR: root, HOME: root, REDIS_URL: `unix://${root}` },
        });
      },
      { editSchema: ({ events }) => events.view_opened.fields.view.values.push("later") },
      "Views",
      /Unknown if.*reclaimed.*later\s+5\s+0\s+0%\s+unknown/s,
    ],
    "no declared tabs": [
      fillKnown,
      { editSchema: (schema) => delete schema.report },
      "Reports",
      /The schema does not say/,
    ],
    "a local install": [
      (root) => writeFileSync(path.join(root, "events.log"), summary),
      { hosted: false },
      "Views",
      /there is no reach/,
    ],
  };
  for (const [name, [fill, options, tab, reason]] of Object.entries(shortfalls)) {
    test(`opens with ${name}, and says why a figure is missing`, () =>
      withPage(makeReport(fill, options), async (page) => {
        for (const each of [...TABS, tab]) {
          await openTab(page, each);
          assert.doesNotMatch(await textOf(page, "main"), /NaN|undefined|null|Infinity/);
        }
        assert.match(await textOf(page, "main"), reason);
      }));
  }
});
