// Headless Firefox over WebDriver BiDi, since Playwright drives only its own patched build.
// The names follow Playwright's, so that one test can serve both browsers.

import { writeFileSync } from "node:fs";
import path from "node:path";

import { findProgram } from "./helpers.mjs";
import { startRemote, toExpression } from "./remote.mjs";

const PREFERENCES = {
  // No name resolves, and nothing is fetched in the background.
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.trr.mode": 5,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "app.normandy.enabled": false,
  "browser.newtabpage.enabled": false,
  "browser.region.network.url": "",
  "browser.safebrowsing.malware.enabled": false,
  "browser.safebrowsing.phishing.enabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.healthreport.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  // Spare processes only cost time here.
  "dom.ipc.processPrelaunch.enabled": false,
  "browser.newtab.preload": false,
};

/** One tab. `errors` has the text of each uncaught error and console.error, in its frames too. */
class Page {
  errors = [];
  #connection;
  #id;
  #userContext;

  constructor(connection, id, userContext) {
    this.#connection = connection;
    this.#id = id;
    this.#userContext = userContext;
  }

  /** Any command that takes this tab as its `context`. */
  send(method, params = {}) {
    return this.#connection.send(method, { context: this.#id, ...params });
  }

  async goto(url) {
    await this.send("browsingContext.navigate", { url, wait: "complete" });
  }

  /** Runs a function, or a script's text, in the page. The argument and the result are JSON. */
  async evaluate(action, argument) {
    const { result, exceptionDetails } = await this.#connection.send("script.evaluate", {
      expression: toExpression(action, argument),
      target: { context: this.#id },
      awaitPromise: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.text);
    return JSON.parse(result.value).value;
  }

  /** Clicks the middle of the first match with the mouse. */
  async click(selector) {
    const [x, y] = await this.evaluate((wanted) => {
      const element = document.querySelector(wanted);
      element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
      const box = element.getBoundingClientRect();
      return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
    }, selector);
    const actions = [
      { type: "pointerMove", x, y },
      { type: "pointerDown", button: 0 },
      { type: "pointerUp", button: 0 },
    ];
    await this.send("input.performActions", {
      actions: [{ type: "pointer", id: "mouse", actions }],
    });
  }

  async setViewportSize(viewport) {
    await this.send("browsingContext.setViewport", { viewport });
  }

  /** A PNG. */
  async screenshot({ fullPage = false } = {}) {
    const origin = fullPage ? "document" : "viewport";
    const { data } = await this.send("browsingContext.captureScreenshot", { origin });
    return Buffer.from(data, "base64");
  }

  /** Opens an empty tab in front of this one. */
  async hide() {
    const options = { type: "tab", userContext: this.#userContext };
    await this.#connection.send("browsingContext.create", options);
  }

  /** Shows this tab, which hides the one that was in front. */
  async bringToFront() {
    await this.send("browsingContext.activate");
  }

  /** Closes the tab as a visitor would, so that the page gets beforeunload. */
  async close() {
    await this.send("browsingContext.close", { promptUnload: true });
  }
}

/**
 * Gives { newPage(), newContext(), close() }. A context has cookies and storage of its own, and
 * gives { newPage(), close() }. `newPage({ background: true })` leaves the new tab hidden.
 */
export async function launchFirefox({ preferences = {} } = {}) {
  const program = process.env.FIREFOX ?? findProgram("Firefox", ["firefox-esr", "firefox"]);
  const { connection, stop } = await startRemote(program, {
    prepare(profile) {
      const lines = Object.entries({ ...PREFERENCES, ...preferences }).map(
        ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});\n`,
      );
      writeFileSync(path.join(profile, "user.js"), lines.join(""));
      return ["--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"];
    },
    // A release build ignores services.settings.server without MOZ_REMOTE_SETTINGS_DEVTOOLS.
    env: { MOZ_REMOTE_SETTINGS_DEVTOOLS: "1", MOZ_CRASHREPORTER_DISABLE: "1" },
    endpoint: "/session",
  });

  const pages = new Map(); // By the ID of the tab, or of a frame in it.
  connection.on("browsingContext.contextCreated", ({ context, parent }) => {
    if (parent) pages.set(context, pages.get(parent));
  });
  connection.on("log.entryAdded", ({ level, source, text }) => {
    if (level === "error") pages.get(source.context)?.errors.push(text);
  });
  try {
    await connection.send("session.new", { capabilities: {} });
    const events = ["log.entryAdded", "browsingContext.contextCreated"];
    await connection.send("session.subscribe", { events });
  } catch (error) {
    await stop();
    throw error;
  }

  async function openTab(userContext, { background = false } = {}) {
    const options = { type: "tab", userContext, background };
    const { context } = await connection.send("browsingContext.create", options);
    pages.set(context, new Page(connection, context, userContext));
    return pages.get(context);
  }

  return {
    newPage: (options) => openTab("default", options),
    async newContext() {
      const { userContext } = await connection.send("browser.createUserContext");
      return {
        newPage: (options) => openTab(userContext, options),
        close: () => connection.send("browser.removeUserContext", { userContext }),
      };
    },
    close: stop,
  };
}
