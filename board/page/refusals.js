// Failed requests, in words for the person at the board.
import { asRefusal, currentToken } from "./api.js";
import { sentence } from "./format.js";

/** @param {unknown} error */
export function explain(error) {
  const { status, message } = asRefusal(error);
  if (status !== 401) return sentence(message);
  const why = currentToken() ? "This tab's token is wrong or revoked" : "This coordinator needs a token";
  return `${why}: sign in under Runs, then come back.`;
}
