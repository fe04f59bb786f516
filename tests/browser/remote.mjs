// Starts a browser and talks to it over its WebSocket. Chromium's DevTools protocol and WebDriver
// BiDi frame their commands, results and events alike, so both drivers stand on this.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

// Node.js 18 has no WebSocket client of its own.
import bundle from "playwright-core/lib/utilsBundle";

// Only a failing test waits this long, so it can allow for a very busy machine.
const PATIENCE_MS = 90_000;
const KEPT_OUTPUT_CHARACTERS = 8192;

async function withinPatience(promise, describe) {
  let timer;
  const late = new Promise((_, reject) => {
    const fail = () => reject(new Error(`waited ${PATIENCE_MS} ms for ${describe()}`));
    timer = setTimeout(fail, PATIENCE_MS);
  });
  try {
    return await Promise.race([promise, late]);
  } finally {
    clearTimeout(timer);
  }
}

/** Emits each of the browser's events under its name, with its parameters and its session. */
class Connection extends EventEmitter {
  #socket;
  #pending = new Map();
  #lastId = 0;

  constructor(socket) {
    super().setMaxListeners(0);
    this.#socket = socket;
    socket.on("message", (data) => {
      const message = JSON.parse(data);
      if (message.method) this.emit(message.method, message.params, message.sessionId);
      else this.#pending.get(message.id)?.(message);
    });
    socket.on("error", () => {}); // "close" follows.
    socket.on("close", () => {
      for (const settle of this.#pending.values()) settle({ error: "the browser has gone" });
    });
  }

  /** Gives the command's result, or throws the browser's error. */
  async send(method, params = {}, sessionId = undefined) {
    const id = ++this.#lastId;
    const reply = new Promise((resolve) => {
      this.#pending.set(id, resolve);
      const text = JSON.stringify({ id, method, params, sessionId });
      this.#socket.send(text, (error) => error && resolve({ error }));
    });
    try {
      const { result, error, message } = await withinPatience(reply, () => method);
      if (error) throw new Error(`${method}: ${error.message ?? error} ${message ?? ""}`);
      return result;
    } finally {
      this.#pending.delete(id);
    }
  }
}

/**
 * Runs `program` with an empty profile as its home. `prepare(profile)` gives its arguments. Gives
 * { child, closed, stop() }.
 */
export function startProgram(program, { prepare, env = {} }) {
  const profile = mkdtempSync(path.join(tmpdir(), "usagelog-browser-"));
  const child = spawn(program, prepare(profile), {
    env: { ...process.env, ...env, HOME: profile, TMPDIR: profile },
    stdio: ["ignore", "ignore", "pipe"],
    detached: true, // A process group of its own, so that its helpers end with it.
  });
  const closed = new Promise((resolve) => child.on("close", resolve));
  const kill = () => {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {
      // It has ended already.
    }
  };
  // Ctrl-C does not reach another process group.
  const interrupt = () => process.exit(1);
  process.on("exit", kill).on("SIGINT", interrupt).on("SIGTERM", interrupt);
  async function stop() {
    kill();
    await closed;
    process.off("exit", kill).off("SIGINT", interrupt).off("SIGTERM", interrupt);
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  }
  return { child, closed, stop };
}

/**
 * As startProgram, and connects to the address that it prints, with `endpoint` added. Gives
 * { connection, stop() }.
 */
export async function startRemote(program, { endpoint = "", ...options }) {
  const { child, closed, stop } = startProgram(program, options);
  let output = "";
  const listening = new Promise((resolve, reject) => {
    child.stderr.on("data", (text) => {
      output = (output + text).slice(-KEPT_OUTPUT_CHARACTERS);
      const match = output.match(/listening on (ws:\S+)\s/);
      if (match) resolve(match[1]);
    });
    child.on("error", reject);
    closed.then(() => reject(new Error(`${program} did not start:\n${output}`)));
  });
  try {
    const address = await withinPatience(listening, () => `${program} to listen:\n${output}`);
    const socket = new bundle.ws(address + endpoint, { perMessageDeflate: false });
    await once(socket, "open");
    return { connection: new Connection(socket), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

/** An expression that calls `action` in the page, or runs it if it is text, and gives JSON. */
export function toExpression(action, argument) {
  const call =
    typeof action === "string"
      ? `(0, eval)(${JSON.stringify(action)})`
      : `(${action})(${JSON.stringify(argument) ?? ""})`;
  return `(async () => JSON.stringify({ value: await ${call} }))()`;
}
