// Something that a button asks of the coordinator: whether it is under way, and why it failed.
import { asRefusal } from "./api.js";

/** @import { Refusal } from "./api.js" */
/** @import { App } from "./types" */

export class Task {
  isBusy = false;
  /** @type {Refusal | undefined} */
  #refusal;
  #reconnectionsAtRefusal = 0;
  #app;

  /** @param {App} app */
  constructor(app) {
    this.#app = app;
  }

  /** Why it failed. That the coordinator was away is forgotten once it is back. */
  get problem() {
    const isPast = this.#refusal?.isOutage && this.#app.reconnections > this.#reconnectionsAtRefusal;
    return isPast ? undefined : this.#refusal?.message;
  }

  forgetProblem() {
    this.#refusal = undefined;
  }

  /**
   * Does nothing while earlier work is under way.
   * @param {() => Promise<unknown>} work
   */
  async run(work) {
    if (this.isBusy) return;
    this.isBusy = true;
    this.forgetProblem();
    this.#app.draw();
    try {
      await work();
    } catch (error) {
      this.#refusal = asRefusal(error);
      this.#reconnectionsAtRefusal = this.#app.reconnections;
      // This finds out whether the coordinator is away, or the token revoked.
      this.#app.refresh();
    }
    this.isBusy = false;
    this.#app.draw();
  }
}
