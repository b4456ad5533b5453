// The list of runs.
import { requestJson } from "./api.js";
import { html } from "./dom.js";
import { compact, count, duration, speed, whole } from "./format.js";
import {
  describeFaults,
  describeLlr,
  elo,
  isActive,
  kindOf,
  ratingOf,
  shareDone,
  sprtOf,
  toneOf,
  verdictOf,
} from "./results.js";
import { badge, empty, group, meter, select, table } from "./widgets.js";

/** @import { App, Gain, Page, Status, RunList } from "./types" */

const ROWS_AT_ONCE = 100;
/** The coordinator lists no more. Older runs are found by searching. */
const MOST_ROWS = 1000;
const TYPING_PAUSE_MS = 200;
const VERDICTS = [
  ["", "Any"],
  ["H1", "Passed"],
  ["H0", "Failed"],
  ["undecided", "Undecided"],
];

/**
 * @param {App} app
 * @returns {Page}
 */
export function runsPage(app) {
  /** @type {RunList | undefined} */
  let list;
  const wanted = { search: "", verdict: "", limit: ROWS_AT_ONCE };
  let typingTimer = 0;

  const query = () => {
    const given = Object.entries(wanted).filter(([, value]) => value !== "");
    return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  };

  /** @param {Partial<typeof wanted>} change */
  function want(change) {
    Object.assign(wanted, change);
    clearTimeout(typingTimer);
    typingTimer = setTimeout(app.refresh, TYPING_PAUSE_MS);
  }

  function searchBar() {
    const oninput = (/** @type {{ target: HTMLInputElement }} */ { target }) => want({ search: target.value });
    const placeholder = "Name, note, owner, commit or subject";
    return group(
      "filters",
      html("label", {}, "Search", html("input", { type: "search", placeholder, value: wanted.search, oninput })),
      select("Verdict", VERDICTS, wanted.verdict, (verdict) => want({ verdict })),
    );
  }

  function nothing() {
    if (wanted.search || wanted.verdict) return empty("No run fits.");
    return empty("No runs yet. Start one with ", html("code", {}, "opposition test"), ", or from this page.");
  }

  return {
    title: () => "Runs",
    async load() {
      const asked = query();
      const answer = await requestJson(`runs?${asked}`);
      if (asked === query()) list = answer;
    },
    view() {
      if (!list) return undefined;
      const { runs, unlisted } = list;
      const active = `${runs.filter(isActive).length} active${unlisted > 0 ? ` of the latest ${whole(runs.length)}` : ""}`;
      const summary = `${count(runs.length + unlisted, "run")}, ${active}`;
      const showMore = () => want({ limit: wanted.limit + ROWS_AT_ONCE });
      return html(
        "div",
        { id: "runs", class: "stack" },
        group(
          "toolbar",
          group("title", html("h1", {}, "Runs"), runs.length > 0 && html("p", { class: "quiet" }, summary)),
          group(
            "buttons",
            html("a", { class: "button primary", href: "#/test" }, "Test a branch"),
            html("a", { class: "button", href: "#/submit" }, "New run"),
          ),
        ),
        searchBar(),
        group("card", runs.length === 0 ? nothing() : runsTable(list)),
        unlisted > 0 && wanted.limit < MOST_ROWS && html("button", { class: "more", onclick: showMore }, "Show more"),
      );
    },
  };
}

/** @param {RunList} list */
function runsTable({ runs, gains }) {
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
      { title: "Left", style: "number wide-only", cell: ({ expected_eta: eta }) => eta !== null && duration(eta) },
      { title: "Elo", style: "number", cell: (run) => gainCell(run, gains[run.run]) },
    ],
    runs,
  );
}

/** @param {Status} progress */
function nameCell(progress) {
  const { run, name, optimiser, owner, note, message, games, games_total, expected_eta: eta } = progress;
  const kind = optimiser ? `${optimiser} tune` : sprtOf(progress) ? "SPRT" : kindOf(progress);
  // An Elo alone would hide that a tune fails at another limit.
  const isMixed = progress.verifications.length > 1 && progress.outcome !== "gain";
  const remark =
    message ?? (isMixed || progress.fails_by_faults ? progress.conclusion : ratingOf(progress) && progress.caveat);
  const faults = describeFaults(progress);
  const failsElsewhere = progress.test_verdict === "H0" && progress.verdict === "H1";
  const left = eta === null ? "" : `, ${sprtOf(progress) ? "about " : ""}${duration(eta)} left`;
  return html(
    "div",
    {},
    html("a", { href: `#/runs/${run}` }, name),
    html("small", { class: "quiet" }, [kind, owner && `by ${owner}`, note].filter(Boolean).join(" · ")),
    html("small", { class: "quiet narrow-only" }, `${compact(games)} of ${compact(games_total)} games${left}`),
    remark && html("small", { class: "caution" }, remark),
    faults && html("small", { class: "caution" }, faults),
    failsElsewhere && html("small", { class: "caution" }, "the test has failed in another stage"),
  );
}

/** @param {Status} progress */
function gamesCell(progress) {
  const { games, games_total } = progress;
  return group(
    "progress",
    meter(shareDone(progress)),
    html("small", {}, `${compact(games)} of ${compact(games_total)}`),
  );
}

/**
 * @param {Status} progress
 * @param {Gain | undefined} gain
 */
function gainCell(progress, gain) {
  const rating = ratingOf(progress);
  const estimate = rating?.strength ?? gain;
  if (!estimate) return html("span", { class: "quiet" }, "–");
  const sprt = rating && sprtOf(rating);
  let remark = rating && progress.state === "finished" ? "final" : "so far";
  if (sprt) remark = sprt.verdict === "undecided" ? `LLR ${describeLlr(sprt)}` : verdictOf(sprt).word.toLowerCase();
  const figure = html("strong", { class: toneOf(progress) }, elo(estimate));
  return html("div", {}, figure, html("small", { class: "quiet" }, `${remark}, at ${progress.limit}`));
}
