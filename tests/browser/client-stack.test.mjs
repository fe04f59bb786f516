// The browser client, its demo and the manual's walkthrough, through real nginx and the pool.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, before, describe, test } from "node:test";

import axe from "axe-core";

import {
  launchBrowser,
  PREFIX,
  PYTHON,
  SOURCE,
  startStack,
  USAGELOG,
  waitUntil,
} from "./helpers.mjs";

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

  test("the example of docs/add-an-event.md works as written", async (t) => {
    const manual = readFileSync(path.join(SOURCE, "docs/add-an-event.md"), "utf8");
    const blocks = (language) =>
      [...manual.matchAll(/^```(\w+)\n(.*?)^```/gms)]
        .filter(([, marked]) => marked === language)
        .map(([, , text]) => text);
    const [copy, generate, emitFromC, emitFromPython, count] = blocks("sh");
    const directory = mkdtempSync(path.join(tmpdir(), "usagelog-walkthrough-"));
    t.after(() => rmSync(directory, { recursive: true }));
    const file = (name) => path.join(directory, name);
    const library = execFileSync(PYTHON, ["-m", "harness.emitters"], {
      cwd: path.join(SOURCE, "tests/system"),
      env: { ...process.env, USAGELOG_PREFIX: PREFIX },
    });
    const env = {
      ...JSON.parse(library),
      PATH: `${PREFIX}/bin:${process.env.PATH}`,
      HOME: directory,
      REDIS_URL: `unix://${file("no-redis")}`,
      USAGE_LISTEN: file("no-pool"),
      USAGE_DIR: file("root"),
    };
    const shell = (script) => execFileSync("sh", ["-ec", script], { cwd: directory, env }).toString();
    const exports = copy.match(/^export .*\n/gm).join("");

    shell(copy);
    const schema = readFileSync(file("events.json"), "utf8");
    writeFileSync(file("events.json"), schema.replace('"events": {', `$&${blocks("json")[0]}`));
    writeFileSync(file("play.c"), blocks("c")[0]);
    writeFileSync(file("play.py"), blocks("python")[0]);
    writeFileSync(file("play.html"), blocks("html")[0]);
    const printed = shell(exports + generate + emitFromC + emitFromPython);
    assert.ok(printed.startsWith(blocks("text")[0]), printed);

    const settings = { USAGE_SCHEMA: file("events.json"), USAGE_DIR: file("root") };
    const stack = await startStack({ local: true, settings, pages: [directory] });
    try {
      const page = await visit(t, `${stack.url}/play.html`);
      await page.getByRole("button").click();
      await page.waitForResponse((response) => response.headers()["usage-outcome"] === "written");
    } finally {
      await stack.stop();
    }
    assert.equal(shell(exports + count), blocks("text")[1]);
  });
});
