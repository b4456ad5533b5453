// What this browser has taught the predictor: the positions, and the weights that changed.
import { ask, send } from "./api.js";
import { keep, recall } from "./storage.js";

export class Lessons {
  #key;
  /** @type {{ fens: string[], patch: number[][] }} */
  #state;

  /** @param {string} network The name of the network that they change. */
  constructor(network) {
    this.#key = `lessons-${network}`;
    this.#state = recall(this.#key, { fens: [], patch: [] });
  }

  get count() {
    return this.#state.fens.length;
  }

  /**
   * @param {string} fen
   * @param {boolean} varied A position that was taught is never varied.
   * @returns {Promise<import("./api.js").Prediction>}
   */
  predict(fen, varied) {
    const seed = varied && !this.#state.fens.includes(fen) ? Math.floor(Math.random() * 2 ** 32) : null;
    return ask("predict", { fen, patch: this.#state.patch, seed });
  }

  /**
   * Returns what happened, in words.
   * @param {string} fen
   * @param {import("./api.js").Move} move
   */
  async teach(fen, move) {
    const earlier = this.#state.fens.filter((other) => other !== fen);
    const { changes, disturbed, patch } = await ask("teach", { fen, uci: move.uci, patch: this.#state.patch, earlier });
    if (changes.length === 0) return `${move.san} is already its first choice.`;
    this.#state = { fens: [...earlier, fen], patch };
    keep(this.#key, this.#state);
    const elsewhere = `Its first choice changed in ${(100 * disturbed).toFixed(2)}% of other positions.`;
    return `It has learnt ${move.san}, by changing the ${changes.join(", ")}. ${elsewhere}`;
  }

  forget() {
    this.#state = { fens: [], patch: [] };
    keep(this.#key, null);
  }

  network() {
    return send("network", { patch: this.#state.patch });
  }
}
