// The pieces, drawn on a square of 100 units. Each is a stack of shapes, with lines cut into it.
import { svg } from "./dom.js";

const BASE = "M25 88q-3 0-3-3v-2q0-6 7-6h42q7 0 7 6v2q0 3-3 3z";

/** @type {(x: number, y: number, radius: number) => string} */
const ball = (x, y, radius) =>
  `M${x - radius} ${y}a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0z`;
/** @type {(y: number, width: number) => string} */
const collar = (y, width) => `M${50 - width / 2} ${y}h${width}a3.5 3.5 0 0 1 0 7h${-width}a3.5 3.5 0 0 1 0-7z`;

/** @type {Record<string, { name: string, shapes: string[], lines?: string }>} */
const PIECES = {
  p: {
    name: "pawn",
    shapes: [
      "M43 51c0 13-4 21-11 27h36c-7-6-11-14-11-27z",
      ball(50, 33, 12.5),
      collar(44, 22),
      "M29 88q-3 0-3-3v-2q0-6 7-6h34q7 0 7 6v2q0 3-3 3z",
    ],
  },
  n: {
    name: "knight",
    shapes: [
      "M31 78c0-14 14-19 17-32-4 4-9 5-14 6-3 1-5 7-10 7-4 0-10-4-9-9 1-4 8-12 11-19 2-5 6-8 10-10l1-11 9 8 5-7 3 9c19 5 25 27 20 58z",
      BASE,
    ],
    lines: "M33 34l3-2M21 50l1-1M48 46q2-3 2-7M57 29c9 7 11 22 10 40",
  },
  b: {
    name: "bishop",
    shapes: [
      "M42 63c0 7-3 11-9 15h34c-6-4-9-8-9-15z",
      "M50 19c-10 8-18 17-18 26 0 6 3 10 7 14h22c4-4 7-8 7-14 0-9-8-18-18-26z",
      ball(50, 15, 5),
      collar(58, 26),
      BASE,
    ],
    lines: "M58 31l-9 14",
  },
  r: {
    name: "rook",
    shapes: ["M36 38l-3 34h34l-3-34z", "M27 17h11v8h7v-8h10v8h7v-8h11v16l-8 7H35l-8-7z", collar(70, 38), BASE],
    lines: "M35 33h30",
  },
  q: {
    name: "queen",
    shapes: [
      "M31 71 16 30l17 19-1-28 12 25 6-30 6 30 12-25-1 28 17-19-15 41z",
      ball(15, 28, 4.5),
      ball(31.5, 19, 4.5),
      ball(50, 14, 4.5),
      ball(68.5, 19, 4.5),
      ball(85, 28, 4.5),
      collar(70, 38),
      BASE,
    ],
    lines: "M35 63q15-5 30 0",
  },
  k: {
    name: "king",
    shapes: [
      "M47 7h6v6h6v6h-6v12h-6V19h-6v-6h6z",
      "M50 27c-6 0-9 5-9 10l9 22 9-22c0-5-3-10-9-10z",
      "M32 71c-3-8-15-13-15-24 0-7 6-12 13-12 9 0 17 7 20 16 3-9 11-16 20-16 7 0 13 5 13 12 0 11-12 16-15 24z",
      collar(70, 38),
      BASE,
    ],
    lines: "M50 52v12M40 63c-2-9-6-16-11-17M60 63c2-9 6-16 11-17",
  },
};

/** @param {string} letter As in a FEN: capitals are White's. */
export const colourOf = (letter) => (letter === letter.toUpperCase() ? "white" : "black");

/** @param {string} letter */
export const pieceName = (letter) => `${colourOf(letter)} ${PIECES[letter.toLowerCase()].name}`;

/** @param {string} letter */
export function drawPiece(letter) {
  const { shapes, lines } = PIECES[letter.toLowerCase()];
  const paths = shapes.map((d) => svg("path", { d }));
  if (lines) paths.push(svg("path", { d: lines, class: "cut" }));
  return svg("svg", { viewBox: "0 0 100 100", class: `piece ${colourOf(letter)}`, "aria-hidden": "true" }, ...paths);
}

/**
 * The letter on each occupied square.
 * @param {string} fen
 */
export function placement(fen) {
  const letters = fen
    .split(" ")[0]
    .replace(/\d/g, (gap) => ".".repeat(Number(gap)))
    .replaceAll("/", "");
  const squares = [...letters].map((letter, index) => /** @type {const} */ ([squareAt(index), letter]));
  return new Map(squares.filter(([, letter]) => letter !== "."));
}

/** @param {number} index Counted from a8, along the ranks. */
export const squareAt = (index) => `${"abcdefgh"[index % 8]}${8 - Math.floor(index / 8)}`;

/** @param {string} fen */
export const turnOf = (fen) => fen.split(" ")[1];
