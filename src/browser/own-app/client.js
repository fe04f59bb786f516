// What the demo serves as /usagelog-client.js to a team's own site. It is the real client, but an
// event that the client keeps from leaving the browser is passed on to refusals.js.
import * as real from "../usagelog-client.js";

export * from "../usagelog-client.js";

/** @type {(event: string, details: unknown) => void} */
const reportUnsent = (event, details) =>
  void dispatchEvent(new CustomEvent("usagelog-unsent", { detail: { event, details } }));

/** @type {typeof real.createClient} */
export function createClient(options) {
  const client = real.createClient(options);
  return {
    ...client,
    record(event, details) {
      const isQueued = client.record(event, details);
      if (!isQueued && client.isEnabled()) reportUnsent(event, details);
      return isQueued;
    },
    openView(view, content) {
      if (typeof view !== "string" || !/^[\w.:+-]{1,128}$/.test(view))
        reportUnsent("view_opened", { view });
      return client.openView(view, content);
    },
  };
}
