// usagelog's browser client: batches events and posts them to usagelogd. It has no dependencies
// and never throws into the page. `usagelog schema gen typescript` gives it the types of a schema.
//
// It keeps two promises:
// - An event arrives at most once. A batch is sent again only on proof that it was not written.
// - A person makes one log. The pool starts a log for each request that has no cookie, so until the
//   cookie is known to be there (Receipt), all the site's tabs send one request at a time (Turn).
//   A page that ends in that time sends at most one batch, and none while another is on its way.
//
// When it sends:
// - Queued events go every 2 seconds, up to 50 in a request and one request at a time. Beyond 500
//   queued, new ones are dropped.
// - A page that is hidden, left or closed sends its whole queue at once, with what its own handlers
//   record then. Browsers let 64 KiB outlive a page. Offline, a page that enters the back/forward
//   cache keeps its queue for when it comes back.
// - A prerendered page sends nothing, and opens no view, until it is shown.
//
// What it does with an answer:
// - Offline, or `unavailable` from the pool: keeps the batch, and tries again after 2 seconds,
//   doubling up to a minute.
// - A rate limit: keeps the batch, and sends nothing until Retry-After, or for a minute.
// - Any other failure, such as nginx's 502: drops the batch, which may have been written. It still
//   obeys Retry-After.
// - `disabled`: stops until the page is loaded again.
// - `opted_out`: discards the queue. It stops only under Global Privacy Control or Do Not Track, as
//   any other opt-out may be lifted at any time.
// - A new ID twice running: stops, as the browser keeps no cookie.

const SEND_INTERVAL_MS = 2000;
const REQUEST_TIMEOUT_MS = 30_000;
// A turn that was not used passes on after this long. An answer that no page will see has as long
// to bring its cookie, or the shorter time if waiting would lose the events of a page that is left.
const TURN_MS = 10_000;
const LAST_CHANCE_TURN_MS = 1500;
// The server's limits are for a minute, so this suits a refusal that names no time.
const DEFAULT_RETRY_MS = 60_000;
const MAX_BACKOFF_MS = 60_000;
const MAX_RETRY_MS = 86_400_000;
const ENGAGED_AFTER_MS = 10_000;

// What the server takes in one request.
const MAX_BATCH_EVENTS = 50;
const MAX_BATCH_BYTES = 16_384;
const MAX_QUEUED_EVENTS = 500;

const SWITCH_KEY = "usagelog.recording";
const TURN_KEY = "usagelog.turn";
const RECEIPT_COOKIE = "usagelog_seen";
const NOT_CONTENT = "dialog, [popover], [data-usagelog-ignore]";
const NAME = /^[a-z][a-z0-9_]{0,63}$/;
const VALUE = /^[A-Za-z0-9._:+-]{1,128}$/;
const MAX_FIELDS = 16;

/**
 * @typedef {{event: string, details: Record<string, string>}} UsageEvent
 *
 * @typedef {{serial: number, event: UsageEvent}} Entry
 *
 * @typedef {object} Answer
 * @property {string} outcome Usage-Outcome, or "failed".
 * @property {boolean} unwritten Proof that nothing was written, for a reason that will pass.
 * @property {number} [waitMs] How long the server wants to be left alone.
 * @property {string} [cookie] "new" if it set a first cookie, "kept" if it needed to set none,
 *   "either" if it does not say which.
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
 * They are ASCII, so the length is in bytes.
 * @param {Entry[]} batch
 */
function toBody(batch) {
  return JSON.stringify({ events: batch.map(({ event }) => event) });
}

/**
 * The first entries of `queue` that fit in one request.
 * @param {Entry[]} queue
 */
function nextBatch(queue) {
  const batch = queue.slice(0, MAX_BATCH_EVENTS);
  while (toBody(batch).length > MAX_BATCH_BYTES) batch.pop();
  return batch;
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

/**
 * @param {Response} response
 * @returns {Answer}
 */
function readAnswer({ status, ok, headers }) {
  const outcome = headers.get("Usage-Outcome") ?? "failed";
  const limited = status === 429 || outcome.endsWith("_limited");
  // Only the pool's own refusal is proof, which is a 204 if it is quiet. nginx's 502, and a 503
  // from some other proxy, may come after the batch was written.
  const refused = outcome === "unavailable" && (status === 503 || ok);
  // The Flask route names no outcome.
  const written = outcome === "written" || (outcome === "failed" && ok);
  return {
    outcome,
    unwritten: limited || refused,
    waitMs: retryDelay(headers.get("Retry-After")) || (limited ? DEFAULT_RETRY_MS : undefined),
    cookie: headers.get("Usage-Cookie") ?? (written ? "either" : undefined),
  };
}

/**
 * A fetch that outlives the page, or an ordinary one if the browser's 64 KiB for those are in use.
 * That refusal has the same error as a broken connection, after which sending again could count
 * twice. It differs in that it comes at once and leaves no entry in the page's resource timing.
 * @param {string} url
 * @param {RequestInit} request
 */
async function fetchOutlivingPage(url, request) {
  let mayHaveLeft = false;
  /** @param {PerformanceEntry[]} entries */
  const look = (entries) => (mayHaveLeft ||= entries.some(({ name }) => name === url));
  const timing = new PerformanceObserver((list) => look(list.getEntries()));
  timing.observe({ entryTypes: ["resource"] });
  const response = fetch(url, { ...request, keepalive: true });
  // Unlike a timer, a message is not put off in a hidden tab.
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => {
    mayHaveLeft = true;
    port1.close();
  };
  port2.postMessage(null);
  try {
    return await response;
  } catch (error) {
    look(timing.takeRecords());
    if (mayHaveLeft) throw error;
    return fetch(url, request);
  } finally {
    timing.disconnect();
  }
}

/**
 * Tries even when the browser says that it is offline, as a pool on this machine still answers.
 * @param {string} url
 * @param {Entry[]} batch
 * @returns {Promise<Answer>}
 */
async function post(url, batch) {
  const wasOffline = !navigator.onLine;
  const controller = new AbortController();
  const timeout = setTimeout(() => controller.abort(), REQUEST_TIMEOUT_MS);
  try {
    const response = await fetchOutlivingPage(url, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: toBody(batch),
      credentials: "include",
      signal: controller.signal,
    });
    // A body that is left unread keeps the request within the 64 KiB.
    response.arrayBuffer().catch(() => {});
    return readAnswer(response);
  } catch {
    const offline = wasOffline && !navigator.onLine && !controller.signal.aborted;
    return { outcome: "failed", unwritten: offline };
  } finally {
    clearTimeout(timeout);
  }
}

/**
 * Says whether the browser took the batch.
 * @param {string} url
 * @param {Entry[]} batch
 */
function beacon(url, batch) {
  const body = new Blob([toBody(batch)], { type: "application/json" });
  return attempt(() => navigator.sendBeacon(url, body)) ?? false;
}

function isPrerendering() {
  return attempt(() => "prerendering" in document && document.prerendering) === true;
}

/** Global Privacy Control or Do Not Track. */
function asksForPrivacy() {
  const control = "globalPrivacyControl" in navigator && navigator.globalPrivacyControl === true;
  return control || navigator.doNotTrack === "1";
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

/**
 * Whether the browser has the pool's cookie, which no script can see. The receipt is a readable
 * cookie that holds only the site's path. Unlike storage, it goes when the pool's cookie does: at
 * the end of the browser session, or when cookies are cleared. Where that is refused, so is this.
 *
 * Each request asks the pool to set it, so it comes with an answer that no page sees, and follows
 * the pool's cookie when that becomes permanent. If the pool sets none, the client does.
 */
class Receipt {
  #pair;
  #path;
  #keptWithoutReceipt = false;

  /** @param {string} url */
  constructor(url) {
    const base = attempt(() => new URL(url).pathname.replace(/api\/[a-z/-]+$/, "")) ?? "/";
    this.#pair = `${RECEIPT_COOKIE}=${encodeURIComponent(base)}`;
    this.#path = attempt(() => location.pathname.startsWith(base)) ? base : "/";
  }

  /** @param {string} url */
  static askAt(url) {
    const asking = new URL(url, document.baseURI);
    asking.search += `${asking.search ? "&" : ""}receipt=1`;
    return asking.href;
  }

  get held() {
    return this.#keptWithoutReceipt || this.#isStored();
  }

  /**
   * Notes an answer's `cookie`, and says whether the request seems to have had none.
   * @param {string} cookie
   */
  note(cookie) {
    if (!this.#isStored()) this.#write("");
    const stored = this.#isStored();
    this.#keptWithoutReceipt = cookie === "kept" && !stored;
    return cookie === "new" || (cookie === "either" && !stored);
  }

  withdraw() {
    this.#write("; Max-Age=0");
  }

  #isStored() {
    return attempt(() => document.cookie.split("; ").includes(this.#pair)) ?? false;
  }

  /** @param {string} lifetime */
  #write(lifetime) {
    attempt(() => (document.cookie = `${this.#pair}; Path=${this.#path}; SameSite=Lax${lifetime}`));
  }
}

/**
 * The right to send without a cookie, which one of the site's tabs has at a time. Tabs that take it
 * in the same instant all write their names, and the last name stays. A tab takes it when it queues
 * an event and looks again when it sends, by when that is settled.
 *
 * A Web Lock would not do: it cannot be had while a page is being left, it ends with the page and
 * not with the page's request, and a site on plain HTTP has none.
 */
class Turn {
  #name = Math.random().toString(36);
  /** @type {string | undefined} */
  #unstored;

  /** With no owner, it is held for a request whose answer no page will see. */
  #read() {
    const text = this.#unstored ?? attempt(() => localStorage.getItem(TURN_KEY)) ?? "";
    const [owner, since, length] = text.split(" ");
    // The clock may have been set back.
    const age = Math.abs(Date.now() - Number(since));
    return { owner, age, taken: age < Number(length) };
  }

  /**
   * @param {string} owner
   * @param {number} length
   */
  #write(owner, length) {
    const text = `${owner} ${Date.now()} ${length}`;
    const stored = attempt(() => (localStorage.setItem(TURN_KEY, text), true));
    this.#unstored = stored ? undefined : text;
  }

  get mine() {
    return this.#read().owner === this.#name;
  }

  takeIfFree({ lastChance = false } = {}) {
    const { owner, age, taken } = this.#read();
    if (!taken || (lastChance && !owner && age >= LAST_CHANCE_TURN_MS))
      this.#write(this.#name, TURN_MS);
  }

  holdForAnswer() {
    this.#write(this.#name, REQUEST_TIMEOUT_MS);
  }

  leaveToUnseenAnswer() {
    if (this.mine) this.#write("", TURN_MS);
  }

  release() {
    const { owner, taken } = this.#read();
    if (taken && owner !== this.#name) return;
    this.#unstored = undefined;
    attempt(() => localStorage.removeItem(TURN_KEY));
  }
}

/** The queue, and when and how it is sent. */
class Sender {
  /** @type {Entry[]} */
  #queue = [];
  #lastSerial = 0;
  // Entries up to this one were discarded, and a refusal does not bring them back.
  #discardedSerial = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /** @type {Set<Entry[]>} */
  #inFlight = new Set();
  #backoffMs = SEND_INTERVAL_MS;
  // The server has asked for a pause, which holds for a page that is hidden or left too.
  #paused = false;
  #stopped = false;
  /**
   * Set between pagehide and pageshow, when no timer runs and no answer is seen.
   * @type {"cached" | "ended" | undefined}
   */
  #gone;
  // The page is gone and hidden, so no event is left that would flush the queue.
  #flushedLast = false;
  #lastHadNoCookie = false;
  // The pool is on this machine: it has answered while the browser was offline.
  #answersOffline = false;
  #turn = new Turn();
  #receipt;
  #switch;
  #url;
  #onBatch;

  /**
   * @param {Required<Options>} options
   * @param {Switch} visitorSwitch
   */
  constructor({ url, onBatch }, visitorSwitch) {
    this.#url = attempt(() => Receipt.askAt(url)) ?? url;
    this.#onBatch = onBatch;
    this.#receipt = new Receipt(this.#url);
    this.#switch = visitorSwitch;
  }

  /** @param {UsageEvent | undefined} event */
  add(event) {
    if (!event || this.#stopped || !this.#switch.on) return false;
    if (this.#queue.length >= MAX_QUEUED_EVENTS) return false;
    this.#queue.push({ serial: ++this.#lastSerial, event });
    if (this.#flushedLast || (this.#gone && this.#receipt.held))
      queueMicrotask(() => this.flush());
    this.schedule();
    return true;
  }

  discardIfOff() {
    if (!this.#switch.on) this.#discard();
  }

  get seemsReachable() {
    return navigator.onLine || this.#answersOffline;
  }

  /** Sends all that it may, now. */
  flush() {
    this.#flushedLast = Boolean(this.#gone) && document.visibilityState === "hidden";
    this.discardIfOff();
    if (isPrerendering()) return;
    if (this.#receipt.held) {
      while (this.#sendNow());
      return;
    }
    // There is one request to spend. A page that is left while visible is hidden next, and may
    // record more then.
    if (document.visibilityState === "visible") return;
    if (this.#inFlight.size === 0 && this.#queue.length > 0) {
      this.#turn.takeIfFree({ lastChance: Boolean(this.#gone) });
      if (this.#turn.mine) this.#sendNow();
    }
    if (this.#gone && this.#inFlight.size > 0) this.#turn.leaveToUnseenAnswer();
    else if (this.#gone) this.#turn.release();
  }

  /** @param {"cached" | "ended"} fate */
  leave(fate) {
    this.#gone = fate;
    this.flush();
  }

  comeBack() {
    this.#gone = undefined;
    this.#flushedLast = false;
    // Firefox never delivers an answer that came while the page was in the cache.
    this.#inFlight.clear();
    this.schedule();
  }

  /** Ends a wait that the server did not ask for. */
  retrySoon() {
    this.#backoffMs = SEND_INTERVAL_MS;
    if (this.#paused) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.schedule();
  }

  schedule() {
    if (this.#timer !== undefined || this.#inFlight.size > 0 || this.#queue.length === 0) return;
    if (!isPrerendering()) this.#wait(SEND_INTERVAL_MS);
  }

  /** @param {number} delay */
  #wait(delay) {
    if (this.#queue.length > 0 && !this.#gone && !this.#receipt.held) this.#turn.takeIfFree();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#paused = false;
      this.discardIfOff();
      if (this.#inFlight.size === 0 && (this.#receipt.held || this.#turn.mine)) this.#sendNow();
      this.schedule();
    }, delay);
  }

  #discard() {
    this.#queue = [];
    this.#discardedSerial = this.#lastSerial;
    if (this.#inFlight.size === 0) this.#turn.release();
  }

  /** Sends one batch, and says whether it did. */
  #sendNow() {
    const batch = nextBatch(this.#queue);
    if (batch.length === 0 || this.#paused) return false;
    // A page that comes back from the cache cannot tell whether a request failed for being offline.
    if (this.#gone === "cached" && !this.seemsReachable) return false;
    // A beacon hides its answer, and Firefox may drop one as the tab closes. So it serves only a
    // page that enters the cache, or a browser whose fetch ends with the page. Offline, it would
    // lose events that the page can send later.
    const fetchOutlivesPage = "keepalive" in Request.prototype;
    const asBeacon =
      this.seemsReachable &&
      (fetchOutlivesPage ? this.#gone === "cached" : Boolean(this.#gone) || document.hidden);
    if (asBeacon && !beacon(this.#url, batch)) return false;
    this.#queue.splice(0, batch.length);
    if (asBeacon) {
      this.#turn.leaveToUnseenAnswer();
      this.#report("beacon", batch);
    } else {
      this.#exchange(batch);
    }
    return true;
  }

  /** @param {Entry[]} batch */
  async #exchange(batch) {
    const shouldHaveCookie = this.#lastHadNoCookie;
    if (!this.#receipt.held) this.#turn.holdForAnswer();
    this.#inFlight.add(batch);
    const answer = await post(this.#url, batch);
    this.#inFlight.delete(batch);

    this.#answersOffline = !navigator.onLine && Boolean(answer.cookie);
    if (answer.cookie) this.#noteCookie(answer.cookie, shouldHaveCookie);
    if (this.#inFlight.size === 0) this.#turn.release();
    if (answer.unwritten) this.#putBack(batch);
    this.#obey(answer);
    this.schedule();
    this.#report(answer.outcome, batch);
  }

  /**
   * A browser that does not return the cookie would start a log with every batch.
   * @param {string} cookie
   * @param {boolean} shouldHaveCookie An earlier answer had set one when the request left.
   */
  #noteCookie(cookie, shouldHaveCookie) {
    this.#lastHadNoCookie = this.#receipt.note(cookie);
    this.#stopped ||= this.#lastHadNoCookie && shouldHaveCookie;
    if (this.#stopped) this.#receipt.withdraw();
  }

  /** @param {Entry[]} batch */
  #putBack(batch) {
    this.#queue = [...batch.filter(({ serial }) => serial > this.#discardedSerial), ...this.#queue]
      .sort((first, second) => first.serial - second.serial)
      .slice(0, MAX_QUEUED_EVENTS);
  }

  /**
   * A visitor who has stopped recording on their own page can resume there at any time, and only
   * the pool knows when. So that `opted_out` does not stop the client.
   * @param {Answer} answer
   */
  #obey({ outcome, unwritten, waitMs }) {
    const optedOut = outcome === "opted_out";
    this.#stopped ||= outcome === "disabled" || (optedOut && asksForPrivacy());
    if (this.#stopped || optedOut) this.#discard();
    if (waitMs) {
      this.#paused = true;
      this.#wait(waitMs);
    } else if (!unwritten) {
      this.#backoffMs = SEND_INTERVAL_MS;
    } else if (!this.#paused) {
      this.#wait(this.#backoffMs);
      this.#backoffMs = Math.min(this.#backoffMs * 2, MAX_BACKOFF_MS);
    }
  }

  /**
   * @param {string} outcome
   * @param {Entry[]} batch
   */
  #report(outcome, batch) {
    // A copy, as the batch may be back in the queue.
    attempt(() => this.#onBatch(outcome, JSON.parse(toBody(batch)).events));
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

/** The view that is open. Its engagement is watched only while the page is there to be seen. */
class Views {
  /** @type {{name: string, content: Element | null} | undefined} */
  #current;
  /** @type {(() => void) | undefined} */
  #stopWatching;
  #awaitsShowing = false;
  #record;
  #switch;

  /**
   * @param {(event: string, details: Record<string, string>) => boolean} record
   * @param {Switch} visitorSwitch
   */
  constructor(record, visitorSwitch) {
    this.#record = record;
    this.#switch = visitorSwitch;
  }

  /**
   * @param {string} name
   * @param {Element | null} content
   */
  open(name, content) {
    const view = { name, content };
    this.#current = view;
    this.#begin();
    return () => {
      if (this.#current !== view) return;
      this.#current = undefined;
      this.#stopWatching?.();
    };
  }

  suspend() {
    this.#stopWatching?.();
    this.#awaitsShowing = true;
  }

  /** Does nothing if the page has opened or closed a view by itself meanwhile. */
  resume() {
    if (this.#awaitsShowing) this.#begin();
  }

  #begin() {
    this.#stopWatching?.();
    this.#awaitsShowing = isPrerendering();
    if (!this.#current || this.#awaitsShowing) return;
    const { name: view, content } = this.#current;
    const engaged = () => this.#record("view_engaged", { view });
    if (this.#record("view_opened", { view }) && content)
      this.#stopWatching = attempt(() => watchEngagement(content, this.#switch, engaged));
  }
}

/**
 * @param {Sender} sender
 * @param {Views} views
 */
function watchPage(sender, views) {
  // A phone may end a hidden page with no further event.
  const flushIfHidden = () => document.visibilityState === "hidden" && sender.flush();
  // A listener that is added while the event is on its way runs after all of the page's own.
  const listenLast = (/** @type {Event} */ { bubbles }) =>
    (bubbles ? window : document).addEventListener("visibilitychange", flushIfHidden, {
      once: true,
    });
  addEventListener("visibilitychange", listenLast, { capture: true });

  // Firefox may drop a request that starts while a tab closes. This event comes before that, and
  // before it is known whether the page enters the cache.
  addEventListener("beforeunload", () => sender.seemsReachable && sender.flush());
  addEventListener("pagehide", ({ persisted }) => {
    views.suspend();
    sender.leave(persisted ? "cached" : "ended");
  });
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    sender.comeBack();
    // After the page's own handlers, which may open a view too.
    setTimeout(() => views.resume());
  });
  document.addEventListener("prerenderingchange", () => {
    views.resume();
    sender.schedule();
  });
  addEventListener("online", () => sender.retrySoon());
  addEventListener("storage", () => sender.discardIfOff());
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
  const views = new Views(record, visitorSwitch);
  attempt(() => watchPage(sender, views));

  /**
   * Queues an event, and says whether it did.
   * @param {string} event
   * @param {Record<string, string>} [details]
   */
  function record(event, details = {}) {
    return attempt(() => sender.add(copyEvent(event, details))) ?? false;
  }

  /**
   * Ends the view that was open, records view_opened, and later view_engaged if it is earned.
   * @param {string} view
   * @param {Element | null} content The view's own element, without the site's navigation.
   * @returns {() => void} Ends this view.
   */
  function openView(view, content) {
    return views.open(view, content);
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
