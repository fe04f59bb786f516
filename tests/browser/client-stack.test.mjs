// The browser client, its demo and the manual's example, through real nginx and the pool.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, before, describe, test } from "node:test";

import axe from "axe-core";

import { launchBrowser, SOURCE, startStack, USAGELOG, waitUntil } from "./helpers.mjs";

const CLIENT = path.join(SOURCE, "src/browser");
let browser;

describe("the client with a real pool", () => {
  before(async () => (browser = await launchBrowser()));
  after(() => browser?.close());

  /** A visitor with no cookie. */
  async function visit(t, url) {
    const context = await browser.newContext();
    t.after(() => context.close());
    await context.clock.install();
    const page = await context.newPage();
    await page.goto(url);
    return page;
  }

  describe("a hosted site", () => {
    let stack;
    before(async () => {
      stack = await startStack({ pages: [CLIENT] });
    });
    after(() => stack?.stop());

    /** Gives a function that waits for `count` lines in logs made from now on, and gives those. */
    function watchNewLogs() {
      const earlier = stack.logs();
      const logs = () =>
        Object.entries(stack.logs()).flatMap(([id, log]) => (id in earlier ? [] : [log]));
      return (count) => waitUntil(() => logs().flat().length >= count).then(logs);
    }

    test("the demo records what is clicked, and shows it", async (t) => {
      const newLogs = watchNewLogs();
      const page = await visit(t, `${stack.url}/demo/index.html`);
      for (const name of ["Operations", "Tensors", "Graph", "Load a report", "Load a broken one"])
        await page.getByRole("button", { name }).click();
      await waitUntil(async () => {
        await page.clock.runFor(2000);
        return page.getByText("view_engaged view=graph").isVisible();
      });
      const [log] = await newLogs(7);
      assert.deepEqual(
        log.map((line) => line.event).sort(),
        ["report_load_failed", "report_loaded", "view_engaged", ...Array(4).fill("view_opened")],
      );
      await page.getByRole("switch").uncheck();
      await page.evaluate(axe.source);
      assert.deepEqual(await page.evaluate(async () => (await window.axe.run()).violations), []);
      await page.reload();
      assert.equal(await page.getByRole("switch").isChecked(), false);
    });
  });

  test("the example of docs/emitters.md compiles under tsc --strict", (t) => {
    const cwd = mkdtempSync(path.join(tmpdir(), "usagelog-types-"));
    t.after(() => rmSync(cwd, { recursive: true }));
    const manual = readFileSync(path.join(SOURCE, "docs/emitters.md"), "utf8");
    writeFileSync(path.join(cwd, "main.ts"), manual.match(/^```js\n(.*?)^```/ms)[1]);
    const generate = ["--env-file", "/dev/null", "schema", "gen", "typescript"];
    const types = execFileSync(USAGELOG, [...generate, path.join(SOURCE, "data/events.json")]);
    writeFileSync(path.join(cwd, "usagelog-client.d.ts"), types);
    const tsc = path.join(SOURCE, "node_modules/typescript/bin/tsc");
    const flags = ["--strict", "--noEmit", "--skipDefaultLibCheck", "--lib", "es2022,dom"];
    const { status, stdout } = spawnSync(process.execPath, [tsc, ...flags, "main.ts"], { cwd });
    assert.deepEqual([status, stdout.toString()], [0, ""]);
  });
});
