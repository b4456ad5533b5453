// Numbers as text, and the server's words as sentences.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} number */
export function whole(number) {
  return WHOLE.format(number);
}

/** @param {number} number */
export function compact(number) {
  return COMPACT.format(number).replace("K", "k");
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number} number
 * @param {number} decimals
 */
export function signed(number, decimals = 0) {
  const size = Math.abs(number).toFixed(decimals);
  return Number(size) === 0 ? size : `${number < 0 ? "−" : "+"}${size}`;
}

/**
 * Keeps this many significant digits, and all those before the point.
 * @param {number} number
 * @param {number} digits
 */
export function significant(number, digits) {
  return String(Math.abs(number) >= 10 ** digits ? Math.round(number) : Number(number.toPrecision(digits)));
}

/** @param {number} share */
export function percent(share, decimals = 0) {
  return `${(100 * share).toFixed(decimals)}%`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 100) return `${Math.round(seconds)} s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172_800) return `${(seconds / 3600).toFixed(1)} h`;
  return `${(seconds / 86_400).toFixed(1)} days`;
}

/** @param {number} gamesPerSecond */
export function speed(gamesPerSecond) {
  return gamesPerSecond >= 10 ? whole(gamesPerSecond) : gamesPerSecond.toFixed(2);
}

/**
 * The server writes as a terminal shows it: without a capital or a full stop.
 * @param {string} text
 */
export function sentence(text) {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.?!]$/.test(text) ? "" : "."}`;
}
