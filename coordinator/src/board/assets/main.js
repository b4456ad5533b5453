// Puts the page together.
import { ask, explain } from "./api.js";
import { Board } from "./board.js";
import { connectControls } from "./controls.js";
import { element } from "./dom.js";
import { drawInsight } from "./insight.js";
import { Lessons } from "./lessons.js";
import { drawPanel } from "./panel.js";
import { replayRun } from "./replay.js";
import { recall } from "./storage.js";
import { DEFAULT_SETTINGS, NEW_GAME, Table } from "./table.js";

const ARROWS = 3;

/** @param {import("./api.js").Setup} setup */
async function start(setup) {
  const table = new Table(new Lessons(setup.network), draw);
  const board = new Board(element("board"), {
    move: (move) => table.play(move),
    refuse: (from, to) => table.say(`From ${from} to ${to} is not a legal move.`, true),
  });

  function draw() {
    if (table.last < 0) return;
    const hasArrows = table.teaching !== null || table.settings.opponent === "nobody";
    const arrows = (hasArrows && table.thoughts?.prediction?.candidates.slice(0, ARROWS)) || [];
    board.show({ position: table.game.positions[table.shown], legal: table.legal, flipped: table.flipped, arrows });
    // The move list comes last, as it scrolls within the room that the rest leaves.
    drawInsight(table);
    drawPanel(table);
  }

  element("runs-link").hidden = !setup.coordinator;
  connectControls(table, setup);
  const run = Number(new URLSearchParams(location.search).get("run"));
  if (run) {
    table.isKept = false;
    await table.begin(NEW_GAME, { ...DEFAULT_SETTINGS, opponent: "nobody" });
    return replayRun(table, run);
  }
  const { record, settings } = recall("game", { record: NEW_GAME, settings: DEFAULT_SETTINGS });
  // A board without a coordinator knows of a run only if it was started in order to play it.
  const given = setup.coordinator ? undefined : setup.runs[0];
  if (given && settings.run !== given.run)
    return table.begin(NEW_GAME, { ...settings, opponent: "engine", run: given.run });
  if (!setup.runs.some((tune) => tune.run === settings.run)) settings.run = null;
  if (!(await table.begin(record, settings))) await table.begin(NEW_GAME, DEFAULT_SETTINGS);
}

try {
  await start(await ask("setup"));
} catch (error) {
  element("status").textContent = explain(error);
  element("runs-link").hidden = false;
}
