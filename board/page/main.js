// Puts the page together, and decides which game it opens with.
import { requestJson, takeTokenFromAddress } from "./api.js";
import { Board } from "./board.js";
import { connectControls } from "./controls.js";
import { askForNewGame, connectDialogs } from "./dialogs.js";
import { guardAgainstDoubleTaps } from "./double-tap.js";
import { button, element } from "./elements.js";
import { drawInsight } from "./insight.js";
import { Lessons } from "./lessons.js";
import { connectLoading } from "./loading.js";
import { drawNotice, drawPanel } from "./panel.js";
import { DEFAULT_SETTINGS, NEW_GAME, asNewGame, isBlank, withChosenOpponent } from "./record.js";
import { explain } from "./refusals.js";
import { Replay } from "./replay.js";
import { gameOfThisTab, latestGame } from "./saved-games.js";
import { Table } from "./table.js";

/** @import { Setup } from "./types" */

const ARROWS = 3;

/** @param {Setup} setup */
async function start(setup) {
  const query = new URLSearchParams(location.search);
  const table = new Table(new Lessons(setup.network), setup.runs, draw);
  const replayedRun = Number(query.get("run"));
  const replay = replayedRun ? new Replay(table, replayedRun) : undefined;
  const board = new Board(element("board"), {
    move: (move) => table.play(move),
    refuse: (from, to) => table.say(`From ${from} to ${to} is not a legal move.`, "problem"),
  });

  function draw() {
    drawNotice(table);
    replay?.draw();
    if (table.last < 0) return;
    document.body.classList.remove("without-game");
    const hasArrows = table.teaching !== null || (table.settings.opponent === "nobody" && !table.isReplay);
    const arrows = (hasArrows && table.thoughts?.prediction?.candidates.slice(0, ARROWS)) || [];
    board.show({ position: table.game.positions[table.shown], legal: table.legal, flipped: table.flipped, arrows });
    // The move list comes last, as it scrolls within the room that the rest leaves.
    drawInsight(table);
    drawPanel(table);
  }

  element("runs-link").hidden = !setup.coordinator;
  connectControls(table);
  connectDialogs(table, setup);
  connectLoading(table);
  if (replay) return replay.start(Math.max(0, parseInt(query.get("game") ?? "") - 1 || 0));
  history.replaceState(null, "", location.pathname);
  return carryOn(table, offeredRun(setup, query));
}

/**
 * The run whose values the person has come to play: by a link on its page, or by `opposition play --run`.
 * @param {Setup} setup
 * @param {URLSearchParams} query
 */
function offeredRun(setup, query) {
  if (setup.coordinator) return Number(query.get("play")) || undefined;
  const given = setup.runs.at(0)?.run;
  const isReload = gameOfThisTab() !== null;
  const latest = latestGame()?.settings;
  const isBeingPlayed = latest?.opponent === "engine" && latest.run === given;
  return isReload || isBeingPlayed ? undefined : given;
}

/**
 * Opens the person's last game. A game against an offered run takes its place only if they agree.
 * @param {Table} table
 * @param {number | undefined} run
 */
async function carryOn(table, run) {
  const fresh = { record: asNewGame(NEW_GAME), settings: DEFAULT_SETTINGS };
  const { record, settings } = gameOfThisTab() ?? latestGame() ?? fresh;
  if (!run) return table.begin(record, settings);
  const againstRun = { ...withChosenOpponent(settings), opponent: "engine", run };
  if (isBlank(record)) return table.begin(fresh.record, againstRun);
  await table.begin(record, settings);
  askForNewGame(againstRun);
}

takeTokenFromAddress();
addEventListener("hashchange", () => takeTokenFromAddress() && location.reload());
guardAgainstDoubleTaps();
try {
  await start(await requestJson("setup"));
} catch (error) {
  element("status").textContent = explain(error);
  element("runs-link").hidden = false;
  button("retry").hidden = false;
  button("retry").addEventListener("click", () => location.reload());
}
