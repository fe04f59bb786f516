// One person with an empty browser, on a slow network of their own.
/* global click, reports */

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

import { SOURCE, startStack, waitUntil } from "../helpers.mjs";
import { startNetwork } from "./network.mjs";

export const PAGE = "/client/index.html";
const MAX_CLICKS = 1024;

/** A stack that serves the test page and the demo. Its event `click` tells each click apart. */
export async function startSite() {
  const directory = mkdtempSync(path.join(tmpdir(), "usagelog-schema-"));
  const values = Array.from({ length: MAX_CLICKS }, (_, number) => String(number));
  const schema = JSON.parse(readFileSync(path.join(SOURCE, "data/events.json"), "utf8"));
  schema.events.click = { origin: "client", fields: { number: { values } } };
  const file = path.join(directory, "events.json");
  writeFileSync(file, JSON.stringify(schema));
  const pages = ["src/browser", "src/browser/demo", "tests/browser", "tests/system/fixtures"];
  const stack = await startStack({
    pages: pages.map((folder) => path.join(SOURCE, folder)),
    settings: { USAGE_SCHEMA: file, USAGE_MAX_NEW_LOGS_PER_MINUTE: 1000 },
  });
  const removeSchema = () => rmSync(directory, { recursive: true });
  return { ...stack, stop: () => stack.stop().finally(removeSchema) };
}

/** Waits until `condition` holds in the page, which cannot be asked while it is being replaced. */
export const see = (page, condition) =>
  waitUntil(() => page.evaluate(condition).catch(() => false), String(condition));

export class Visitor {
  pages = [];
  /** The clicks that the client has accepted. They are numbered from 0. */
  clicks = 0;

  /** Gives a visitor who lasts as long as the test `t`. */
  static async start(t, browser, stack) {
    const [context, network] = [await browser.newContext(), await startNetwork(stack)];
    t.after(async () => {
      await context.close();
      network.close();
    });
    return Object.assign(new Visitor(), { context, network, stack });
  }

  async open(address = PAGE, options = {}) {
    const page = await this.context.newPage(options);
    this.pages.push(page);
    await page.goto(this.network.url + address);
    return page;
  }

  async click(page, count = 1) {
    const numbers = Array.from({ length: count }, () => this.clicks++);
    const refused = await page.evaluate((all) => all.filter((number) => !click(number)), numbers);
    assert.deepEqual(refused, [], "the client has refused clicks");
  }

  /** Opens a page and clicks, which gives the browser its ID. */
  async arrive() {
    const page = await this.open();
    await this.click(page);
    await see(page, () => document.cookie.includes("usagelog_seen"));
    return page;
  }

  /** Waits until the page's client has reported `report`, such as "written done". */
  hears(page, report) {
    return waitUntil(() => page.evaluate((wanted) => reports.includes(wanted), report), report);
  }

  async goAway(page) {
    await page.evaluate(() => addEventListener("pageshow", (e) => (window.cached = e.persisted)));
    await page.goto(`${this.network.url}/session`);
  }

  async goBack(page) {
    await (page.navigate?.("back") ?? page.evaluate(() => void setTimeout(() => history.back())));
    await see(page, () => location.pathname !== "/session" && document.readyState === "complete");
  }

  async reload(page) {
    await page.evaluate(() => (window.isOld = true));
    const reloadItself = () => void setTimeout(() => location.reload());
    await (page.navigate?.("refresh") ?? page.evaluate(reloadItself));
    await see(page, () => !window.isOld && document.readyState === "complete");
  }

  /** The numbers of the clicks in each log. */
  logged() {
    const numbers = (log) => log.flatMap(({ number }) => (number ? Number(number) : []));
    return this.network.logs().map((log) => numbers(log).sort((a, b) => a - b));
  }

  /** Waits for every click, and checks that each is there once and that there is one log. */
  async hasEveryClick() {
    const all = [...Array(this.clicks).keys()];
    const isComplete = () => new Set(this.logged().flat()).size === all.length;
    await waitUntil(isComplete).catch(() => {}); // The next line says what is missing.
    assert.deepEqual(this.logged(), [all]);
    assert.deepEqual(this.pages.flatMap((page) => page.errors), []);
  }

  /** As hasEveryClick, but first waits until `page` has no batch left to send again. */
  async endsWithEveryClick(page) {
    await see(page, () => !Object.keys(localStorage).some((key) => key.includes(".batch ")));
    await this.hasEveryClick();
  }
}
