// The figures of a run's games. What they show is for the coordinator to say, in its conclusion.
import { html } from "./dom.js";
import { count, percent, sentence, signed, whole } from "./format.js";
import { card, facts, group, meter } from "./widgets.js";

/** @import { Estimate, Status, Rating, Sprt, Situation, Verdict } from "./types" */

/** With fewer, the Elo figures are artefacts of the formulas. */
export const FEWEST_GAMES = 20;

const OUTCOMES = [
  ["0 – 2", "bad"],
  ["½ – 1½", "bad"],
  ["1 – 1", "level"],
  ["1½ – ½", "good"],
  ["2 – 0", "good"],
];

/** @param {Pick<Status, "state">} progress */
export function isActive({ state }) {
  return state === "queued" || state === "running" || state === "verifying";
}

/**
 * A run that has begun, and none of whose games is being played, is waiting.
 * @param {Status} progress
 */
export function stateOf({ state, waiting }) {
  return waiting && (state === "running" || state === "verifying") ? "waiting" : state;
}

/** @param {Situation} situation */
export function goesOn(situation) {
  return situation === "playing" || situation === "waiting" || situation === "paused";
}

/** @param {string | null} utc */
export function utcTime(utc) {
  return utc && `${utc.slice(0, 10)} ${utc.slice(11, 16)}`;
}

/** @param {Status} progress */
export function kindOf({ kind }) {
  if (kind === "parts") return "each commit of a range";
  return kind === "data" ? "self-play for training data" : kind;
}

/** @param {Status} progress */
export function isOver({ state }) {
  return state === "finished" || state === "stopped";
}

/**
 * An SPRT may finish with games to spare.
 * @param {Status} progress
 */
export function shareDone({ state, games, games_total }) {
  return state === "finished" ? 1 : games / games_total;
}

/** @param {Pick<Rating, "pentanomial">} rating */
export function gamesOf({ pentanomial }) {
  return 2 * pentanomial.reduce((sum, pairs) => sum + pairs, 0);
}

/**
 * A match's result or a tune's verification, once it has enough games.
 * @param {Status} progress
 */
export function ratingOf(progress) {
  if (progress.kind === "data" || progress.kind === "parts") return undefined;
  const rating = progress.kind === "tune" ? progress.verification : /** @type {Rating} */ (progress);
  return rating && gamesOf(rating) >= FEWEST_GAMES ? rating : undefined;
}

/** @param {Partial<Sprt>} rating */
export function sprtOf(rating) {
  return rating.verdict ? /** @type {Sprt} */ (rating) : undefined;
}

/** @param {Status} progress */
export function caveatOf({ caveat }) {
  return caveat && sentence(caveat);
}

/** @param {Pick<Status, "outcome">} judged */
export function toneOf({ outcome }) {
  if (outcome === "gain") return "good";
  return outcome === "loss" ? "bad" : "";
}

/** @param {Estimate} estimate */
export function elo({ elo, low, high }) {
  const decimals = high - low < 40 ? 1 : 0;
  return `${signed(elo, decimals)} [${signed(low, decimals)},\u00a0${signed(high, decimals)}]`;
}

/** @param {Status} progress */
export function describeFaults({ faults: [first, second] }) {
  return first + second > 0 && `${count(first, "fault")} by the first player, ${whole(second)} by the second`;
}

/** @param {{ verdict: Verdict }} judged */
export function verdictOf({ verdict }) {
  if (verdict === "undecided") return { word: "Undecided", tone: "" };
  return verdict === "H1" ? { word: "Passed", tone: "good" } : { word: "Failed", tone: "bad" };
}

/** @param {Sprt} sprt */
export function describeLlr({ llr, llr_bounds: [lower, upper] }) {
  return `${signed(llr, 2)} (${signed(lower, 2)}, ${signed(upper, 2)})`;
}

/**
 * The pentanomial counts, and the figures that follow from them.
 * @param {string} title
 * @param {string} side Whose points come first.
 * @param {Rating & { caveat: string | null }} rating
 */
export function pairsCard(title, side, rating) {
  const [most, games, sprt] = [Math.max(1, ...rating.pentanomial), gamesOf(rating), sprtOf(rating)];
  const rows = rating.pentanomial.map((pairs, score) => {
    const [points, tone] = OUTCOMES[score];
    return group("outcome", html("span", {}, points), meter(pairs / most, tone), html("span", {}, whole(pairs)));
  });
  /** @type {[string, string][]} */
  const figures = [["Games", whole(games)]];
  const { strength } = rating;
  if (games >= FEWEST_GAMES)
    figures.push(
      ["Elo", elo(strength)],
      ["Normalised Elo", signed(strength.nelo, 1)],
      ["LOS", percent(strength.los, 1)],
    );
  if (sprt) figures.push(["LLR", describeLlr(sprt)], [`SPRT [${sprt.elo0}, ${sprt.elo1}]`, verdictOf(sprt).word]);
  const caveat = rating.caveat && html("p", { class: "caution" }, sentence(rating.caveat));
  return card(
    title,
    `Pairs of games by their score, ${side} first`,
    group("outcomes", ...rows),
    facts(figures),
    caveat,
  );
}
