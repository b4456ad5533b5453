// What each commit of a range is worth.
import { html } from "./dom.js";
import { sentence } from "./format.js";
import { timeTile } from "./match.js";
import { FEWEST_GAMES, elo, gamesOf, toneOf } from "./results.js";
import { card, group, table, tile } from "./widgets.js";

/** @import { Part, Status } from "./types" */

const FINDINGS = { gain: "A part gains", loss: "A part loses", unclear: "No part stands out", unknown: "Not judged" };

/** @param {Status} progress */
export function partsView(progress) {
  const finding = { answer: FINDINGS[progress.outcome], reason: sentence(progress.conclusion), tone: toneOf(progress) };
  const parts = table(
    [
      { title: "Commits", style: "name", cell: commitsCell },
      { title: `Elo at ${progress.limit}`, style: "number", cell: eloCell },
    ],
    progress.parts ?? [],
  );
  const caption = "The oldest first, each with its 95% interval. Commits that do not come apart are one part.";
  return [group("tiles", tile("What is shown", finding), timeTile(progress)), card("Parts", caption, parts)];
}

/** @param {Part} part */
function commitsCell({ commits, subjects }) {
  const line = (/** @type {string} */ commit, /** @type {number} */ place) =>
    html("div", {}, html("code", { class: "quiet", title: commit }, commit.slice(0, 10)), ` ${subjects[place]}`);
  return html("div", {}, ...commits.map(line));
}

/** @param {Part} part */
function eloCell(part) {
  const { strength, pentanomial, outcome, caveat } = part;
  if (!strength || !pentanomial) return html("span", { class: "quiet" }, "changes nothing");
  if (gamesOf({ pentanomial }) < FEWEST_GAMES) return html("span", { class: "quiet" }, "–");
  return html(
    "div",
    {},
    html("strong", { class: toneOf(part) }, elo(strength)),
    toneOf(part) && html("small", {}, outcome === "gain" ? "gains" : "loses"),
    caveat && html("small", { class: "caution" }, caveat),
  );
}
