// usagelog's browser client: batches events and posts them to usagelogd. It has no dependencies
// and never throws into the page. `usagelog schema gen typescript` gives it the types of a schema.

const SEND_INTERVAL_MS = 2000;
const REQUEST_TIMEOUT_MS = 30_000;
// A beacon's answer cannot be seen, so its cookie is given this long to arrive.
const BEACON_ANSWER_MS = 10_000;
// The server's limits are for a minute, so this suits a refusal that names no time.
const DEFAULT_RETRY_MS = 60_000;
const MAX_RETRY_MS = 86_400_000;
const ENGAGED_AFTER_MS = 10_000;

// What the server takes in one request.
const MAX_BATCH_EVENTS = 50;
const MAX_BATCH_BYTES = 16_384;
const MAX_QUEUED_EVENTS = 500;

const SWITCH_KEY = "usagelog.recording";
const NOT_CONTENT = "dialog, [popover], [data-usagelog-ignore]";
const NAME = /^[a-z][a-z0-9_]{0,63}$/;
const VALUE = /^[A-Za-z0-9._:+-]{1,128}$/;
const MAX_FIELDS = 16;

/**
 * @typedef {{event: string, details: Record<string, string>}} UsageEvent
 *
 * @typedef {object} Options
 * @property {string} [url] The route, with the site's BASE_PATH.
 * @property {(outcome: string, events: UsageEvent[]) => void} [onBatch] Hears how each batch
 *   ended: its Usage-Outcome, "beacon", or "failed" if there was no answer from usagelogd.
 */

/**
 * Runs `action`, and gives undefined if it throws.
 * @template T
 * @param {() => T} action
 */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/**
 * A copy of the event, unless no schema could allow it. So a message or a path that is passed by
 * mistake stays in the browser.
 * @param {string} event
 * @param {Record<string, string>} details
 * @returns {UsageEvent | undefined}
 */
function copyEvent(event, details) {
  /** @type {(pattern: RegExp, text: unknown) => boolean} */
  const fits = (pattern, text) => typeof text === "string" && pattern.test(text);
  const fields = Object.entries(details);
  const plausible =
    fits(NAME, event) &&
    fields.length <= MAX_FIELDS &&
    fields.every(([name, value]) => fits(NAME, name) && fits(VALUE, value));
  return plausible ? { event, details: Object.fromEntries(fields) } : undefined;
}

/**
 * The first events of `queue` that fit in one request. They are ASCII, so lengths are bytes.
 * @param {UsageEvent[]} queue
 */
function nextBatch(queue) {
  const events = queue.slice(0, MAX_BATCH_EVENTS);
  while (JSON.stringify({ events }).length > MAX_BATCH_BYTES) events.pop();
  return events;
}

/**
 * The wait that a Retry-After header asks for, in seconds or as a date, or 0.
 * @param {string | null} header
 */
function retryDelay(header) {
  if (!header) return 0;
  const delay = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(delay) ? 0 : Math.min(Math.max(delay, SEND_INTERVAL_MS), MAX_RETRY_MS);
}

/** The visitor's choice. The site's tabs share it; without storage it lasts for this page. */
class Switch {
  /** @type {boolean | undefined} */
  #unstored;

  get on() {
    return this.#unstored ?? attempt(() => localStorage.getItem(SWITCH_KEY)) !== "off";
  }

  set on(on) {
    try {
      if (on) localStorage.removeItem(SWITCH_KEY);
      else localStorage.setItem(SWITCH_KEY, "off");
      this.#unstored = undefined;
    } catch {
      this.#unstored = on;
    }
  }
}

/** The queue and its requests. An event is sent again only if it was surely not written. */
class Sender {
  /** @type {UsageEvent[]} */
  #queue = [];
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #inFlight = false;
  #paused = false;
  #stopped = false;
  // The cookie is HttpOnly, so only an accepted batch shows that there is one.
  #hasCookie = false;
  #options;
  #switch;

  /**
   * @param {Required<Options>} options
   * @param {Switch} visitorSwitch
   */
  constructor(options, visitorSwitch) {
    this.#options = options;
    this.#switch = visitorSwitch;
  }

  /** @param {UsageEvent | undefined} event */
  add(event) {
    if (!event || this.#stopped || !this.#switch.on) return false;
    if (this.#queue.length >= MAX_QUEUED_EVENTS) return false;
    this.#queue.push(event);
    this.#schedule();
    return true;
  }

  /** A new array, so that a batch in flight cannot come back into the queue either. */
  discardIfOff() {
    if (this.#stopped || !this.#switch.on) this.#queue = [];
  }

  /** Hands the queue to the browser. Each request without a cookie would start a log of its own. */
  leave() {
    this.discardIfOff();
    if (this.#inFlight && !this.#hasCookie) return;
    while (this.#queue.length > 0 && !this.#paused) {
      const events = nextBatch(this.#queue);
      const body = new Blob([JSON.stringify({ events })], { type: "application/json" });
      if (!attempt(() => navigator.sendBeacon(this.#options.url, body))) return;
      this.#queue.splice(0, events.length);
      if (!this.#hasCookie) this.#pause(BEACON_ANSWER_MS);
      attempt(() => this.#options.onBatch("beacon", events));
    }
  }

  #schedule() {
    if (this.#timer === undefined && !this.#inFlight && this.#queue.length > 0)
      this.#timer = setTimeout(() => this.#send(), SEND_INTERVAL_MS);
  }

  /** @param {number} delay */
  #pause(delay) {
    clearTimeout(this.#timer);
    this.#paused = true;
    this.#timer = setTimeout(() => this.#send(), delay);
  }

  async #send() {
    this.#timer = undefined;
    this.#paused = false;
    this.discardIfOff();
    const queue = this.#queue;
    const events = queue.splice(0, nextBatch(queue).length);
    if (events.length === 0) return;

    this.#inFlight = true;
    const response = await this.#post(events).catch(() => undefined);
    this.#inFlight = false;
    const outcome = response?.headers.get("Usage-Outcome") ?? "failed";
    const limited = response?.status === 429 || outcome.endsWith("_limited");
    if (limited) {
      queue.unshift(...events);
      queue.splice(MAX_QUEUED_EVENTS);
    }
    if (response) this.#obey(response, outcome, limited);
    this.#schedule();
    attempt(() => this.#options.onBatch(outcome, events));
  }

  /** @param {UsageEvent[]} events */
  async #post(events) {
    const controller = new AbortController();
    const timeout = setTimeout(() => controller.abort(), REQUEST_TIMEOUT_MS);
    try {
      return await fetch(this.#options.url, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify({ events }),
        credentials: "include",
        keepalive: true,
        signal: controller.signal,
      });
    } finally {
      clearTimeout(timeout);
    }
  }

  /**
   * @param {Response} response
   * @param {string} outcome
   * @param {boolean} limited
   */
  #obey(response, outcome, limited) {
    const delay = retryDelay(response.headers.get("Retry-After"));
    this.#hasCookie ||= outcome === "written";
    this.#stopped = outcome === "disabled" || outcome === "opted_out";
    if (delay > 0 || limited) this.#pause(delay || DEFAULT_RETRY_MS);
  }
}

/**
 * Whether a person did this in the view's own content, and not in an overlay that it holds.
 * @param {Event} event
 * @param {Element} content
 */
function isInContent(event, content) {
  const path = event.composedPath();
  const inner = path.slice(0, path.indexOf(content));
  return (
    event.isTrusted && !inner.some((node) => node instanceof Element && node.matches(NOT_CONTENT))
  );
}

/**
 * Calls `engaged` once, when enough time has passed and `content` has been used, in either order.
 * A tap ends in a click and a touch that scrolls does not, so pointer events are left alone.
 * @param {Element} content
 * @param {Switch} visitorSwitch
 * @param {() => void} engaged
 * @returns {() => void} Stops watching.
 */
function watchEngagement(content, visitorSwitch, engaged) {
  const controller = new AbortController();
  const missing = new Set(["time", "use"]);
  /** @param {string} condition */
  const meet = (condition) => {
    if (missing.delete(condition) && missing.size === 0) engaged();
  };
  for (const type of ["click", "keydown"]) {
    content.addEventListener(
      type,
      (event) => isInContent(event, content) && visitorSwitch.on && meet("use"),
      { capture: true, passive: true, signal: controller.signal },
    );
  }
  const timer = setTimeout(() => meet("time"), ENGAGED_AFTER_MS);
  return () => {
    clearTimeout(timer);
    controller.abort();
  };
}

/** @param {Sender} sender */
function watchPage(sender) {
  addEventListener("pagehide", () => sender.leave());
  addEventListener("storage", () => sender.discardIfOff());
  // A phone may end a hidden page with no further event.
  document.addEventListener("visibilitychange", () => {
    if (document.visibilityState === "hidden") sender.leave();
  });
}

/**
 * Makes the page's one client. It sends nothing until an event is recorded.
 * @param {Options} [options]
 */
export function createClient(options) {
  const visitorSwitch = new Switch();
  const sender = new Sender(
    { url: options?.url ?? "/api/event-log/events", onBatch: options?.onBatch ?? (() => {}) },
    visitorSwitch,
  );
  /** @type {(() => void) | undefined} */
  let closeView;
  attempt(() => watchPage(sender));

  /**
   * Queues an event, and says whether it did.
   * @param {string} event
   * @param {Record<string, string>} [details]
   */
  function record(event, details = {}) {
    return sender.add(attempt(() => copyEvent(event, details)));
  }

  /**
   * Ends the view that was open, records view_opened, and later view_engaged if it is earned.
   * @param {string} view
   * @param {Element} content The view's own element, without the site's navigation.
   * @returns {() => void} Ends this view.
   */
  function openView(view, content) {
    const engaged = () => record("view_engaged", { view });
    closeView?.();
    closeView = record("view_opened", { view })
      ? attempt(() => watchEngagement(content, visitorSwitch, engaged))
      : undefined;
    return closeView ?? (() => {});
  }

  /**
   * The visitor's switch. Turning it off also discards what has not been sent.
   * @param {boolean} enabled
   */
  function setEnabled(enabled) {
    visitorSwitch.on = Boolean(enabled);
    sender.discardIfOff();
  }

  return { record, openView, setEnabled, isEnabled: () => visitorSwitch.on };
}
