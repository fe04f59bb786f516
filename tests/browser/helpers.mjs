// What browser tests share: Chromium, and a private stack from the system tests' harness.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

export const SOURCE = fileURLToPath(new URL("../..", import.meta.url));
export const PREFIX = path.resolve(process.env.USAGELOG_PREFIX ?? `${SOURCE}/build/dev/prefix`);
export const USAGELOG = path.join(PREFIX, "bin/usagelog");
// The distribution's Python, which is the one that has its Flask.
export const PYTHON = process.env.PYTHON ?? "/usr/bin/python3";

// Only a failing test waits this long, so it can allow for a very busy machine.
const PATIENCE_MS = 30_000;

/** Flags that keep Chromium from reaching any host but this one. */
export const CHROMIUM_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];

/** The path of the first of a browser's `names` that is installed. */
export function findProgram(browser, names) {
  const directories = [...process.env.PATH.split(path.delimiter), "/snap/bin"];
  const found = names
    .flatMap((name) => directories.map((directory) => path.join(directory, name)))
    .find((file) => existsSync(file));
  if (found) return found;
  const variable = browser.toUpperCase();
  throw new Error(`${browser} is not installed: run scripts/setup test, or set ${variable}`);
}

export function findChromium() {
  // The headless shell is the same engine without the browser's interface, and costs far less.
  const names = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];
  return process.env.CHROMIUM ?? findProgram("Chromium", names);
}

/** Headless Chromium under Playwright. The caller closes it. */
export function launchBrowser(options = {}) {
  return chromium.launch({
    executablePath: findChromium(),
    ...options,
    args: [...CHROMIUM_FLAGS, ...(options.args ?? [])],
  });
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Polls until condition() is true, and returns its value. */
export async function waitUntil(condition, what = "the condition") {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`waited ${PATIENCE_MS} ms for ${what}`);
    await sleep(20);
  }
}

/** Each visitor's log by ID, as a list of lines, each an object of its fields. */
function readLogs(root) {
  const parse = (line) => Object.fromEntries(line.split(" ").map((field) => field.split("=")));
  const logs = {};
  for (const id of readdirSync(root)) {
    const file = path.join(root, id, "events.log");
    if (existsSync(file)) logs[id] = readFileSync(file, "utf8").split("\n").slice(0, -1).map(parse);
  }
  return logs;
}

/**
 * Starts Redis, the pool, nginx on the shipped files, and a Flask application that serves the
 * files in the `pages` directories. Gives { url, root, envFile, env, logs(), stop() }, and
 * order(verb, server), where the verb is "kill" or "start", and the server "pool" or "redis".
 * order("clock", "2026-03-02T09:00") starts the pool again with its clock standing at that time.
 */
export async function startStack({ settings = {}, pages = [], local = false } = {}) {
  const child = spawn(PYTHON, ["-m", "harness", JSON.stringify({ settings, pages, local })], {
    cwd: path.join(SOURCE, "tests/system"),
    env: { ...process.env, USAGELOG_PREFIX: PREFIX },
  });
  let diagnostics = "";
  child.stderr.on("data", (text) => (diagnostics += text));
  const closed = once(child, "close");
  const output = createInterface({ input: child.stdout });
  const [line] = await Promise.race([once(output, "line"), closed.then(() => [])]);
  if (!line) throw new Error(`the stack did not start:\n${diagnostics}`);
  const details = JSON.parse(line);
  return {
    ...details,
    logs: () => readLogs(details.root),
    async order(verb, server) {
      child.stdin.write(`${verb} ${server}\n`);
      const [done] = await Promise.race([once(output, "line"), closed.then(() => [])]);
      if (!done) throw new Error(`the stack did not ${verb} ${server}:\n${diagnostics}`);
    },
    async stop() {
      child.stdin.end();
      const [status] = await closed;
      if (status !== 0) throw new Error(`the stack did not stop cleanly:\n${diagnostics}`);
    },
  };
}
