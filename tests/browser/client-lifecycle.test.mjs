// The browser client in a page's real life: tabs that are really hidden and closed, the
// back/forward cache, the real clock, and a real pool behind a slow network.
//
// For a long run of the seeded test, in all three browsers, set USAGELOG_TEST_SEEDS=20.
/* global usage, click, openView, reports, sent */

import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { launchChromium } from "./chromium.mjs";
import { killServers, wander } from "./client/seeded.mjs";
import { PAGE, see, startSite, Visitor } from "./client/visitor.mjs";
import { launchFirefox } from "./firefox.mjs";
import { waitUntil } from "./helpers.mjs";
import { launchWebKit } from "./webkit.mjs";

const DEMO = "/index.html";
const ME = "/api/event-log/me";
// How long to wait to be sure that nothing is sent. It is more than the client's interval between
// batches plus the network's delay.
const QUIET_MS = 3000;
const LONG_RUN_SEEDS = Number(process.env.USAGELOG_TEST_SEEDS ?? 0);

let sharedStack;

/**
 * Holds up the requests whose body `matches`, at the network's `hook` ("intercept" or "alter").
 * Gives a function that lets them go on.
 */
function hold(network, hook, matches = () => true) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  network[hook] = (_, body) => matches(body) && released;
  return () => release(false);
}

/** Closes the connection in place of the answer to the next batch, which has been written. */
function loseNextAnswer(network) {
  network.alter = (response, { events }) => {
    if (events) network.alter = () => false;
    return events && response.destroy();
  };
}

function stopTimers() {
  const last = setTimeout(() => {});
  for (let timer = 0; timer < last; timer++) clearTimeout(timer);
  const real = setTimeout;
  window.setTimeout = (action, delay) => (delay ? 0 : real(action));
}

const follow = (page, address) =>
  page.evaluate((href) => {
    const link = document.body.appendChild(Object.assign(document.createElement("a"), { href }));
    setTimeout(() => link.click());
  }, address);

/** Presses a button of the visitor's page, and waits for the page that follows. */
async function press(page, action) {
  await page.evaluate((url) => {
    const form = Object.assign(document.createElement("form"), { method: "post", action: url });
    window.isOld = true;
    setTimeout(() => document.body.appendChild(form).submit());
  }, `me/${action}`);
  await see(page, () => !window.isOld && document.readyState === "complete");
}

const views = ({ network }) =>
  network.logs().flatMap((log) => log.flatMap(({ view }) => view ?? []));

/**
 * Declares the tests of one browser. Each of `groups` is called with a function `scenario`, which
 * is like `test` but passes a Visitor to the test's body.
 */
function inBrowser(name, launch, concurrency, groups) {
  describe(name, { concurrency }, () => {
    let browser;
    before(async () => (browser = await launch()));
    after(() => browser?.close());
    const scenario = (title, body, { ownStack = false } = {}) =>
      test(title, async (t) => {
        const stack = ownStack ? await startSite() : sharedStack;
        if (ownStack) t.after(() => stack.stop());
        await body(await Visitor.start(t, browser, stack), t);
      });
    for (const declare of groups) declare(scenario);
  });
}

const seeded = (count, steps) => (scenario) => {
  for (let seed = 1; seed <= count; seed++) {
    const body = async (visitor, t) => {
      const stopKilling = killServers(visitor.stack, seed);
      const losses = await wander(visitor, seed, steps).finally(stopKilling);
      await visitor.endsWithEveryClick(await visitor.open());
      const ids = visitor.network.batches().map((batch) => batch.batch_id);
      const repeats = ids.length - new Set(ids).size;
      const kills = await stopKilling();
      t.diagnostic(JSON.stringify({ clicks: visitor.clicks, losses, kills, repeats }));
      assert.ok(kills > 0 && repeats > 0);
    };
    scenario(`seed ${seed}: every click is written once`, body, { ownStack: true });
  }
};

function mainCases(scenario) {
  scenario("a newcomer closes one of two tabs at once, and leaves the other", async (visitor) => {
    const release = hold(visitor.network, "alter");
    const tabs = [await visitor.open(), await visitor.open()];
    for (const tab of tabs) await visitor.click(tab, 2);
    await tabs[1].close();
    release();
    await visitor.hasEveryClick();
    await visitor.click(tabs[0]);
    await visitor.goAway(tabs[0]);
    await visitor.hasEveryClick();
  });

  scenario("an answer is lost, and a tab closes with 82 clicks waiting", async (visitor) => {
    loseNextAnswer(visitor.network);
    const page = await visitor.arrive();
    await waitUntil(() => visitor.network.logs().length > 0);
    await visitor.click(page, 82);
    await page.close();
    await visitor.hasEveryClick();
    await visitor.endsWithEveryClick(await visitor.open());
  });

  scenario("a newcomer clicks, and finds the click on their page at once", async (visitor) => {
    const page = await visitor.arrive();
    await page.evaluate(stopTimers);
    // The pool waits a moment for a batch that left just before the page was requested. On a busy
    // machine that may not be long enough, so the request is held until the log exists.
    visitor.network.beforeGet = () => waitUntil(() => visitor.network.logs().length > 0);
    await follow(page, ME);
    await visitor.hasEveryClick();
    await see(page, () => document.querySelector("[href$='events.log']"));
  });

  scenario("sending goes on after a download", async (visitor) => {
    const page = await visitor.arrive();
    const release = hold(visitor.network, "alter");
    await visitor.hasEveryClick();
    await visitor.click(page);
    await follow(page, "/download");
    await visitor.hasEveryClick();
    release();
    await visitor.click(page);
    await visitor.hasEveryClick();
    // It has not waited for a request to time out.
    assert.ok(!(await page.evaluate(() => reports)).includes("failed retrying"));
  });
}

function leaving(scenario) {
  const exits = {
    async hides(page) {
      // As on a phone, the hidden page gets no more time.
      await page.evaluate(stopTimers);
      await page.hide();
    },
    leaves: (page, visitor) => visitor.goAway(page),
    closes: (page) => page.close(),
  };
  for (const [name, exit] of Object.entries(exits)) {
    scenario(`a newcomer ${name} beside the first batch, and never returns`, async (visitor) => {
      visitor.network.delayMs = 300;
      const release = hold(visitor.network, "intercept", ({ events }) => events);
      const page = await visitor.arrive();
      await waitUntil(() => visitor.network.batches().length > 0);
      await visitor.click(page, 82);
      await page.evaluate((number) => {
        document.addEventListener("visibilitychange", () => click(number));
      }, visitor.clicks++);
      await exit(page, visitor);
      release();
      await visitor.hasEveryClick();
    });
  }

  scenario("the clicks of a tab that hangs and is closed are sent by the next", async (visitor) => {
    const page = await visitor.arrive();
    await page.evaluate(stopTimers);
    await visitor.click(page, 82);
    await page.kill();
    await visitor.endsWithEveryClick(await visitor.open());
  });

  scenario("a visitor with an ID leaves before the page's hello is answered", async (visitor) => {
    const page = await visitor.arrive();
    hold(visitor.network, "alter", ({ hello }) => hello);
    await page.goto(`${visitor.network.url}${PAGE}?click=${visitor.clicks++}`);
    await page.close();
    await visitor.hasEveryClick();
  });

  scenario("a view is opened again when its page comes back from the cache", async (visitor) => {
    const page = await visitor.arrive();
    const roundTrip = async () => {
      await visitor.goAway(page);
      await visitor.goBack(page);
      await see(page, () => window.cached);
    };
    await page.evaluate(() => void (window.closeView = openView("npe")));
    await roundTrip();
    await waitUntil(() => views(visitor).length === 2);
    // Coming back must not reopen a view that was closed, nor count a view twice if the page opens
    // one by itself.
    await page.evaluate(() => window.closeView());
    await roundTrip();
    await page.evaluate(() => {
      openView("mlir");
      addEventListener("pageshow", () => openView("tensors"));
    });
    await roundTrip();
    await visitor.click(page);
    await visitor.endsWithEveryClick(page);
    assert.deepEqual(views(visitor).sort(), ["mlir", "npe", "npe", "tensors"]);
  });

  scenario("a prerendered page sends and stores nothing until it is shown", async (visitor) => {
    const page = await visitor.open();
    const address = `${PAGE}?click=${visitor.clicks++}&view=npe`;
    const prerendered = await page.prerender(address);
    await see(prerendered, () => document.prerendering && "usage" in window);
    await sleep(QUIET_MS);
    assert.deepEqual(visitor.network.posts, []);
    assert.equal(await page.evaluate(() => localStorage.length), 0);
    await page.evaluate((url) => void setTimeout(() => location.assign(url)), address);
    await waitUntil(() => views(visitor).length > 0);
    await visitor.hasEveryClick();
    assert.deepEqual(views(visitor), ["npe"]);
  });
}

function cookies(scenario) {
  scenario("tabs make one log, though one's hello is answered much later", async (visitor) => {
    const tabs = [await visitor.open(), await visitor.open()];
    let answers = 0;
    const release = hold(visitor.network, "alter", () => ++answers === 2);
    await Promise.all(tabs.map((tab) => visitor.click(tab)));
    await sleep(QUIET_MS);
    release();
    await visitor.hasEveryClick();
    await visitor.click(tabs[0]);
    await visitor.hasEveryClick();
  });

  const keyChanges = async (visitor) => {
    const page = await visitor.arrive();
    await visitor.hears(page, "written done");
    // This batch is written, but the tab closes before the answer arrives.
    await visitor.click(page);
    await page.close();
    await visitor.hasEveryClick();
    const { envFile } = visitor.stack;
    appendFileSync(envFile, `\nSECRET_KEY=${"another-key-".repeat(4)}\n`);
    for (const verb of ["kill", "start"]) await visitor.stack.order(verb, "pool");
    const addresses = [2, 3].map((number) => `${PAGE}?click=${number}`);
    await Promise.all(addresses.map((address) => visitor.open(address)));
    await waitUntil(() => visitor.logged().flat().length >= 4);
    assert.deepEqual(visitor.logged().sort(), [[0, 1], [2, 3]]);
  };
  scenario("the key changes, and two tabs make one new log", keyChanges, { ownStack: true });

  scenario("a cross-site frame, which keeps no cookie, makes no log", async (visitor) => {
    const { network } = visitor;
    const page = await visitor.open("/session");
    await page.goto(`${network.url.replace("127.0.0.1", "localhost")}/client/`);
    await page.evaluate((src) => {
      document.body.append(Object.assign(document.createElement("iframe"), { src }));
    }, `${network.url}${PAGE}?click=0`);
    await waitUntil(() => network.posts.length === 2);
    await sleep(QUIET_MS);
    await page.close();
    assert.deepEqual(network.posts, [{ hello: true }, { hello: true }]);
  });
}

function choices(scenario) {
  const isChecked = () => document.getElementById("switch").checked;
  const isUnchecked = () => !document.getElementById("switch").checked;
  /** Waits until the visitor's page offers Stop or Resume. */
  const offers = (page, action) =>
    waitUntil(async () => {
      await page.goto(await page.evaluate(() => location.href));
      return page.evaluate((name) => Boolean(document.querySelector(`[action$=${name}]`)), action);
    }, action);

  scenario("the demo's switch and the page's buttons agree", async (visitor) => {
    const demo = await visitor.open(DEMO);
    const page = await visitor.open(await demo.evaluate(() => document.links[0].pathname));
    const lookAtDemo = () => demo.evaluate(() => dispatchEvent(new Event("focus")));
    await demo.click("#switch");
    await offers(page, "resume");
    await press(page, "resume");
    await lookAtDemo();
    await see(demo, isChecked);
    await press(page, "stop");
    await visitor.goAway(demo);
    await visitor.goBack(demo);
    await see(demo, isUnchecked);
    await demo.click("#switch");
    await offers(page, "stop");
    await demo.click("#fail");
    await waitUntil(() => visitor.network.logs().flat().some((line) => line.reason_class));
  });

  scenario("the released client's off lasts until Resume, behind a prefix", async (visitor) => {
    const { network } = visitor;
    Object.assign(network, { releasedClient: true, prefix: "/viz" });
    const page = await visitor.open(`/viz${PAGE}`);
    await page.evaluate(() => usage.setEnabled(false));
    network.releasedClient = false;
    const next = await visitor.open(`/viz${PAGE}`);
    assert.deepEqual(await next.evaluate(() => [usage.isEnabled(), click(0)]), [false, false]);
    const me = await visitor.open(`/viz${ME}`);
    await offers(me, "resume");
    assert.deepEqual(network.posts, []);
    await press(me, "resume");
    await visitor.click(next);
    await visitor.hasEveryClick();
  });

  for (const actions of [["erase"], ["stop", "resume"]]) {
    scenario(`${actions.join(" and ")} with no tab open discards what waits`, async (visitor) => {
      const { network } = visitor;
      const page = await visitor.arrive();
      await visitor.hears(page, "written done");
      network.intercept = (response) => response.destroy();
      await visitor.click(page);
      await page.goto(network.url + ME);
      for (const action of actions) await press(page, action);
      network.intercept = () => false;
      await page.goto(`${network.url}${PAGE}?click=2`);
      await visitor.hears(page, "written done");
      await waitUntil(() => visitor.logged().flat().includes(2));
      assert.ok(!visitor.logged().flat().includes(1));
    });
  }

  scenario("Resume sends no click from before it, after storage is cleared", async (visitor) => {
    const { network } = visitor;
    const page = await visitor.arrive();
    await visitor.hears(page, "written done");
    await page.goto(network.url + ME);
    await press(page, "stop");
    await page.goto(network.url + PAGE);
    await see(page, () => !usage.isEnabled());
    // Safari does this after a week without a visit, and keeps the pool's cookie.
    await page.evaluate(() => localStorage.clear());
    await page.evaluate(stopTimers);
    await visitor.click(page);
    await page.kill();
    const next = await visitor.open(ME);
    await press(next, "resume");
    await next.goto(`${network.url}${PAGE}?click=2`);
    await waitUntil(() => visitor.logged().flat().includes(2));
    await see(next, () => !Object.keys(localStorage).some((key) => key.includes(".batch")));
    assert.deepEqual(visitor.logged(), [[0, 2]]);
  });
}

function outages(scenario) {
  const rows = (page) =>
    page.evaluate(() => [...document.querySelectorAll(".outcome")].map((row) => row.className));
  const demoInOutage = async (visitor) => {
    const page = await visitor.open(DEMO);
    await see(page, () => document.querySelector(".outcome.done"));
    await visitor.stack.order("kill", "pool");
    // A real click would add view_engaged, if the test took 10 seconds.
    await page.evaluate(() => [1, 2].forEach(() => document.getElementById("load").click()));
    // The first hello and batch, the batch that fails, and two more tries.
    await waitUntil(() => visitor.network.posts.length === 5);
    assert.deepEqual(await rows(page), ["outcome retrying", "outcome retrying", "outcome done"]);
    await visitor.stack.order("start", "pool");
    await page.evaluate(() => dispatchEvent(new Event("online")));
    await see(page, () => !document.querySelector(".outcome.retrying"));
    assert.deepEqual(await rows(page), Array(3).fill("outcome done"));
    assert.equal(visitor.network.logs().flat().length, 3);
  };
  scenario("the demo's clicks outlast the pool, a row each", demoInOutage, { ownStack: true });

  scenario("it sends without keepalive when the page has used that up", async (visitor) => {
    const page = await visitor.open();
    hold(visitor.network, "intercept", ({ filler }) => filler);
    const filler = '{"filler":1}'.padEnd(65_536);
    await page.evaluate((body) => navigator.sendBeacon("/api/event-log/events", body), filler);
    await visitor.click(page);
    await visitor.hasEveryClick();
    assert.equal(await page.evaluate(() => sent.filter(({ events }) => events).length), 2);
  });
}

function lastRelease(scenario) {
  scenario("the released client records with this pool", async (visitor) => {
    visitor.network.releasedClient = true;
    const page = await visitor.arrive();
    await visitor.click(page, 82);
    await page.close();
    await visitor.hasEveryClick();
    assert.ok(visitor.network.posts.every((body) => Object.keys(body).join() === "events"));
  });

  scenario("a newcomer's tabs make one log with the released pool", async (visitor) => {
    visitor.network.releasedPool = true;
    const release = hold(visitor.network, "alter", ({ events }) => events);
    const tabs = [await visitor.open(), await visitor.open()];
    await visitor.click(tabs[0]);
    await waitUntil(() => visitor.network.batches().length > 0);
    await visitor.click(tabs[1], 60);
    await sleep(QUIET_MS);
    await tabs[1].close();
    release();
    await visitor.hears(tabs[0], "written done");
    await visitor.click(tabs[0], 60);
    await tabs[0].close();
    await visitor.endsWithEveryClick(await visitor.open());
  });
}

describe("the client's page", { concurrency: true }, () => {
  before(async () => (sharedStack = await startSite()));
  after(() => sharedStack?.stop());

  if (LONG_RUN_SEEDS) {
    inBrowser("in Chromium", launchChromium, 4, [seeded(LONG_RUN_SEEDS, 60)]);
    inBrowser("in Firefox", launchFirefox, 1, [seeded(Math.ceil(LONG_RUN_SEEDS / 4), 60)]);
    inBrowser("in WebKit", launchWebKit, 1, [seeded(Math.ceil(LONG_RUN_SEEDS / 4), 60)]);
    return;
  }
  const groups = [seeded(2, 20), outages, mainCases, leaving, cookies, choices, lastRelease];
  inBrowser("in Chromium", launchChromium, 8, groups);
  // In Firefox and WebKit the tabs share a window, so their tests run one after another.
  inBrowser("in Firefox", launchFirefox, 1, [mainCases]);
  inBrowser("in WebKit", launchWebKit, 1, [mainCases]);
});
