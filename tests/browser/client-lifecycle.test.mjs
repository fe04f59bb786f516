// The browser client in a page's real life: tabs that are really hidden, the back/forward cache,
// the real clock, and a real pool behind a slow network.
/* global usage, record, openView, sent, outcomes */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { launchChromium } from "./chromium.mjs";
import { startNetwork } from "./client/network.mjs";
import { launchFirefox } from "./firefox.mjs";
import { SOURCE, startStack, waitUntil } from "./helpers.mjs";

const PAGE = "/client/index.html";
const DEMO = "/demo/index.html";
// To show that nothing is sent: more than the client's interval and the network's delay.
const QUIET_MS = 3000;

let stack;

const answerWith = (status, outcome) => (response) =>
  Boolean(response.writeHead(status, { "Usage-Outcome": outcome }).end());
const see = (page, condition) =>
  // The page cannot be asked while it is being swapped for another.
  waitUntil(() => page.evaluate(condition).catch(() => false), String(condition));

/** Makes a hook of the network wait until the function that this gives is called. */
function hold(network, hook) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  network[hook] = () => released;
  return () => release(false);
}

/** One person with an empty browser. */
class Visitor {
  pages = [];

  constructor(context, network) {
    this.context = context;
    this.network = network;
  }

  async newTab(options) {
    const page = await this.context.newPage(options);
    this.pages.push(page);
    return page;
  }

  async open(address = PAGE) {
    const page = await this.newTab();
    await page.goto(this.network.url + address);
    return page;
  }

  /** A fresh page, after an earlier one that wrote one line. */
  async comeBack() {
    const earlier = await this.open(`${PAGE}?record=1`);
    await earlier.hide();
    await see(earlier, () => outcomes.includes("written"));
    await earlier.close();
    return this.open();
  }

  /** Waits for `count` lines, checks that they are all there is and in one log, and gives it. */
  async hasOneLog(count) {
    const { network } = this;
    await waitUntil(() => network.logs().flat().length >= count, `${count} lines`);
    assert.deepEqual(network.logs().map((log) => log.length), [count]);
    return network.logs()[0];
  }

  /** As hasOneLog, and no event has left the browser twice. */
  async sentOnce(count) {
    const log = await this.hasOneLog(count);
    assert.equal(this.network.batches.reduce((sum, size) => sum + size), count);
    return log;
  }

  async goAway(page) {
    await page.evaluate(() => addEventListener("pageshow", (e) => (window.cached = e.persisted)));
    await page.goto(`${this.network.url}/`);
  }

  async goBack(page) {
    await page.evaluate(() => void setTimeout(() => history.back()));
    await see(page, () => window.cached);
    await page.evaluate(() => (window.cached = false));
  }
}

/** Declares a browser's suite. `declare` gets a `test` whose body is given a Visitor. */
function inBrowser(name, launch, concurrency, declare) {
  describe(name, { concurrency }, () => {
    let browser;
    before(async () => (browser = await launch()));
    after(() => browser?.close());
    declare((title, body) =>
      test(title, async (t) => {
        const visitor = new Visitor(await browser.newContext(), await startNetwork(stack));
        t.after(async () => {
          await visitor.context.close();
          visitor.network.close();
        });
        await body(visitor);
        assert.deepEqual(visitor.pages.flatMap((page) => page.errors), []);
      }),
    );
  });
}

const EXITS = {
  async hides(page) {
    // As on a phone, the hidden page gets no more time.
    await page.evaluate(() => {
      const last = setTimeout(() => {});
      for (let timer = 0; timer < last; timer++) clearTimeout(timer);
      window.setTimeout = () => 0;
    });
    await page.hide();
    await see(page, () => document.hidden);
  },
  leaves: (page, visitor) => visitor.goAway(page),
  closes: (page) => page.close(),
};

function recordsAsItGoes(scenario, exits) {
  scenario(`a newcomer ${exits}, and the page records in visibilitychange`, async (visitor) => {
    const page = await visitor.open();
    await page.evaluate(() => {
      for (const target of [document, window])
        target.addEventListener("visibilitychange", () => record());
      record();
    });
    await EXITS[exits](page, visitor);
    await visitor.sentOnce(3);
  });

  if (exits === "hides") return;
  scenario(`a hidden page records in pagehide as its visitor ${exits}`, async (visitor) => {
    const page = await visitor.comeBack();
    await page.evaluate(() => addEventListener("pagehide", () => record(2)));
    await page.hide();
    await see(page, () => document.hidden);
    await EXITS[exits](page, visitor);
    await visitor.sentOnce(3);
  });
}

function leavingAndTabs(scenario) {
  for (const [exits, exit] of Object.entries(EXITS)) {
    scenario(`a visitor with a cookie ${exits} in the first seconds`, async (visitor) => {
      const page = await visitor.comeBack();
      await page.evaluate(() => record(170));
      await exit(page, visitor);
      await visitor.sentOnce(171);
    });

    scenario(`a visitor with a cookie ${exits} beside a request in flight`, async (visitor) => {
      const page = await visitor.comeBack();
      const release = hold(visitor.network, "intercept");
      await page.evaluate(() => record(120));
      await waitUntil(() => visitor.network.batches.length === 2);
      await exit(page, visitor);
      await waitUntil(() => visitor.network.batches.length === 4, "the rest of the queue");
      release();
      await visitor.sentOnce(121);
    });
  }

  recordsAsItGoes(scenario, "hides");
  recordsAsItGoes(scenario, "leaves");

  scenario("a view is opened again when its page comes back from the cache", async (visitor) => {
    const page = await visitor.comeBack();
    const roundTrip = async () => (await visitor.goAway(page), visitor.goBack(page));
    await page.evaluate(() => void (window.closeView = openView("npe")));
    await roundTrip();
    await visitor.sentOnce(3);
    // Not one that was closed, and not twice for a page that opens its own.
    await page.evaluate(() => window.closeView());
    await roundTrip();
    await page.evaluate(() => {
      openView("mlir");
      addEventListener("pageshow", () => openView("tensors"));
    });
    await roundTrip();
    const views = (await visitor.sentOnce(5)).map((line) => line.view);
    assert.deepEqual(views.sort(), ["graph", "mlir", "npe", "npe", "tensors"]);
  });

  scenario("a newcomer who glances at another tab loses nothing", async (visitor) => {
    const page = await visitor.open(`${PAGE}?record=1`);
    await page.hide();
    await visitor.hasOneLog(1);
    await page.bringToFront();
    await see(page, () => outcomes.length === 1);
    await page.evaluate(() => record(2));
    await page.close();
    await visitor.sentOnce(3);
  });

  scenario("a newcomer's tabs make one log, however late the first answer", async (visitor) => {
    const tabs = [await visitor.newTab()];
    while (tabs.length < 4) tabs.push(await visitor.newTab({ background: true }));
    await Promise.all(tabs.map((tab) => tab.goto(visitor.network.url + PAGE)));
    const hidden = await Promise.all(tabs.map((tab) => tab.evaluate(() => document.hidden)));
    assert.deepEqual(hidden, [false, true, true, true]);
    const release = hold(visitor.network, "alter");
    await Promise.all(tabs.map((tab) => tab.evaluate(() => record(2))));
    await waitUntil(() => visitor.network.batches.length > 0);
    await tabs[0].hide();
    await sleep(QUIET_MS);
    assert.deepEqual(visitor.network.batches, [2]);
    release();
    await visitor.sentOnce(8);
  });

  scenario("tabs that a newcomer opens in front of each other make one log", async (visitor) => {
    const release = hold(visitor.network, "alter");
    for (let tab = 0; tab < 3; tab++) await (await visitor.open(`${PAGE}?record=1`)).hide();
    release();
    await visitor.sentOnce(3);
  });
}

function theRest(scenario) {
  // Firefox may drop what is sent after beforeunload, as the manual says.
  recordsAsItGoes(scenario, "closes");

  scenario("tabs make one new log after cookies were cleared", async (visitor) => {
    const tabs = [await visitor.comeBack(), await visitor.open(), await visitor.open()];
    await tabs[0].send("Network.clearBrowserCookies");
    await see(tabs[0], () => document.cookie === "");
    await Promise.all(tabs.map((tab) => tab.evaluate(() => record())));
    await Promise.all(tabs.map((tab) => tab.hide()));
    await waitUntil(() => visitor.network.logs().flat().length === 4);
    assert.deepEqual(visitor.network.logs().map((log) => log.length).sort(), [1, 3]);
  });

  scenario("a newcomer's next page waits for the cookie of the last one", async (visitor) => {
    const release = hold(visitor.network, "alter");
    const page = await visitor.open(`${PAGE}?record=1`);
    await page.goto(`${visitor.network.url}${PAGE}?record=2`);
    await sleep(QUIET_MS);
    assert.deepEqual(visitor.network.batches, [1]);
    release();
    await visitor.sentOnce(3);
  });

  for (const [pool, alter] of Object.entries({
    "the pool": () => false,
    "a pool without Usage-Cookie": (answer) => void delete answer.headers["usage-cookie"],
  })) {
    scenario(`a cross-site frame stops after its second batch to ${pool}`, async (visitor) => {
      const { network } = visitor;
      network.alter = alter;
      const page = await visitor.newTab();
      await page.goto(network.url.replace("127.0.0.1", "localhost"));
      await page.evaluate((src) => {
        document.body.append(Object.assign(document.createElement("iframe"), { src }));
      }, `${network.url}${PAGE}?record=200`);
      await waitUntil(() => network.logs().length === 2);
      await sleep(QUIET_MS);
      await page.hide();
      await sleep(QUIET_MS);
      assert.deepEqual(network.batches, [50, 50]);
    });
  }

  scenario("offline, events wait within the queue's bound", async (visitor) => {
    const page = await visitor.comeBack();
    const conditions = { latency: 0, downloadThroughput: -1, uploadThroughput: -1 };
    await page.send("Network.enable");
    await page.send("Network.emulateNetworkConditions", { ...conditions, offline: true });
    await see(page, () => !navigator.onLine);
    await page.evaluate(() => record(600));
    await see(page, () => outcomes.length > 0);
    await page.hide();
    await see(page, () => outcomes.length > 10);
    await page.bringToFront();
    await page.send("Network.emulateNetworkConditions", { ...conditions, offline: false });
    await see(page, () => outcomes.includes("written"));
    await page.close();
    await visitor.sentOnce(501);
  });

  scenario("offline, events wait in a page that enters the cache", async (visitor) => {
    const { network } = visitor;
    const page = await visitor.comeBack();
    // Chromium's own emulation would refuse the next page too.
    await page.evaluate(() => {
      Object.defineProperty(navigator, "onLine", { get: () => !localStorage.offline });
      localStorage.offline = "yes";
      addEventListener("beforeunload", () => record(), { capture: true });
      addEventListener("pagehide", () => record());
    });
    await visitor.goAway(page);
    await sleep(QUIET_MS);
    assert.deepEqual(network.batches, [1]);
    await page.evaluate(() => localStorage.removeItem("offline"));
    await visitor.goBack(page);
    await visitor.sentOnce(3);
  });

  scenario("a pool that answers offline gets the events of a leaving page", async (visitor) => {
    const page = await visitor.open();
    await page.evaluate(() => {
      Object.defineProperty(navigator, "onLine", { value: false });
      record();
    });
    await see(page, () => outcomes.includes("written"));
    await page.evaluate(() => record(2));
    await visitor.goAway(page);
    await visitor.sentOnce(3);
  });

  scenario("a newcomer's short pages lose nothing, though none sees an answer", async (visitor) => {
    const page = await visitor.open(`${PAGE}?record=1`);
    for (const count of [2, 3, 4]) {
      await page.goto(`${visitor.network.url}/`);
      await see(page, () => document.cookie.includes("usagelog_seen"));
      await page.goto(`${visitor.network.url}${PAGE}?record=${count}`);
    }
    await page.close();
    await visitor.sentOnce(10);
  });

  scenario("after the pool's 503 events wait, also those of a hidden page", async (visitor) => {
    const page = await visitor.open();
    visitor.network.intercept = answerWith(503, "unavailable");
    await page.evaluate(() => record(3));
    await page.hide();
    await see(page, () => outcomes.length === 2);
    visitor.network.intercept = () => false;
    await visitor.hasOneLog(3);
  });

  scenario("a prerendered page records nothing until it is shown", async (visitor) => {
    const page = await visitor.open();
    const address = `${PAGE}?record=1&view=npe`;
    const prerendered = await page.prerender(address);
    await see(prerendered, () => document.prerendering && "usage" in window);
    await sleep(QUIET_MS);
    assert.deepEqual(visitor.network.batches, []);
    await page.evaluate((url) => void setTimeout(() => location.assign(url)), address);
    assert.deepEqual((await visitor.sentOnce(2)).map((line) => line.view), ["graph", "npe"]);
    assert.equal(await prerendered.evaluate(() => document.prerendering), false);
  });

  scenario("a prerendered page that is never shown records nothing", async (visitor) => {
    const page = await visitor.comeBack();
    const prerendered = await page.prerender(`${PAGE}?record=1&view=npe`);
    await see(prerendered, () => document.prerendering && "usage" in window);
    await page.evaluate(() => document.querySelector("[type=speculationrules]").remove());
    await sleep(QUIET_MS);
    await visitor.sentOnce(1);
  });

  scenario("the switch does not undo a stop, and a resume needs no reload", async (visitor) => {
    const { network } = visitor;
    const page = await visitor.comeBack();
    network.intercept = answerWith(204, "opted_out");
    await page.evaluate(() => record(60));
    await see(page, () => outcomes.length === 1);
    await page.evaluate(() => (usage.setEnabled(false), usage.setEnabled(true), record(2)));
    await see(page, () => outcomes.length === 2);
    assert.deepEqual(await page.evaluate(() => outcomes), ["opted_out", "opted_out"]);
    network.intercept = () => false;
    await page.evaluate(() => record(3));
    await visitor.hasOneLog(4);
    assert.deepEqual(network.batches, [1, 50, 2, 3]);
  });

  scenario("a resume does not undo the switch", async (visitor) => {
    const { network } = visitor;
    network.intercept = answerWith(204, "opted_out");
    const page = await visitor.open(`${PAGE}?record=1`);
    await see(page, () => outcomes.length === 1);
    await page.evaluate(() => usage.setEnabled(false));
    network.intercept = () => false;
    await page.send("Network.clearBrowserCookies");
    await page.goto(`${network.url}${PAGE}?record=1`);
    assert.deepEqual(await page.evaluate(() => [usage.isEnabled(), ...record()]), [false, false]);
    await page.hide();
    await sleep(QUIET_MS);
    assert.deepEqual(network.batches, [1]);
  });

  for (const background of [false, true]) {
    const tab = background ? "a hidden tab" : "a tab";
    scenario(`${tab} sends without keepalive once beacons have used the quota`, async (visitor) => {
      const page = await visitor.newTab({ background });
      await page.goto(visitor.network.url + PAGE);
      let first = true;
      visitor.network.intercept = () => first && !(first = false); // It is never answered.
      const accepted = await page.evaluate(() =>
        [65_536, 13].map((size) => navigator.sendBeacon("/", '{"events":[]}'.padEnd(size))),
      );
      assert.deepEqual(accepted, [true, false]);
      await page.evaluate(() => record(3));
      await visitor.sentOnce(3);
    });
  }

  scenario("when a connection closes, Chromium resends, as the manual says", async (visitor) => {
    const page = await visitor.comeBack();
    visitor.network.alter = (_, response) => {
      visitor.network.alter = () => false;
      return response.destroy();
    };
    await page.evaluate(() => record());
    await see(page, () => outcomes.length === 1);
    await visitor.hasOneLog(3);
    assert.equal(await page.evaluate(() => sent.length), 1);
    const manual = readFileSync(path.join(SOURCE, "docs/emitters.md"), "utf8");
    assert.match(manual, /Chromium\s+may\s+send\s+the\s+batch\s+again/);
  });

  for (const cached of [true, false]) {
    scenario(`the demo's switch is true after Back (cached: ${cached})`, async (visitor) => {
      const page = await visitor.open(DEMO);
      await page.click("#switch");
      await see(page, () => !document.getElementById("switch").checked);
      // Nothing is cached for a page that another window can reach.
      if (!cached) await page.send("Runtime.evaluate", { expression: "open()", userGesture: true });
      await visitor.goAway(page);
      await (await visitor.open(DEMO)).click("#switch");
      await see(page, () => localStorage.getItem("usagelog.recording") === null);
      await page.evaluate(() => void setTimeout(() => history.back()));
      await see(page, () => "fail" in window && document.readyState === "complete");
      await see(page, () => document.getElementById("switch").checked);
      assert.equal(await page.evaluate(() => window.cached === true), cached);
    });
  }

  scenario("the demo shows no lost event as written, and a beacon as unknown", async (visitor) => {
    const page = await visitor.open(DEMO);
    await see(page, () => document.querySelector(".outcome.written"));
    visitor.network.intercept = answerWith(502, "unavailable");
    await page.click("#load");
    await page.hide();
    await see(page, () => document.querySelector(".outcome.unavailable"));
    await page.bringToFront();
    await see(page, () => !document.hidden);
    await page.evaluate(() => addEventListener("pagehide", () => window.fail.click()));
    await visitor.goAway(page);
    await visitor.goBack(page);
    const [written, lost, beacon] = await page.evaluate(() =>
      ["written", "unavailable", "beacon"].map((name) => {
        const label = document.querySelector(`.outcome.${name}`);
        return { text: label.textContent, colour: getComputedStyle(label).color };
      }),
    );
    assert.match(beacon.text, /^unknown/);
    assert.equal(new Set([written.colour, lost.colour, beacon.colour]).size, 3);
  });
}

describe("the client's page", { concurrency: true }, () => {
  before(async () => {
    const pages = [path.join(SOURCE, "src/browser"), path.join(SOURCE, "tests/browser")];
    stack = await startStack({ pages, settings: { USAGE_MAX_NEW_LOGS_PER_MINUTE: 1000 } });
  });
  after(() => stack?.stop());

  inBrowser("in Chromium", launchChromium, 6, (scenario) => {
    leavingAndTabs(scenario);
    theRest(scenario);
  });
  // Its tabs share a window, so its tests run one after another.
  inBrowser("in Firefox", launchFirefox, 1, leavingAndTabs);
});
