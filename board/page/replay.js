// The games that a run has kept.
import { requestJson } from "./api.js";
import { html } from "./dom.js";
import { button, element, select } from "./elements.js";
import { NEW_GAME } from "./record.js";

/** @import { Table } from "./table.js" */
/** @import { GameRecord } from "./types" */

export class Replay {
  /** @type {(GameRecord & { pair: number })[]} */
  #games = [];
  /** The pair at which the next page begins, or `null` after the last page. @type {?number} */
  #nextPair = 0;
  /** The game that was chosen last. */
  #chosen = 0;
  #isFetching = false;
  #table;
  #run;

  /**
   * @param {Table} table
   * @param {number} run
   */
  constructor(table, run) {
    this.#table = table;
    this.#run = run;
    const chooser = select("replay-game");
    chooser.addEventListener("change", () => this.#open(chooser.selectedIndex));
    button("replay-previous").addEventListener("click", () => this.#open(this.#chosen - 1));
    button("replay-next").addEventListener("click", () => this.#open(this.#chosen + 1));
    button("replay-more").addEventListener("click", () => this.#fetchUpTo(this.#games.length));
  }

  /** @param {number} index The game to show first. */
  async start(index) {
    await this.#fetchUpTo(index, () => this.start(index));
    if (this.#table.retry) return;
    // The person may have begun a game of their own meanwhile.
    if (this.#table.last >= 0) return;
    if (this.#games.length > 0) return this.#open(Math.min(index, this.#games.length - 1));
    await this.#table.replay(NEW_GAME, `Run ${this.#run} has kept no games yet.`);
  }

  /** The address follows the board, so that a reload shows the same game. */
  draw() {
    const { isReplay, isBusy, last } = this.#table;
    if (!isBusy && last >= 0) {
      const query = isReplay ? `?run=${this.#run}&game=${this.#chosen + 1}` : "";
      if (location.search !== query) history.replaceState(null, "", location.pathname + query);
      select("replay-game").selectedIndex = isReplay ? this.#chosen : -1;
    }
    const hasMore = this.#nextPair !== null;
    element("replay").hidden = this.#games.length === 0;
    button("replay-previous").disabled = this.#chosen === 0;
    button("replay-next").disabled = this.#isFetching || (!hasMore && this.#chosen + 1 >= this.#games.length);
    button("replay-more").disabled = this.#isFetching || !hasMore;
  }

  /** @param {number} index */
  async #open(index) {
    const before = this.#table.record;
    await this.#fetchUpTo(index, () => this.#open(index));
    const hasBegunOwnGame = !this.#table.isReplay && this.#table.record !== before;
    if (hasBegunOwnGame || index >= this.#games.length) return;
    this.#chosen = index;
    await this.#table.replay(this.#games[index]);
  }

  /**
   * Fetches pages until the game with this index is there, or there are no more.
   * @param {number} index
   * @param {() => unknown} retry
   */
  async #fetchUpTo(index, retry = () => this.#fetchUpTo(index)) {
    if (this.#isFetching) return;
    this.#isFetching = true;
    try {
      while (index >= this.#games.length && this.#nextPair !== null) await this.#fetchPage();
    } catch (error) {
      this.#table.complain(error, retry);
    }
    this.#isFetching = false;
    this.draw();
  }

  async #fetchPage() {
    const page = await requestJson("games", { run: this.#run, from: this.#nextPair });
    for (const game of page.games) {
      this.#games.push(game);
      select("replay-game").append(
        html("option", {}, `Pair ${game.pair}: ${game.white} – ${game.black}, ${game.result}`),
      );
    }
    this.#nextPair = page.next;
    element("replay-name").textContent = `Run ${this.#run}: ${page.name}`;
  }
}
