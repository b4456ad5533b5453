// The dialogs: a new game, FEN and PGN, the saved games, and the question before lessons are forgotten.
import { requestJson } from "./api.js";
import { download, find, html } from "./dom.js";
import { button, dialog, element, select } from "./elements.js";
import { turnOf } from "./pieces.js";
import { NEW_GAME, namesOf, upTo } from "./record.js";
import { explain } from "./refusals.js";
import { savedGames } from "./saved-games.js";
import { thisTab } from "./shelves.js";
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
  dialog("new-dialog").showModal();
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
  button("new").addEventListener("click", () => askForNewGame(table.settings));
  /** @param {GameRecord} record */
  const begin = (record) => {
    dialog("new-dialog").close();
    table.begin(record, {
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
  const paste = find("#paste", HTMLTextAreaElement);
  for (const field of [fen, pgn]) field.addEventListener("focus", () => field.select());
  paste.value = thisTab.recall("paste", "");
  paste.addEventListener("input", () => thisTab.keep("paste", paste.value));
  button("share").addEventListener("click", () => {
    fen.value = table.game.positions[table.shown].fen;
    pgn.value = table.game.pgn;
    element("paste-problem").textContent = "";
    dialog("share-dialog").showModal();
  });
  button("download-game").addEventListener("click", () => download("game.pgn", new Blob([table.game.pgn])));
  button("load").addEventListener("click", () => load(table, paste.value));
}

/**
 * @param {Table} table
 * @param {string} text
 */
async function load(table, text) {
  try {
    /** @type {GameRecord & { left_out?: string[] }} */
    const { left_out = [], ...record } = await requestJson("import", { text });
    dialog("share-dialog").close();
    // A position is there to be played, and a game to be looked through.
    const isGame = record.line.moves.length > 0 || record.white || record.tags?.length;
    const change = isGame ? { opponent: "nobody" } : { colour: turnOf(record.line.start ?? "") };
    const remark = left_out.length > 0 ? `Left out: ${left_out.join("; ")}.` : "";
    await table.begin(record, { ...table.settings, ...change }, remark);
  } catch (error) {
    element("paste-problem").textContent = explain(error);
  }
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
    dialog("saved-dialog").showModal();
  });
}

/** @param {Table} table */
function connectForgetting(table) {
  button("forget").addEventListener("click", () => dialog("forget-dialog").showModal());
  button("forget-for-good").addEventListener("click", () => {
    dialog("forget-dialog").close();
    table.forget();
  });
}
