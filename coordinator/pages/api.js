// Requests to the coordinator, with the token that this tab was given.

const TOKEN_KEY = "opposition-token";
const PATIENCE_MS = 30_000;

/** A request that failed. Its `status` is 0 if no answer came. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** @param {string | null} token */
export function setToken(token) {
  if (token === null) sessionStorage.removeItem(TOKEN_KEY);
  else sessionStorage.setItem(TOKEN_KEY, token);
}

/**
 * @param {string} path
 * @param {{ body?: object, token?: string }} options A body makes it a POST. A token stands in for the tab's.
 */
export async function request(path, { body, token } = {}) {
  const headers = new Headers(body && { "Content-Type": "application/json" });
  const credential = token ?? sessionStorage.getItem(TOKEN_KEY);
  if (credential) headers.set("Authorization", `Bearer ${credential}`);
  const options = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) };
  let response, text;
  try {
    response = await fetch(`api/${path}`, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    text = await response.text();
  } catch {
    throw new Refusal(0, "the coordinator does not answer");
  }
  if (response.ok) return text;
  const isOurs = response.headers.get("Content-Type") === "application/json";
  throw new Refusal(response.status, isOurs ? JSON.parse(text).error : `${response.status} ${response.statusText}`);
}

/** @param {Parameters<typeof request>} args */
export async function requestJson(...args) {
  return JSON.parse(await request(...args));
}

/**
 * A refusal as a sentence. Any other error is a bug, and is thrown on.
 * @param {unknown} error
 */
export function explain(error) {
  if (!(error instanceof Refusal)) throw error;
  return `${error.message[0].toUpperCase()}${error.message.slice(1)}.`;
}
