// What this browser has taught the predictor: the positions, and the weights that changed.
import { request, requestJson } from "./api.js";
import { allTabs } from "./shelves.js";

/** @import { Move, Prediction } from "./types" */

/**
 * A FEN's last two fields count moves, which the predictor does not see.
 * @param {string} one
 * @param {string} other
 */
function isSamePosition(one, other) {
  return one.split(" ", 4).join() === other.split(" ", 4).join();
}

export class Lessons {
  #name;

  /** @param {string} network The name of the network that they change. */
  constructor(network) {
    this.#name = `lessons-${network}`;
  }

  /**
   * It is read each time, since any tab may teach.
   * @returns {{ fens: string[], patch: number[][] }}
   */
  get #state() {
    return allTabs.recall(this.#name, { fens: [], patch: [] });
  }

  get count() {
    return this.#state.fens.length;
  }

  /** @param {() => void} listener Called when another tab has taught or forgotten. */
  watch(listener) {
    allTabs.watch(this.#name, listener);
  }

  /**
   * @param {string} fen
   * @param {boolean} varied A position that was taught is never varied.
   * @returns {Promise<Prediction>}
   */
  predict(fen, varied) {
    const { fens, patch } = this.#state;
    const seed =
      varied && !fens.some((taught) => isSamePosition(taught, fen)) ? Math.floor(Math.random() * 2 ** 32) : null;
    return requestJson("predict", { fen, patch, seed });
  }

  /**
   * @param {string} fen
   * @param {Move} move
   * @returns {Promise<string>} What happened, in words.
   */
  async teach(fen, move) {
    const before = this.#state;
    const earlier = before.fens.filter((other) => !isSamePosition(other, fen));
    const lesson = { fen, uci: move.uci, patch: before.patch, earlier };
    const { changes, disturbed, patch } = await requestJson("teach", lesson);
    // Another tab has taught meanwhile, so this lesson must build on that one.
    if (JSON.stringify(this.#state) !== JSON.stringify(before)) return this.teach(fen, move);

    allTabs.keep(this.#name, { fens: [...earlier, fen], patch });
    if (changes.length === 0) return `${move.san} was its first choice already. It will now always play it here.`;
    const elsewhere = `Its first choice changed in ${(100 * disturbed).toFixed(2)}% of other positions.`;
    return `It has learnt ${move.san}, by changing the ${changes.join(", ")}. ${elsewhere}`;
  }

  forget() {
    allTabs.keep(this.#name, null);
  }

  network() {
    return request("network", { patch: this.#state.patch });
  }
}
