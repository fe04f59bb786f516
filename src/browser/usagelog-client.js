// usagelog's browser client: batches events and posts them to usagelogd. It has no dependencies
// and never throws into the page. `usagelog schema gen typescript` gives it the types of a schema.
//
// Each event is written once, and all of a person's events go to one log:
// - An event joins an open batch in localStorage at once, since a browser ends a busy tab without
//   warning it. Every 2 seconds, and when it is hidden or left, the page seals its batches.
// - A batch stays until the pool has answered for it. The pool knows a repeat by its batch_id, so
//   any of the site's tabs may send any sealed batch, as often as there is doubt.
// - A page says hello before it sends a batch, and again after any failure. The answer brings a
//   newcomer's cookie. The hellos of two tabs may bring two cookies, of which the browser keeps the
//   last, so no tab sends a batch while a hello is on its way.
//
// An older pool knows neither hello nor batch_id. It gets each batch once, unless it proves that it
// wrote nothing, and only one at a time until the browser has its cookie.

const SEND_INTERVAL_MS = 2000;
const MAX_BACKOFF_MS = 30_000;
const REQUEST_TIMEOUT_MS = 15_000;
// The server's limits are for a minute, so this suits a refusal that names no time.
const DEFAULT_PAUSE_MS = 60_000;
const KEEP_MS = 30 * 60_000;
// An open batch counts as sealed after this long, in case its page has died. It takes no event in
// the last part of that time, so that every tab has seen all of it by then.
const OPEN_MS = 5000;
const HANDOVER_MS = 2000;
const ENGAGED_AFTER_MS = 10_000;

// What the server takes in one request, less room for the batch_id.
const MAX_BATCH_EVENTS = 50;
const MAX_EVENTS_BYTES = 16_384 - 80;
const MAX_KEPT_EVENTS = 500;
const MAX_FIELDS = 16;

const SWITCH_KEY = "usagelog.recording";
const BATCH_KEY = "usagelog.batch";
const NOT_CONTENT = "dialog, [popover], [data-usagelog-ignore]";
const NAME = /^[a-z][a-z0-9_]{0,63}$/;
const VALUE = /^[A-Za-z0-9._:+-]{1,128}$/;

/**
 * @typedef {{event: string, details: Record<string, any>}} UsageEvent
 * @typedef {"done" | "retrying" | "dropped"} State
 * @typedef {(outcome: string, events: UsageEvent[], state: State) => void} OnBatch
 * @typedef {{status: number, outcome: string, cookie?: string, pauseMs?: number}} Answer
 * @typedef {{id: string, until: number, openUntil: number, events: UsageEvent[], sent?: Sent}} Batch
 * @typedef {"repeatable" | "once"} Sent
 *   The batch may have been written. "once" is for an older pool, and is never sent again.
 */

/** @type {<T>(action: () => T) => T | undefined} Gives undefined if `action` throws. */
const attempt = (action) => {
  try {
    return action();
  } catch {
    return undefined;
  }
};

const isAmount = (/** @type {unknown} */ value) => Number.isFinite(value) && Number(value) >= 0;
// The Flask route names no outcome. A 200 is some other page, such as a proxy's login.
const isFromFlask = (/** @type {Answer} */ { status, outcome }) =>
  status === 204 && outcome === "failed";
const isPrerendering = () => Reflect.get(document, "prerendering") === true;
const asksForPrivacy = () =>
  Reflect.get(navigator, "globalPrivacyControl") === true || navigator.doNotTrack === "1";
const hasCookie = (/** @type {string} */ pair) =>
  attempt(() => document.cookie.split("; ").includes(pair)) ?? false;

/** Deletes a cookie, and says whether it did. */
function takeCookie(/** @type {string} */ pair) {
  if (!hasCookie(pair)) return false;
  // A script cannot read a cookie's path, but it is a start of the page's own.
  let path = "";
  for (const part of location.pathname.split("/"))
    document.cookie = `${pair}; Path=${(path += `${part}/`)}; Max-Age=0`;
  return !hasCookie(pair);
}

/** @type {Map<string, string>} What localStorage refuses is kept here, for this page alone. */
const unstored = new Map();

/** @type {(key: string) => string | null | undefined} */
const load = (key) => unstored.get(key) ?? attempt(() => localStorage.getItem(key));

/** @type {(key: string, value: string | null) => void} Null removes the key. */
const store = (key, value) => {
  unstored.delete(key);
  if (value !== null && attempt(() => (localStorage.setItem(key, value), true))) return;
  attempt(() => localStorage.removeItem(key));
  if (value !== null) unstored.set(key, value);
};

/** @type {(prefix: string) => string[]} */
const storedKeys = (prefix) =>
  [...unstored.keys(), ...(attempt(() => Object.keys(localStorage)) ?? [])].filter((key) =>
    key.startsWith(prefix),
  );

/**
 * Gives the objects under `prefix` whose `until` is still to come, and removes the rest. One that
 * would last far beyond `lifeMs`, because the clock was set back, is removed too.
 * @type {(prefix: string, lifeMs: number) => any[]}
 */
const loadLive = (prefix, lifeMs) =>
  storedKeys(prefix).flatMap((key) => {
    const value = attempt(() => JSON.parse(load(key) ?? ""));
    const left = value?.until - Date.now();
    return left > 0 && left < 2 * lifeMs ? [value] : (store(key, null), []);
  });

/**
 * A copy of the event, unless no schema could allow it. So a message or a path that is passed by
 * mistake stays in the browser.
 * @type {(event: string, details: object) => UsageEvent | undefined}
 */
const copyEvent = (event, details) => {
  /** @type {(pattern: RegExp, text: unknown) => boolean} */
  const fits = (pattern, text) => typeof text === "string" && pattern.test(text);
  const fields = Object.entries(details).filter(([, value]) => value !== undefined);
  const plausible =
    fits(NAME, event) &&
    fields.length <= MAX_FIELDS &&
    fields.every(([name, value]) => fits(NAME, name) && (fits(VALUE, value) || isAmount(value)));
  return plausible ? { event, details: Object.fromEntries(fields) } : undefined;
};

/**
 * The status is 0 if no answer comes in time.
 * @type {(url: string, body: object, more: RequestInit, end?: AbortController) => Promise<Answer>}
 */
const post = (url, body, more, end = new AbortController()) =>
  new Promise((resolve, reject) => {
    // WebKit and Firefox may never settle a fetch that began as the page was being left.
    end.signal.onabort = reject;
    const timeout = setTimeout(() => end.abort(), REQUEST_TIMEOUT_MS);
    const json = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    fetch(url, { method: "POST", credentials: "include", signal: end.signal, ...json, ...more })
      .then(resolve, reject)
      .finally(() => clearTimeout(timeout));
  })
    .then((/** @type {Response} */ response) => {
      // A page's keepalive requests share 64 KiB, and each keeps its part until its body is read.
      response.arrayBuffer().catch(() => {});
      const { status, type, headers } = response;
      const after = headers.get("Retry-After") ?? "";
      const asked = /^\d+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
      return {
        status: type === "opaqueredirect" ? 303 : status,
        outcome: headers.get("Usage-Outcome") ?? "failed",
        cookie: headers.get("Usage-Cookie") ?? undefined,
        pauseMs: Math.min(asked, KEEP_MS) || (status === 429 ? DEFAULT_PAUSE_MS : 0),
      };
    })
    .catch(() => ({ status: 0, outcome: "failed" }));

/**
 * The events that await an answer, from all of the site's pages, as batches in storage.
 * @param {URL} site
 * @param {OnBatch} [onBatch]
 */
function createOutbox(site, onBatch) {
  const prefix = `${BATCH_KEY} ${site} `;
  const page = crypto.getRandomValues(new Uint32Array(3)).join("-").padEnd(16, "-");
  /** @type {Map<string, Batch>} Those that onBatch is yet to hear the end of. */
  const followed = new Map();
  /** @type {Batch[]} Those that this page has begun and not sealed. The last may take more. */
  const open = [];
  let serial = 0;

  /** @type {() => Batch[]} Oldest first. */
  const stored = () =>
    loadLive(prefix, KEEP_MS)
      .filter(({ id, events }) => typeof id === "string" && Array.isArray(events))
      .sort((a, b) => a.until - b.until || a.id.localeCompare(b.id, "en", { numeric: true }));
  const size = () => stored().reduce((sum, { events }) => sum + events.length, 0);
  const isUntouched = (/** @type {Batch} */ batch) =>
    load(prefix + batch.id) === JSON.stringify(batch);

  function save(/** @type {Batch} */ batch) {
    if (isPrerendering()) unstored.set(prefix + batch.id, JSON.stringify(batch));
    else store(prefix + batch.id, JSON.stringify(batch));
  }

  /** @type {(batch: Batch, outcome: string, state: State) => void} */
  const settle = (batch, outcome, state) => {
    const { events } = followed.get(batch.id) ?? batch;
    queueMicrotask(() => attempt(() => onBatch?.(outcome, [...events], state)));
    if (state === "retrying") return void followed.set(batch.id, { ...batch, events });
    followed.delete(batch.id);
    store(prefix + batch.id, null);
  };

  /** @type {(batch: Batch, event: UsageEvent) => boolean} */
  const hasRoom = ({ events, openUntil }, event) =>
    Date.now() < openUntil - HANDOVER_MS &&
    events.length < MAX_BATCH_EVENTS &&
    // Events are ASCII, so the length is in bytes.
    JSON.stringify([...events, event]).length <= MAX_EVENTS_BYTES;

  function add(/** @type {UsageEvent} */ event) {
    if (size() >= MAX_KEPT_EVENTS) return false;
    let batch = open[open.length - 1];
    if (!batch || !hasRoom(batch, event) || !isUntouched(batch)) {
      const [id, now] = [`${page}_${++serial}`, Date.now()];
      batch = { id, until: now + KEEP_MS, openUntil: now + OPEN_MS, events: [] };
      open.push(batch);
      followed.set(id, batch);
    }
    batch.events.push(event);
    save(batch);
    return true;
  }

  /** Lets the open batches be sent, and reports those that have left the storage by another way. */
  function seal() {
    for (const batch of open.splice(0)) if (isUntouched(batch)) save({ ...batch, openUntil: 0 });
    for (const batch of followed.values()) {
      if (batch.until <= Date.now()) settle(batch, "failed", "dropped");
      else if (!load(prefix + batch.id)) settle(batch, "beacon", "done");
    }
  }

  return {
    page,
    batches: () => stored().filter(({ openUntil }) => !(openUntil > Date.now())),
    add,
    save,
    settle,
    seal,
    has: (/** @type {Batch} */ { id }) => Boolean(load(prefix + id)),
    isEmpty: () => size() + followed.size === 0,
    discard() {
      for (const batch of followed.values()) settle(batch, "opted_out", "dropped");
      for (const key of storedKeys(BATCH_KEY)) store(key, null);
    },
  };
}

/**
 * The visitor's switch. The site's pages have it in storage, and the pool has it in the cookie that
 * Stop sets. The visitor's page reports a change by a cookie, and the client by a request.
 * @param {URL} site
 */
function createSwitch(site) {
  const toldKey = `usagelog.told ${site}`;
  /** @type {Promise<Answer | undefined> | undefined} */
  let telling;
  // Each key holds "off", or nothing for on.
  const choice = () => (load(SWITCH_KEY) === "off" ? "off" : null);
  // The pool lets no other origin tell it.
  const mustTell = () => site.origin === location.origin && (load(toldKey) ?? null) !== choice();

  async function tellLatest() {
    while (mustTell()) {
      const off = choice();
      const url = `${site}api/event-log/me/${off ? "stop" : "resume"}`;
      const answer = await post(url, {}, { keepalive: true, redirect: "manual" });
      if ([0, 429].includes(answer.status) || answer.status >= 500) return answer;
      store(toldKey, off);
    }
  }

  return {
    // The pool's last answer says that the visitor has pressed Stop, and no cookie reported that.
    stoppedAtPool: false,
    isOn: () => !choice(),
    mustTell,
    /** Brings the pool up to date, one request at a time. Gives the answer if that failed. */
    tell: () => (telling ??= tellLatest().finally(() => (telling = undefined))),
    set(/** @type {boolean} */ on, { byPool = false } = {}) {
      this.stoppedAtPool = false;
      store(SWITCH_KEY, on ? null : "off");
      store(toldKey, byPool ? choice() : "unknown");
    },
  };
}

/**
 * Decides when the outbox is sent, and what an answer means for it.
 * @param {{route: URL, site: URL}} addresses
 * @param {ReturnType<typeof createOutbox>} outbox
 * @param {ReturnType<typeof createSwitch>} choice
 * @param {() => void} obeyVisitor
 */
function createSender({ route, site }, outbox, choice, obeyVisitor) {
  const url = `${route}${route.search ? "&" : "?"}receipt=1`;
  const helloPrefix = `usagelog.hello ${site} `;
  // "current", or else the page that last greeted an older pool. It alone sends others' batches.
  const poolKey = `usagelog.pool ${site}`;
  /** The IDs of the batches that are on their way, in requests that would outlive the page. */
  const inFlight = new Set();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  /** @type {AbortController | undefined} The latest hello. */
  let hello;
  /** @type {"never" | "earlier" | "now"} When a hello was answered. Any doubt ends "now". */
  let greeted = "never";
  // Times of performance.now(). A pause is the server's wish, so it holds a flush back too.
  let [retryAt, pausedUntil, failures] = [0, 0, 0];
  let [busy, owesFlush, lastCookieWasNew, keptWithoutReceipt] = [false, false, false, false];

  // No script can see the ID's cookie, so the pool sets a readable receipt that lasts as long.
  const hasReceipt = () => hasCookie(`usagelog_seen=${encodeURIComponent(site.pathname)}`);
  const hasId = () => keptWithoutReceipt || hasReceipt();
  const isCurrent = () => load(poolKey) === "current";
  const isPaused = () => performance.now() < pausedUntil;
  const doubt = () => greeted === "now" && (greeted = "earlier");
  const waiting = () =>
    outbox.batches().filter(({ id, sent }) => sent !== "once" && !inFlight.has(id));

  /** Whether the batch would go to the same log as every other, and could not count twice. */
  function maySend(/** @type {Batch} */ { id, sent }) {
    if (loadLive(helloPrefix, REQUEST_TIMEOUT_MS).length > 0) return false;
    if (isCurrent()) return hasId() && !(sent && greeted === "never");
    if (sent || !(id.startsWith(outbox.page) || load(poolKey) === outbox.page)) return false;
    return hasId() || (greeted !== "never" && !outbox.batches().some((batch) => batch.sent));
  }

  /** A new log, or an older pool, would not know these for repeats. */
  function dropSent(exceptId = "") {
    for (const batch of outbox.batches())
      if (batch.sent === "repeatable" && batch.id !== exceptId)
        outbox.settle(batch, "failed", "dropped");
  }

  /** @type {(answer: Answer, batches: Batch[]) => void} */
  const retryLater = ({ outcome, pauseMs }, batches) => {
    const now = performance.now();
    doubt();
    if (pauseMs) pausedUntil = now + pauseMs;
    // Requests that fail together are one failure.
    if (now >= retryAt)
      retryAt = now + Math.min(SEND_INTERVAL_MS * 2 ** failures++, MAX_BACKOFF_MS);
    for (const batch of batches) outbox.settle(batch, outcome, "retrying");
  };

  /**
   * Takes in what an answer says of the visitor. `cookieWasSet` is whether an earlier answer had
   * just set one when the request left.
   * @type {(answer: Answer, cookieWasSet: boolean) => void}
   */
  const hear = ({ outcome, cookie }, cookieWasSet) => {
    const optedOut = outcome === "opted_out";
    if (optedOut || outcome === "disabled") doubt();
    if (optedOut || cookie) choice.stoppedAtPool = optedOut && !asksForPrivacy();
    if (cookie) lastCookieWasNew = cookie === "new";
    if (cookie) keptWithoutReceipt = cookie === "kept" && !hasReceipt();
    sender.stopped ||= (cookie === "new" && cookieWasSet) || (optedOut && asksForPrivacy());
    obeyVisitor();
  };

  async function greet() {
    const [batches, cookieWasSet] = [waiting(), lastCookieWasNew];
    store(helloPrefix + outbox.page, JSON.stringify({ until: Date.now() + REQUEST_TIMEOUT_MS }));
    const answer = await post(url, { hello: true }, {}, (hello = new AbortController()));
    const { outcome, status, cookie } = answer;
    const isOlder = [400, 422].includes(status) || isFromFlask(answer);
    if (isOlder || cookie === "new") dropSent();
    if (isOlder || outcome === "hello") {
      greeted = "now";
      store(poolKey, isOlder ? outbox.page : "current");
    } else if (["disabled", "opted_out", "ignored"].includes(outcome)) {
      for (const batch of batches) outbox.settle(batch, outcome, "dropped");
    } else if (!sender.gone) {
      retryLater(answer, waiting());
    }
    store(helloPrefix + outbox.page, null);
    hear(answer, cookieWasSet);
    // Without a receipt, only a second hello shows whether the browser has kept the cookie.
    if (cookie === "new" && !hasId() && !sender.stopped) await greet();
    else if (owesFlush) sender.flush();
  }

  /** @type {(batch: Batch, keepalive: boolean) => Promise<void>} */
  const send = async (batch, keepalive) => {
    const [once, cookieWasSet, wasOffline] = [!isCurrent(), lastCookieWasNew, !navigator.onLine];
    if (once) outbox.save({ ...batch, sent: "once", until: Date.now() + REQUEST_TIMEOUT_MS });
    else outbox.save({ ...batch, sent: "repeatable" });
    if (keepalive) inFlight.add(batch.id);
    const answer = await post(url, { batch_id: batch.id, events: batch.events }, { keepalive });
    const { outcome, status } = answer;
    inFlight.delete(batch.id);
    // The request outlives its page, though the promise fails.
    if (sender.gone && status === 0) return;

    const isWritten = outcome === "written" || (once && isFromFlask(answer));
    // Neither the Flask route nor the first pool names the cookie.
    if (isWritten) answer.cookie ??= navigator.cookieEnabled ? "kept" : "new";
    // The pool's own refusal is a 503, or a 204 if it is quiet. nginx's 502 proves nothing.
    const isUnwritten =
      status === 429 ||
      outcome.endsWith("_limited") ||
      (outcome === "unavailable" && [204, 503].includes(status)) ||
      (status === 0 && wasOffline && !navigator.onLine);
    if (isWritten || !(isUnwritten || ["failed", "unavailable"].includes(outcome))) {
      failures = retryAt = 0;
      outbox.settle(batch, outcome, isWritten ? "done" : "dropped");
    } else if (once && !isUnwritten) {
      outbox.settle(batch, outcome, "dropped");
      retryLater(answer, []);
    } else if (outbox.has(batch)) {
      if (once) outbox.save(batch);
      retryLater(answer, [batch]);
    }
    if (answer.cookie === "new") dropSent(batch.id);
    hear(answer, cookieWasSet);
  };

  /** Says hello if that is due, and sends the batches in their order. */
  async function step() {
    clearTimeout(timer);
    [timer, busy] = [undefined, true];
    const isTime = () => !sender.gone && !isPaused() && performance.now() >= retryAt;
    const failure = await (isTime() ? choice.tell() : undefined);
    obeyVisitor();
    const mustGreet = greeted !== "now" || (isCurrent() && !hasId());
    if (failure) retryLater(failure, waiting());
    else if (mustGreet && isTime() && !outbox.isEmpty()) await greet();
    // A hello that found no ID may have crossed another tab's, which takes a moment to show here.
    const isSettled = !failure && !(mustGreet && (lastCookieWasNew || !isCurrent()));
    while (isSettled && isTime() && greeted === "now") {
      const ready = waiting().filter(maySend);
      if (ready.length === 0) break;
      // Repeats go together, and without keepalive, for which the page may have no room left.
      const repeats = ready.filter(({ sent }) => sent).map((batch) => send(batch, false));
      await (repeats.length > 0 ? Promise.all(repeats) : send(ready[0], true));
    }
    busy = false;
    sender.schedule();
  }

  const sender = {
    // The browser keeps no cookie, or asks for privacy, so this page tries no more.
    stopped: false,
    // Between pagehide and pageshow.
    gone: false,
    retrySoon: () => (retryAt = 0),

    /** Keeps a timer going while there is work. The hello for a first event does not wait. */
    schedule({ hasNewEvent = false } = {}) {
      if (this.gone || busy || isPrerendering() || (outbox.isEmpty() && !choice.mustTell())) return;
      if (hasNewEvent && !hello) step();
      else timer ??= setTimeout(() => (outbox.seal(), step()), SEND_INTERVAL_MS);
    },

    /** Sends all that it may at once. Only a page that is gone does so without a fresh hello. */
    flush() {
      obeyVisitor();
      outbox.seal();
      // If the page stays after all, as after a download, WebKit delivers no answer that it awaits.
      if (greeted === "now") busy = false;
      this.schedule();
      owesFlush = !this.gone && greeted !== "now";
      if (owesFlush || isPrerendering() || choice.mustTell() || isPaused()) return;
      // An older pool gets one try, which is not to be spent when it is likely to fail.
      if (!isCurrent() && (failures > 0 || !navigator.onLine)) return;
      for (const batch of waiting())
        if ((this.gone || !batch.sent) && maySend(batch)) send(batch, true);
    },

    /** A hello ends with its page, so that its cookie cannot replace the next page's. */
    leave() {
      this.gone = true;
      hello?.abort();
      store(helloPrefix + outbox.page, null);
    },

    /** An answer that came while the page was in the back/forward cache may never be delivered. */
    comeBack() {
      this.gone = busy = false;
      inFlight.clear();
    },
  };
  return sender;
}

/**
 * Calls `engaged` once, when enough time has passed and a person has used `content`, in either
 * order. An overlay that the view holds is not its content. A tap ends in a click and a touch that
 * scrolls does not, so pointer events are left alone. The result stops the watch.
 * @type {(content: Element, engaged: () => void) => () => void}
 */
const watchEngagement = (content, engaged) => {
  const watch = new AbortController();
  const missing = new Set(["time", "use"]);
  const meet = (/** @type {string} */ condition) =>
    missing.delete(condition) && missing.size === 0 && engaged();
  const noteUse = (/** @type {Event} */ event) => {
    const path = event.composedPath();
    const inner = path.slice(0, path.indexOf(content));
    const inOverlay = inner.some((node) => node instanceof Element && node.matches(NOT_CONTENT));
    if (event.isTrusted && !inOverlay) meet("use");
  };
  for (const type of ["click", "keydown"])
    content.addEventListener(type, noteUse, { capture: true, passive: true, signal: watch.signal });
  const timer = setTimeout(() => meet("time"), ENGAGED_AFTER_MS);
  return () => (clearTimeout(timer), watch.abort());
};

/**
 * The name of the bucket that holds `number`, so that the number itself stays in the browser.
 * @param {number} number
 * @param {readonly number[]} bounds The field's `buckets`.
 */
export function bucket(number, bounds) {
  if (!isAmount(number)) return "unknown";
  const upper = bounds.find((bound) => number < bound);
  const lower = bounds.filter((bound) => bound <= number).pop() ?? 0;
  return upper === undefined ? `${lower}+` : `${lower}-${upper}`;
}

/**
 * Makes the page's one client. It sends nothing until there is an event or a choice to send.
 * @param {{url?: string, onBatch?: OnBatch}} [options]
 */
export function createClient(options) {
  const address = options?.url ?? "/api/event-log/events";
  const route = attempt(() => new URL(address, document.baseURI)) ?? new URL("about:invalid");
  const site = attempt(() => new URL(route.pathname.replace(/api\/[a-z/-]+$/, ""), route)) ?? route;
  const outbox = createOutbox(site, options?.onBatch);
  const choice = createSwitch(site);
  const sender = createSender({ route, site }, outbox, choice, obeyVisitor);
  /** @type {{name: string, content: Element | null, open?: boolean, stop?: () => void} | null} */
  let view = null;
  // The page's own handlers for being hidden or left are running, and may record.
  let isLeaving = false;

  /** Follows the switch and the visitor's page, and says whether recording is on. */
  function obeyVisitor() {
    if (takeCookie("usagelog_switch=off")) turn(false, { byPool: true });
    if (takeCookie("usagelog_switch=on")) turn(true, { byPool: true });
    if (takeCookie("usagelog_discard=1") || !choice.isOn() || sender.stopped) outbox.discard();
    if (!choice.isOn() || sender.gone) suspendView();
    // After the page's own handlers, which may open another view.
    else if (view && !view.open) setTimeout(beginView);
    return choice.isOn() && !choice.stoppedAtPool;
  }

  /** @type {typeof choice.set} */
  const turn = (on, source) => {
    if (choice.stoppedAtPool) suspendView();
    choice.set(on, source);
  };

  function suspendView() {
    view?.stop?.();
    if (view) view.open = false;
  }

  function beginView() {
    if (!view || view.open || isPrerendering()) return;
    const { name, content } = view;
    const engaged = () => record("view_engaged", { view: name });
    view.open = true;
    if (record("view_opened", { view: name }) && content)
      view.stop = attempt(() => watchEngagement(content, engaged));
  }

  /**
   * Queues an event, and says whether it did.
   * @param {string} event
   * @param {Record<string, string | number | undefined>} [details]
   */
  function record(event, details = {}) {
    const copy = attempt(() => (obeyVisitor(), copyEvent(event, details)));
    if (!copy || !choice.isOn() || sender.stopped || !outbox.add(copy)) return false;
    if (isLeaving || sender.gone) queueMicrotask(() => sender.flush());
    attempt(() => sender.schedule({ hasNewEvent: true }));
    return true;
  }

  /**
   * Ends the view that was open, records view_opened, and later view_engaged if it is earned.
   * @param {string} name
   * @param {Element | null} content The view's own element, without the site's navigation.
   * @returns {() => void} Ends this view.
   */
  function openView(name, content) {
    suspendView();
    const opened = (view = { name, content });
    attempt(beginView);
    return () => {
      if (view !== opened) return;
      suspendView();
      view = null;
    };
  }

  /** @param {boolean} enabled Off also discards all that has not been written. */
  function setEnabled(enabled) {
    const wasEnabled = isEnabled();
    if (enabled ? !wasEnabled : choice.isOn()) turn(Boolean(enabled));
    choice.tell().catch(() => {});
    attempt(wake);
  }

  const isEnabled = () => attempt(obeyVisitor) ?? choice.isOn();
  const wake = () => {
    obeyVisitor();
    sender.schedule();
  };
  const flush = () => {
    isLeaving = true;
    setTimeout(() => (isLeaving = false));
    sender.flush();
  };
  /** @type {Record<string, (event: any) => void>} */
  const listeners = {
    // A phone may end a hidden page with no further event.
    visibilitychange: () => (document.visibilityState === "hidden" ? flush() : wake()),
    // Firefox may drop a request that starts later than this, while a tab closes.
    beforeunload: flush,
    pagehide: () => (sender.leave(), sender.flush()),
    pageshow: ({ persisted }) => persisted && (sender.comeBack(), wake()),
    prerenderingchange: wake,
    online: sender.retrySoon,
    storage: wake,
  };
  attempt(() => {
    for (const [type, listener] of Object.entries(listeners))
      addEventListener(type, listener, { capture: true });
    wake();
  });
  return { record, openView, setEnabled, isEnabled };
}
