// One row for each test, and for each run that is no stage of a test.
import { html } from "./dom.js";
import { compact, duration, percent, signed, speed } from "./format.js";
import {
  describeFaults,
  describeLlr,
  elo,
  goesOn,
  kindOf,
  ratingOf,
  shareDone,
  sprtOf,
  toneOf,
  utcTime,
} from "./results.js";
import { poolsInBrief } from "./sharing.js";
import { badge, group, meter, table } from "./widgets.js";

/** @import { Gain, Queue, Situation, Status } from "./types" */

/**
 * @typedef {object} Row
 * @property {Situation} situation
 * @property {Status[]} runs
 * @property {Status} first A test goes by this one's number.
 * @property {Status} present The figures are this one's.
 */

/**
 * @param {Queue} queue
 * @param {string | null} user Who is signed in.
 */
export function queueTable({ entries, gains }, user) {
  /** @type {Row[]} */
  const rows = entries.map(({ situation, runs, present }) => ({
    situation,
    runs,
    first: runs[0],
    present: runs.find(({ run }) => run === present) ?? runs[0],
  }));
  return table(
    [
      { title: "Run", style: "quiet", cell: ({ first }) => String(first.run) },
      { title: "Name", style: "name", cell: (row) => nameCell(row, user) },
      { title: "Owner", style: "wide-only", cell: ({ first }) => ownerOf(first, user) },
      { title: "Priority", style: "number wide-only", cell: ({ present }) => signed(present.priority) },
      { title: "Submitted, UTC", style: "number wide-only quiet", cell: ({ first }) => utcTime(first.created_at) },
      { title: "Pool", style: "wide-only", cell: ({ present }) => poolsInBrief(present) },
      { title: "Games", style: "wide-only", cell: gamesCell },
      { title: "Elo", style: "number wide-only", cell: (row) => eloCell(row, gains[row.present.run]) },
      { title: "State", style: "number", cell: situationCell },
    ],
    rows,
  );
}

/**
 * @param {Status} run
 * @param {string | null} user
 */
function ownerOf({ owner }, user) {
  return owner && html("span", { class: owner === user ? "strong" : "quiet" }, owner);
}

/**
 * @param {Row} row
 * @param {string | null} user
 */
function nameCell({ situation, runs, first, present }, user) {
  const { run, name, stage, optimiser, note, message, engines, priority } = present;
  const title = stage && name.endsWith(` ${stage}`) ? name.slice(0, -stage.length - 1) : name;
  const stages = runs.length + (runs.at(-1)?.stages_left ?? 0);
  const place = stage && (stages > 1 ? `${stage}, stage ${runs.indexOf(present) + 1} of ${stages}` : stage);
  const kind = place ?? (optimiser ? `${optimiser} tune` : sprtOf(present) ? "SPRT" : kindOf(present));
  // The engine of a run of parts is where its range starts, and is not what it tests.
  const subject = present.kind === "parts" ? present.state === "finished" && present.conclusion : engines[0]?.subject;
  // An Elo alone would hide that a tune fails at another limit.
  const isMixed = (present.verifications.length > 1 || present.against_defaults) && present.outcome !== "gain";
  const doubt = isMixed || present.fails_by_faults ? present.conclusion : ratingOf(present) && present.caveat;
  const isJustWaiting = situation === "waiting" && message === present.waiting;
  const faults = runs.map((each) => {
    const text = describeFaults(each);
    return text && html("small", { class: "caution" }, runs.length > 1 ? `${each.stage}: ${text}` : text);
  });
  const asides = [priority !== 0 && `priority ${signed(priority)}`, first.created_at?.slice(0, 10), progress(present)];
  const pools = poolsInBrief(present);
  return html(
    "div",
    {},
    html("a", { href: `#/runs/${run}` }, title),
    html("small", {}, [subject, note].filter(Boolean).join(" · ")),
    html("small", { class: "quiet" }, kind, isJustWaiting && message && ` · ${message}`),
    html(
      "small",
      { class: "quiet narrow-only" },
      ownerOf(first, user),
      first.owner && " · ",
      asides.filter(Boolean).join(" · "),
      pools && " · ",
      pools,
    ),
    !isJustWaiting && message && html("small", { class: "caution lines" }, message),
    doubt && html("small", { class: "caution" }, doubt),
    ...faults,
  );
}

/** @param {Status} run */
function progress(run) {
  // A tune at several limits counts its budget in CPU time, not in games.
  if (run.kind === "tune") return `${percent(Math.min(1, run.games / run.games_total))} of its budget`;
  return `${compact(run.games)}${sprtOf(run) ? "" : ` of ${compact(run.games_total)}`} games`;
}

/** @param {Row} row */
function gamesCell({ situation, present }) {
  const { games_per_second, expected_eta: eta } = present;
  // An SPRT's first games say nothing of when it will end.
  const left = eta === null || (sprtOf(present) && !ratingOf(present)) ? "" : `, about ${duration(eta)} left`;
  const pace = situation === "playing" && games_per_second > 0 && `${speed(games_per_second)}/s${left}`;
  return group(
    "progress",
    html("small", {}, progress(present)),
    !sprtOf(present) && meter(shareDone(present)),
    pace && html("small", { class: "quiet fleeting" }, pace),
  );
}

/**
 * @param {Row} row
 * @param {Gain | undefined} gain
 */
function eloCell({ situation, present }, gain) {
  const rating = ratingOf(present);
  const estimate = rating?.strength ?? gain;
  if (!estimate) return html("span", { class: "quiet" }, "–");
  const remark = goesOn(situation) ? "so far, " : rating ? "" : "not verified, ";
  const figure = html("strong", { class: toneOf(present) }, elo(estimate));
  return html("div", {}, figure, html("small", { class: "quiet" }, `${remark}at ${present.limit}`));
}

/** @param {Row} row */
function situationCell({ situation, present }) {
  const rating = ratingOf(present);
  const sprt = sprtOf(present.verification ?? present);
  return html(
    "div",
    {},
    badge(situation),
    sprt && present.games > 0 && html("small", { title: describeLlr(sprt) }, `LLR\u00a0${signed(sprt.llr, 2)}`),
    rating && html("small", { class: "quiet narrow-only" }, elo(rating.strength)),
  );
}
