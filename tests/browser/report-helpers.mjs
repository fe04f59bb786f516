// What the report's tests share: making a report, opening it, and reading it as a person would.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { launchFirefox } from "./firefox.mjs";
import { launchBrowser, PYTHON, SOURCE, USAGELOG } from "./helpers.mjs";

export const TABS = "Overview Trends Features Views Paths Funnels Reports Return Events".split(" ");
export const MARKUP = '</script><!--<script><img src="x" onerror="document.title=1"> & "so on"';
export const PHONE = { width: 360, height: 740 };
export const DESKTOP = { width: 1280, height: 720 };

export let scratch;
let browser, sharedPage, firefox, firefoxPage;
let loads = 0;

export async function setUp() {
  scratch = mkdtempSync(path.join(tmpdir(), "usagelog-"));
  browser = await launchBrowser();
  sharedPage = await browser.newPage();
}

export async function tearDown() {
  await Promise.all([browser?.close(), firefox?.close()]);
  rmSync(scratch, { recursive: true, force: true });
}

/** Day 1 is Sunday, 1 March 2020. */
export const date = (day) => new Date(Date.UTC(2020, 2, day)).toISOString().slice(0, 10);
export const opens = (...views) => views.map((view) => `view_opened view=${view}`);
export const lines = (day, ...events) =>
  events
    .map((event) => `ts=${date(day)}T09:41:27Z schema_version=1 run_id=3fa9c21e event=${event}\n`)
    .join("");

export function writeLogs(root, copies, content) {
  for (let i = 0; i < copies; i++) {
    const directory = path.join(root, randomBytes(16).toString("hex"));
    mkdirSync(directory);
    writeFileSync(path.join(directory, "events.log"), content);
  }
}

/** Gives a `fill` function for makeReport, which runs scripts/synthetic-root. */
export const synthesize =
  (...options) =>
  (root) =>
    execFileSync(PYTHON, [
      path.join(SOURCE, "scripts/synthetic-root"),
      root,
      ...options.map(String),
    ]);

/** Runs usagelog on the root and the schema in a report's directory. */
export function usagelogIn(directory, words, settings = {}) {
  const env = {
    SERVER_MODE: "true",
    USAGE_DIR: path.join(directory, "root"),
    USAGE_SCHEMA: path.join(directory, "events.json"),
    REDIS_URL: `unix://${directory}/no-redis`,
    HOME: directory,
    ...settings,
  };
  const options = { env, cwd: directory, maxBuffer: Infinity };
  return spawnSync(USAGELOG, ["--env-file", "/dev/null", ...words], options);
}

/** Runs usagelog on the root from which a report was made. */
export const usagelogFor = (url, words, hosted = true) =>
  usagelogIn(path.dirname(fileURLToPath(url)), words, { SERVER_MODE: String(hosted) });

/**
 * Fills a new root, runs `usagelog report` on it, and gives the file's URL. With `damage`, it then
 * damages the root and runs the command again.
 */
export function makeReport(fill, settings = {}) {
  const {
    editSchema = () => {},
    hosted = true,
    damage,
    status = 0,
    options = [],
    marks,
  } = settings;
  const directory = mkdtempSync(path.join(scratch, "report-"));
  const [root, schemaFile, output] = ["root", "events.json", "report.html"].map((name) =>
    path.join(directory, name),
  );
  const schema = JSON.parse(readFileSync(path.join(SOURCE, "data/events.json"), "utf8"));
  editSchema(schema);
  writeFileSync(schemaFile, JSON.stringify(schema));
  mkdirSync(root);
  fill(root);
  const url = pathToFileURL(output).href;
  if (marks) writeFileSync(path.join(directory, "marks"), marks);
  const words = ["report", "--output", output, ...options, ...(marks ? ["--marks", "marks"] : [])];
  const run = () => usagelogFor(url, words, hosted);
  if (damage) {
    run();
    damage(root);
  }
  const result = run();
  assert.equal(result.status, status, String(result.stderr));
  return url;
}

/**
 * Runs `use` on a freshly loaded page, and fails on any request beyond the file and any console
 * message. A browser tab costs more than most tests, so all but those with an initScript share one.
 */
export async function withPage(
  url,
  use,
  { initScript, colorScheme = "light", viewport = DESKTOP } = {},
) {
  const page = initScript ? await browser.newPage() : sharedPage;
  const address = new URL(url);
  // A new query forces a reload. Changing only the fragment would keep the last test's page.
  address.search = String(loads++);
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

/** As withPage, for a test that needs only `evaluate` and `click`. */
async function withFirefoxPage(url, use, { viewport = DESKTOP } = {}) {
  firefox ??= await launchFirefox();
  firefoxPage ??= await firefox.newPage();
  const address = new URL(url);
  address.search = String(loads++);
  await firefoxPage.setViewportSize(viewport);
  await firefoxPage.goto(address.href);
  await use(firefoxPage);
  assert.deepEqual(firefoxPage.errors.splice(0), []);
}

export const BROWSERS = [
  ["Chromium", withPage],
  ["Firefox", withFirefoxPage],
];

// These use evaluate, since the first locator on each page loads a large script of Playwright's.
export const PANEL = "[role=tabpanel]:not([hidden])";
export const openTab = (page, name) =>
  page.evaluate((id) => document.getElementById(id).click(), `tab-${name.toLowerCase()}`);
export const attribute = (page, selector, name) =>
  page.evaluate(([css, key]) => document.querySelector(css).getAttribute(key), [selector, name]);
export const textOf = (page, selector) =>
  page.evaluate((css) => document.querySelector(css).innerText, selector);
export const count = (page, selector) =>
  page.evaluate((css) => document.querySelectorAll(css).length, selector);
export const selectedTab = (page) => textOf(page, "[role=tab][aria-selected=true]");
export const fragment = (page) => page.evaluate(() => location.hash);
export const viewBox = async (page) =>
  (await attribute(page, ".graph [role=group]", "viewBox")).split(" ").map(Number);

/** The text of each match in the open tab, or in one card, with its parts set apart by spaces. */
export const texts = (page, selector, title) =>
  page.evaluate(
    ([css, heading]) =>
      [...document.querySelectorAll(css)]
        .filter((one) => !heading || one.closest(".card").querySelector("h2").innerText === heading)
        .map((one) => one.innerText.trim().replace(/\s+/g, " ")),
    [`${PANEL} ${selector}`, title],
  );
export const inCard = (page, title, selector) => texts(page, `.card ${selector}`, title);

export const tabNames = (page) =>
  page.evaluate(() => [...document.querySelectorAll("[role=tab]")].map((one) => one.textContent));

export const show = (page, hash) =>
  page.evaluate((address) => {
    history.replaceState(null, "", address);
    dispatchEvent(new Event("chosen"));
  }, hash);

/**
 * Shows the report at `hash` as it would be printed, with every row of every table. Gives the text
 * of each card, keyed by "tab: title".
 */
export async function printed(page, hash) {
  await show(page, hash);
  const cards = await page.evaluate(() => {
    dispatchEvent(new Event("beforeprint"));
    const all = (root, css) => [...root.querySelectorAll(css)];
    const leaves = (row) =>
      all(row, "*")
        .filter((one) => !one.querySelector(":not(wbr)") && one.textContent)
        .map((one) => one.textContent);
    return all(document, ".card, .headlines").map((card) => ({
      name: `${card.closest("[role=tabpanel]").id.slice(6)}: ${card.querySelector("h2")?.textContent ?? ""}`,
      cells: all(card, "tbody tr").map((row) =>
        all(row, "th, td").map((cell) => cell.textContent.trim()),
      ),
      rows: all(card, ".headline, .bar-row, .funnel li, .percentiles div, .columns li").map(leaves),
    }));
  });
  return Object.fromEntries(cards.map((card) => [card.name, card]));
}

export const whole = (number) => (number === null ? "unknown" : number.toLocaleString("en"));
export const percent = (part, all) =>
  all ? `${((100 * part) / all).toFixed(part % all ? 1 : 0)}%` : "unknown";

/** The dates in a text such as "30 Mar – 5 Apr 2020". */
export function datesOf(text) {
  const [, day, month, year, ...end] = /^(?:(\d+)(?: (\w+))?(?: (\d+))? – )?(\d+) (\w+) (\d+)/.exec(
    text,
  );
  const start = [day ?? end[0], month ?? end[1], year ?? end[2]];
  return [start, end].map((parts) => new Date(`${parts.join(" ")} UTC`).toISOString().slice(0, 10));
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export async function tabTo(page, selector, text = "") {
  const isFocused = ([css, start]) =>
    document.activeElement.matches(css) && document.activeElement.textContent.startsWith(start);
  const isBehind = ([css, start]) => {
    const target = [...document.querySelectorAll(css)].find((one) =>
      one.textContent.startsWith(start),
    );
    return Boolean(
      target.compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING,
    );
  };
  const key = (await page.evaluate(isBehind, [selector, text])) ? "Shift+Tab" : "Tab";
  for (let presses = 0; presses < 40; presses++) {
    if (await page.evaluate(isFocused, [selector, text])) return;
    await press(page, key);
  }
  assert.fail(`Tab never reaches ${selector} ${text}`);
}

export const seriousViolations = (page, selector) =>
  page.evaluate(async (css) => {
    const { violations } = await window.axe.run(css, { resultTypes: ["violations"] });
    return violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  }, selector);

export const rectangles = (page, selector) =>
  page.evaluate(
    (css) => [...document.querySelectorAll(css)].map((one) => one.getBoundingClientRect().toJSON()),
    selector,
  );
export const overlap = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
