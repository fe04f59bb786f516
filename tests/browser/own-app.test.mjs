// docs/your-own-app.md, run as written, and the rest of what the demo does for a team's own app.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, before, describe, test } from "node:test";
import { gzipSync } from "node:zlib";

import { launchBrowser, PREFIX, PYTHON, SOURCE, waitUntil } from "./helpers.mjs";

const MANUAL = readFileSync(path.join(SOURCE, "docs/your-own-app.md"), "utf8");
const block = (language) => MANUAL.match(new RegExp(`^\`\`\`${language}\n(.*?)\n\`\`\``, "ms"))[1];
let browser;

/**
 * Reserves a port until this test ends, through the system tests' harness. The port after it must
 * be free too, so it comes from below the range that Linux uses for outgoing connections.
 */
async function reservePort(t) {
  const script = "from harness import reserve_port; print(reserve_port(), flush=True); input()";
  const child = spawn(PYTHON, ["-c", script], {
    cwd: path.join(SOURCE, "tests/system"),
    env: { ...process.env, USAGELOG_PREFIX: PREFIX },
  });
  t.after(() => child.kill());
  return Number(await once(child.stdout, "data"));
}

/** Runs the manual's commands in a directory that stands for the clone, and opens the demo. */
async function startDemo(t, edit = (commands) => commands) {
  const cwd = mkdtempSync(path.join(tmpdir(), "usagelog-own-app-"));
  const file = (name) => path.join(cwd, name);
  symlinkSync(path.join(SOURCE, "scripts"), file("scripts"));
  mkdirSync(file("site"));
  writeFileSync(file("site/index.html"), block("html"));
  const port = await reservePort(t);

  const commands = `${edit(block("sh")).replace("scripts/demo", "exec $&")} ${port}`;
  const env = { PATH: `${PREFIX}/bin:${process.env.PATH}`, USAGELOG_PREFIX: PREFIX, HOME: cwd };
  const child = spawn("sh", ["-ec", commands], { cwd, env: { ...env, TMPDIR: cwd } });
  const closed = once(child, "close");
  const context = await browser.newContext();
  t.after(async () => {
    await context.close();
    child.kill();
    await closed;
    rmSync(cwd, { recursive: true });
  });
  const demo = { file, output: "", messages: [], page: await context.newPage() };
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => (demo.output += text));
  await waitUntil(() => demo.output.includes("Ctrl-C") || child.exitCode !== null, "the demo");
  assert.equal(child.exitCode, null, demo.output);
  demo.page.on("console", (message) => demo.messages.push(message.text().replace(/^%s /, "")));
  demo.url = demo.output.match(/Open (\S+)/)[1];
  demo.prints = (text) => waitUntil(() => demo.output.includes(text), text);
  demo.logs = (text) => waitUntil(() => demo.messages.some((one) => one.includes(text)), text);
  await demo.page.goto(demo.url);
  return demo;
}

describe("the demo on a team's own app", { concurrency: true }, () => {
  before(async () => (browser = await launchBrowser()));
  after(() => browser?.close());

  test("leads to a report of one's own clicks, and names a misspelled event", async (t) => {
    const { page, url, file, messages, prints, logs } = await startDemo(t);
    await page.getByRole("button", { name: "Search" }).click();
    await page.getByRole("button", { name: "Export" }).click();
    await prints("event=file_exported");
    await prints("event=search_finished");
    assert.doesNotMatch(messages.join(), /usagelog/);
    await waitUntil(async () => {
      await page.goto("about:blank");
      await page.goto(`${url}report.html#events`);
      const rows = (await page.locator("tbody tr").allInnerTexts()).join("\n");
      return [/file_exported\s+format=csv\s+1/, /duration=\d+[-+]\d*\s+1/].every((row) =>
        row.test(rows),
      );
    }, "the clicks in the report");

    writeFileSync(file("site/index.html"), block("html").replace("exported", "exproted"));
    await page.goto(url);
    await page.getByRole("button", { name: "Export" }).click();
    await logs(block("text"));

    writeFileSync(file("site/.env"), "SECRET=1");
    assert.equal((await page.goto(`${url}.env`)).status(), 404);
    renameSync(file("site/index.html"), file("site/app.html"));
    await page.goto(url);
    assert.deepEqual(await page.getByRole("link").allInnerTexts(), ["../", "app.html"]);
  });

  test("names each cause behind a dev server, however the event was sent", async (t) => {
    const server = createServer((request, response) => {
      const zipped = /gzip/.test(request.headers["accept-encoding"] ?? "");
      response.setHeader("Content-Type", "text/html");
      if (zipped) response.setHeader("Content-Encoding", "gzip");
      response.end((zipped ? gzipSync : String)(`<!doctype html><title>${request.url}</title>`));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => {
      server.close();
      server.closeAllConnections();
    });
    const address = `http://127.0.0.1:${server.address().port}/app/`;
    const { page, logs } = await startDemo(t, (text) => text.replace(/site$/, address));
    assert.equal(await page.title(), "/app/");
    await page.evaluate(async () => {
      const route = "/api/event-log/events";
      const type = "application/json";
      const body = (...events) => new Blob([JSON.stringify({ events })], { type });
      const usage = (await import("/usagelog-client.js")).createClient();
      usage.record("fileExported");
      usage.record("search_finished", { duration: -1 });
      usage.openView("My home", null);
      navigator.sendBeacon(route, body({ event: "view_engaged", details: { veiw: "home" } }));
      const request = new XMLHttpRequest();
      request.open("POST", route);
      request.send(body({ event: "file_exported", details: { format: "xls" } }));
      const events = [{ event: "search_finished" }, { event: "typo" }, { event: "file_exported" }];
      await fetch(route, { method: "POST", body: body(...events) });
      await fetch(new Request(route, { method: "POST", body: body({ event: "in_a_request" }) }));
    });
    for (const message of [
      "fileExported: the schema has no such event",
      "search_finished: duration takes a number that is not negative, or one of 0-100, 100-300, ",
      'view_opened: view is "My home", but takes one of home, search, settings',
      "view_engaged: it has no field veiw; it has view",
      'file_exported: format is "xls", but takes one of csv, pdf',
      "file_exported: format is missing, and has no default",
      "search_finished: it is valid, but was in a batch that was refused whole for file_exported",
      "in_a_request: the schema has no such event",
    ])
      await logs(`usagelog refused ${message}`);
  });

  test("has a button for each event without a site, and follows edits of the schema", async (t) => {
    const { page, file, prints } = await startDemo(t, (text) => text.replace(" --site site", ""));
    const schema = readFileSync(file("events.json"), "utf8");
    writeFileSync(file("events.json"), schema.replace('"pdf"', '"p d f"'));
    await prints('events.json: events.file_exported: fields.format: values: item 2 ("p d f")');
    writeFileSync(file("events.json"), schema.replace('"pdf"', '"svg"'));
    await prints("Took up the edit");
    await page.reload();
    await page.getByLabel("format").selectOption("svg");
    await page.getByRole("button", { name: "file_exported" }).click();
    await page.getByLabel("duration (ms)").fill("1234.5");
    await page.getByRole("button", { name: "search_finished" }).click();
    await prints("format=svg");
    await prints("duration=1000-3000");
  });
});
