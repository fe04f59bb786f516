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
    return { stack, page, route: `${stack.url}/api/event-log/events` };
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

  // The visualizer's src/functions/recordEvent.ts posts through axios, which uses XMLHttpRequest and
  // adds an instanceId. A page that is hidden or left sends a beacon instead, with no query.
  const postAsAxios = (page, route, body) =>
    page.evaluate(
      ([url, body]) =>
        new Promise((resolve) => {
          const request = new XMLHttpRequest();
          request.open("POST", `${url}?instanceId=7`);
          request.setRequestHeader("Accept", "application/json, text/plain, */*");
          request.setRequestHeader("Content-Type", "application/json");
          request.onloadend = () => resolve(request.status);
          request.send(body);
        }),
      [route, body],
    );

  async function leaveWithBeacon(page, route, body) {
    await page.evaluate(
      ([url, body]) =>
        addEventListener("pagehide", () =>
          navigator.sendBeacon(url, new Blob([body], { type: "application/json" })),
        ),
      [route, body],
    );
    await page.reload();
  }

  for (const [mode, name] of [["own", "event-log/events"], ["flask", "usage"]]) {
    test(`posts and beacons to api/${name} land in one log (${mode} cookie)`, async (context) => {
      const { stack, page } = await start(context, { USAGE_COOKIE: mode });
      const route = `/api/${name}`;
      await page.goto(stack.url);
      // A newcomer's first request may be a beacon. Its answer must set the cookie, though the page
      // has gone by then.
      await leaveWithBeacon(page, route, opened("reports"));
      await waitUntil(async () => (await page.context().cookies()).length > 0, "the cookie");
      assert.equal(await postAsAxios(page, route, opened("graph")), 204);
      assert.equal(await page.evaluate(() => document.cookie), "");
      await leaveWithBeacon(page, route, opened("tensors"));
      await waitUntil(() => views(stack).flat().length === 3, "the beacon");
      assert.deepEqual(views(stack), [["reports", "graph", "tensors"]]);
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
