// A match, with or without an SPRT, and self-play.
import { around, band, chart, column, dots, line, rule } from "./chart.js";
import { count, duration, sentence, signed, whole } from "./format.js";
import {
  FEWEST_GAMES,
  caveatOf,
  describeLlr,
  elo,
  gamesOf,
  isActive,
  pairsCard,
  ratingOf,
  sprtOf,
  toneOf,
  verdictOf,
} from "./results.js";
import { card, empty, group, tile } from "./widgets.js";

/** @import { Detail, Status, Rating, Sprt, TracePoint } from "./types" */

/**
 * @param {Status} progress
 * @param {Detail} detail
 */
export function matchView(progress, { players, course }) {
  const rating = /** @type {Rating & Status} */ (progress);
  const sprt = sprtOf(rating);
  const now = { ...rating, games: gamesOf(rating), llr: rating.llr ?? null };
  const trace = [...course.filter(({ games }) => games < now.games), now];
  return [
    group(
      "tiles",
      tile(`${players[0]} against ${players[1]}`, strength(progress)),
      sprt && tile(`SPRT from ${sprt.elo0} to ${sprt.elo1} ${sprt.model} Elo`, decision(sprt, progress)),
      timeTile(progress),
    ),
    group("split", sprt ? llrCard(sprt, trace) : eloCard(trace), pairsCard("Pentanomial", players[0], rating)),
    sprt && eloCard(trace),
  ];
}

/** @param {Status} progress */
export function selfPlayView(progress) {
  const games = { answer: whole(progress.games), reason: sentence(progress.conclusion) };
  return [group("tiles", tile("Games of self-play", games), timeTile(progress))];
}

/** @param {Status} progress */
export function timeTile(progress) {
  return tile("Time", time(progress));
}

/** @param {Status} progress */
function strength(progress) {
  const rating = ratingOf(progress);
  if (!rating) return { answer: "Not enough games", reason: `An Elo needs at least ${FEWEST_GAMES}.` };
  const [won, drawn, lost] = (progress.wdl ?? []).map(whole);
  const tally = progress.wdl ? `: ${won} won, ${drawn} drawn and ${lost} lost` : "";
  const allowance = sprtOf(rating) ? ", allowing for the SPRT's stop" : "";
  const figure = `Logistic Elo with its 95% interval${allowance}, over ${count(gamesOf(rating), "game")}${tally}.`;
  const reason = [progress.state === "finished" && sentence(progress.conclusion), caveatOf(progress), figure]
    .filter(Boolean)
    .join(" ");
  return { answer: `${elo(rating.strength)} Elo at ${progress.limit}`, reason, tone: toneOf(progress) };
}

/**
 * @param {Sprt} sprt
 * @param {Status} progress
 */
function decision(sprt, { fails_by_faults }) {
  const { word, tone } = verdictOf(sprt);
  return { answer: fails_by_faults ? `${word} through faults` : word, reason: `LLR ${describeLlr(sprt)}`, tone };
}

/** @param {Status} progress */
function time(progress) {
  if (!isActive(progress))
    return { answer: duration(progress.seconds), reason: "The time for which workers played it." };
  if (progress.expected_eta === null)
    return { answer: "Waiting for games", reason: sentence(progress.waiting ?? "no worker has reported lately") };
  const reason = sprtOf(progress)
    ? "If its LLR drifts on as it has, to a bound or the last game."
    : "At the present speed.";
  return { answer: `${duration(progress.expected_eta)} left`, reason, tone: "fleeting" };
}

/**
 * @param {Sprt} sprt
 * @param {TracePoint[]} trace
 */
function llrCard(sprt, trace) {
  const [lower, upper] = sprt.llr_bounds;
  /** @type {import("./chart.js").Point[]} */
  const points = trace.map(({ games, llr }) => [games, llr ?? 0]);
  const plot = chart({
    label: `LLR ${describeLlr(sprt)}`,
    games: trace.at(-1)?.games || FEWEST_GAMES,
    range: around([1.15 * lower, 1.15 * upper, ...points.map(([, llr]) => llr)]),
    tick: (value) => signed(value),
    marks: [
      rule(upper, "pass", "good"),
      rule(lower, "fail", "bad"),
      line([[0, 0], ...points]),
      dots(points.slice(-1), verdictOf(sprt).tone),
    ],
    readouts: points.map(([games, llr]) => [games, `${signed(llr, 2)} after ${count(games, "game")}`]),
  });
  return card("Log-likelihood ratio", "The test ends when the line reaches a bound", plot);
}

/** @param {TracePoint[]} trace */
function eloCard(trace) {
  const now = trace.at(-1);
  if (!now || now.games < FEWEST_GAMES) return card("Elo", "", empty("There are not enough games yet."));
  // The first few games swing so widely that they would flatten the rest.
  const settled = trace.filter(({ games }) => games >= Math.max(FEWEST_GAMES, now.games / 12));
  /** @type {import("./chart.js").Span[]} */
  const spans = settled.map(({ games, strength }) => [games, strength.low, strength.high]);
  const plot = chart({
    label: `${elo(now.strength)} Elo after ${now.games} games`,
    games: now.games,
    range: around([0, ...spans.flatMap(([, low, high]) => [low, high])]),
    tick: (value) => signed(value, Number.isInteger(value) ? 0 : 1),
    marks: [
      band(spans),
      rule(0),
      line(settled.map(({ games, strength }) => [games, strength.elo])),
      column(spans[spans.length - 1], ""),
      dots([[now.games, now.strength.elo]]),
    ],
    readouts: settled.map(({ games, strength }) => [games, `${elo(strength)} after ${count(games, "game")}`]),
  });
  return card("Elo", "Over all its games, with its 95% band", plot);
}
