// What a run tested, the runs that belong with it, and its result for a commit message.
import { copyText } from "./clipboard.js";
import { html } from "./dom.js";
import { count, sentence, signed, whole } from "./format.js";
import { describeFaults, elo, goesOn, ratingOf, sprtOf, stateOf, toneOf, utcTime, verdictOf } from "./results.js";
import { badge, card, facts, group, table } from "./widgets.js";

/** @import { Engine, Status, Reader, RunView } from "./types" */

const MOST_OPTIONS = 8;

/** @param {RunView} view */
export function testedCard({ progress, detail }) {
  const { kind, engines, fork, book, owner, priority, note, created_at, finished_at } = progress;
  const time = (/** @type {string | null} */ utc) => utc && `${utcTime(utc)} UTC`;
  /** @type {[string, string | null][]} */
  const entries = [
    ["Owner", owner],
    ["Priority", signed(priority)],
    ["Branch", fork && `${count(fork.ahead, "commit")} ahead of ${fork.base_branch}, ${whole(fork.behind)} behind`],
    ["Book", book ?? "generated openings"],
    ["Submitted", time(created_at)],
    ["Ended", time(finished_at)],
  ];
  const players = table(
    [
      { title: kind === "parts" ? "On top of" : "Player", style: "name", cell: playerCell },
      { title: "Commit", cell: ({ commit }) => commit && html("code", { title: commit }, commit.slice(0, 10)) },
      { title: "Bench", style: "number", cell: ({ bench }) => bench !== null && String(bench) },
    ],
    kind === "match" ? engines : engines.slice(0, 1),
  );
  const diff = detail.diff && html("a", { href: detail.diff, rel: "noreferrer" }, "See the diff");
  return card(
    "Tested",
    note ?? "",
    players,
    diff,
    facts(entries.flatMap(([term, value]) => (value ? [[term, value]] : []))),
  );
}

/** @param {Engine} engine */
function playerCell({ name, subject, options, network }) {
  const words = Object.entries(options).map(([option, value]) => `${option}=${value}`);
  const settings = words.length > MOST_OPTIONS ? `${count(words.length, "option")} set` : words.join(" ");
  const hash = network?.sha256 ? ` (${network.sha256.slice(0, 8)})` : "";
  return html(
    "div",
    {},
    name,
    subject && html("small", {}, subject),
    network && html("small", { title: network.sha256 ?? "" }, `Network ${network.name}${hash}`),
    html("small", { class: "quiet" }, settings),
  );
}

/**
 * @param {RunView} view
 * @param {boolean} isLive A report has no other runs to link to.
 */
export function familyCard({ progress, family, situation, test_conclusion }, isLive) {
  const toCome = (family.at(-1) ?? progress).stages_left;
  if (family.length + toCome < 2) return undefined;
  const label = (/** @type {Status} */ member) => {
    const players = member.engines.map(({ name }) => name);
    const text = member.stage ?? (member.is_round_robin ? players.join(" against ") : players[1]) ?? member.name;
    return isLive && member.run !== progress.run ? html("a", { href: `#/runs/${member.run}` }, text) : text;
  };
  const [tournament, entry] = progress.is_round_robin ? ["Round robin", "Match"] : ["Gauntlet", "Opponent"];
  const rows = table(
    [
      { title: progress.stage ? "Stage" : entry, style: "name", cell: label },
      { title: "State", cell: (member) => badge(stateOf(member)) },
      { title: "Limit", style: "wide-only", cell: ({ limit }) => limit },
      { title: "Games", style: "number wide-only", cell: ({ games }) => whole(games) },
      { title: "Elo", style: "number", cell: resultCell },
    ],
    family,
  );
  const caption = toCome > 0 && goesOn(situation) ? `${count(toCome, "more stage")} to come, if the latest passes` : "";
  const tone = verdictOf({ verdict: progress.test_verdict ?? "undecided" }).tone;
  const verdict = test_conclusion && html("p", {}, html("strong", { class: tone }, sentence(test_conclusion)));
  return card(progress.stage ? "Stages" : tournament, caption, rows, verdict);
}

/** @param {Status} member */
function resultCell(member) {
  const [rating, sprt] = [ratingOf(member), sprtOf(member)];
  const figure = html("strong", { class: toneOf(member) }, rating ? elo(rating.strength) : "–");
  const verdict = sprt && html("small", { class: "quiet" }, verdictOf(sprt).word.toLowerCase());
  const faults = describeFaults(member);
  return html("div", {}, figure, verdict, faults && html("small", { class: "caution" }, faults));
}

/**
 * @param {RunView} view
 * @param {Reader} reader
 */
export function blockCard({ block }, { choices, choose, latestView }) {
  if (!block) return undefined;
  async function copy() {
    const latest = (await latestView())?.block ?? block ?? "";
    // This draws the latest block, in case it has to be copied from the page.
    choose({ copied: undefined });
    if (await copyText(latest, "#block")) choose({ copied: latest });
  }
  const label = choices.copied === block ? "Block copied" : "Copy block";
  return card(
    "For the commit message",
    "",
    html("pre", { id: "block", tabindex: 0 }, block),
    group("buttons", html("button", { onclick: copy, "aria-live": "polite" }, label)),
  );
}
