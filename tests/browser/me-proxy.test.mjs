// The visitor's page as it is met on a real site: on a phone's width, by keyboard, with a Flask
// session, over HTTPS, and behind a proxy with a cache, a prefix and a strict policy.

import assert from "node:assert/strict";
import { test } from "node:test";

import { launchBrowser, startStack } from "./helpers.mjs";
import { startOuterProxy } from "./outer-proxy.mjs";

const PHONE = { viewport: { width: 340, height: 700 }, ignoreHTTPSErrors: true };

/** Tabs to the control with this text, and presses Enter. */
async function enter(page, text) {
  for (let tabs = 0; tabs < 30; tabs++) {
    await page.keyboard.press("Tab");
    const focused = await page.evaluate(() => ({
      text: document.activeElement.textContent,
      outline: getComputedStyle(document.activeElement).outlineStyle,
    }));
    if (focused.text !== text) continue;
    assert.notEqual(focused.outline, "none", `the focus on "${text}" can be seen`);
    return page.keyboard.press("Enter");
  }
  assert.fail(`no key reaches "${text}"`);
}

const follow = (page, text) => Promise.all([page.waitForEvent("load"), enter(page, text)]);
const textOf = async (page, css) => (await page.locator(css).innerText()).replace(/\s+/g, " ");

test("the visitor's page works by keyboard on a phone, behind an unkind proxy", async (context) => {
  const stack = await startStack({ settings: { SESSION_COOKIE_SECURE: "true" } });
  context.after(() => stack.stop());
  const browser = await launchBrowser();
  context.after(() => browser.close());
  const site = await startOuterProxy(context, stack.url);
  const me = `${site}api/event-log/me`;

  async function visit(view) {
    const page = await (await browser.newContext(PHONE)).newPage();
    await page.goto(site);
    await page.request.post(`${site}session`, { data: { uploads: [view], _permanent: true } });
    const post = async () => {
      const data = { events: [{ event: "view_opened", details: { view } }] };
      const answer = await page.request.post(`${site}api/event-log/events`, { data });
      return answer.headers()["usage-outcome"];
    };
    assert.equal(await post(), "written");
    return { page, post };
  }

  const [{ page, post }, other] = [await visit("graph"), await visit("tensors")];
  assert.equal((await page.request.get(site)).headers()["x-cache"], "HIT", "the cache works");
  for (const [tab, view] of [[other.page, "tensors"], [page, "graph"]]) {
    await tab.goto(`${me}/`);
    assert.match(await textOf(tab, "#totals"), new RegExp(`opened\\. ${view} 1 1$`));
    const download = await tab.request.get(`${me}/events.log`);
    assert.match(await download.text(), new RegExp(`^ts=.* view=${view}\n$`));
  }
  const layout = await page.evaluate(() => ({
    width: document.documentElement.scrollWidth,
    button: getComputedStyle(document.querySelector("button")).height,
  }));
  assert.deepEqual(layout, { width: PHONE.viewport.width, button: "44px" }, "it has its style");

  await follow(page, "Stop recording");
  assert.equal(page.url(), me);
  assert.equal(await post(), "opted_out");
  await follow(page, "Resume recording");
  assert.equal(await post(), "written");

  await enter(page, "Erase my record");
  await follow(page, "No, go back");
  assert.match(await textOf(page, "#totals"), /graph 2 2$/);
  await enter(page, "Erase my record");
  await follow(page, "Yes, erase");
  assert.equal(page.url(), me);
  assert.match(await textOf(page, "#erased"), /has been erased It had 2 entries/);
  assert.equal(await page.locator("#erase").count(), 0);
  const ours = (await page.context().cookies()).filter(({ name }) => name.startsWith("usage"));
  assert.deepEqual(new Set(ours.map(({ secure }) => secure)), new Set([true]));
  const session = await page.request.post(`${site}session`, { data: {} });
  assert.deepEqual((await session.json()).uploads, ["graph"]);

  await follow(page, "Back to the site");
  assert.equal(page.url(), site);
  await other.page.reload();
  assert.match(await textOf(other.page, "#totals"), /tensors 1 1$/);
});
