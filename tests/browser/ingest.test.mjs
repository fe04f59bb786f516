// The visualizer's own way of posting, from real Chromium through the shipped nginx files.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, describe, test } from "node:test";

import { launchBrowser, startStack, waitUntil } from "./helpers.mjs";

let browser;

describe("ingest", () => {
  before(async () => {
    browser = await launchBrowser();
  });
  after(() => browser.close());

  async function start(context, settings) {
    const stack = await startStack({ settings });
    const page = await browser.newPage();
    context.after(async () => {
      await page.close();
      await stack.stop();
    });
    return { stack, page, route: `${stack.url}/api/event-log/events?instanceId=7` };
  }

  /** An empty page on another port, which makes it another origin of the same site. */
  async function startOtherOrigin(context) {
    const server = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
    await once(server, "listening");
    context.after(() => {
      server.close();
      server.closeAllConnections();
    });
    return `http://127.0.0.1:${server.address().port}`;
  }

  const opened = (view) => JSON.stringify({ events: [{ event: "view_opened", details: { view } }] });
  const views = (stack) => Object.values(stack.logs()).map((log) => log.map((line) => line.view));

  function post(page, route, body, type = "application/json") {
    return page.evaluate(
      ([url, body, type]) =>
        fetch(url, { method: "POST", credentials: "include", headers: { "Content-Type": type }, body })
          .then((response) => response.headers.get("Usage-Outcome"))
          .catch(() => "blocked"),
      [route, body, type],
    );
  }

  for (const mode of ["own", "flask"]) {
    test(`fetch, and sendBeacon on leaving, land in one log (${mode} cookie)`, async (context) => {
      const { stack, page, route } = await start(context, { USAGE_COOKIE: mode });
      await page.goto(stack.url);
      assert.equal(await post(page, route, opened("graph")), "written");
      assert.equal(await page.evaluate(() => document.cookie), "");

      await page.evaluate(
        ([url, body]) =>
          addEventListener("pagehide", () =>
            navigator.sendBeacon(url, new Blob([body], { type: "application/json" })),
          ),
        [route, opened("tensors")],
      );
      await page.goto(`${stack.url}/session`);
      await waitUntil(() => views(stack).flat().length === 2, "the beacon");
      assert.deepEqual(views(stack), [["graph", "tensors"]]);
    });
  }

  test("an allowed origin posts with its cookie, and no other can post", async (context) => {
    const [allowed, stranger] = [await startOtherOrigin(context), await startOtherOrigin(context)];
    const { stack, page, route } = await start(context, { ALLOWED_ORIGINS: allowed });
    await page.goto(allowed);
    assert.equal(await post(page, route, opened("graph")), "written");
    assert.equal(await post(page, route, opened("npe")), "written");

    await page.goto(stranger);
    assert.equal(await post(page, route, opened("mlir")), "blocked");
    // This type needs no preflight, so the request does arrive.
    assert.equal(await post(page, route, opened("mlir"), "text/plain"), "blocked");
    assert.deepEqual(views(stack), [["graph", "npe"]]);
  });
});
