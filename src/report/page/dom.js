// Building elements. Strings always become text nodes, so data can never become markup.

/** @typedef {Node | string | null | false | undefined} Child */
/** @typedef {Record<string, string | number | null | undefined>} Attributes */

/**
 * Sets attributes, and removes those whose value is null or undefined.
 * @param {Element} element
 * @param {Attributes} attributes
 */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function setChildren(element, children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  setAttributes(element, attributes);
  setChildren(element, children);
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(element, attributes);
  setChildren(element, children);
  return element;
}

/**
 * A text in which a long name may wrap after an underscore, so that no word of it is broken.
 * @param {string} text
 * @param {number} room how many letters are sure to fit on a line
 * @returns {Child[]}
 */
export function nameOf(text, room = 18) {
  if (!text.split(" ").some((word) => word.length > room)) return [text];
  return text.split(/(?<=_)/).flatMap((part, index) => (index ? [html("wbr"), part] : [part]));
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Attributes} attributes
 */
export function button(label, action, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * Gives an element its own keys. With Alt, Ctrl or Meta they are left to the browser.
 * @param {HTMLElement | SVGElement} element
 * @param {Record<string, () => void>} actions by the name of the key
 */
export function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const { key, altKey, ctrlKey, metaKey } = /** @type {KeyboardEvent} */ (event);
    if (!(key in actions) || altKey || ctrlKey || metaKey) return;
    event.preventDefault();
    actions[key]();
  });
}

/**
 * @param {string} title
 * @param {string} explanation
 * @param {Child[]} children
 */
export function card(title, explanation, ...children) {
  const heading = html("div", {}, html("h2", {}, ...nameOf(title)), html("p", {}, explanation));
  return html(
    "section",
    { class: "card" },
    html("div", { class: "card-head" }, heading),
    ...children,
  );
}

/** @param {Child[]} cards */
export function sideBySide(...cards) {
  return cards.some(Boolean) && html("div", { class: "side-by-side" }, ...cards);
}

/**
 * Says why figures are partial or missing.
 * @param {string} title
 * @param {string} reason
 */
export function notice(title, reason) {
  return html("p", { class: "notice" }, html("strong", {}, title), " ", reason);
}

/** @param {string} reason why there is nothing to draw */
export function blank(reason) {
  return html("p", { class: "blank" }, reason);
}

/**
 * Puts controls beside a card's title.
 * @param {HTMLElement} section a card
 * @param {Child[]} controls
 */
export function withControls(section, ...controls) {
  section.firstElementChild?.append(html("div", { class: "controls" }, ...controls));
  return section;
}

/**
 * A labelled list to choose from.
 * @param {string} label
 * @param {string} chosen
 * @param {(value: string) => void} action
 * @param {Child[]} options
 */
export function menu(label, chosen, action, ...options) {
  const select = html("select", { "aria-label": label, "data-key": label }, ...options);
  select.value = chosen;
  select.addEventListener("change", () => action(select.value));
  return select;
}

/**
 * A row of buttons, of which one is pressed.
 * @param {string} label
 * @param {[string, string][]} choices values, with their labels
 * @param {string} chosen
 * @param {(value: string) => void} action
 */
export function segments(label, choices, chosen, action) {
  const buttons = choices.map(([value, text]) =>
    button(text, () => action(value), {
      "aria-pressed": String(value === chosen),
      "data-key": `${label} ${text}`,
    }),
  );
  return html("div", { class: "segments", role: "group", "aria-label": label }, ...buttons);
}

/**
 * Replaces part of the page, and gives the keyboard's focus back to the control that had it, or to
 * the new one with its data-key.
 * @param {() => void} redraw
 * @param {() => HTMLElement} fallback what gets the focus if that control has gone
 */
export function keepingFocus(redraw, fallback) {
  const focused = /** @type {HTMLElement} */ (document.activeElement);
  redraw();
  if (focused === document.activeElement) return;
  const { key } = focused.dataset;
  /** @type {HTMLElement | null} */
  const twin = key ? document.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
  (focused.isConnected ? focused : twin)?.focus({ preventScroll: true });
  if (document.activeElement === document.body) fallback().focus({ preventScroll: true });
}
