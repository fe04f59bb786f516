// The page that the demo serves for a schema without a site: a form for each client event.
import { createClient } from "./client.js";

/** @typedef {HTMLElementTagNameMap} Elements */

/** @type {<Tag extends keyof Elements>(tag: Tag, properties: object) => Elements[Tag]} */
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

const usage = createClient({
  onBatch: (outcome, events) =>
    document
      .querySelector("[role=status]")
      ?.replaceChildren(`${events.map(({ event }) => event).join(", ")}: ${outcome}`),
});

/** @type {(name: string, field: Record<string, any>) => HTMLElement} */
const makeControl = (name, { buckets, unit, values, retired = [], local_only: local = [] }) => {
  const label = make("label", { textContent: unit ? `${name} (${unit}) ` : `${name} ` });
  const number = { name, type: "number", min: 0, step: "any", required: true, value: buckets?.[0] };
  const control = label.appendChild(buckets ? make("input", number) : make("select", { name }));
  for (const value of values ?? [])
    if (![...retired, ...local].includes(value)) control.append(new Option(value));
  return label;
};

const schema = await (await fetch("/usagelog-demo/events.json")).json();
for (const [event, { origin, local_only: isLocal, fields }] of Object.entries(schema.events)) {
  if (isLocal || /server/i.test(origin)) continue;
  const controls = Object.entries(fields).map(([name, field]) => makeControl(name, field));
  const form = make("form", {});
  form.append(make("button", { textContent: event }), ...controls);
  form.addEventListener("submit", (submission) => {
    submission.preventDefault();
    const details = [...new FormData(form)].map(([name, value]) => [name, String(value)]);
    usage.record(event, Object.fromEntries(details));
  });
  document.querySelector("main")?.append(form);
}
