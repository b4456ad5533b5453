// The pools in which tests share their games: those that are open, or any one by its number.
import { requestJson } from "./api.js";
import { html } from "./dom.js";
import { count, sentence, signed, whole } from "./format.js";
import { isActive } from "./results.js";
import { badge, card, empty, facts, group, table } from "./widgets.js";

/** @import { Page, Pool, PoolMember, RunName } from "./types" */

/** @returns {Page} */
export function openPoolsPage() {
  /** @type {Pool[] | undefined} */
  let pools;
  return {
    title: () => "Pools",
    async load() {
      ({ pools } = await requestJson("pools"));
    },
    view() {
      if (!pools) return undefined;
      const summary = html("p", { class: "quiet" }, "Each game of a pool counts for all its members.");
      const none = empty("No pool is open. Tests of branches form one by themselves, once each has played its trial.");
      return html(
        "div",
        { id: "pools", class: "stack" },
        group("title", html("h1", {}, "Pools"), summary),
        ...(pools.length === 0 ? [group("card", none)] : pools.map((pool) => poolCard(`Pool ${pool.pool}`, pool))),
      );
    },
  };
}

/**
 * @param {string} number
 * @returns {Page}
 */
export function poolPage(number) {
  /** @type {Pool | undefined} */
  let pool;
  return {
    title: () => `Pool ${number}`,
    async load() {
      pool = await requestJson(`pools/${number}`);
    },
    view() {
      if (!pool) return undefined;
      const title = group("title", html("h1", {}, `Pool ${number}`), badge(pool.is_open ? "open" : "ended"));
      return html("div", { id: `pool-${number}`, class: "stack" }, title, poolCard("Members", pool));
    },
  };
}

/**
 * @param {string} title
 * @param {Pool} pool
 */
function poolCard(title, { limit, base, games, games_saved, members, left_out }) {
  const memberTable = table(
    [
      { title: "Run", style: "quiet run-number", cell: ({ run }) => String(run) },
      { title: "Name", style: "name", cell: nameCell },
      { title: "Owner", style: "wide-only", cell: ({ owner }) => owner },
      { title: "Games here", style: "number wide-only", cell: (member) => whole(member.games) },
      { title: "LLR", style: "number", cell: ({ llr }) => llr !== null && signed(llr, 2) },
      { title: "State", style: "number", cell: (member) => badge(stateInPool(member)) },
    ],
    members,
  );
  const outsiderTable = table(
    [
      { title: "Run", style: "quiet run-number", cell: ({ run }) => String(run) },
      { title: "Left out", style: "name", cell: nameCell },
      { title: "Owner", style: "wide-only", cell: ({ owner }) => owner },
      { title: "Why", style: "name", cell: ({ reason }) => sentence(reason) },
    ],
    left_out,
  );
  return card(
    title,
    `At ${limit}, merged onto ${base.slice(0, 10)}`,
    memberTable,
    facts([
      ["Played", count(games, "game")],
      ["Saved", count(games_saved, "game")],
    ]),
    left_out.length > 0 && outsiderTable,
  );
}

/** @param {RunName & { owner: string | null, games?: number }} stage */
function nameCell({ run, name, owner, games }) {
  const asides = [owner, games && `${count(games, "game")} here`].filter(Boolean).join(" · ");
  const link = html("a", { href: `#/runs/${run}` }, name);
  return html("div", {}, link, html("small", { class: "quiet narrow-only" }, asides));
}

/** @param {PoolMember} member */
function stateInPool(member) {
  if (!member.has_left) return "member";
  return isActive(member) ? "left" : member.state;
}
