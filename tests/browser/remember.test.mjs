// USAGE_REMEMBER with a real Chromium profile, which is closed and started again for each visit.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";

import { chromium } from "playwright-core";

import { CHROMIUM_FLAGS, findChromium, SOURCE, startStack, USAGELOG, waitUntil } from "./helpers.mjs";

// Twice on a Monday, on the next day, and in the next week.
const VISITS = ["2026-03-02T09:00", "2026-03-02T15:00", "2026-03-03T09:00", "2026-03-10T09:00"];

async function visit(stack, profile) {
  const logs = () => Object.values(stack.logs()).filter((lines) => lines.length > 0).length;
  const before = logs();
  const options = { executablePath: findChromium(), args: CHROMIUM_FLAGS };
  const browser = await chromium.launchPersistentContext(profile, options);
  try {
    const page = await browser.newPage();
    await page.goto(stack.url);
    await page.evaluate(async () => {
      const { createClient } = await import("/usagelog-client.js");
      await new Promise((onBatch) => {
        createClient({ onBatch }).record("view_opened", { view: "graph" });
        dispatchEvent(new Event("beforeunload")); // This makes the client send at once.
      });
    });
    await waitUntil(() => logs() === before + 1, "a log with an ID of its own");
    return (await browser.cookies()).filter(({ expires }) => expires > 0).map(({ name }) => name);
  } finally {
    await browser.close();
  }
}

for (const [setting, lasting, weeks] of [
  ["30d", ["usage_log_days"], [[1, 1, 2], [1, 0, 1]]],
  ["0", [], [[3, 3, 3], [1, 1, 1]]],
]) {
  test(`visits on several days, with USAGE_REMEMBER=${setting}`, async (context) => {
    const stack = await startStack({
      settings: { USAGE_REMEMBER: setting },
      pages: [path.join(SOURCE, "src/browser")],
    });
    const profile = mkdtempSync(path.join(tmpdir(), "usagelog-profile-"));
    context.after(async () => {
      await stack.stop();
      rmSync(profile, { recursive: true });
    });
    for (const moment of VISITS) {
      await stack.order("clock", moment);
      assert.deepEqual(await visit(stack, profile), lasting);
    }
    const command = ["--env-file", stack.envFile, "history", "--min-sessions", "1", "--format", "json"];
    const history = JSON.parse(execFileSync(USAGELOG, command, { env: stack.env }));
    assert.deepEqual(
      history.periods.map((week) => [week.visitors, week.new_visitors, week.visitor_days]),
      weeks,
    );
    assert.equal(history.cohorts[0].returned[0], lasting.length);
  });
}
