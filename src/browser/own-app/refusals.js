// The demo adds this script to each page of a team's own site. It names every refused event in the
// console, with the cause. The pool repeats nothing of a request, so the cause is worked out here,
// from the schema. It watches the page's requests, so any copy of the client will do.
"use strict";

{
  const ROUTE = /\/api\/(event-log\/events|usage)([?#]|$)/;
  const SERVER_ONLY = "only the server may record it";
  const MISSING = "is missing, and has no default";
  const NEVER_SKIPPED = new RegExp(`(${SERVER_ONLY}|${MISSING})$`);
  const send = fetch.bind(window);

  /**
   * @typedef {{event?: unknown, details?: object}} Posted
   * @typedef {Record<string, any>} Part A part of the schema's JSON.
   */

  /** @type {(object: Part | undefined, key: unknown) => any} */
  const member = (object, key) =>
    typeof key === "string" && Object.hasOwn(object ?? {}, key) ? object?.[key] : undefined;

  const list = (/** @type {Part} */ part) => Object.keys(part).join(", ") || "none";

  /** The schema has passed its check, so no chain of renames is a circle. */
  const currentName = (/** @type {Part} */ owner, /** @type {any} */ name) => {
    while (member(owner.renamed, name)) name = owner.renamed[name];
    return name;
  };

  /** @type {(field: Part, value: unknown) => string | undefined} */
  const explainValue = (field, value) => {
    /** @type {number[] | undefined} */
    const bounds = field.buckets;
    const buckets = bounds?.map((bound, index) => `${bounds[index - 1] ?? 0}-${bound}`);
    const values = field.values ?? [...(buckets ?? []), `${bounds?.at(-1)}+`, "unknown"];
    const isNumber = bounds && /^(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(String(value));
    const name = isNumber
      ? values[bounds.filter((bound) => bound <= Number(value)).length]
      : currentName(field, value);
    if (field.retired?.includes(name)) return `is ${name}, which is retired`;
    if (field.local_only?.includes(name)) return `is ${name}, which is local only`;
    if (values.includes(name)) return undefined;
    if (bounds) return `takes a number that is not negative, or one of ${values.join(", ")}`;
    return `is ${JSON.stringify(value)}, but takes one of ${values.join(", ")}`;
  };

  /** @type {(schema: Part, posted: Posted) => string | undefined} Undefined if it is allowed. */
  const explain = (schema, { event, details }) => {
    const rule = member(schema.events, currentName(schema, event));
    if (!rule) return `the schema has no such event; it has ${list(schema.events)}`;
    if (/server/i.test(rule.origin)) return SERVER_ONLY;
    if (rule.local_only) return "only a local install records it";
    const missing = new Set(Object.keys(rule.fields));
    for (const [given, value] of Object.entries(details ?? {})) {
      if (value === undefined) continue;
      const name = currentName(rule, given);
      const field = member(rule.fields, name);
      if (!field) return `it has no field ${given}; it has ${list(rule.fields)}`;
      const cause = explainValue(field, value);
      if (cause) return `${given} ${cause}`;
      missing.delete(name);
    }
    const required = [...missing].find((name) => rule.fields[name].default === undefined);
    return required && `${required} ${MISSING}`;
  };

  /** @type {(events: Posted[], otherCause?: string) => Promise<void>} */
  const announce = async (events, otherCause) => {
    const schema = await (await send("/usagelog-demo/events.json")).json();
    const causes = events.map((posted) => explain(schema, posted ?? {}));
    // The pool's own error is about the first event that is wrong, even one that it could skip.
    const culprit = events[causes.findIndex((cause) => cause && NEVER_SKIPPED.test(cause))];
    if (otherCause && culprit)
      otherCause = `it is valid, but was in a batch that was refused whole for ${culprit.event}`;
    for (const [index, posted] of events.entries()) {
      const cause = causes[index] ?? otherCause;
      if (cause) console.error("%s", `usagelog refused ${String(posted?.event)}: ${cause}`);
    }
  };

  /**
   * A beacon has no answer, so the schema alone says what became of its events.
   * @type {(url: unknown, body: any, answer?: Promise<Response>) => Promise<void>}
   */
  const watch = async (url, body, answer) => {
    if (!ROUTE.test(String(url))) return;
    try {
      const [{ events }, response] = await Promise.all([new Response(body).json(), answer]);
      const isInvalid = response?.headers.get("Usage-Outcome") === "invalid";
      const error = isInvalid && `its whole batch was refused (${(await response.json()).error})`;
      if (Array.isArray(events)) await announce(events, error || undefined);
    } catch {
      // The request was no batch, or got no answer. The browser's own tools show both.
    }
  };

  window.fetch = (resource, options) => {
    const url = resource instanceof Request ? resource.url : String(resource);
    if (!ROUTE.test(url)) return send(resource, options);
    const body = options?.body ?? (resource instanceof Request ? resource.clone().body : null);
    const answer = send(resource, options);
    const copy = answer.then((response) => response.clone());
    watch(url, body, copy);
    return answer;
  };

  const sendBeacon = navigator.sendBeacon.bind(navigator);
  navigator.sendBeacon = (url, body) => (watch(url, body), sendBeacon(url, body));

  window.XMLHttpRequest = class extends XMLHttpRequest {
    /** @param {XMLHttpRequestBodyInit | Document | null} [body] */
    send(body) {
      this.addEventListener("load", () => watch(this.responseURL, body), { once: true });
      super.send(body);
    }
  };

  // From client.js, for an event that never became a request.
  addEventListener("usagelog-unsent", (event) =>
    announce([/** @type {CustomEvent} */ (event).detail], "the client did not queue it"),
  );
}
