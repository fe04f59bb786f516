// The browser client, case by case: real Chromium on a stopped clock, and a scripted server.
/* global usage, record, openView, sent, outcomes, enterCache, leaveCache */

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { after, before, describe, test } from "node:test";

import { launchBrowser, SOURCE, waitUntil } from "./helpers.mjs";

const START = new Date("2026-01-01T00:00:00Z");
const FILES = {
  "/": ["text/html", "tests/browser/client/index.html"],
  "/usagelog-client.js": ["text/javascript", "src/browser/usagelog-client.js"],
};
const answer = (status, outcome, retryAfter) => (response) => {
  if (retryAfter) response.setHeader("Retry-After", retryAfter);
  response.writeHead(status, { "Usage-Outcome": outcome }).end();
};
const written = answer(204, "written");
const writtenWithCookie = (cookie) => (response) =>
  written(response.setHeader("Usage-Cookie", cookie));

let browser, context, page, server, url;
/** What the server got, and its answers to the next requests. After those it says "written". */
let received, script;

async function serve(request, response) {
  if (request.method === "POST") {
    received.push({ type: request.headers["content-type"], ...(await json(request)) });
    return (script.shift() ?? written)(response);
  }
  const [type, file] = FILES[request.url];
  response.writeHead(200, { "Content-Type": type }).end(readFileSync(`${SOURCE}/${file}`));
}

describe("the client", () => {
  before(async () => {
    server = createServer(serve).listen(0, "127.0.0.1");
    await once(server, "listening");
    url = `http://127.0.0.1:${server.address().port}/`;
    browser = await launchBrowser();
    context = await browser.newContext({ hasTouch: true });
    await context.clock.install({ time: START - 60_000 });
    await context.clock.pauseAt(START);
    page = await context.newPage();
    await page.goto(url);
  });

  after(async () => {
    await browser?.close();
    server.closeAllConnections();
    server.close();
  });

  /** A newcomer's test on a freshly loaded page, into which nothing may be thrown. */
  function scenario(name, body) {
    test(name, async () => {
      const errors = [];
      await page.reload();
      await context.clearCookies();
      await run(() => localStorage.clear());
      [received, script] = [[], []];
      page.removeAllListeners("pageerror");
      page.on("pageerror", (error) => errors.push(error));
      try {
        await body();
      } finally {
        await run(() => (usage.setEnabled(false), usage.setEnabled(true)));
      }
      assert.deepEqual(errors, []);
    });
  }

  const run = (action, argument) => page.evaluate(action, argument);
  const batchSizes = () => run(() => sent.map((batch) => batch.length));
  const receivedSizes = () => received.map(({ events }) => events.length);
  const hide = () =>
    run(() => {
      Object.defineProperty(document, "visibilityState", { value: "hidden", configurable: true });
      document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    });
  const leave = async () => (await hide(), run(() => enterCache()));
  const beacons = () => run(() => outcomes.filter((outcome) => outcome === "beacon").length);
  const settle = () =>
    waitUntil(() => run(() => outcomes.filter((name) => name !== "beacon").length === sent.length));

  /** Moves the clock, and waits for the answers to whatever that sent. */
  async function advance(...steps) {
    for (const milliseconds of steps) {
      await context.clock.runFor(milliseconds);
      await settle();
    }
  }

  /** Sends one event whose answer waits for the function that this gives. */
  async function holdRequest() {
    const held = new Promise((resolve) => script.push(resolve));
    await run(() => record());
    await context.clock.runFor(2000);
    const response = await held;
    return async (reply = written) => (reply(response), settle());
  }

  describe("view_engaged", () => {
    /** The views that have been engaged with, once the queue is empty. */
    async function engaged() {
      await advance(2000, 2000);
      const events = await run(() => sent.flat());
      return events.flatMap(({ event, details }) => (event === "view_engaged" ? details.view : []));
    }
    const open = (view = "graph") => run((name) => void openView(name), view);
    // Unlike page.click, these need no animation frame, which the stopped clock never gives.
    const centre = (selector) =>
      page.$eval(selector, (element) => {
        const box = element.getBoundingClientRect();
        return [box.x + box.width / 2, box.y + box.height / 2];
      });
    const click = async (selector = "#inside") => page.mouse.click(...(await centre(selector)));
    const clickOverlay = async (selector, show) => {
      await page.$eval(selector, (overlay, method) => overlay[method](), show);
      await click(`${selector} button`);
      await page.keyboard.press("a");
    };
    const scrolled = () => waitUntil(() => page.$eval("#scroller", (box) => box.scrollTop > 0));

    const counting = {
      "a click": () => click(),
      "a click that the page keeps to itself": () => click("#greedy"),
      "a tap": async () => page.touchscreen.tap(...(await centre("#inside"))),
      "a key press": async () => (await page.focus("#text"), page.keyboard.press("a")),
    };
    const notCounting = {
      "time alone": () => {},
      hovering: async () => page.mouse.move(...(await centre("#inside")), { steps: 3 }),
      "scrolling with the wheel": async () => {
        await page.mouse.move(...(await centre("#scroller")));
        await page.mouse.wheel(0, 100);
        await scrolled();
      },
      "scrolling by touch": async () => {
        const [x, y] = await centre("#scroller");
        const session = await context.newCDPSession(page);
        const touch = (type, ...touchPoints) =>
          session.send("Input.dispatchTouchEvent", { type, touchPoints });
        await touch("touchStart", { x, y });
        for (const distance of [30, 60]) await touch("touchMove", { x, y: y - distance });
        await touch("touchEnd");
        await scrolled();
      },
      "the global navigation": async () => (await click("#navigation"), page.keyboard.press("a")),
      "a dialog outside the view": () => clickOverlay("#portal", "showModal"),
      "a dialog that the view holds": () => clickOverlay("#nested", "showModal"),
      "a popover": () => clickOverlay("#popover", "showPopover"),
      "a part marked data-usagelog-ignore": () => click("#ignored"),
      "a script's click": () => page.$eval("#inside", (button) => button.click()),
    };
    for (const [name, act] of Object.entries({ ...counting, ...notCounting })) {
      scenario(`${name} ${name in counting ? "counts" : "does not count"}`, async () => {
        await open();
        await advance(10_000);
        await act();
        assert.deepEqual(await engaged(), name in counting ? ["graph"] : []);
      });
    }

    for (const [stay, expected] of [
      [9999, []],
      [10_000, ["graph"]],
    ]) {
      scenario(`a click, then navigation after ${stay} ms`, async () => {
        await open();
        await click();
        await advance(stay);
        await open("tensors");
        await advance(10_000);
        assert.deepEqual(await engaged(), expected);
      });
    }

    scenario("it fires once for each opening", async () => {
      for (let opening = 0; opening < 2; opening++) {
        await open();
        await advance(10_000);
        await click();
        await click();
      }
      assert.deepEqual(await engaged(), ["graph", "graph"]);
    });

    scenario("a view that was closed earns nothing", async () => {
      await run(() => void (window.closeView = openView("graph")));
      await advance(10_000);
      await run(() => window.closeView());
      await click();
      assert.deepEqual(await engaged(), []);
    });

    scenario("an opening or a click with the switch off earns nothing", async () => {
      await run(() => (usage.setEnabled(false), openView("graph"), usage.setEnabled(true)));
      await click();
      await advance(10_000);
      assert.deepEqual(await engaged(), []);
      await run(() => (openView("npe"), usage.setEnabled(false)));
      await click();
      await run(() => usage.setEnabled(true));
      await advance(10_000);
      assert.deepEqual(await engaged(), []);
    });
  });

  describe("sending", () => {
    scenario("a batch has at most 50 events, and leaves at most every 2 s", async () => {
      await run(() => record(60));
      await advance(1999);
      assert.deepEqual(await batchSizes(), []);
      await advance(1, 1999);
      assert.deepEqual(await batchSizes(), [50]);
      await advance(1, 60_000);
      assert.deepEqual(receivedSizes(), [50, 10]);
      assert.deepEqual(received[0].events[0], { event: "view_opened", details: { view: "graph" } });
    });

    scenario("large events stay within the size of a body", async () => {
      await run(() => {
        const value = "v".repeat(128);
        for (let i = 0; i < 50; i++) usage.record("large", { a: value, b: value, c: value });
      });
      await advance(2000, 2000);
      assert.deepEqual(receivedSizes(), [37, 13]);
    });

    scenario("the queue is bounded", async () => {
      assert.equal((await run(() => record(600))).filter(Boolean).length, 500);
    });

    scenario("without a cookie nothing joins the request in flight", async () => {
      const release = await holdRequest();
      await run(() => record(2));
      await context.clock.runFor(20_000);
      await hide();
      assert.deepEqual([await batchSizes(), await beacons()], [[1], 0]);
      await release();
      await advance(2000);
      assert.deepEqual(receivedSizes(), [1, 2]);
    });

    scenario("without a cookie one beacon leaves, and its answer gets time", async () => {
      await run(() => (record(120), enterCache()));
      await hide();
      await hide();
      await run(() => leaveCache());
      await advance(9999);
      assert.deepEqual([await batchSizes(), await beacons()], [[], 1]);
      await advance(2001);
      await run(() => enterCache());
      await waitUntil(() => received.length === 3);
      assert.deepEqual([await batchSizes(), await beacons()], [[50], 2]);
      assert.deepEqual(receivedSizes(), [50, 50, 20]);
      assert.ok(received.every(({ type }) => type === "application/json"));
    });

    for (const [stay, expected] of [
      [1499, 0],
      [1500, 1],
    ]) {
      scenario(`a newcomer's next page, left after ${stay} ms, sends ${expected}`, async () => {
        await run(() => record());
        await page.reload();
        await waitUntil(() => received.length === 1);
        await run(() => record());
        await advance(stay);
        await leave();
        assert.equal((await batchSizes()).length + (await beacons()), expected);
      });
    }

    scenario("a page that is back from the cache waits for no earlier answer", async () => {
      await (await holdRequest())();
      const release = await holdRequest();
      await run(() => (enterCache(), leaveCache(), record(2)));
      await context.clock.runFor(2000);
      assert.deepEqual(await batchSizes(), [1, 1, 2]);
      await release();
    });

    scenario("the turn of a tab that has died passes on", async () => {
      await run(() => (localStorage.setItem("usagelog.turn", `x ${Date.now()} 30000`), record()));
      await advance(29_999);
      assert.deepEqual(await batchSizes(), []);
      await advance(2001);
      assert.deepEqual(await batchSizes(), [1]);
      assert.equal(await run(() => localStorage.length), 0);
    });

    for (const [cookies, goesOn] of [
      [["new", "new"], false],
      [["new", "kept", "new", "kept"], true],
    ]) {
      scenario(`after the cookie is ${cookies} it ${goesOn ? "goes on" : "stops"}`, async () => {
        script.push(...cookies.map(writtenWithCookie));
        await run(() => record(250));
        await advance(2000, 2000, 2000, 2000, 2000);
        assert.equal(received.length, goesOn ? 5 : 2);
        assert.equal(await run(() => document.cookie), goesOn ? "usagelog_seen=%2F" : "");
      });
    }

    scenario("a pool that needs no cookie is served where cookies are forbidden", async () => {
      script.push(...Array(3).fill(writtenWithCookie("kept")));
      await run(() => void Object.defineProperty(document, "cookie", { get: () => null.x }));
      await run(() => record(150));
      await advance(2000, 2000, 2000);
      assert.deepEqual(receivedSizes(), [50, 50, 50]);
    });

    scenario("the Flask route's bare 204 shows a cookie too", async () => {
      await (await holdRequest())((response) => response.writeHead(204).end());
      await run(() => record(60));
      await hide();
      assert.deepEqual(await batchSizes(), [1, 50, 10]);
      await settle();
    });

    for (const status of [503, 204]) {
      scenario(`after ${status} unavailable the batch waits ever longer`, async () => {
        script.push(...Array(7).fill(answer(status, "unavailable")));
        await run(() => record());
        for (const [tries, seconds] of [2, 2, 4, 8, 16, 32, 60, 60].entries()) {
          await advance(seconds * 1000 - 1);
          assert.equal((await batchSizes()).length, tries);
          await advance(1);
        }
        await advance(60_000);
        assert.deepEqual(receivedSizes(), Array(8).fill(1));
      });
    }

    scenario("refused batches keep their order, and the queue its bound", async () => {
      await (await holdRequest())();
      script.push(...Array(10).fill(answer(503, "unavailable")));
      await run(() => Array.from({ length: 500 }, (_, n) => usage.record("n", { n: `${n}` })));
      await run(() => addEventListener("visibilitychange", () => setTimeout(record, 0, 9)));
      await hide();
      await advance(0);
      await advance(...Array(12).fill(60_000));
      assert.deepEqual(
        received.slice(11).flatMap(({ events }) => events.map(({ details }) => Number(details.n))),
        [...Array(500).keys()],
      );
    });

    for (const [name, status, header, wait] of [
      ["Retry-After in seconds", 429, () => "30", 30_000],
      ["Retry-After as a date", 429, (now) => new Date(now + 30_000).toUTCString(), 30_000],
      ["a quiet refusal", 204, () => "30", 30_000],
      ["a 429 without a time", 429, () => "soon", 60_000],
    ]) {
      scenario(`after ${name} the batch waits, and is sent again`, async () => {
        const release = await holdRequest();
        await release(answer(status, "rate_limited", header(await run(() => Date.now()))));
        await run(() => record());
        await hide();
        await advance(wait - 1000);
        assert.deepEqual([await batchSizes(), await beacons()], [[1], 0]);
        await advance(1000);
        assert.deepEqual(receivedSizes(), [1, 2]);
      });
    }

    for (const [name, reply] of Object.entries({
      "a 422": answer(422, "invalid"),
      "a 502": answer(502, "unavailable"),
      "another proxy's 503": (response) => response.writeHead(503).end(),
      "a broken answer": (response) =>
        response.socket.end("HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n"),
      "no answer": () => context.clock.runFor(30_000),
    })) {
      scenario(`after ${name} the batch is not sent twice, and the next one is sent`, async () => {
        const release = await holdRequest();
        await release(reply);
        await run(() => record(2));
        await advance(2000, 60_000);
        assert.deepEqual(await batchSizes(), [1, 2]);
      });
    }

    for (const [outcome, signal] of [
      ["disabled", {}],
      ["opted_out", { globalPrivacyControl: { value: true } }],
      ["opted_out", { doNotTrack: { value: "1" } }],
    ]) {
      scenario(["it stops on", outcome, ...Object.keys(signal)].join(" "), async () => {
        await run((properties) => void Object.defineProperties(navigator, properties), signal);
        script.push(answer(204, outcome));
        await run(() => record(60));
        await advance(2000, 60_000);
        assert.deepEqual(await run(() => record()), [false]);
        await hide();
        assert.deepEqual([await batchSizes(), await beacons()], [[50], 0]);
      });
    }

    scenario("mistakes neither throw nor leave the browser", async () => {
      const queued = await run(() => {
        const trap = Object.defineProperty({}, "view", { enumerable: true, get: () => null.x });
        const wrong = [null, trap, { view: "/home/me/a report" }, { view: 1 }, { View: "graph" }];
        return [usage.record(), ...wrong.map((details) => usage.record("view_opened", details))];
      });
      assert.deepEqual(queued, Array(6).fill(false));
      await run(() => {
        usage.openView("graph", null)();
        navigator.sendBeacon = () => null.x;
        outcomes.push = (outcome) => (outcomes.unshift(outcome), null.x);
      });
      await run(() => enterCache());
      await hide();
      await run(() => leaveCache());
      await advance(2000, 2000);
      assert.deepEqual(receivedSizes(), [1]);
    });
  });

  describe("the visitor's switch", () => {
    scenario("off discards the queue, lasts, and can be undone", async () => {
      await run(() => (record(), usage.setEnabled(false), usage.setEnabled(true)));
      await advance(2000);
      await run(() => (record(), usage.setEnabled(false)));
      await page.reload();
      assert.deepEqual(await run(() => [usage.isEnabled(), ...record()]), [false, false]);
      await run(() => (usage.setEnabled(true), record(3)));
      await advance(2000);
      assert.deepEqual(receivedSizes(), [3]);
    });

    scenario("a refused batch does not come back after it was off", async () => {
      const release = await holdRequest();
      await run(() => (usage.setEnabled(false), usage.setEnabled(true)));
      await release(answer(429, "rate_limited", "2"));
      await advance(60_000);
      assert.deepEqual(await batchSizes(), [1]);
    });

    scenario("it holds for the site's other tabs", async () => {
      const other = await context.newPage();
      await other.goto(url);
      await run(() => {
        record();
        addEventListener("storage", ({ newValue }) => (window.heard = newValue));
      });
      await other.evaluate(() => usage.setEnabled(false));
      await waitUntil(() => run(() => window.heard === "off" && !usage.isEnabled()));
      await other.evaluate(() => usage.setEnabled(true));
      await waitUntil(() => run(() => usage.isEnabled()));
      await other.close();
      await advance(2000);
      assert.deepEqual(received, []);
    });

    scenario("it works where storage is forbidden", async () => {
      const results = await run(() => {
        Object.defineProperty(window, "localStorage", { get: () => null.x });
        return [false, true].flatMap((enabled) => (usage.setEnabled(enabled), record()));
      });
      assert.deepEqual(results, [false, true]);
    });
  });
});
