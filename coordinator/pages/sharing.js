// What one run has had of pools: on its own page, and in its row of the queue.
import { html } from "./dom.js";
import { percent, sentence, whole } from "./format.js";
import { isActive } from "./results.js";
import { card, table } from "./widgets.js";

/** @import { PoolShare, RunView, Status } from "./types" */

/**
 * @param {RunView} view
 * @param {boolean} isLive A report has no other pages to link to.
 */
export function sharingCard({ progress, sharing: { summary, companions, hindrances } }, isLive) {
  if (!summary && hindrances.length === 0) return undefined;
  const link = (/** @type {string} */ href, /** @type {string} */ text) => (isLive ? html("a", { href }, text) : text);
  const names = companions.flatMap(({ run, name }) => [", ", link(`#/runs/${run}`, name)]).slice(1);
  const pools = table(
    [
      { title: "Pool", cell: ({ pool }) => link(`#/pools/${pool}`, `Pool ${pool}`) },
      { title: "Base", cell: ({ base }) => html("code", { title: base }, base.slice(0, 10)) },
      { title: "Branches", style: "number", cell: ({ branches }) => whole(branches) },
      { title: "Games", style: "number", cell: ({ games }) => whole(games) },
    ],
    progress.pools.toReversed(),
  );
  return card(
    "Shared games",
    summary ? sentence(summary) : "None",
    names.length > 0 && html("p", {}, "Shared with ", ...names, "."),
    ...hindrances.map((hindrance) => html("p", {}, sentence(hindrance))),
    summary && html("div", { class: "dense" }, pools),
  );
}

/**
 * The pools that it is in, or else why it is in none, or else how many of its games were shared.
 * @param {Status} run
 */
export function poolsInBrief(run) {
  const { pools, plays_alone, standing, shared_games, games } = run;
  const link = (/** @type {PoolShare} */ { pool }) => html("a", { href: `#/pools/${pool}` }, `pool\u00a0${pool}`);
  const open = pools.filter(({ has_left }) => !has_left);
  if (open.length > 0) return html("span", {}, ...open.flatMap((share) => [", ", link(share)]).slice(1));
  if (plays_alone && isActive(run)) {
    return html("span", { class: "quiet", title: sentence(plays_alone) }, standing?.alone ? "alone" : "trial");
  }
  return shared_games > 0 && html("span", { class: "quiet" }, `${percent(shared_games / games)}\u00a0shared`);
}
