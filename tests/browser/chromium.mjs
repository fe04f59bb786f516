// Chromium over plain CDP, with the same calls as firefox.mjs. Playwright turns the back/forward
// cache and prerendering off and keeps every tab visible, so what depends on those is tested here.

import { CHROMIUM_FLAGS, findChromium, waitUntil } from "./helpers.mjs";
import { startRemote, toExpression } from "./remote.mjs";

/** One tab, in a window of its own. `errors` has the text of each uncaught error. */
class Page {
  errors = [];
  #connection;
  #tab;
  #session;

  constructor(connection, tab, session) {
    this.#connection = connection;
    this.#tab = tab;
    this.#session = session;
    connection.on("Runtime.exceptionThrown", ({ exceptionDetails: { exception, text } }, from) => {
      if (from === session) this.errors.push(exception?.description ?? text);
    });
  }

  send(method, params) {
    return this.#connection.send(method, params, this.#session);
  }

  async goto(url) {
    const { errorText } = await this.send("Page.navigate", { url });
    if (errorText) throw new Error(`${url}: ${errorText}`);
    await this.evaluate(
      () => document.readyState === "complete" || new Promise((r) => addEventListener("load", r)),
    );
  }

  /** Runs a function, or a script's text, in the page. The argument and the result are JSON. */
  async evaluate(action, argument) {
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
      expression: toExpression(action, argument),
      awaitPromise: true,
    });
    if (exceptionDetails) throw new Error(result.description);
    return JSON.parse(result.value).value;
  }

  /** Clicks the middle of the first match with the mouse. */
  async click(selector) {
    const point = await this.evaluate((wanted) => {
      const box = document.querySelector(wanted).getBoundingClientRect();
      return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    }, selector);
    const press = { ...point, button: "left", clickCount: 1 };
    for (const type of ["mousePressed", "mouseReleased"])
      await this.send("Input.dispatchMouseEvent", { type, ...press });
  }

  /**
   * Has the browser prerender `url`, and gives that page. It stays hidden until the tab goes to
   * `url`.
   */
  async prerender(url) {
    await this.evaluate((address) => {
      const text = JSON.stringify({ prerender: [{ urls: [address] }] });
      const rules = document.createElement("script");
      document.head.append(Object.assign(rules, { type: "speculationrules", text }));
    }, url);
    return waitUntil(() => this.#tab.pages[1], "the prerendered page");
  }

  async #setWindowState(windowState) {
    const { windowId } = await this.send("Browser.getWindowForTarget");
    await this.send("Browser.setWindowBounds", { windowId, bounds: { windowState } });
  }

  hide() {
    return this.#setWindowState("minimized");
  }

  bringToFront() {
    return this.#setWindowState("normal");
  }

  /**
   * Closes the tab as a visitor would, so that the page gets its unload events even on a busy
   * machine.
   */
  async close() {
    await this.send("Page.close");
  }

  /** Closes the tab while a script hangs. The browser gives up on it, and it gets no last events. */
  async kill() {
    await this.evaluate(() => void setTimeout(() => { for (;;); }));
    await this.#connection.send("Target.closeTarget", { targetId: this.#tab.targetId });
  }
}

/** Gives { newContext(), close() }. A context gives { newPage({ background }), close() }. */
export async function launchChromium() {
  const { connection, stop } = await startRemote(findChromium(), {
    prepare: (profile) => [
      ...CHROMIUM_FLAGS,
      ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
      "--headless",
      // The headless shell needs to be asked for what the browser has by default.
      "--enable-bfcache",
      "--enable-features=Prerender2InHeadlessMode",
      "--remote-debugging-port=0",
      `--user-data-dir=${profile}`,
      "about:blank",
    ],
  });

  // Chromium prerenders under CDP only for a client that attaches to the tab, not to its page.
  async function openTab(browserContextId, { background = false } = {}) {
    const target = { url: "about:blank", browserContextId, newWindow: true, forTab: true };
    const { targetId } = await connection.send("Target.createTarget", target);
    const attach = { targetId, flatten: true };
    const { sessionId } = await connection.send("Target.attachToTarget", attach);
    const tab = { targetId, pages: [] };
    connection.on("Target.attachedToTarget", (attached, from) => {
      if (from === sessionId) tab.pages.push(new Page(connection, tab, attached.sessionId));
    });
    const follow = { autoAttach: true, waitForDebuggerOnStart: false, flatten: true };
    await connection.send("Target.setAutoAttach", follow, sessionId);
    const page = await waitUntil(() => tab.pages[0], "the tab's page");
    await page.send("Runtime.enable");
    if (background) await page.hide();
    return page;
  }

  return {
    async newContext() {
      const { browserContextId } = await connection.send("Target.createBrowserContext");
      return {
        newPage: (options) => openTab(browserContextId, options),
        close: () => connection.send("Target.disposeBrowserContext", { browserContextId }),
      };
    },
    close: stop,
  };
}
