// A tune's values, ready to paste.
import { copyText } from "./clipboard.js";
import { html } from "./dom.js";
import { count } from "./format.js";
import { card, group } from "./widgets.js";

/** @import { Status, Reader, Tune } from "./types" */

/** @type {Record<string, string>} */
const TITLES = { values: "Plain", json: "JSON", csv: "CSV", openbench: "OpenBench", fishtest: "fishtest", uci: "UCI" };

/**
 * @param {Status} progress
 * @param {Tune} tune
 * @param {Reader} reader
 */
export function valuesCard(progress, tune, { choices, choose, latestView }) {
  const text = exported(tune, choices.format);
  const formats = tune.exports.map(([format]) => {
    const state = { "aria-pressed": String(format === choices.format), onclick: () => choose({ format }) };
    return html("button", state, TITLES[format] ?? format);
  });
  async function copy() {
    const latest = exported((await latestView())?.detail.tune ?? tune, choices.format);
    // This draws the latest values, in case they have to be copied from the page.
    choose({ copied: undefined });
    if (await copyText(latest, "#values")) choose({ copied: latest });
  }
  const isUnfit = choices.format === "fishtest" && tune.parameters.some(({ integer }) => !integer);
  return card(
    "Values",
    `After ${count(tune.games.at(-1) ?? 0, "tuning game")}, as from opposition export ${progress.run} --format ${choices.format}`,
    group(
      "toolbar",
      html("div", { class: "segments", role: "group", "aria-label": "Format" }, ...formats),
      html("button", { onclick: copy, "aria-live": "polite" }, choices.copied === text ? "Copied" : "Copy"),
    ),
    html("pre", { id: "values", tabindex: 0 }, text),
    isUnfit && html("p", { class: "caution" }, "fishtest tunes only integers, and some of these are real numbers."),
  );
}

/**
 * @param {Tune} tune
 * @param {string} wanted A format.
 */
function exported({ exports }, wanted) {
  return exports.find(([format]) => format === wanted)?.[1] ?? "";
}
