// A tune: whether it gains, which parameters matter, and when to stop.
import { around, band, chart, column, dots, line, rule } from "./chart.js";
import { html } from "./dom.js";
import { count, duration, sentence, signed, whole } from "./format.js";
import { ladderCard } from "./ladder.js";
import { byInfluence, importanceText, parametersCards, weightiest } from "./parameters.js";
import { populationCards } from "./population.js";
import { caveatOf, elo, gamesOf, isActive, isOver, pairsCard, ratingOf, toneOf } from "./results.js";
import { valuesCard } from "./values.js";
import { card, empty, group, tile } from "./widgets.js";

/** @import { Status, Reader, Tune } from "./types" */

const NAMED_PARAMETERS = 3;

/**
 * @param {Status} progress
 * @param {Tune} tune
 * @param {Reader} reader
 */
export function tuneView(progress, tune, reader) {
  const [verification, ...further] = progress.verifications.map((claim) =>
    pairsCard(`Verification at ${claim.limit}`, "the tuned values", claim),
  );
  if (progress.against_defaults) {
    further.push(pairsCard("Against the engine's defaults", "the tuned values", progress.against_defaults));
  }
  return [
    group(
      "tiles",
      tile(isOver(progress) ? "Did it gain?" : "Is it gaining?", gain(progress, tune)),
      tile("Which parameters matter?", influence(progress, tune)),
      tile(isActive(progress) ? "When can I stop?" : "Would more games help?", outlook(progress, tune)),
    ),
    group("split", gainCard(progress, tune), verification),
    further.length > 0 && group("tiles", ...further),
    tune.rungs.length > 1 && ladderCard(tune),
    ageOfValues(progress, tune),
    parametersCards(tune, reader.choices, reader.choose),
    populationCards(tune),
    valuesCard(progress, tune, reader),
  ];
}

/**
 * A page fetches the values less often than the progress.
 * @param {Status} progress
 * @param {Tune} tune
 */
function ageOfValues(progress, { games }) {
  const lags = isActive(progress) && games.length > 0;
  const text = `The values below are those after ${count(games.at(-1) ?? 0, "game")}.`;
  return html("p", { class: "quiet", hidden: !lags }, lags && text);
}

/**
 * @param {Status} progress
 * @param {Tune} tune
 */
function gain(progress, tune) {
  const [rating, latest] = [ratingOf(progress), tune.gains.at(-1)];
  if (rating) {
    const games = count(gamesOf(rating), "fresh game");
    const answer = `${elo(rating.strength)} Elo at ${progress.limit}`;
    const size = progress.state === "finished" ? games : `${games} of up to ${whole(tune.verify_games)}`;
    const sentences = [sentence(progress.conclusion), caveatOf(progress), `The figure is from ${size}.`];
    return { answer, reason: sentences.filter(Boolean).join(" "), tone: toneOf(progress) };
  }
  if (latest) {
    const reason = `Not verified: ${count(latest.games, "fresh game")}, after ${whole(latest.after_games)} tuning games.`;
    return { answer: `${elo(latest)} Elo at ${progress.limit}`, reason };
  }
  if (progress.verifications.length > 0) return { answer: "Not measured", reason: sentence(progress.conclusion) };
  if (tune.verify_games === 0 && !tune.has_progress_matches) return { answer: "Not measured", reason: awaited(tune) };
  const reason = isOver(progress) ? "Too few games were played against the start." : awaited(tune);
  return { answer: "Not measured", reason };
}

/** @param {Tune} tune */
function awaited(tune) {
  if (tune.has_progress_matches) return "The first match against the start comes after an eighth of the games.";
  if (tune.verify_games > 0) return "This tune plays against its start only at the end.";
  return "This tune plays no games against its start.";
}

/**
 * @param {Status} progress
 * @param {Tune} tune
 */
function influence(progress, { parameters, games }) {
  const unknown = isOver(progress) ? "Not known" : "Not known yet";
  if (games.length === 0) return { answer: unknown, reason: "No values have been stored." };
  const ranked = byInfluence(parameters).filter(({ is_negligible }) => !is_negligible);
  if (ranked.length === 0) return { answer: "None", reason: "No value in any interval plays noticeably better." };

  const measured = ranked.filter(({ importance }) => importance !== null);
  const names = (/** @type {Tune["parameters"]} */ some) => some.map(({ name }) => name).join(", ");
  // Until the guided optimiser has measured a parameter, where it has moved it is chance.
  const moved = progress.optimiser === "guided" ? [] : ranked.filter(({ value, start }) => value !== start);
  if (moved.length > 0) {
    const reason = "These moved furthest in their intervals. No importance has been measured.";
    return { answer: names(moved.slice(0, NAMED_PARAMETERS)), reason };
  }
  const leaders = weightiest(parameters.filter(({ note }) => note !== "does not matter"));
  if (leaders.length === 0) return { answer: unknown, reason: "No importance is larger than its error." };
  const named = leaders.slice(0, NAMED_PARAMETERS);
  const answer = names(named) + (leaders.length > named.length ? ` and ${leaders.length - named.length} more` : "");
  const idle = parameters.length - ranked.length;
  const cramped = ranked.filter(({ note }) => note).length;
  const sentences = [
    `${named.map(importanceText).join(", ")} Elo at stake.`,
    leaders.length > 1 && "The games cannot rank these.",
    ranked.length > measured.length && `${whole(ranked.length - measured.length)} not measured yet.`,
    idle > 0 && `${whole(idle)} of ${whole(parameters.length)} ${idle === 1 ? "does" : "do"} not matter.`,
    cramped > 0 && `${whole(cramped)} may need a wider interval.`,
  ];
  return { answer, reason: sentences.filter(Boolean).join(" ") };
}

/**
 * @param {Status} progress
 * @param {Tune} tune
 */
function outlook(progress, { forecast }) {
  const more = forecast === null ? undefined : `${signed(forecast, forecast < 10 ? 1 : 0)} Elo at ${progress.limit}`;
  const lacking =
    progress.optimiser === "guided"
      ? "A forecast needs more games."
      : "Only the guided optimiser forecasts. See whether the trajectories have settled.";
  if (!isActive(progress)) {
    if (!more) return { answer: "No forecast", reason: lacking };
    return {
      answer: `About ${more}`,
      reason: `The optimiser's forecast for another ${count(progress.games, "game")}.`,
    };
  }
  const answer = progress.eta === null ? "Waiting for games" : `${duration(progress.eta)} left`;
  const tone = "fleeting";
  if (progress.state === "verifying") return { answer, tone, reason: "The values are final, and are being verified." };
  return { answer, tone, reason: more ? `As many games again as so far should add about ${more}.` : lacking };
}

/**
 * @param {Status} progress
 * @param {Tune} tune
 */
function gainCard(progress, tune) {
  const [title, rating] = ["Elo against the start", ratingOf(progress)];
  const verification = rating && { ...rating.strength, after_games: progress.games, games: gamesOf(rating) };
  const matches = verification ? [...tune.gains, verification] : tune.gains;
  if (matches.length === 0) {
    return card(title, "", empty(isOver(progress) ? "No match against the start has a result." : awaited(tune)));
  }

  /** @type {import("./chart.js").Span[]} */
  const spans = matches.map((match) => [match.after_games, match.low, match.high]);
  /** @type {import("./chart.js").Point[]} */
  const points = matches.map((match) => [match.after_games, match.elo]);
  const tone = toneOf(progress);
  const plot = chart({
    label: `${title}: ${matches.map((match) => `${elo(match)} after ${match.after_games} games`).join("; ")}`,
    games: progress.games_total,
    range: around([0, ...spans.flatMap(([, low, high]) => [low, high])]),
    tick: (value) => signed(value, Number.isInteger(value) ? 0 : 1),
    marks: [
      tune.gains.length > 0 && band([[0, 0, 0], ...spans]),
      rule(0, "start"),
      line([[0, 0], ...points], tune.gains.length > 0 ? "" : "unmeasured"),
      dots(points),
      verification && column(spans[spans.length - 1], tone),
      verification && dots(points.slice(-1), tone),
    ],
    readouts: matches.map((match) => [match.after_games, `${elo(match)} after ${count(match.after_games, "game")}`]),
  });
  const last = verification ? "; the last is the verification" : "";
  return card(title, `Each point is a match on fresh openings at ${progress.limit}, with its 95% band${last}`, plot);
}
