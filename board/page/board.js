// The squares and pieces, moved by dragging, by two clicks or taps, or from the keyboard.
import { html, svg } from "./dom.js";
import { colourOf, drawPiece, pieceName, placement, squareAt, turnOf } from "./pieces.js";

/** @import { Candidate, Move, Position } from "./types" */
/** @typedef {{ position: Position, legal: Move[], flipped: boolean, arrows: Candidate[] }} Scene */

const DRAG_THRESHOLD_PX = 5;
const SLIDE_MS = 170;
/** @type {Record<string, number[]>} */
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Board {
  #grid = html("div", { class: "squares", role: "group", "aria-label": "Chessboard" });
  #arrows = svg("svg", { class: "arrows", viewBox: "0 0 8 8", "aria-hidden": "true" });
  #chooser = html("dialog", { class: "promotion", "aria-label": "Promote to" });
  /** In the order of the screen. */
  #cells = Array.from({ length: 64 }, () => html("button", { tabindex: -1 }));
  /** @type {Scene} */
  #scene = { position: { fen: "8/8/8/8/8/8/8/8 w", check: null, move: null }, legal: [], flipped: false, arrows: [] };
  /** @type {?string} */
  #selected = null;
  /** @type {?{ from: string, x: number, y: number, piece: SVGElement, moved: boolean, wasSelected: boolean }} */
  #drag = null;
  /** A piece that was dropped is where it belongs already, and must not slide there. */
  #wasDropped = false;
  #listener;

  /**
   * @param {HTMLElement} root
   * @param {{ move: (move: Move) => void, refuse: (from: string, to: string) => void }} listener
   */
  constructor(root, listener) {
    this.#listener = listener;
    this.#grid.append(...this.#cells);
    this.#cells[52].tabIndex = 0;
    root.append(this.#grid, this.#arrows, this.#chooser);
    this.#grid.addEventListener("pointerdown", (event) => this.#press(event));
    this.#grid.addEventListener("pointermove", (event) => this.#carry(event));
    this.#grid.addEventListener("pointerup", (event) => this.#release(event));
    this.#grid.addEventListener("pointercancel", () => this.#putBack());
    // A mouse leaves the focus alone, so that the arrow keys still step through the game.
    this.#grid.addEventListener("mousedown", (event) => event.preventDefault());
    // The click that follows a tap would land on the promotion choice that the tap has just opened.
    this.#grid.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
    this.#grid.addEventListener("keydown", (event) => this.#key(event));
    this.#cells.forEach((cell, index) =>
      cell.addEventListener("click", (event) => {
        // Only keyboards and screen readers click without a pointer.
        if (event.detail === 0) this.#choose(this.#square(index));
      }),
    );
    this.#chooser.addEventListener("click", () => this.#chooser.close());
    this.#drawPieces();
  }

  /** @param {Scene} scene */
  show(scene) {
    const before = this.#scene;
    this.#scene = scene;
    if (scene.position.fen !== before.position.fen || scene.flipped !== before.flipped) {
      this.#putBack();
      this.#selected = null;
      this.#chooser.close();
      this.#drawPieces();
      const { move } = scene.position;
      if (move && placement(before.position.fen).has(move.from) && !this.#wasDropped) this.#slide(move);
      this.#wasDropped = false;
    }
    if (scene.legal.length > 0 && !this.#drag) this.#settle();
    this.#drawMarks();
    this.#arrows.replaceChildren(...scene.arrows.map((candidate) => this.#arrow(candidate)));
  }

  /** @param {number} index */
  #square(index) {
    return squareAt(this.#scene.flipped ? 63 - index : index);
  }

  /**
   * Column and row on the screen.
   * @param {string} square
   */
  #place(square) {
    const index = this.#cells.findIndex((cell) => cell.dataset.square === square);
    return [index % 8, Math.floor(index / 8)];
  }

  /** @param {string} square */
  #pieceOn(square) {
    return this.#grid.querySelector(`[data-square="${square}"] .piece`);
  }

  /** @param {PointerEvent} event */
  #under({ clientX, clientY }) {
    const { left, top, width } = this.#grid.getBoundingClientRect();
    const [column, row] = [clientX - left, clientY - top].map((distance) => Math.floor((8 * distance) / width));
    return Math.min(column, row) < 0 || Math.max(column, row) > 7 ? null : this.#square(row * 8 + column);
  }

  #drawPieces() {
    const pieces = placement(this.#scene.position.fen);
    this.#cells.forEach((cell, index) => {
      const square = this.#square(index);
      const letter = pieces.get(square);
      cell.dataset.square = square;
      cell.className = (index + Math.floor(index / 8)) % 2 ? "dark" : "light";
      cell.ariaLabel = letter ? `${square}, ${pieceName(letter)}` : square;
      cell.replaceChildren(...(letter ? [drawPiece(letter)] : []));
      if (index % 8 === 0) cell.append(html("span", { class: "rank" }, square[1]));
      if (index >= 56) cell.append(html("span", { class: "file" }, square[0]));
    });
  }

  #drawMarks() {
    const { position, legal } = this.#scene;
    for (const cell of this.#cells) {
      const { square } = cell.dataset;
      cell.ariaPressed = square === this.#selected ? "true" : null;
      cell.classList.toggle("last", square === position.move?.from || square === position.move?.to);
      cell.classList.toggle("check", square === position.check);
      cell.classList.toggle(
        "movable",
        legal.some((move) => move.from === square),
      );
      cell.classList.toggle(
        "target",
        legal.some((move) => move.from === this.#selected && move.to === square),
      );
    }
  }

  /** @param {Move} move */
  #slide({ from, to }) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const [[x1, y1], [x2, y2]] = [this.#place(from), this.#place(to)];
    const frames = { translate: [`${100 * (x1 - x2)}% ${100 * (y1 - y2)}%`, "0 0"], zIndex: [3, 3] };
    this.#pieceOn(to)?.animate(frames, { duration: SLIDE_MS, easing: "ease-out" });
  }

  /** @param {Candidate} candidate */
  #arrow({ move, probability }) {
    const [[x1, y1], [x2, y2]] = [this.#place(move.from), this.#place(move.to)];
    const [length, degrees] = [Math.hypot(x2 - x1, y2 - y1), (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI];
    const half = 0.035 + 0.08 * probability;
    const [neck, barb] = [length - 0.25 - half, 2.2 * half + 0.06];
    return svg("path", {
      d: `M.25 ${-half}H${neck}V${-barb}L${length} 0 ${neck} ${barb}V${half}H.25z`,
      transform: `translate(${x1 + 0.5} ${y1 + 0.5}) rotate(${degrees})`,
      opacity: 0.3 + 0.5 * probability,
    });
  }

  /**
   * @param {?string} from
   * @param {string} to
   */
  #movesBetween(from, to) {
    return this.#scene.legal.filter((move) => move.from === from && (move.to === to || move.rook === to));
  }

  /**
   * A click on a square: it ends a move, or picks a piece up.
   * @param {string} square
   */
  #choose(square) {
    const { position, legal } = this.#scene;
    const letter = placement(position.fen).get(square);
    const isOwn = legal.length > 0 && letter && colourOf(letter)[0] === turnOf(position.fen);
    if (this.#selected && (!isOwn || this.#movesBetween(this.#selected, square).length > 0)) {
      this.#finish(this.#selected, square);
    } else {
      this.#selected = isOwn && square !== this.#selected ? square : null;
    }
    this.#drawMarks();
  }

  /**
   * @param {string} from
   * @param {string} to
   */
  #finish(from, to) {
    const moves = this.#movesBetween(from, to);
    this.#selected = null;
    if (moves.length === 0) this.#listener.refuse(from, to);
    else if (moves.length === 1) this.#listener.move(moves[0]);
    else this.#askPromotion(moves);
  }

  /** @param {Move[]} moves */
  #askPromotion(moves) {
    const choices = [..."QRBN"].flatMap((piece) => moves.filter((move) => move.promotion === piece));
    const buttons = choices.map((move) => {
      const piece = move.promotion ?? "Q";
      const letter = turnOf(this.#scene.position.fen) === "w" ? piece : piece.toLowerCase();
      const choice = html("button", { "aria-label": pieceName(letter) }, drawPiece(letter));
      choice.addEventListener("click", () => this.#listener.move(move));
      return choice;
    });
    this.#chooser.replaceChildren(...buttons);
    this.#chooser.showModal();
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const square = this.#under(event);
    if (!square || event.button !== 0 || !event.isPrimary) return;
    const wasSelected = square === this.#selected;
    if (this.#selected && this.#movesBetween(this.#selected, square).length > 0) return;
    if (!wasSelected) this.#choose(square);
    const piece = this.#pieceOn(square);
    if (this.#selected !== square || !(piece instanceof SVGElement)) return;
    this.#drag = { from: square, x: event.clientX, y: event.clientY, piece, moved: false, wasSelected };
    this.#grid.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #carry(event) {
    const drag = this.#drag;
    if (!drag || !event.isPrimary) return;
    drag.moved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > DRAG_THRESHOLD_PX;
    const home = drag.piece.parentElement?.getBoundingClientRect();
    if (!drag.moved || !home) return;
    drag.piece.classList.add("carried");
    const [x, y] = [event.clientX - home.left - home.width / 2, event.clientY - home.top - home.height / 2];
    drag.piece.style.translate = `${x}px ${y}px`;
  }

  /** @param {PointerEvent} event */
  #release(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    const [drag, square] = [this.#drag, this.#under(event)];
    this.#putBack();
    if (!drag) {
      if (square && this.#movesBetween(this.#selected, square).length > 0) this.#choose(square);
    } else if (square && square !== drag.from) {
      this.#wasDropped = this.#movesBetween(drag.from, square).length === 1;
      const [[x1, y1], [x2, y2]] = [this.#place(drag.from), this.#place(square)];
      // It rests where it fell until the server has answered.
      if (this.#wasDropped) drag.piece.style.translate = `${100 * (x2 - x1)}% ${100 * (y2 - y1)}%`;
      this.#finish(drag.from, square);
    } else if (drag.wasSelected || !square) {
      this.#selected = null;
    }
    this.#drawMarks();
  }

  #putBack() {
    this.#drag?.piece.classList.remove("carried");
    this.#drag?.piece.style.removeProperty("translate");
    this.#drag = null;
  }

  /** Returns a dropped piece whose move came to nothing. */
  #settle() {
    for (const piece of this.#grid.querySelectorAll("svg")) piece.style.removeProperty("translate");
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const index = this.#cells.findIndex((cell) => cell === event.target);
    const step = STEPS[event.key];
    if (event.key === "Escape") {
      this.#selected = null;
      this.#drawMarks();
    }
    if (!step || index < 0) return;
    event.preventDefault();
    const [column, row] = [(index % 8) + step[0], Math.floor(index / 8) + step[1]].map((n) =>
      Math.max(0, Math.min(7, n)),
    );
    this.#cells.forEach((cell, other) => (cell.tabIndex = other === row * 8 + column ? 0 : -1));
    this.#cells[row * 8 + column].focus();
  }
}
