// The dialogs: a new game, FEN and PGN, the saved games, and the question before lessons are forgotten.
import { showDialog } from "./dialog.js";
import { download, find, html } from "./dom.js";
import { button, dialog, element, select } from "./elements.js";
import { NEW_GAME, asNewGame, namesOf, upTo, withChosenOpponent } from "./record.js";
import { savedGames } from "./saved-games.js";
import { count } from "./format.js";

/** @import { Table } from "./table.js" */
/** @import { GameRecord, SavedGame, Settings, Setup } from "./types" */

const DATES = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

/**
 * @param {Table} table
 * @param {Setup} setup
 */
export function connectDialogs(table, setup) {
  for (const close of document.querySelectorAll("[data-close]")) {
    close.addEventListener("click", () => close.closest("dialog")?.close());
  }
  connectNewGame(table, setup);
  connectSharing(table);
  connectSavedGames(table);
  connectForgetting(table);
}

/** @param {Settings} settings What the fields begin with. */
export function askForNewGame(settings) {
  select("opponent").value = settings.opponent;
  select("variety").value = settings.varied ? "varied" : "best";
  select("nodes").value = String(settings.nodes);
  select("run").value = String(settings.run ?? "");
  select("colour").value = settings.colour;
  showFieldsOfOpponent();
  showDialog(dialog("new-dialog"), "#new");
}

function showFieldsOfOpponent() {
  for (const field of dialog("new-dialog").querySelectorAll("label")) {
    field.hidden = field.dataset.for?.includes(select("opponent").value) === false;
  }
}

/**
 * @param {Table} table
 * @param {Setup} setup
 */
function connectNewGame(table, { runs }) {
  select("run").append(...runs.map(({ run, name }) => html("option", { value: run }, `Tuned by run ${run} ${name}`)));
  select("opponent").addEventListener("change", showFieldsOfOpponent);
  button("new").addEventListener("click", () => askForNewGame(withChosenOpponent(table.settings)));
  /** @param {GameRecord} record */
  const begin = (record) => {
    dialog("new-dialog").close();
    table.begin(asNewGame(record), {
      opponent: select("opponent").value,
      varied: select("variety").value === "varied",
      nodes: Number(select("nodes").value),
      run: Number(select("run").value) || null,
      colour: select("colour").value,
    });
  };
  button("start").addEventListener("click", () => begin(NEW_GAME));
  button("continue").addEventListener("click", () => begin({ line: upTo(table.record, table.shown).line }));
}

/** @param {Table} table */
function connectSharing(table) {
  const fen = find("#fen", HTMLInputElement);
  const pgn = find("#pgn", HTMLTextAreaElement);
  for (const field of [fen, pgn]) field.addEventListener("focus", () => field.select());
  button("share").addEventListener("click", () => {
    fen.value = table.game.positions[table.shown].fen;
    pgn.value = table.game.pgn;
    element("paste-problem").textContent = "";
    showDialog(dialog("share-dialog"), "#share");
  });
  button("download-game").addEventListener("click", () => download("game.pgn", new Blob([table.game.pgn])));
}

/** @param {Table} table */
function connectSavedGames(table) {
  /** @param {SavedGame} game */
  function row({ record, settings, at }) {
    const open = () => {
      dialog("saved-dialog").close();
      table.begin(record, settings);
    };
    const result = record.result !== "*" && record.result;
    const facts = [count(Math.ceil(record.line.moves.length / 2), "move"), result, at && DATES.format(at)];
    const names = html("b", {}, namesOf(record, settings).join(" – "));
    return html(
      "li",
      {},
      html("button", { onclick: open }, names, html("span", {}, facts.filter(Boolean).join(" · "))),
    );
  }
  button("saved").addEventListener("click", () => {
    element("saved-games").replaceChildren(...savedGames().map(row));
    showDialog(dialog("saved-dialog"), "#saved");
  });
}

/** @param {Table} table */
function connectForgetting(table) {
  button("forget").addEventListener("click", () => showDialog(dialog("forget-dialog"), "#teach"));
  button("forget-for-good").addEventListener("click", () => {
    dialog("forget-dialog").close();
    table.forget();
  });
}
