// Requests to the server, which alone knows the rules.

/**
 * @typedef {{ uci: string, san: string, from: string, to: string, rook: ?string, promotion: ?string }} Move
 * @typedef {{ fen: string, check: ?string, move: ?Move }} Position With the move that led to it.
 * @typedef {{ start: ?string, moves: string[] }} Line
 * @typedef {{ positions: Position[], legal: Move[], ending: ?string, result: string, pgn: string }} Game
 * @typedef {{ line: Line, white?: ?string, black?: ?string, result?: string, reason?: string }} Record
 * @typedef {{ move: Move, output: number, probability: number }} Candidate
 * @typedef {{ choice: ?Move, candidates: Candidate[] }} Prediction
 * @typedef {{ name: string, weight: number }} Expert
 * @typedef {{ choice: ?Move, centipawns: ?number, mate: ?number, depth: number, wdl: ?number[], experts: Expert[] }} Search
 * @typedef {{ coordinator: boolean, network: string, runs: { run: number, name: string }[] }} Setup
 */

// The coordinator's other pages keep the token here when someone signs in.
const TOKEN_KEY = "opposition-token";

/** A request that failed, in words for the person at the board. */
export class Refusal extends Error {}

/**
 * @param {string} path
 * @param {object} [body] It makes the request a POST.
 */
export async function send(path, body) {
  const headers = new Headers({ "Content-Type": "application/json" });
  const token = sessionStorage.getItem(TOKEN_KEY);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  let response, contents;
  try {
    response = await fetch(`api/${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    contents = await response.blob();
  } catch {
    throw new Refusal("The server does not answer.");
  }
  if (response.ok) return contents;
  if (response.status === 401) throw new Refusal("This coordinator needs a token: sign in under Runs, then come back.");
  const why = contents.type === "application/json" ? JSON.parse(await contents.text()).error : response.statusText;
  throw new Refusal(`${why.charAt(0).toUpperCase()}${why.slice(1)}.`);
}

/** @param {Parameters<typeof send>} args */
export async function ask(...args) {
  return JSON.parse(await (await send(...args)).text());
}

/**
 * A refusal's words. Any other error is a bug, and is thrown on.
 * @param {unknown} error
 */
export function explain(error) {
  if (error instanceof Refusal) return error.message;
  throw error;
}
