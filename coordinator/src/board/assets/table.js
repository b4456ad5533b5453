// The game in progress, and all that can happen to it. It draws nothing, but says when something has changed.
import { ask, explain } from "./api.js";
import { turnOf } from "./pieces.js";
import { keep } from "./storage.js";

/**
 * @typedef {import("./api.js").Game} Game
 * @typedef {import("./api.js").Move} Move
 * @typedef {import("./api.js").Record} Record
 * @typedef {{ opponent: string, colour: string, varied: boolean, nodes: number, run: ?number }} Settings
 * @typedef {{ prediction?: import("./api.js").Prediction, search?: import("./api.js").Search }} Thoughts
 */

/** @type {Settings} */
export const DEFAULT_SETTINGS = { opponent: "predictor", colour: "w", varied: false, nodes: 2000, run: null };
/** @type {Record} */
export const NEW_GAME = { line: { start: null, moves: [] } };

const ANALYSIS_NODES = 20_000;
/** An instant reply would hide the person's own move. */
const LEAST_THINKING_MS = 350;
const DRAW_FROM_PLY = 20;
const DRAW_WITHIN_CENTIPAWNS = 20;

export class Table {
  settings = DEFAULT_SETTINGS;
  record = NEW_GAME;
  /** @type {Game} */
  game = { positions: [], legal: [], ending: null, result: "*", pgn: "" };
  /** The index of the position on the board. */
  shown = 0;
  flipped = false;
  /** The legal moves of the position shown, while the person chooses one to teach. @type {?Move[]} */
  teaching = null;
  isBusy = false;
  notice = { text: "", isProblem: false };
  /** A replay leaves the person's own game in storage. */
  isKept = true;
  /** What the opponents think of each position, by its index. @type {Map<number, Thoughts>} */
  #thoughts = new Map();
  /** Rises with each action, so that answers to earlier ones are dropped. */
  #action = 0;
  #isConsidering = false;
  #changed;

  /**
   * @param {import("./lessons.js").Lessons} lessons
   * @param {() => void} changed
   */
  constructor(lessons, changed) {
    this.lessons = lessons;
    this.#changed = changed;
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
   * Returns whether the server accepted the game.
   * @param {Record} record
   * @param {Settings} settings
   */
  begin(record, settings) {
    return this.#act(async (answer) => {
      await this.#load(answer, record, settings);
      this.#thoughts.clear();
      this.flipped = settings.opponent !== "nobody" && settings.colour === "b";
    });
  }

  /** @param {Move} move */
  play(move) {
    const [record, { fen }, isLesson] = [this.upTo(this.shown, move), this.game.positions[this.shown], this.teaching];
    return this.#act(async (answer) => {
      if (isLesson) {
        this.notice = { text: await answer(this.lessons.teach(fen, move)), isProblem: false };
        this.#thoughts.clear();
      }
      await this.#load(answer, record);
    });
  }

  /** Takes back a resignation or an agreed draw, or else the person's last move. */
  undo() {
    let index = this.isOver && !this.game.ending ? this.last : this.last - 1;
    if (index > 0 && index < this.last && this.#isOpponents(index)) index -= 1;
    return this.playFrom(Math.max(index, 0));
  }

  /** @param {number} index */
  playFrom(index) {
    return this.#act((answer) => this.#load(answer, this.upTo(index)));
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
        const { centipawns, mate } = await answer(ask("search", { line: this.record.line, nodes: ANALYSIS_NODES }));
        const lead = (centipawns ?? mate * Infinity) * (this.settings.colour === "w" ? -1 : 1);
        const isEarly = this.last < DRAW_FROM_PLY && this.record.line.start === null;
        if (isEarly || lead > DRAW_WITHIN_CENTIPAWNS) {
          this.notice = { text: "The draw is declined.", isProblem: false };
          return;
        }
      }
      await this.#load(answer, { ...this.record, result: "1/2-1/2", reason: "agreement" });
    });
  }

  /** Goes to the position that the thoughts are about, and waits for a better move; or stops waiting. */
  toggleTeaching() {
    const index = this.subject;
    return this.#act(async (answer) => {
      /** @type {?Game} */
      const game = this.teaching ? null : await answer(ask("game", this.upTo(index)));
      this.teaching = game?.legal.length ? game.legal : null;
      this.shown = this.teaching ? index : this.last;
    });
  }

  forget() {
    this.lessons.forget();
    this.#thoughts.clear();
    this.say("It has forgotten its lessons.");
    this.#consider();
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

  /** @param {string} text */
  say(text, isProblem = false) {
    this.notice = { text, isProblem };
    this.#changed();
  }

  /**
   * The game as far as a position, and perhaps one move more.
   * @param {number} index
   * @param {Move} [move]
   * @returns {Record}
   */
  upTo(index, move) {
    const { start, moves } = this.record.line;
    return { line: { start, moves: [...moves.slice(0, index), ...(move ? [move.uci] : [])] } };
  }

  /** @param {number} index */
  #isOpponents(index) {
    return this.settings.opponent !== "nobody" && turnOf(this.game.positions[index].fen) !== this.settings.colour;
  }

  /** @typedef {<T>(request: Promise<T>) => Promise<T>} Answer Waits for a request, and for ever if it is outdated. */

  /**
   * Does something, and then lets the opponent move if it is its turn.
   * @param {(answer: Answer) => Promise<void>} work
   */
  async #act(work) {
    const action = ++this.#action;
    /** @type {Answer} */
    const answer = (request) => request.finally(() => action !== this.#action && new Promise(() => {}));
    let isDone = false;
    this.isBusy = true;
    this.say("");
    try {
      await work(answer);
      isDone = true;
      if (this.awaitsOpponent && !this.teaching) await this.#reply(answer);
    } catch (error) {
      this.notice = { text: explain(error), isProblem: true };
    }
    this.isBusy = false;
    this.#changed();
    this.#consider();
    return isDone;
  }

  /**
   * @param {Answer} answer
   * @param {Record} record
   */
  async #load(answer, record, settings = this.settings) {
    const [white, black] = namesOf(record, settings);
    /** @type {Game} */
    const game = await answer(ask("game", { line: record.line, result: record.result, white, black }));
    for (const index of this.#thoughts.keys()) {
      if (game.positions[index]?.fen !== this.game.positions[index].fen) this.#thoughts.delete(index);
    }
    Object.assign(this, { game, record, settings, shown: game.positions.length - 1, teaching: null });
    if (this.isKept) keep("game", { record, settings });
  }

  /** @param {Answer} answer */
  async #reply(answer) {
    this.#changed();
    const index = this.last;
    const pause = new Promise((resolve) => setTimeout(resolve, LEAST_THINKING_MS));
    const [thoughts] = await answer(Promise.all([this.#think(index), pause]));
    await this.#load(answer, this.upTo(index, (thoughts.prediction ?? thoughts.search)?.choice ?? undefined));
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
      opponent === "predictor" ? undefined : ask("search", { ...this.upTo(index), ...limits }),
    ]);
    return { prediction, search };
  }

  /** Fetches the thoughts that are to be shown, one position at a time however fast the person steps. */
  async #consider() {
    if (this.#isConsidering) return;
    this.#isConsidering = true;
    try {
      while (this.last >= 0 && !this.isBusy && !this.thoughts) {
        const [index, action] = [this.subject, this.#action];
        const thoughts = await this.#think(index);
        if (action === this.#action) this.#thoughts.set(index, thoughts);
        this.#changed();
      }
    } catch (error) {
      this.say(explain(error), true);
    }
    this.#isConsidering = false;
  }
}

/**
 * White's name and Black's.
 * @param {Record} record
 * @param {Settings} settings
 */
function namesOf({ white, black }, { opponent, colour, nodes, run }) {
  if (opponent === "nobody") return [white ?? "White", black ?? "Black"];
  const engine = `Engine, ${nodes.toLocaleString("en")} nodes${run ? `, run ${run}` : ""}`;
  const other = opponent === "engine" ? engine : "Predictor";
  return colour === "w" ? ["You", other] : [other, "You"];
}
