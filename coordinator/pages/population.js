// How a tune searches: the spread of its players, its opposites, and its history archive.
import { band, chart, column, line, rule } from "./chart.js";
import { html } from "./dom.js";
import { count, percent, significant, whole } from "./format.js";
import { card, empty, group, table } from "./widgets.js";

/** @import { Census, Tune } from "./types" */

/** One generation has too few opposites to read a share from, so each bar sums a stretch of the run. */
const BARS = 20;

/** @param {number} share */
const tick = (share) => `${significant(100 * share, 3)}%`;

/** @param {Tune} tune */
export function populationCards(tune) {
  const hasPopulation = tune.censuses.length > 0;
  return group("tiles", spreadCard(tune), hasPopulation && oppositesCard(tune), hasPopulation && archiveCard(tune));
}

/** @param {Tune} tune */
function spreadCard({ games, spread }) {
  const latest = spread.at(-1);
  if (!latest) return card("Spread", "", empty("The first generation has not finished."));
  const plot = chart({
    label: `The median spread is now ${percent(latest[1], 1)} of the interval`,
    games: games[games.length - 1],
    range: [0, 1.1 * Math.max(0.001, ...spread.map(([, , high]) => high))],
    tick,
    marks: [
      band(spread.map(([low, , high], i) => [games[i], low, high])),
      line(spread.map(([, median], i) => [games[i], median])),
    ],
    readouts: spread.map(([, median], i) => [games[i], `${percent(median, 1)} after ${count(games[i], "game")}`]),
  });
  return card("Spread", "How far players are from the values, as a share of the interval: median and quartiles", plot);
}

/** @param {Census[]} censuses */
function tally(censuses) {
  const sum = (/** @type {keyof Census} */ key) => censuses.reduce((total, census) => total + census[key], 0);
  const all = sum("won") + sum("level") + sum("lost");
  return { all, won: sum("won") / all, lost: sum("lost") / all, injected: sum("injected") };
}

/** @param {Tune} tune */
function oppositesCard({ censuses }) {
  const total = tally(censuses);
  if (total.all === 0) return card("Opposites", "", empty("No opposite has played in a stored generation."));
  const [played, length] = [censuses[censuses.length - 1].games, Math.min(BARS, censuses.length)];
  const width = played / length;
  const bars = Array.from({ length }, (_, bar) => ({
    middle: (bar + 0.5) * width,
    ...tally(censuses.filter(({ games }) => Math.ceil((games * length) / played) === bar + 1)),
  })).filter(({ all }) => all > 0);
  const shares = [
    { tone: "accent", text: `won ${percent(total.won)}` },
    { tone: "faint", text: `level ${percent(1 - total.won - total.lost)}` },
    { tone: "level", text: `lost ${percent(total.lost)}` },
  ];
  const legend = shares.map(({ tone, text }) => html("span", {}, html("i", { class: tone }), text));
  const stacks = bars.flatMap(({ middle, won, lost }) => [
    column([middle, 0, won], "", 0.8 * width),
    column([middle, won, 1 - lost], "faint", 0.8 * width),
    column([middle, 1 - lost, 1], "level", 0.8 * width),
  ]);
  const plot = chart({
    label: `Opposites ${shares.map(({ text }) => text).join(", ")}`,
    games: played,
    range: [0, 1],
    tick,
    marks: [...stacks, rule(0.5)],
    readouts: bars.map(({ middle, won, lost, all }) => [
      middle,
      `${percent(won)} won, ${percent(lost)} lost, of ${all}`,
    ]),
  });
  return card("Opposites", `How ${count(total.all, "mirrored player")} scored`, group("legend", ...legend), plot);
}

/** @param {Tune} tune */
function archiveCard({ archive, censuses }) {
  const title = "History archive";
  if (archive.length === 0) return card(title, "", empty("The archive is empty."));
  const played = censuses.filter(({ injected }) => injected > 0).length;
  const list = table(
    [
      { title: "Individual", cell: (entry) => `#${entry.individual}` },
      { title: "Games", style: "number", cell: (entry) => whole(entry.games) },
      { title: "Score", style: "number", cell: (entry) => percent(entry.efficiency) },
      { title: "Injections", style: "number", cell: (entry) => whole(entry.injections) },
    ],
    archive,
  );
  const caption = `An injected individual played in ${whole(played)} of ${count(censuses.length, "stored generation")}`;
  return card(title, caption, group("dense", list));
}
