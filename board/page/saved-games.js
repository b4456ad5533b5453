// The games that this browser keeps. A game leaves the list only for its own continuation, or when the list is
// full. So a new game, a move taken back or a second tab loses nothing.
import { isBlank, namesOf } from "./record.js";
import { allTabs, thisTab } from "./shelves.js";

/** @import { GameRecord, SavedGame, Settings } from "./types" */

const MOST_GAMES = 200;

/**
 * The game that this tab had before it was reloaded.
 * @returns {?SavedGame}
 */
export function gameOfThisTab() {
  return thisTab.recall("game", null);
}

/**
 * The game that was last played in any tab.
 * @returns {?SavedGame}
 */
export function latestGame() {
  return allTabs.recall("game", null);
}

/**
 * The newest first.
 * @returns {SavedGame[]}
 */
export function savedGames() {
  /** @type {SavedGame[]} */
  const listed = allTabs.recall("games", []);
  // The latest game is stored on its own, and the list may lack it.
  const latest = latestGame();
  return latest ? including(listed, latest) : listed;
}

/**
 * @param {GameRecord} record
 * @param {Settings} settings
 */
export function saveGame(record, settings) {
  const game = { record, settings, at: Date.now() };
  allTabs.keep("games", including(savedGames(), game));
  allTabs.keep("game", game);
  thisTab.keep("game", game);
}

/**
 * @param {SavedGame[]} games
 * @param {SavedGame} game
 */
function including(games, game) {
  const others = games.filter((other) => !holds(game, other));
  if (isBlank(game.record) || others.some((other) => holds(other, game))) return games;
  return [game, ...others].slice(0, MOST_GAMES);
}

/**
 * Whether `whole` is the same game as `part`, or a continuation of it.
 * @param {SavedGame} whole
 * @param {SavedGame} part
 */
function holds(whole, part) {
  const { moves } = whole.record.line;
  const partMoves = part.record.line.moves;
  if (heading(whole) !== heading(part) || partMoves.some((move, ply) => move !== moves[ply])) return false;
  const hasResult = (part.record.result ?? "*") !== "*";
  return !hasResult || (moves.length === partMoves.length && whole.record.result === part.record.result);
}

/**
 * All but the moves and the result, as text to compare.
 * @param {SavedGame} game
 */
function heading({ record, settings }) {
  return JSON.stringify([record.id, record.line.start, namesOf(record, settings), record.tags ?? []]);
}
