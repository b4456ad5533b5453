// A game as a plain value: its moves, players and tags.
import { whole } from "./format.js";

/** @import { GameRecord, Move, Settings } from "./types" */

/** @type {Settings} */
export const DEFAULT_SETTINGS = { opponent: "predictor", colour: "w", varied: false, nodes: 2000, run: null };
/** @type {GameRecord} */
export const NEW_GAME = { line: { start: null, moves: [] } };

/** These describe how a game ended, so they do not hold for other moves. */
const TAGS_OF_THE_END = ["PlyCount", "Termination"];

/**
 * The record as a game of its own, even if another has had the same moves.
 * @param {GameRecord} record
 * @returns {GameRecord}
 */
export function asNewGame(record) {
  return { ...record, id: crypto.getRandomValues(new Uint32Array(2)).join("-") };
}

/**
 * The settings with the opponent that the person has chosen, though it may be waiting while they look through a game.
 * @param {Settings} settings
 * @returns {Settings}
 */
export function withChosenOpponent({ waiting, ...settings }) {
  return { ...settings, opponent: waiting ?? settings.opponent };
}

/** @param {GameRecord} record */
export function isBlank({ line }) {
  return line.start === null && line.moves.length === 0;
}

/**
 * The game as far as a position, and perhaps one move more.
 * @param {GameRecord} record
 * @param {number} index
 * @param {Move} [move]
 * @returns {GameRecord}
 */
export function upTo({ id, line, white, black, tags }, index, move) {
  const moves = [...line.moves.slice(0, index), ...(move ? [move.uci] : [])];
  const lasting = tags?.filter(([name]) => !TAGS_OF_THE_END.includes(name));
  return { id, line: { start: line.start, moves }, white, black, tags: lasting };
}

/**
 * White's name and Black's.
 * @param {GameRecord} record
 * @param {Settings} settings
 */
export function namesOf({ white, black }, { opponent, colour, nodes, run }) {
  if (opponent === "nobody") return [white ?? "White", black ?? "Black"];
  const engine = `Engine, ${whole(nodes)} nodes${run ? `, run ${run}` : ""}`;
  const other = opponent === "engine" ? engine : "Predictor";
  return colour === "w" ? ["You", other] : [other, "You"];
}
