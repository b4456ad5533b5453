// What the opponents think: the predictor's top moves, and the engine's chances and experts.
import { html } from "./dom.js";
import { button, element } from "./elements.js";
import { turnOf } from "./pieces.js";
import { count } from "./format.js";

/** @param {import("./table.js").Table} table */
export function drawInsight(table) {
  const { settings, thoughts, subject, game, lessons, teaching } = table;
  element("predictor").hidden = settings.opponent === "engine" || table.isReplay;
  element("engine").hidden = settings.opponent === "predictor";
  button("teach").textContent = teaching ? "Cancel the lesson" : "Teach a move";
  button("teach").disabled = table.isBusy;
  button("forget").textContent = `Forget ${count(lessons.count, "lesson")}`;
  for (const id of ["forget", "download-network"]) button(id).hidden = lessons.count === 0;
  // Until new thoughts arrive the old ones stay, so that nothing jumps.
  for (const id of ["candidates", "wdl"]) element(id).ariaBusy = String(!thoughts);

  if (thoughts?.prediction) {
    const { fen } = game.positions[subject];
    element("subject").textContent = `${turnOf(fen) === "w" ? "White" : "Black"}'s move ${fen.split(" ")[5]}`;
    const played = game.positions[subject + 1]?.move?.uci;
    const rows = thoughts.prediction.candidates.map(({ move, output, probability }) => {
      const attributes = { class: move.uci === played ? "played" : "", title: `Output ${output.toFixed(3)}` };
      return html("li", attributes, ...meter(move.san, probability));
    });
    element("candidates").replaceChildren(...rows);
  }
  if (thoughts?.search) drawSearch(thoughts.search);
}

/** @param {import("./types").Search} search */
function drawSearch({ centipawns, mate, depth, wdl, experts }) {
  const pawns = (centipawns ?? 0) / 100;
  let score = `${pawns > 0 ? "+" : pawns < 0 ? "−" : ""}${Math.abs(pawns).toFixed(2)}`;
  if (mate !== null) score = mate === 0 ? "checkmate" : `${mate > 0 ? "White" : "Black"} mates in ${Math.abs(mate)}`;
  element("score").textContent = depth > 0 ? `${score} at depth ${depth}` : score;

  const outcomes = ["White", "Draw", "Black"];
  const parts = (wdl ?? []).map((share, index) => {
    const part = html("i", { class: outcomes[index].toLowerCase() });
    part.style.width = `${100 * share}%`;
    return part;
  });
  const labels = (wdl ?? []).map((share, index) => html("span", {}, `${outcomes[index]} ${percent(share)}`));
  element("wdl").replaceChildren(...(wdl ? [html("div", {}, ...parts), html("p", {}, ...labels)] : []));
  element("experts").replaceChildren(...experts.map(({ name, weight }) => html("li", {}, ...meter(name, weight))));
}

/**
 * @param {string} label
 * @param {number} share
 */
function meter(label, share) {
  const bar = html("i");
  bar.style.width = `${100 * share}%`;
  return [html("b", {}, label), html("span", { class: "meter" }, bar), html("span", {}, percent(share))];
}

/** @param {number} share */
const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);
