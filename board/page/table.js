// The game in progress, and all that can happen to it. It draws nothing, but says when something has changed.
import { asRefusal, requestJson } from "./api.js";
import { turnOf } from "./pieces.js";
import { DEFAULT_SETTINGS, NEW_GAME, asNewGame, namesOf, upTo, withChosenOpponent } from "./record.js";
import { explain } from "./refusals.js";
import { saveGame } from "./saved-games.js";

/** @import { Game, GameRecord, Move, Prediction, Search, Settings, Setup } from "./types" */
/** @typedef {{ prediction?: Prediction, search?: Search }} Thoughts */
/** @typedef {"move" | "other"} Deed */
/** @typedef {"news" | "problem"} NoticeKind */

const ANALYSIS_NODES = 20_000;
/** An instant reply would hide the person's own move. */
const LEAST_THINKING_MS = 350;
const DRAW_FROM_PLY = 20;
const DRAW_WITHIN_CENTIPAWNS = 20;

export class Table {
  settings = DEFAULT_SETTINGS;
  record = NEW_GAME;
  /** @type {Game} */
  game = { positions: [], legal: [], ending: null, result: "*", is_decided_by_rules: false, pgn: "" };
  /** The index of the position on the board. */
  shown = 0;
  flipped = false;
  /** The legal moves of the position shown, while the person chooses one to teach. @type {?Move[]} */
  teaching = null;
  isBusy = false;
  /** What the person has done that the server has yet to answer, so that `record` lacks it. @type {?Deed} */
  pending = null;
  /** @type {{ text: string, kind: NoticeKind }} */
  notice = { text: "", kind: "news" };
  /** Does again what a failed request was for. @type {?(() => unknown)} */
  retry = null;
  /** A run's game is not saved among the person's own, until they change it. */
  isReplay = false;
  /** What the opponents think of each position, by its index. @type {Map<number, Thoughts>} */
  #thoughts = new Map();
  /** Rises with each action, so that answers to earlier ones are dropped. */
  #action = 0;
  #isConsidering = false;
  #considerAgain = () => this.#consider();
  #runs;
  #changed;

  /**
   * @param {import("./lessons.js").Lessons} lessons
   * @param {Setup["runs"]} runs Those whose values the engine can play.
   * @param {() => void} changed
   */
  constructor(lessons, runs, changed) {
    this.lessons = lessons;
    this.#runs = runs;
    this.#changed = changed;
    lessons.watch(() => this.#thinkAgain());
  }

  get last() {
    return this.game.positions.length - 1;
  }

  get isOver() {
    return this.game.result !== "*";
  }

  get awaitsOpponent() {
    return !this.isOver && this.#isOpponents(this.last);
  }

  /** The moves that the person may make now. */
  get legal() {
    if (this.isBusy) return [];
    return this.teaching ?? (this.shown === this.last && !this.isOver && !this.awaitsOpponent ? this.game.legal : []);
  }

  get canUndo() {
    if (this.pending) return this.pending === "move";
    return this.last > 0 || (this.isOver && !this.game.ending);
  }

  /** The position whose thoughts are shown: after an opponent's move, the one in which it chose. */
  get subject() {
    const isRetrospect = !this.teaching && this.shown > 0 && this.#isOpponents(this.shown - 1);
    return isRetrospect ? this.shown - 1 : this.shown;
  }

  get thoughts() {
    return this.#thoughts.get(this.subject);
  }

  get names() {
    return namesOf(this.record, this.settings);
  }

  /**
   * @param {GameRecord} record
   * @param {Settings} settings
   * @param {string} remark What to say once the game is there.
   */
  begin(record, settings, remark = "") {
    const lacksRun = settings.run !== null && !this.#runs.some(({ run }) => run === settings.run);
    if (lacksRun && settings.opponent === "engine") {
      remark = `This board cannot play the values of run ${settings.run}, so the engine has its own.`;
    }
    return this.#act(async (answer) => {
      await this.#load(answer, record, lacksRun ? { ...settings, run: null } : settings);
      this.#thoughts.clear();
      this.flipped = settings.opponent !== "nobody" && settings.colour === "b";
      this.say(remark);
    });
  }

  /**
   * Shows a run's game, from its first position.
   * @param {GameRecord} record
   * @param {string} remark
   */
  replay(record, remark = "") {
    return this.#act(async (answer) => {
      await this.#put(answer, asNewGame(record), { ...DEFAULT_SETTINGS, opponent: "nobody" });
      this.#thoughts.clear();
      this.isReplay = true;
      this.shown = 0;
      this.say(remark);
    });
  }

  /** @param {Move} move */
  play(move) {
    if (this.teaching) return this.#teach(move);
    let [record, settings] = [upTo(this.record, this.shown, move), this.settings];
    if (settings.waiting) {
      // From here on it is the person's game, and the players and tags that were loaded do not describe it.
      record = asNewGame({ line: record.line });
      settings = { ...withChosenOpponent(settings), colour: turnOf(this.game.positions[this.shown].fen) };
    }
    // The move is known to be legal, so it is saved even if its request is lost.
    saveGame(record, settings);
    return this.#act((answer) => this.#load(answer, record, settings), "move");
  }

  /**
   * The move is also played, if that costs the game no more than the opponent's last move.
   * @param {Move} move
   */
  #teach(move) {
    const index = this.shown;
    const isAtTheEnd = index === this.last || (index === this.last - 1 && this.#isOpponents(index));
    const isPlayed = isAtTheEnd && !this.isOver;
    return this.#act(async (answer) => {
      const outcome = await answer(this.lessons.teach(this.game.positions[index].fen, move));
      this.#thoughts.clear();
      if (isPlayed) await this.#load(answer, upTo(this.record, index, move));
      this.teaching = null;
      this.say(isPlayed ? outcome : `${outcome} The game is as it was.`);
    });
  }

  /** Takes back a resignation or an agreed draw, or else the person's last move, even one that is on its way. */
  undo() {
    if (!this.canUndo) return;
    if (this.pending === "move") return this.playFrom(this.last);
    let index = this.isOver && !this.game.ending ? this.last : this.last - 1;
    if (index > 0 && index < this.last && this.#isOpponents(index)) index -= 1;
    return this.playFrom(Math.max(index, 0));
  }

  /** @param {number} index */
  playFrom(index) {
    return this.#act((answer) => this.#load(answer, upTo(this.record, index)));
  }

  resign() {
    const loser =
      this.settings.opponent === "nobody" ? turnOf(this.game.positions[this.last].fen) : this.settings.colour;
    const record = { ...this.record, result: loser === "w" ? "0-1" : "1-0", reason: "resignation" };
    return this.#act((answer) => this.#load(answer, record));
  }

  offerDraw() {
    return this.#act(async (answer) => {
      if (this.settings.opponent !== "nobody") {
        const question = { line: this.record.line, nodes: ANALYSIS_NODES };
        const { centipawns, mate } = await answer(requestJson("search", question));
        const lead = (centipawns ?? mate * Infinity) * (this.settings.colour === "w" ? -1 : 1);
        const isEarly = this.last < DRAW_FROM_PLY && this.record.line.start === null;
        if (isEarly || lead > DRAW_WITHIN_CENTIPAWNS) return this.say("The draw is declined.");
      }
      await this.#load(answer, { ...this.record, result: "1/2-1/2", reason: "agreement" });
    });
  }

  /** Goes to the position that the thoughts are about, and waits for a better move; or stops waiting. */
  toggleTeaching() {
    const index = this.subject;
    return this.#act(async (answer) => {
      /** @type {?Game} */
      const game = this.teaching ? null : await answer(requestJson("game", upTo(this.record, index)));
      this.teaching = game?.legal.length ? game.legal : null;
      this.shown = this.teaching ? index : this.last;
    });
  }

  forget() {
    this.lessons.forget();
    this.say("It has forgotten its lessons.");
    this.#thinkAgain();
  }

  /** @param {number} index */
  show(index) {
    this.shown = Math.max(0, Math.min(this.last, index));
    if (this.teaching) {
      this.teaching = null;
      if (!this.isBusy) this.#act(async () => {});
    }
    this.#changed();
    this.#consider();
  }

  flip() {
    this.flipped = !this.flipped;
    this.#changed();
  }

  /**
   * @param {string} text
   * @param {NoticeKind} kind
   */
  say(text, kind = "news") {
    this.notice = { text, kind };
    this.#changed();
  }

  /**
   * Says why a request has failed, and offers to try again.
   * @param {unknown} error
   * @param {() => unknown} retry
   */
  complain(error, retry) {
    const wouldFailAgain = asRefusal(error).status === 400;
    this.retry = wouldFailAgain ? null : retry;
    this.say(explain(error), "problem");
  }

  tryAgain() {
    const { retry } = this;
    this.#clearNotice();
    return retry?.();
  }

  #clearNotice() {
    this.retry = null;
    this.say("");
  }

  /** @param {number} index */
  #isOpponents(index) {
    return this.settings.opponent !== "nobody" && turnOf(this.game.positions[index].fen) !== this.settings.colour;
  }

  /** @typedef {<T>(request: Promise<T>) => Promise<T>} Answer Waits for a request, and for ever if it is outdated. */

  /**
   * Does something, and then lets the opponent move if it is its turn.
   * @param {(answer: Answer) => Promise<void>} work
   * @param {Deed} deed
   */
  async #act(work, deed = "other") {
    const action = ++this.#action;
    /** @type {Answer} */
    const answer = (request) => request.finally(() => action !== this.#action && new Promise(() => {}));
    let workLeft = work;
    this.isBusy = true;
    this.pending = deed;
    this.#clearNotice();
    try {
      await work(answer);
      workLeft = async () => {};
      this.pending = null;
      if (this.awaitsOpponent && !this.teaching) await this.#reply(answer);
    } catch (error) {
      this.complain(error, () => this.#act(workLeft, workLeft === work ? deed : "other"));
    }
    this.pending = null;
    this.isBusy = false;
    this.#changed();
    this.#consider();
  }

  /**
   * Puts a game of the person's own on the table.
   * @param {Answer} answer
   * @param {GameRecord} record
   */
  async #load(answer, record, settings = this.settings) {
    await this.#put(answer, record, settings);
    this.isReplay = false;
    saveGame({ ...record, result: this.game.result }, settings);
  }

  /**
   * @param {Answer} answer
   * @param {GameRecord} record
   * @param {Settings} settings
   */
  async #put(answer, record, settings) {
    const [white, black] = namesOf(record, settings);
    /** @type {Game} */
    const game = await answer(requestJson("game", { ...record, white, black }));
    for (const index of this.#thoughts.keys()) {
      if (game.positions[index]?.fen !== this.game.positions[index].fen) this.#thoughts.delete(index);
    }
    Object.assign(this, { game, record, settings, shown: game.positions.length - 1, teaching: null });
  }

  /** @param {Answer} answer */
  async #reply(answer) {
    this.#changed();
    const index = this.last;
    const pause = new Promise((resolve) => setTimeout(resolve, LEAST_THINKING_MS));
    const [thoughts] = await answer(Promise.all([this.#think(index), pause]));
    await this.#load(answer, upTo(this.record, index, (thoughts.prediction ?? thoughts.search)?.choice ?? undefined));
    this.#thoughts.set(index, thoughts);
  }

  /**
   * @param {number} index
   * @returns {Promise<Thoughts>}
   */
  async #think(index) {
    const { opponent, varied, nodes, run } = this.settings;
    const limits = opponent === "engine" ? { nodes, run } : { nodes: ANALYSIS_NODES };
    const [prediction, search] = await Promise.all([
      opponent === "engine" ? undefined : this.lessons.predict(this.game.positions[index].fen, varied),
      opponent === "predictor" ? undefined : requestJson("search", { line: upTo(this.record, index).line, ...limits }),
    ]);
    return { prediction, search };
  }

  /** After a change of the lessons. */
  #thinkAgain() {
    this.#thoughts.clear();
    this.#changed();
    this.#consider();
  }

  /** Fetches the thoughts that are to be shown, one position at a time however fast the person steps. */
  async #consider() {
    if (this.#isConsidering) return;
    this.#isConsidering = true;
    try {
      while (this.last >= 0 && !this.isBusy && !this.thoughts) {
        const index = this.subject;
        const action = this.#action;
        const thoughts = await this.#think(index);
        if (action === this.#action) this.#thoughts.set(index, thoughts);
        if (this.retry === this.#considerAgain) this.#clearNotice();
        this.#changed();
      }
    } catch (error) {
      // What the person did and was lost matters more than what the opponents think.
      if (!this.retry) this.complain(error, this.#considerAgain);
    }
    this.#isConsidering = false;
  }
}
