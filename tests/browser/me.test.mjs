// The visitor's page in real Chromium, with JavaScript off, through the shipped nginx files.
// With SCREENSHOTS naming a directory, it saves the page there in each theme and width.

import assert from "node:assert/strict";
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { after, before, describe, test } from "node:test";

import axe from "axe-core";

import { launchBrowser, startStack } from "./helpers.mjs";

const BASE_PATH = "/tools/visualizer/";
const opened = (view) => ({ event: "view_opened", details: { view } });
const VISIT = [
  opened("reports"),
  { event: "report_load_failed", details: { kind: "profiler", reason_class: "too_large" } },
  { event: "report_loaded", details: { kind: "performance", source: "upload" } },
  ...["operations", "operation_details", "tensors", "operations", "graph"].map(opened),
  { event: "view_engaged", details: { view: "graph" } },
];

let browser;

describe("the visitor's page", () => {
  before(async () => {
    browser = await launchBrowser();
  });
  after(() => browser.close());

  async function start(context, { settings, pages, ...options }) {
    const stack = await startStack({ settings: { BASE_PATH, ...settings }, pages });
    const profile = await browser.newContext(options);
    context.after(async () => {
      await profile.close();
      await stack.stop();
    });
    const routes = `${stack.url}${BASE_PATH}api/event-log`;
    // These requests share the browser's cookies.
    const post = async (events) =>
      (await profile.request.post(`${routes}/events`, { data: { events } })).headers()["usage-outcome"];
    return { stack, profile, post, page: await profile.newPage(), me: `${routes}/me` };
  }

  async function press(page, name) {
    const loaded = page.waitForEvent("load");
    await page.getByRole("button", { name }).click();
    await loaded;
  }

  const idsIn = (stack) => Object.keys(stack.logs()).filter((name) => !name.startsWith("."));
  const textOf = async (page, css) => (await page.locator(css).innerText()).replace(/\s+/g, " ");

  for (const mode of ["own", "flask"]) {
    test(`a visitor sees, downloads, erases, stops and resumes in ${mode} mode`, async (context) => {
      const { stack, profile, post, page, me } = await start(context, {
        settings: { USAGE_COOKIE: mode },
        javaScriptEnabled: false,
      });
      await profile.request.post(`${stack.url}/session`, { data: { uploads: ["mine"] } });
      assert.equal(await post(VISIT), "written");
      const [old] = Object.keys(stack.logs());

      await page.goto(me);
      assert.match(await textOf(page, "#status"), /Recording is on/);
      assert.match(await textOf(page, "#totals"), /A view was opened\. .* operations 2 reports 1 .* 6/);
      assert.match(await textOf(page, "#latest"), /A report was loaded\. performance · upload/);
      assert.ok(!(await page.content()).includes(old));

      const download = page.waitForEvent("download");
      await page.getByRole("link", { name: "Download my record" }).click();
      assert.deepEqual(
        readFileSync(await (await download).path()),
        readFileSync(path.join(stack.root, old, "events.log")),
      );

      await page.getByText("Erase my record").click();
      assert.equal(idsIn(stack).length, 1, "it asks first");
      await press(page, "Yes, erase");
      assert.match(await textOf(page, "#erased"), /has been erased It had 9 entries/);
      assert.equal(page.url(), me);
      assert.match(await textOf(page, "#record"), /no record of this browser/);
      assert.deepEqual(idsIn(stack), []);

      await press(page, "Stop recording");
      assert.match(await textOf(page, "#status"), /Recording is off/);
      assert.equal(await post(VISIT), "opted_out");
      const stop = (await profile.cookies()).find(({ name }) => name === "usage_log_stop");
      assert.equal(Math.round((stop.expires - Date.now() / 1000) / 86400), 400);

      await press(page, "Resume recording");
      assert.equal(await post([opened("npe")]), "written");
      await page.reload();
      assert.match(await textOf(page, "#totals"), /How often A view was opened\. npe 1 1$/);
      assert.equal(idsIn(stack).length, 1);
      assert.ok(!(old in stack.logs()));
      const session = await (await profile.request.get(`${stack.url}/session`)).json();
      assert.deepEqual(session.uploads, ["mine"]);
    });
  }

  test("another origin of the same site can neither post to it nor frame it", async (context) => {
    const { stack, post, page, me } = await start(context, { javaScriptEnabled: false });
    const forms = ["erase", "stop"].map(
      (action) => `<form method="post" action="${me}/${action}"><button>${action}</button></form>`,
    );
    const server = createServer((_, response) =>
      response.setHeader("Content-Type", "text/html").end(`${forms}<iframe src="${me}"></iframe>`),
    ).listen(0, "127.0.0.1");
    await once(server, "listening");
    context.after(() => {
      server.close();
      server.closeAllConnections();
    });
    await post(VISIT);

    for (const action of ["erase", "stop"]) {
      await page.goto(`http://127.0.0.1:${server.address().port}`);
      assert.equal(await page.frameLocator("iframe").locator("#status").count(), 0);
      await press(page, action);
      assert.match(await textOf(page, "main"), /Nothing was changed/);
    }
    assert.equal(await post(VISIT), "written");
    assert.deepEqual(Object.values(stack.logs()).map((log) => log.length), [2 * VISIT.length]);
  });

  test("it is accessible and fits, in both themes and on a phone", async (context) => {
    const { stack, post, page, me } = await start(context, {});
    const backgrounds = new Set();

    async function inspect(name) {
      await page.evaluate(axe.source);
      for (const colorScheme of ["light", "dark"]) {
        for (const width of [1200, 340]) {
          await page.emulateMedia({ colorScheme });
          await page.setViewportSize({ width, height: 800 });
          const label = `${name}-${colorScheme}-${width}`;
          const found = await page.evaluate(async () => ({
            violations: (await window.axe.run()).violations.map(({ id }) => id),
            width: document.documentElement.scrollWidth,
          }));
          assert.deepEqual(found, { violations: [], width }, label);
          backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
          if (process.env.SCREENSHOTS)
            await page.screenshot({ path: `${process.env.SCREENSHOTS}/${label}.png`, fullPage: true });
        }
      }
    }

    await page.goto(`${me}/events.log`);
    await inspect("notice");
    await page.getByRole("link", { name: "See your record" }).click();
    await press(page, "Stop recording");
    await inspect("stopped");
    await press(page, "Resume recording");
    await post(VISIT);
    const markup = `<img src=x onerror=alert(1)>${"w".repeat(90)}`;
    appendFileSync(path.join(stack.root, Object.keys(stack.logs())[0], "events.log"), `${markup}\n`);
    await page.reload();
    assert.equal(await textOf(page, "#latest code"), markup);
    await page.getByText("Erase my record").click();
    await inspect("full");
    await press(page, "Yes, erase");
    await inspect("erased");
    assert.equal(backgrounds.size, 2);
  });
});
