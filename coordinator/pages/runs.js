// The list of runs.
import { requestJson } from "./api.js";
import { html } from "./dom.js";
import { compact, count, duration, elo, speed, whole } from "./format.js";
import { describeLlr, isActive, kindOf, ratingOf, shareDone, sprtOf, toneOf, verdictOf } from "./results.js";
import { badge, empty, group, meter, table } from "./widgets.js";

/** @import { App, Gain, Page, Progress, RunList } from "./types" */

const ROWS_AT_ONCE = 100;

/**
 * @param {App} app
 * @returns {Page}
 */
export function runsPage(app) {
  /** @type {RunList | undefined} */
  let list;
  let rows = ROWS_AT_ONCE;
  const showMore = () => {
    rows += ROWS_AT_ONCE;
    app.draw();
  };
  return {
    title: () => "Runs",
    async load() {
      list = await requestJson("runs");
    },
    view() {
      if (!list) return undefined;
      const { runs } = list;
      const older = list.unlisted > 0 ? `; ${whole(list.unlisted)} older ones are not listed` : "";
      const summary = `${count(runs.length, "run")}, ${runs.filter(isActive).length} active${older}`;
      const advice = ["No runs yet. Start one with ", html("code", {}, "opposition submit"), ", or from this page."];
      return html(
        "div",
        { id: "runs", class: "stack" },
        group(
          "toolbar",
          group("title", html("h1", {}, "Runs"), runs.length > 0 && html("p", { class: "quiet" }, summary)),
          html("a", { class: "button primary", href: "#/submit" }, "New run"),
        ),
        group("card", runs.length === 0 ? empty(...advice) : runsTable(list, rows)),
        runs.length > rows && html("button", { class: "more", onclick: showMore }, "Show more"),
      );
    },
  };
}

/**
 * @param {RunList} list
 * @param {number} rows
 */
function runsTable({ runs, gains }, rows) {
  return table(
    [
      { title: "Run", style: "wide-only quiet", cell: ({ run }) => String(run) },
      { title: "Name", style: "name", cell: nameCell },
      { title: "State", cell: ({ state }) => badge(state) },
      { title: "Games", style: "wide-only", cell: gamesCell },
      {
        title: "Games/s",
        style: "number wide-only",
        cell: (run) => run.games_per_second > 0 && speed(run.games_per_second),
      },
      { title: "Left", style: "number wide-only", cell: ({ eta }) => eta !== null && duration(eta) },
      { title: "Elo", style: "number", cell: (run) => gainCell(run, gains[run.run]) },
    ],
    runs.slice(0, rows),
  );
}

/** @param {Progress} progress */
function nameCell(progress) {
  const { run, name, optimiser, message, games, games_total, eta } = progress;
  const kind = optimiser ? `${optimiser} tune` : sprtOf(progress) ? "SPRT" : kindOf(progress);
  // An Elo alone would hide that a tune fails at another limit.
  const isMixed = progress.verifications.length > 1 && progress.outcome !== "gain";
  const remark = message ?? (isMixed ? progress.conclusion : ratingOf(progress) && progress.caveat);
  const left = eta === null ? "" : `, ${duration(eta)} left`;
  return html(
    "div",
    {},
    html("a", { href: `#/runs/${run}` }, name),
    html("small", { class: "quiet" }, kind),
    html("small", { class: "quiet narrow-only" }, `${compact(games)} of ${compact(games_total)} games${left}`),
    remark && html("small", { class: "caution" }, remark),
  );
}

/** @param {Progress} progress */
function gamesCell(progress) {
  const { games, games_total } = progress;
  return group(
    "progress",
    meter(shareDone(progress)),
    html("small", {}, `${compact(games)} of ${compact(games_total)}`),
  );
}

/**
 * @param {Progress} progress
 * @param {Gain | undefined} gain
 */
function gainCell(progress, gain) {
  const rating = ratingOf(progress);
  const estimate = rating ?? gain;
  if (!estimate) return html("span", { class: "quiet" }, "–");
  const sprt = rating && sprtOf(rating);
  let remark = rating && progress.state === "finished" ? "final" : "so far";
  if (sprt) remark = sprt.verdict === "undecided" ? `LLR ${describeLlr(sprt)}` : verdictOf(sprt).word.toLowerCase();
  const figure = html("strong", { class: toneOf(progress) }, elo(estimate));
  return html("div", {}, figure, html("small", { class: "quiet" }, `${remark}, at ${progress.limit}`));
}
