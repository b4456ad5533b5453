// Requests to the server, with the token that this tab was given.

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

  /** Whether the server was away, or a proxy says that it was. The request itself may be fine. */
  get isOutage() {
    return this.status === 0 || this.status >= 502;
  }
}

/** One that was typed is this tab's alone. One from a printed address is for all tabs, and ends with its server. */
export function currentToken() {
  return sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY);
}

/** @param {string | null} token `null` signs out. */
export function setToken(token) {
  if (token !== null) sessionStorage.setItem(TOKEN_KEY, token);
  else for (const storage of [sessionStorage, localStorage]) storage.removeItem(TOKEN_KEY);
}

/** Signs in with an address that ends in `#token=…`, and takes that out of the address. Returns whether it did. */
export function takeTokenFromAddress() {
  const token = /^#token=(\w+)$/.exec(location.hash)?.[1];
  if (!token) return false;
  sessionStorage.removeItem(TOKEN_KEY);
  localStorage.setItem(TOKEN_KEY, token);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

/**
 * @param {string} path Under `api/`, beside the page.
 * @param {object} [body] It makes the request a POST.
 * @param {string | null} [token]
 */
export async function request(path, body, token = currentToken()) {
  const headers = new Headers(body && { "Content-Type": "application/json" });
  if (token) headers.set("Authorization", `Bearer ${token}`);
  const options = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) };
  let response, contents;
  try {
    response = await fetch(`api/${path}`, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    contents = await response.blob();
  } catch {
    throw new Refusal(0, "the server does not answer");
  }
  if (response.ok) return contents;
  const { status, statusText } = response;
  const isOurs = contents.type === "application/json";
  const reason = isOurs && JSON.parse(await contents.text()).error;
  throw new Refusal(status, reason || `the server answers ${status} ${statusText}`.trim());
}

/** @param {Parameters<typeof request>} args */
export async function requestJson(...args) {
  const contents = await request(...args);
  return JSON.parse(await contents.text());
}

/**
 * Any error but a refusal is a bug, and is thrown on.
 * @param {unknown} error
 */
export function asRefusal(error) {
  if (error instanceof Refusal) return error;
  throw error;
}
