// The words around the board: players, state of the game, buttons and moves.
import { html } from "./dom.js";
import { button, element } from "./elements.js";
import { colourOf, drawPiece, placement, turnOf } from "./pieces.js";
import { allTabs } from "./shelves.js";

/** @typedef {import("./table.js").Table} Table */

const VALUES = { q: 9, r: 5, b: 3, n: 3, p: 1 };
/** @type {Record<string, string>} */
const OUTCOMES = { "1-0": "White wins", "0-1": "Black wins", "1/2-1/2": "Draw" };

/** The game that the move list shows. @type {?import("./types").Game} */
let listed = null;

/**
 * The part that needs no game.
 * @param {Table} table
 */
export function drawNotice({ notice, retry, last, isBusy }) {
  if (last < 0) announce("status", isBusy || !notice.text ? "Setting up…" : "No game is open");
  announce("notice", notice.text);
  element("notice").className = notice.kind;
  button("retry").hidden = retry === null;
  element("unsaved").hidden = !allTabs.hasUnsaved;
}

/**
 * A screen reader speaks whatever is written to these elements, changed or not.
 * @param {string} id
 * @param {string} text
 */
function announce(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/** @param {Table} table */
export function drawPanel(table) {
  const { shown, last, isOver, isBusy, pending, teaching } = table;
  announce("status", statusOf(table));
  drawPlayer(table, "top-player", table.flipped ? 0 : 1);
  drawPlayer(table, "bottom-player", table.flipped ? 1 : 0);
  drawMoves(table);

  // A button that is `disabled` loses the focus, and this one is pressed again and again.
  button("undo").ariaDisabled = table.canUndo ? null : "true";
  // Buttons keep their places while they do not apply, so that no other slides under a finger.
  button("resign").disabled = isOver || shown < last || pending !== null;
  button("draw").disabled = isOver || shown < last || isBusy;
  button("branch").disabled = shown === last || teaching !== null || pending !== null;
  for (const id of ["first", "previous"]) button(id).disabled = shown === 0;
  for (const id of ["next", "last"]) button(id).disabled = shown === last;
}

/** @param {Table} table */
function statusOf({ game, record, settings, last, teaching, isBusy, isOver, awaitsOpponent }) {
  if (teaching) return isBusy ? "Learning…" : "Play the move that it should learn";
  if (isOver) {
    const reason = game.is_decided_by_rules ? game.ending : record.reason;
    return OUTCOMES[game.result] + (reason ? ` by ${reason}` : "");
  }
  if (awaitsOpponent) return isBusy ? "Thinking…" : "Waiting for the opponent";
  const { fen, check, move } = game.positions[last];
  const side = turnOf(fen) === "w" ? "White" : "Black";
  const turn = settings.opponent === "nobody" ? `${side} to move` : "Your move";
  return turn + (move ? `, after ${move.san}` : check ? ", in check" : "");
}

/**
 * A name, and the pieces by which that side leads.
 * @param {Table} table
 * @param {string} id
 * @param {number} side 0 for White.
 */
function drawPlayer({ game, shown, names, isOver }, id, side) {
  const { fen } = game.positions[shown];
  const colour = ["white", "black"][side];
  const letters = [...placement(fen).values()];
  const spoils = html("span", { class: "spoils" });
  let lead = 0;
  for (const [kind, value] of Object.entries(VALUES)) {
    const all = letters.filter((letter) => letter.toLowerCase() === kind);
    const surplus = 2 * all.filter((letter) => colourOf(letter) === colour).length - all.length;
    lead += surplus * value;
    for (let count = 0; count < surplus; count++) spoils.append(drawPiece(side ? kind.toUpperCase() : kind));
  }
  if (lead > 0) spoils.append(`+${lead}`);
  element(id).replaceChildren(html("i", { class: colour }), html("b", {}, names[side]), spoils);
  element(id).classList.toggle("to-move", !isOver && turnOf(fen) === colour[0]);
}

/** @param {Table} table */
function drawMoves(table) {
  const list = element("moves");
  if (listed !== table.game) {
    listed = table.game;
    list.replaceChildren();
    listed.positions.slice(0, -1).forEach(({ fen }, index) => {
      const isWhite = turnOf(fen) === "w";
      if (isWhite || index === 0) list.append(html("li", {}, html("span", {}, fen.split(" ")[5])));
      const san = table.game.positions[index + 1].move?.san ?? "";
      const move = html("button", { class: isWhite ? "white" : "black", tabindex: -1 }, san);
      move.addEventListener("click", () => table.show(index + 1));
      list.lastElementChild?.append(move);
    });
  }
  list.querySelectorAll("button").forEach((move, index) => {
    move.ariaCurrent = index + 1 === table.shown ? "step" : null;
  });
  const current = list.querySelector("[aria-current]");
  list.scrollTop = current instanceof HTMLElement ? current.offsetTop - list.clientHeight / 2 : 0;
}
