// The browser client, case by case: real Chromium on a stopped clock, and a scripted server.
/* global usage, record, openView, reports, unanswered */

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { after, before, describe, test } from "node:test";

import { bucket } from "../../src/browser/usagelog-client.js";
import { launchBrowser, SOURCE, waitUntil } from "./helpers.mjs";

const START = new Date("2026-01-01T00:00:00Z");
const FILES = {
  "/": ["text/html", "tests/browser/client/index.html"],
  "/usagelog-client.js": ["text/javascript", "src/browser/usagelog-client.js"],
};
const answer = (status, outcome, headers) => (response) =>
  response.writeHead(status, { ...(outcome && { "Usage-Outcome": outcome }), ...headers }).end();
const withCookie = (outcome, cookie) =>
  answer(204, outcome, { "Usage-Cookie": cookie, "Set-Cookie": "usagelog_seen=%2F; Path=/" });
// Fails a request with a malformed answer. If the connection only closed, Chromium would send the
// request again by itself.
const broken = (response) =>
  response.socket.end("HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n");
const USUAL = {
  hello: withCookie("hello", "kept"),
  batch: withCookie("written", "kept"),
  choice: answer(303, "", { Location: "../me" }),
};

let browser, context, page, server, url;
/** The bodies that the server got. For a choice it is { choice: "stop" } or "resume". */
let received;
/** For each kind of request, the next answers. After those comes the one in `usual`. */
let script, usual;

async function serve(request, response) {
  if (request.method === "POST") {
    const choice = request.url.match(/^\/api\/event-log\/me\/(\w+)$/)?.[1];
    const body = choice ? { choice } : await json(request);
    const kind = choice ? "choice" : body.hello ? "hello" : "batch";
    received.push(body);
    return (script[kind].shift() ?? usual[kind])(response);
  }
  const [type, file] = FILES[request.url];
  response.writeHead(200, { "Content-Type": type }).end(readFileSync(`${SOURCE}/${file}`));
}

test("a number's bucket is the one that the pool would choose", () => {
  assert.deepEqual(
    [0, 99.5, 100, 250, 1000, -1, NaN, Infinity, "5"].map((n) => bucket(n, [100, 300, 1000])),
    ["0-100", "0-100", "100-300", "100-300", "1000+", ...Array(4).fill("unknown")],
  );
});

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

  /**
   * Declares a test that starts on a fresh page with no cookie, and fails on any uncaught error.
   */
  function scenario(name, body) {
    test(name, async () => {
      const errors = [];
      await context.clearCookies();
      await page.reload();
      [received, script, usual] = [[], { hello: [], batch: [], choice: [] }, { ...USUAL }];
      page.removeAllListeners("pageerror");
      page.on("pageerror", (error) => errors.push(error));
      try {
        await body();
      } finally {
        await run(() => {
          document.cookie = "usagelog_discard=1";
          usage.isEnabled();
          localStorage.clear();
        });
      }
      assert.deepEqual(errors, []);
    });
  }

  const run = (action, argument) => page.evaluate(action, argument);
  const settle = () => waitUntil(() => run(() => unanswered === 0));
  const add = async (count) => (await run((n) => record(n), count), settle());
  const reported = () => run(() => reports);
  /** What the server got: "hello", a choice, or the size of a batch. */
  const requests = () => received.map((body) => body.events?.length ?? body.choice ?? "hello");
  const dispatch = async (type) => {
    await run((name) => dispatchEvent(new PageTransitionEvent(name, { persisted: true })), type);
    await settle();
  };

  /** Moves the clock, and waits for the answers to whatever that sent. */
  async function advance(...steps) {
    for (const milliseconds of steps) {
      await settle();
      await context.clock.runFor(milliseconds);
      await settle();
    }
  }

  describe("view_engaged", () => {
    /** The views that have been engaged with, once the queue is empty. */
    async function engaged() {
      await advance(2000, 2000);
      const events = received.flatMap((body) => body.events ?? []);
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

    scenario("a view opens when recording is turned on, and earns nothing before", async () => {
      await run(() => (usage.setEnabled(false), void openView("graph")));
      await click();
      await advance(10_000);
      await run(() => usage.setEnabled(true));
      await advance(0, 10_000);
      assert.deepEqual(await engaged(), []);
      await click();
      assert.deepEqual(await engaged(), ["graph"]);
      assert.deepEqual(requests(), ["stop", "resume", "hello", 1, 1]);
    });
  });

  describe("sending", () => {
    scenario("hello goes with the first event, and batches of 50 after 2 s", async () => {
      await advance(10_000);
      assert.deepEqual(requests(), []);
      await add(60);
      await advance(1999);
      assert.deepEqual(received, [{ hello: true }]);
      await advance(1, 10_000);
      assert.deepEqual(requests(), ["hello", 50, 10]);
      assert.deepEqual(received[1].events[0], { event: "view_opened", details: { view: "graph" } });
      assert.match(received[1].batch_id, /^[\w-]{16,64}$/);
      assert.deepEqual(await reported(), ["written done", "written done"]);
    });

    scenario("large events stay within the size of a body", async () => {
      await run(() => {
        const value = "v".repeat(128);
        for (let i = 0; i < 50; i++) usage.record("large", { a: value, b: value, c: value });
      });
      await advance(2000);
      assert.deepEqual(requests(), ["hello", 37, 13]);
    });

    scenario("the site keeps 500 events, in order, through an outage and a reload", async () => {
      usual.hello = answer(502, "unavailable");
      const fill = (from) =>
        run((n) => [...Array(300)].filter(() => usage.record("n", { n: n++ })).length, from);
      assert.equal(await fill(0), 300);
      await page.reload();
      await advance(1);
      assert.equal(await fill(300), 200);
      await settle();
      usual.hello = USUAL.hello;
      await advance(2000, 2000);
      const numbers = received.flatMap(({ events = [] }) => events.map(({ details }) => details.n));
      assert.deepEqual(numbers, [...Array(500).keys()]);
    });

    for (const [name, reply, outcome] of [
      ["the pool's 503", answer(503, "unavailable"), "unavailable"],
      ["nginx's 502", answer(502, "unavailable"), "unavailable"],
      ["another proxy's 404", answer(404), "failed"],
      ["a broken answer", broken, "failed"],
    ]) {
      scenario(`after ${name} a batch is sent again as it was`, async () => {
        script.batch.push(reply);
        await add(1);
        await advance(2000);
        await add(2);
        await advance(2000, 2000);
        assert.deepEqual(requests(), ["hello", 1, "hello", 1, 2]);
        assert.deepEqual(received[3], received[1]);
        assert.deepEqual(await reported(), [`${outcome} retrying`, "written done", "written done"]);
      });
    }

    scenario("a proxy's own page, with the status 200, is not taken for an older pool", async () => {
      script.batch.push(answer(200));
      script.hello.push(USUAL.hello, answer(200));
      await add(51);
      await advance(2000, 2000, 4000);
      assert.deepEqual(requests(), ["hello", 50, "hello", "hello", 50, 1]);
      assert.deepEqual((await reported()).slice(-2), ["written done", "written done"]);
    });

    scenario("the next page settles what is in doubt at once, so that none piles up", async () => {
      const held = [];
      usual.batch = (response) => held.push(response);
      await add(120);
      await page.reload();
      await waitUntil(() => received.length === 4);
      await run(() => record());
      await waitUntil(() => received.length === 8);
      assert.deepEqual(requests().slice(4).sort(), [20, 50, 50, "hello"]);
      held.forEach(USUAL.batch);
      await settle();
    });

    scenario("a batch takes no more events once another tab may have sent it", async () => {
      await add(1);
      await context.clock.setSystemTime((await run(() => Date.now())) + 3000);
      await add(2);
      // Make it look as if another tab had sent the second batch too, although that batch is not
      // yet due. This can happen if the clock is set back.
      await run(() => {
        for (const [key, value] of Object.entries(localStorage))
          if (key.endsWith("_2")) localStorage[key] = value.replace("{", '{"sent":"repeatable",');
      });
      await add(3);
      await advance(2000, 2000, 2000);
      assert.deepEqual(requests().slice(1).sort(), [1, 2, 3]);
    });

    scenario("a fetch that never settles holds nothing up for long", async () => {
      await add(1);
      await run(() => {
        const real = fetch;
        window.fetch = () => new Promise(() => (window.fetch = real));
      });
      await advance(2000, 15_000, 2000, 2000);
      assert.deepEqual(requests(), ["hello", "hello", 1]);
    });

    scenario("tries come ever more slowly, and end after 30 minutes", async () => {
      usual.hello = answer(502, "unavailable");
      await add(1);
      for (const [tries, seconds] of [2, 4, 8, 16, 30, 30].entries()) {
        await advance(seconds * 1000 - 1);
        assert.equal(received.length, tries + 1);
        await advance(1);
      }
      await context.clock.fastForward("28:00");
      await settle();
      assert.equal((await reported()).at(-1), "unavailable retrying");
      await context.clock.fastForward("01:00");
      assert.equal((await reported()).at(-1), "failed dropped");
      assert.equal(await run(() => localStorage.length), 0);
    });

    for (const [name, status, header, wait] of [
      ["Retry-After in seconds", 429, () => "30", 30_000],
      ["Retry-After as a date", 429, (now) => new Date(now + 31_999).toUTCString(), 30_000],
      ["a quiet refusal", 204, () => "30", 30_000],
      ["a 429 without a time", 429, () => "soon", 60_000],
    ]) {
      scenario(`after ${name} even a leaving page waits`, async () => {
        const after = header(await run(() => Date.now()));
        script.batch.push(answer(status, "rate_limited", { "Retry-After": after }));
        await add(1);
        await advance(2000, wait - 2000);
        await dispatch("pagehide");
        await dispatch("pageshow");
        assert.deepEqual(requests(), ["hello", 1]);
        await advance(2000, 2000);
        assert.deepEqual(requests(), ["hello", 1, "hello", 1]);
      });
    }

    for (const [name, reply] of [
      ["a new ID", withCookie("hello", "new")],
      ["an older pool", answer(400, "invalid")],
    ]) {
      scenario(`${name} gets only the batches that were never sent`, async () => {
        script.batch.push(broken);
        script.hello.push(USUAL.hello, reply);
        await add(51);
        await advance(2000, 2000, 2000);
        assert.deepEqual(requests(), ["hello", 50, "hello", 1]);
        assert.deepEqual(await reported(), ["failed retrying", "failed dropped", "written done"]);
      });
    }

    for (const [status, outcome] of [
      [422, "invalid"],
      [507, "log_full"],
      [204, "ignored"],
    ]) {
      scenario(`a batch that is ${outcome} is dropped, and the next is sent`, async () => {
        script.batch.push(answer(status, outcome));
        await add(51);
        await advance(2000, 10_000);
        assert.deepEqual(await reported(), [`${outcome} dropped`, "written done"]);
      });
    }

    for (const outcome of ["disabled", "opted_out"]) {
      scenario(`after ${outcome} it resumes without a reload`, async () => {
        usual.batch = usual.hello = answer(204, outcome);
        script.hello.push(USUAL.hello);
        await add(51);
        await advance(2000, 2000, 10_000);
        assert.deepEqual(await reported(), Array(2).fill(`${outcome} dropped`));
        assert.equal(await run(() => usage.isEnabled()), outcome === "disabled");
        usual = USUAL;
        await add(2);
        await advance(2000, 2000);
        assert.deepEqual(requests(), ["hello", 50, "hello", "hello", 2]);
        assert.equal(await run(() => usage.isEnabled()), true);
      });
    }

    for (const [name, value] of [
      ["globalPrivacyControl", true],
      ["doNotTrack", "1"],
    ]) {
      scenario(`it stops if the pool obeys ${name}`, async () => {
        await run((all) => void Object.defineProperties(navigator, all), { [name]: { value } });
        script.hello.push(answer(204, "opted_out"));
        await add(1);
        assert.deepEqual(await run(() => record()), [false]);
        await advance(10_000);
        assert.deepEqual([requests(), await reported()], [["hello"], ["opted_out dropped"]]);
      });
    }

    scenario("cookies that were cleared take a new hello", async () => {
      await add(1);
      await context.clearCookies();
      await waitUntil(() => run(() => document.cookie === ""));
      await advance(2000, 2000);
      assert.deepEqual(requests(), ["hello", "hello", 1]);
    });

    scenario("a dead tab's hello, and damaged storage, hold nothing up for long", async () => {
      await run((site) => {
        localStorage[`usagelog.hello ${site} x`] = `{"until":${Date.now() + 5000}}`;
        localStorage[`usagelog.batch ${site} x`] = "{";
        localStorage[`usagelog.batch ${site} y`] = `{"until":${Date.now() + 5000}}`;
      }, url);
      await add(1);
      await advance(4000);
      assert.deepEqual(requests(), ["hello"]);
      await advance(2000);
      assert.deepEqual(requests(), ["hello", 1]);
    });

    scenario("it works with no storage and no cookie, if the pool needs none", async () => {
      await run(() => {
        Storage.prototype.setItem = Storage.prototype.getItem = () => null.x;
        Object.defineProperty(document, "cookie", { get: () => null.x, set: () => {} });
      });
      script.batch.push(broken);
      await add(1);
      await advance(2000, 2000, 2000);
      assert.deepEqual(requests(), ["hello", 1, "hello", 1]);
      assert.deepEqual(await run(() => (usage.setEnabled(false), record())), [false]);
      await settle();
    });

    scenario("mistakes neither throw nor leave the browser", async () => {
      const queued = await run(() => {
        const trap = Object.defineProperty({}, "view", { enumerable: true, get: () => null.x });
        const values = ["/home/me/a report", -1, NaN, Infinity, null].map((view) => ({ view }));
        const wrong = [null, trap, { View: "graph" }, ...values];
        return [usage.record(), ...wrong.map((details) => usage.record("view_opened", details))];
      });
      assert.deepEqual(queued, Array(9).fill(false));
      await run(() => {
        reports.push = () => null.x;
        usage.openView("graph", null)();
        usage.record("loaded", { ms: 2.5, size: "1000+", kind: undefined });
      });
      await advance(2000);
      assert.deepEqual(received[1].events[1].details, { ms: 2.5, size: "1000+" });
    });
  });

  describe("an older pool", () => {
    for (const [name, reply, report] of [
      ["its own 503", answer(503, "unavailable"), "unavailable retrying"],
      ["a quiet refusal", answer(204, "unavailable"), "unavailable retrying"],
      ["a 429", answer(429, "rate_limited", { "Retry-After": 2 }), "rate_limited retrying"],
      ["nginx's 502", answer(502, "unavailable"), "unavailable dropped"],
      ["another proxy's 503", answer(503), "failed dropped"],
      ["a broken answer", broken, "failed dropped"],
      ["the Flask route's bare 204", answer(204), "failed done"],
    ]) {
      scenario(`after ${name} a batch is ${report}`, async () => {
        usual.hello = answer(400, "invalid");
        script.batch.push(reply);
        await add(51);
        await advance(2000, 2000, 2000, 10_000);
        const sizes = requests().filter((request) => request !== "hello");
        assert.deepEqual(sizes, report.endsWith("retrying") ? [50, 50, 1] : [50, 1]);
        assert.equal((await reported())[0], report);
      });
    }

    scenario("the next page does not repeat a batch whose answer nobody saw", async () => {
      usual.hello = answer(400, "invalid");
      script.batch.push(() => {});
      await add(51);
      await context.clock.runFor(2000);
      await waitUntil(() => received.length === 2);
      await page.reload();
      await advance(2000, 2000, 15_000, 2000);
      assert.deepEqual(requests(), ["hello", 50, "hello", 1]);
    });
  });

  describe("the visitor's switch", () => {
    scenario("off discards what waits, lasts, and can be undone", async () => {
      script.batch.push(broken);
      await add(1);
      await advance(2000);
      await run(() => (record(2), usage.setEnabled(false)));
      await settle();
      assert.deepEqual((await reported()).slice(1), Array(2).fill("opted_out dropped"));
      await page.reload();
      assert.deepEqual(await run(() => [usage.isEnabled(), ...record()]), [false, false]);
      assert.equal(await run(() => localStorage["usagelog.recording"]), "off");
      await run(() => (usage.setEnabled(true), record(3)));
      await advance(2000, 10_000);
      assert.deepEqual(requests(), ["hello", 1, "stop", "resume", "hello", 3]);
    });

    scenario("turning it on sends nothing from the time when the pool had it off", async () => {
      script.hello.push(answer(204, "opted_out"));
      await add(1);
      await run(() => (record(2), usage.setEnabled(true), record(4)));
      await advance(2000, 2000, 2000);
      assert.deepEqual(requests(), ["hello", "resume", "hello", 4]);
    });

    scenario("the pool hears the last choice before any event, even after an outage", async () => {
      script.choice.push(USUAL.choice, answer(502, "unavailable"));
      await run(() => (usage.setEnabled(false), usage.setEnabled(true), record()));
      await advance(2000, 2000, 10_000);
      assert.deepEqual(requests(), ["stop", "resume", "resume", "hello", 1]);
    });

    scenario("a batch that is refused after it was off does not come back", async () => {
      usual.hello = answer(400, "invalid");
      const held = new Promise((resolve) => script.batch.push(resolve));
      await add(1);
      await context.clock.runFor(2000);
      const response = await held;
      await run(() => (usage.setEnabled(false), usage.setEnabled(true)));
      answer(503, "unavailable")(response);
      await advance(2000, 2000, 2000);
      assert.deepEqual(requests(), ["hello", 1, "stop", "resume"]);
    });

    scenario("it holds for the site's other tabs", async () => {
      const other = await context.newPage();
      await other.goto(url);
      await add(1);
      await other.evaluate(() => usage.setEnabled(false));
      await waitUntil(() => run(() => reports.includes("opted_out dropped") && !usage.isEnabled()));
      await waitUntil(() => other.evaluate(() => unanswered === 0));
      await other.close();
    });
  });
});
