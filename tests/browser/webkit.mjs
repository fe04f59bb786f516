// WebKitGTK under Xvfb, over classic WebDriver, with the same calls as firefox.mjs. That protocol
// reaches a tab only by showing it, so nothing can be asked of a hidden one.

import { findProgram, freePort, waitUntil } from "./helpers.mjs";
import { startProgram, toExpression } from "./remote.mjs";

/** Gives the command's value, or throws the driver's error. */
async function command(method, url, body = method === "POST" ? {} : undefined) {
  const { value } = await (await fetch(url, { method, body: JSON.stringify(body) })).json();
  if (value?.error) throw new Error(`${url}: ${value.error} ${value.message}`);
  return value;
}

/** One tab. WebDriver does not report uncaught errors, so `errors` stays empty. */
class Page {
  errors = [];
  #session;
  #handle;

  constructor(session, handle) {
    this.#session = session;
    this.#handle = handle;
  }

  async #send(method, path, body) {
    await command("POST", `${this.#session}/window`, { handle: this.#handle });
    return command(method, this.#session + path, body);
  }

  goto(url) {
    return this.#send("POST", "/url", { url });
  }

  /**
   * Takes "back" or "refresh". A page must not do this by itself while it is being asked something,
   * or the driver waits for ever.
   */
  navigate(how) {
    return this.#send("POST", `/${how}`);
  }

  /** Runs a function, or a script's text, in the page. The argument and the result are JSON. */
  async evaluate(action, argument) {
    const script = `return ${toExpression(action, argument)}`;
    return JSON.parse(await this.#send("POST", "/execute/sync", { script, args: [] })).value;
  }

  async close() {
    await this.#send("DELETE", "/window");
  }
}

/** Gives { newContext(), close() }. A context is a browser of its own, and only one can be open. */
export async function launchWebKit() {
  const program = process.env.WEBKIT ?? findProgram("WebKit", ["WebKitWebDriver"]);
  const screen = startProgram(findProgram("Xvfb", ["Xvfb"]), {
    prepare: () => ["-displayfd", "2", "-nolisten", "tcp"],
  });
  let output = "";
  screen.child.stderr.on("data", (text) => (output += text));
  const [display] = await waitUntil(() => output.match(/^\d+$/m), "Xvfb");

  const port = await freePort();
  const driver = startProgram(program, {
    prepare: () => ["--host=127.0.0.1", `--port=${port}`],
    // Drawing with OpenGL in software, and the desktop's services, only cost time here.
    env: {
      DISPLAY: `:${display}`,
      WEBKIT_DISABLE_COMPOSITING_MODE: "1",
      NO_AT_BRIDGE: "1",
      DBUS_SESSION_BUS_ADDRESS: "disabled:",
    },
  });
  driver.child.stderr.resume();
  const url = `http://127.0.0.1:${port}`;
  await waitUntil(() => command("GET", `${url}/status`).catch(() => false), program);

  return {
    async newContext() {
      const capabilities = { alwaysMatch: { proxy: { proxyType: "direct" } } };
      const { sessionId } = await command("POST", `${url}/session`, { capabilities });
      const session = `${url}/session/${sessionId}`;
      // The first tab stays empty and open, since the session ends with its last tab.
      const handle = await command("GET", `${session}/window`);
      return {
        async newPage() {
          await command("POST", `${session}/window`, { handle });
          const tab = await command("POST", `${session}/window/new`, { type: "tab" });
          return new Page(session, tab.handle);
        },
        close: () => command("DELETE", session),
      };
    },
    async close() {
      await driver.stop();
      // Xvfb gets SIGTERM, since SIGKILL would leave its socket behind.
      screen.child.kill();
      await screen.closed;
      await screen.stop();
    },
  };
}
