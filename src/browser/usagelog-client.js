// usagelog's browser client: batches events and posts them to usagelogd. It has no dependencies
// and never throws into the page. `usagelog schema gen typescript` gives it the types of a schema.
//
// Each event is written once, and all of a person's events go to one log:
// - An event is stored in localStorage at once, since a browser may end a busy tab with no warning.
//   It joins an open batch. Every 2 seconds, and when it is hidden or left, the page seals its
//   batches: they take no more events, and may be sent.
// - A batch stays in storage until the pool (usagelogd) has answered for it. The pool recognises a
//   second copy by its batch_id. So any of the site's tabs may send any sealed batch, and may send
//   it again whenever it is not sure that the batch arrived.
// - A page sends a hello, which is a request with no events, before its first batch and after any
//   failure. The answer gives a newcomer the cookie with their ID. If two tabs say hello at once,
//   each gets a cookie and the browser keeps the later one. So no tab sends a batch while any tab's
//   hello is on its way.
//
// An older pool knows neither hello nor batch_id. A batch is sent to it again only if its answer
// proves that nothing was written. Until the browser has its cookie, batches go one at a time.

const SEND_INTERVAL_MS = 2000;
const MAX_BACKOFF_MS = 30_000;
const REQUEST_TIMEOUT_MS = 15_000;
// For a 429 without Retry-After. The server's limits are all for one minute.
const DEFAULT_PAUSE_MS = 60_000;
const KEEP_MS = 30 * 60_000;
// An open batch counts as sealed after OPEN_MS, in case its page has died. It takes no event in the
// last HANDOVER_MS of that time, because a change to localStorage reaches other tabs with a delay.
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
 * @typedef {{id: string, until: number, openUntil: number, events: UsageEvent[], sent?: Sent}}
 *   Batch It is kept until `until`, and is open until `openUntil`. Both are times of Date.now().
 * @typedef {"repeatable" | "once"} Sent
 *   Set once a batch has been sent. With "once" it went to an older pool, and is never resent.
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
// The Flask route that came before the pool answers 204 with no Usage-Outcome, which `post` calls
// "failed". A 200 comes from something else, such as a proxy's login page.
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
  // A script cannot read a cookie's path, so this tries each folder of the page's own path.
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
 * Never rejects. The status is 0 if no answer comes in time.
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
  /** @type {Map<string, Batch>} The batches whose final state onBatch has not yet been told. */
  const unreported = new Map();
  /** @type {Batch[]} This page's open batches. Only the last may take more events. */
  const open = [];
  let serial = 0;

  /** @type {() => Batch[]} Oldest first. */
  const stored = () =>
    loadLive(prefix, KEEP_MS)
      .filter(({ id, events }) => typeof id === "string" && Array.isArray(events))
      .sort((a, b) => a.until - b.until || a.id.localeCompare(b.id, "en", { numeric: true }));
  const size = () => stored().reduce((sum, { events }) => sum + events.length, 0);
  // False once any tab has sent or discarded the batch.
  const isUntouched = (/** @type {Batch} */ batch) =>
    load(prefix + batch.id) === JSON.stringify(batch);

  function save(/** @type {Batch} */ batch) {
    if (isPrerendering()) unstored.set(prefix + batch.id, JSON.stringify(batch));
    else store(prefix + batch.id, JSON.stringify(batch));
  }

  /** @type {(batch: Batch, outcome: string, state: State) => void} */
  const settle = (batch, outcome, state) => {
    const { events } = unreported.get(batch.id) ?? batch;
    queueMicrotask(() => attempt(() => onBatch?.(outcome, [...events], state)));
    if (state === "retrying") return void unreported.set(batch.id, { ...batch, events });
    unreported.delete(batch.id);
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
      unreported.set(id, batch);
    }
    batch.events.push(event);
    save(batch);
    return true;
  }

  /** Lets the open batches be sent. Reports those that have expired, or another tab has removed. */
  function seal() {
    for (const batch of open.splice(0)) if (isUntouched(batch)) save({ ...batch, openUntil: 0 });
    for (const batch of unreported.values()) {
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
    isEmpty: () => size() + unreported.size === 0,
    discard() {
      for (const batch of unreported.values()) settle(batch, "opted_out", "dropped");
      for (const key of storedKeys(BATCH_KEY)) store(key, null);
    },
  };
}

/**
 * The visitor's choice of whether to be recorded. It is kept twice: in localStorage for the client,
 * and in a cookie for the pool. After Stop or Resume on the visitor's page, the pool tells the
 * client by a cookie that scripts can read. After setEnabled, the client sends the pool a request.
 * @param {URL} site
 */
function createSwitch(site) {
  const toldKey = `usagelog.told ${site}`;
  /** @type {Promise<Answer | undefined> | undefined} */
  let telling;
  // SWITCH_KEY has the choice, and toldKey what the pool was last told: "off", or nothing for on.
  const choice = () => (load(SWITCH_KEY) === "off" ? "off" : null);
  // The pool refuses Stop and Resume from another origin.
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
    // The pool's last answer was opted_out, though localStorage has recording on.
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
 * @param {() => void} applyChoice
 */
function createSender({ route, site }, outbox, choice, applyChoice) {
  const url = `${route}${route.search ? "&" : "?"}receipt=1`;
  const helloPrefix = `usagelog.hello ${site} `;
  // Holds "current" if the pool knows hello and batch_id. With an older pool it names the page that
  // last said hello, and only that page sends the batches that other pages have left.
  const poolKey = `usagelog.pool ${site}`;
  /** The IDs of the batches that are on their way, in requests that would outlive the page. */
  const inFlight = new Set();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  /** @type {AbortController | undefined} The latest hello. */
  let hello;
  /** @type {"never" | "earlier" | "now"} When a hello was answered. A failure ends "now". */
  let greeted = "never";
  let failures = 0;
  let retryAt = 0; // When our own backoff ends, by performance.now().
  let pausedUntil = 0; // When the server's Retry-After ends. Even a page that is being left waits.
  let busy = false; // step() is running.
  let owesFlush = false; // flush() was called while a hello was due.
  let lastCookieWasNew = false; // The latest Usage-Cookie header said "new".
  let keptWithoutReceipt = false; // It said "kept", though no receipt can be read.

  // No script can see the ID's cookie, so the pool sets a readable receipt that lasts as long.
  const hasReceipt = () => hasCookie(`usagelog_seen=${encodeURIComponent(site.pathname)}`);
  const hasId = () => keptWithoutReceipt || hasReceipt();
  const isCurrent = () => load(poolKey) === "current";
  const isPaused = () => performance.now() < pausedUntil;
  const requireHello = () => greeted === "now" && (greeted = "earlier");
  const waiting = () =>
    outbox.batches().filter(({ id, sent }) => sent !== "once" && !inFlight.has(id));

  /** Whether the batch would go to the same log as every other, and could not count twice. */
  function maySend(/** @type {Batch} */ { id, sent }) {
    if (loadLive(helloPrefix, REQUEST_TIMEOUT_MS).length > 0) return false;
    if (isCurrent()) return hasId() && !(sent && greeted === "never");
    if (sent || !(id.startsWith(outbox.page) || load(poolKey) === outbox.page)) return false;
    return hasId() || (greeted !== "never" && !outbox.batches().some((batch) => batch.sent));
  }

  /** Drops what may have been written, since a new log or an older pool would write it again. */
  function dropSent(exceptId = "") {
    for (const batch of outbox.batches())
      if (batch.sent === "repeatable" && batch.id !== exceptId)
        outbox.settle(batch, "failed", "dropped");
  }

  /** @type {(answer: Answer, batches: Batch[]) => void} */
  const retryLater = ({ outcome, pauseMs }, batches) => {
    const now = performance.now();
    requireHello();
    if (pauseMs) pausedUntil = now + pauseMs;
    // Requests that fail together are one failure.
    if (now >= retryAt)
      retryAt = now + Math.min(SEND_INTERVAL_MS * 2 ** failures++, MAX_BACKOFF_MS);
    for (const batch of batches) outbox.settle(batch, outcome, "retrying");
  };

  /**
   * Notes what an answer says about the visitor's cookie and choice. `cookieWasSet` is whether the
   * answer before this request gave a new cookie. If this one does too, the browser keeps none.
   * @type {(answer: Answer, cookieWasSet: boolean) => void}
   */
  const noteAnswer = ({ outcome, cookie }, cookieWasSet) => {
    const optedOut = outcome === "opted_out";
    if (optedOut || outcome === "disabled") requireHello();
    if (optedOut || cookie) choice.stoppedAtPool = optedOut && !asksForPrivacy();
    if (cookie) lastCookieWasNew = cookie === "new";
    if (cookie) keptWithoutReceipt = cookie === "kept" && !hasReceipt();
    sender.stopped ||= (cookie === "new" && cookieWasSet) || (optedOut && asksForPrivacy());
    applyChoice();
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
    noteAnswer(answer, cookieWasSet);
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
    // Neither the Flask route nor the pool's first release sends Usage-Cookie.
    if (isWritten) answer.cookie ??= navigator.cookieEnabled ? "kept" : "new";
    // The pool's own refusal is a 503, or a 204 with USAGE_QUIET_REFUSALS. After nginx's 502, the
    // batch may have been written.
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
    noteAnswer(answer, cookieWasSet);
  };

  /** Says hello if that is due, and sends the batches in their order. */
  async function step() {
    clearTimeout(timer);
    [timer, busy] = [undefined, true];
    const isTime = () => !sender.gone && !isPaused() && performance.now() >= retryAt;
    const failure = await (isTime() ? choice.tell() : undefined);
    applyChoice();
    const mustGreet = greeted !== "now" || (isCurrent() && !hasId());
    if (failure) retryLater(failure, waiting());
    else if (mustGreet && isTime() && !outbox.isEmpty()) await greet();
    // After a hello that found no ID, batches wait for the next step. Another tab may have said
    // hello at the same time, and that takes a moment to show in this tab's localStorage.
    const canSendNow = !failure && !(mustGreet && (lastCookieWasNew || !isCurrent()));
    while (canSendNow && isTime() && greeted === "now") {
      const ready = waiting().filter(maySend);
      if (ready.length === 0) break;
      // Batches that are sent again all go at once. They go without keepalive, since they may have
      // failed because the page had used up its 64 KiB for such requests.
      const repeats = ready.filter(({ sent }) => sent).map((batch) => send(batch, false));
      await (repeats.length > 0 ? Promise.all(repeats) : send(ready[0], true));
    }
    busy = false;
    sender.schedule();
  }

  const sender = {
    // Set if the browser keeps no cookie, or asks for privacy. This page then sends nothing more.
    stopped: false,
    // Between pagehide and pageshow.
    gone: false,
    retrySoon: () => (retryAt = 0),

    /** Keeps a timer going while there is work. A page's first event causes a hello at once. */
    schedule({ hasNewEvent = false } = {}) {
      if (this.gone || busy || isPrerendering() || (outbox.isEmpty() && !choice.mustTell())) return;
      if (hasNewEvent && !hello) step();
      else timer ??= setTimeout(() => (outbox.seal(), step()), SEND_INTERVAL_MS);
    },

    /** Sends all that it may, now. Unless the page is gone, a hello that is due comes first. */
    flush() {
      applyChoice();
      outbox.seal();
      // If the page stays after all, as after a download, WebKit never delivers the answer that
      // step() is awaiting.
      if (greeted === "now") busy = false;
      this.schedule();
      owesFlush = !this.gone && greeted !== "now";
      if (owesFlush || isPrerendering() || choice.mustTell() || isPaused()) return;
      // An older pool gets each batch only once, so none is sent while that is likely to fail.
      if (!isCurrent() && (failures > 0 || !navigator.onLine)) return;
      for (const batch of waiting())
        if ((this.gone || !batch.sent) && maySend(batch)) send(batch, true);
    },

    /** Aborts the page's hello, so that its cookie cannot replace the next page's. */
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
  const sender = createSender({ route, site }, outbox, choice, applyChoice);
  /** @type {{name: string, content: Element | null, open?: boolean, stop?: () => void} | null} */
  let view = null;
  // The page's own handlers for being hidden or left are running, and may record.
  let isLeaving = false;

  /** Follows the switch and the visitor's page, and says whether recording is on. */
  function applyChoice() {
    if (takeCookie("usagelog_switch=off")) turn(false, { byPool: true });
    if (takeCookie("usagelog_switch=on")) turn(true, { byPool: true });
    if (takeCookie("usagelog_discard=1") || !choice.isOn() || sender.stopped) outbox.discard();
    if (!choice.isOn() || sender.gone) suspendView();
    // The view is opened again only after the page's own handlers, which may open another.
    else if (view && !view.open) setTimeout(beginView);
    return choice.isOn() && !choice.stoppedAtPool;
  }

  /** @type {typeof choice.set} */
  const turn = (on, source) => {
    // The view was opened, and the events that wait were made, while the pool had recording off.
    if (choice.stoppedAtPool) {
      suspendView();
      outbox.discard();
    }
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
    const copy = attempt(() => (applyChoice(), copyEvent(event, details)));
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

  const isEnabled = () => attempt(applyChoice) ?? choice.isOn();
  const wake = () => {
    applyChoice();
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
