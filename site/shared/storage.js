// What the browser keeps between visits. The pages work without it.

/** Named values, kept as JSON. */
export class Shelf {
  #area;
  #prefix;
  /** What a full or forbidden storage did not take. It lasts as long as the page. @type {Map<string, string>} */
  #unsaved = new Map();

  /**
   * @param {"localStorage" | "sessionStorage"} area The first is shared by all tabs, and the second is one tab's.
   * @param {string} prefix It holds the version of the values' format.
   */
  constructor(area, prefix) {
    this.#area = area;
    this.#prefix = prefix;
  }

  /** Whether a reload would lose something. */
  get hasUnsaved() {
    return this.#unsaved.size > 0;
  }

  /**
   * @template T
   * @param {string} name
   * @param {T} fallback
   * @returns {T}
   */
  recall(name, fallback) {
    try {
      const text = this.#unsaved.get(name) ?? window[this.#area].getItem(this.#prefix + name);
      return JSON.parse(text ?? "null") ?? fallback;
    } catch {
      return fallback;
    }
  }

  /**
   * @param {string} name
   * @param {unknown} value
   */
  keep(name, value) {
    const text = JSON.stringify(value);
    try {
      window[this.#area].setItem(this.#prefix + name, text);
      this.#unsaved.delete(name);
    } catch {
      this.#unsaved.set(name, text);
    }
  }

  /**
   * @param {string} name
   * @param {() => void} listener Called when another tab has changed the value.
   */
  watch(name, listener) {
    addEventListener("storage", ({ key }) => key === this.#prefix + name && listener());
  }
}
