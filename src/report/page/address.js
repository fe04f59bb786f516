// All that the reader has chosen lives in the address, as #tab/detail?key=value. So a link, a
// reload and Back all give the same page.

/**
 * @typedef {Record<string, string>} Choices keys to change in the address. The value "" removes a
 *   key. The key "detail" stands for the part after the slash.
 */

const SHARED_KEYS = ["range", "by"]; // these follow the reader from tab to tab

export class Place {
  /** @param {string} fragment with its # */
  constructor(fragment) {
    const [, tab = "", detail = "", query = ""] =
      /^#([^/?]*)\/?([^?]*)\??(.*)$/.exec(fragment) ?? [];
    this.tab = tab || "overview";
    this.keys = new URLSearchParams(query);
    try {
      this.detail = decodeURIComponent(detail);
    } catch {
      this.detail = "";
    }
  }

  get href() {
    const query = String(this.keys);
    const detail = this.detail && `/${encodeURIComponent(this.detail)}`;
    return `#${this.tab}${detail}${query && `?${query}`}`;
  }

  get shared() {
    return Object.fromEntries(SHARED_KEYS.map((key) => [key, this.get(key)]));
  }

  /** @param {string} key */
  get(key) {
    return key === "detail" ? this.detail : (this.keys.get(key) ?? "");
  }

  /** @param {Choices} choices */
  with(choices) {
    const place = new Place(this.href);
    for (const [key, value] of Object.entries(choices)) {
      if (key === "detail") place.detail = value;
      else if (value) place.keys.set(key, value);
      else place.keys.delete(key);
    }
    return place;
  }
}

export function here() {
  return new Place(location.hash);
}

/**
 * A link to a tab, or to one thing in it, over the range that is chosen now.
 * @param {string} tab
 * @param {string} detail
 * @param {Choices} choices
 */
export function linkTo(tab, detail = "", choices = {}) {
  return new Place(`#${tab}`).with({ ...here().shared, detail, ...choices }).href;
}

/**
 * Adds a place to the history, and has the page drawn for it.
 * @param {Place} place
 */
export function goTo(place) {
  if (place.href !== here().href) history.pushState(null, "", place.href);
  dispatchEvent(new Event("chosen"));
}

/** @param {Choices} choices */
export function choose(choices) {
  goTo(here().with(choices));
}

/**
 * Puts a choice in the address without drawing the page again, for a control that already shows it,
 * such as a search box. Choices in a row from one control make one entry in the browser's history.
 * @param {string} control
 * @param {Choices} choices
 */
export function noteChoice(control, choices) {
  const { href } = here().with(choices);
  if (href === here().href) return;
  if (history.state === control) history.replaceState(control, "", href);
  else history.pushState(control, "", href);
}
