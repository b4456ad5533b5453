// What workers have said about a run, such as the output of a build that failed, and the games lost through faults.
import { html } from "./dom.js";
import { count } from "./format.js";
import { card, empty } from "./widgets.js";

/** @param {import("./types").Logs} logs */
export function logsCard({ messages, faults, unlisted_faults }) {
  const entries = [
    ...messages.map(({ worker, summary, log }) => entry(`${worker}: ${summary}`, log)),
    ...faults.map(({ pair, player, worker, cause, standard_error }) =>
      entry(`Pair ${pair}, ${player} on ${worker}: ${cause}`, standard_error),
    ),
  ];
  const caption = unlisted_faults > 0 ? `Without ${count(unlisted_faults, "earlier fault")}` : "";
  return card("Logs", caption, ...(entries.length > 0 ? entries : [empty("Nothing has been logged.")]));
}

/**
 * @param {string} heading
 * @param {string} output
 */
function entry(heading, output) {
  return html("div", {}, html("p", { class: "lines" }, heading), output && html("pre", { tabindex: 0 }, output));
}
