// A tune's values, ready to paste.
import { find, html } from "./dom.js";
import { card, group } from "./widgets.js";

/** @import { Choices, Choose, Progress, Tune } from "./types" */

/** @type {Record<string, string>} */
const TITLES = { values: "Plain", json: "JSON", csv: "CSV", openbench: "OpenBench", fishtest: "fishtest", uci: "UCI" };

/**
 * @param {Progress} progress
 * @param {Tune} tune
 * @param {Choices} choices
 * @param {Choose} choose
 */
export function valuesCard(progress, tune, choices, choose) {
  const text = tune.exports.find(([format]) => format === choices.format)?.[1] ?? "";
  const formats = tune.exports.map(([format]) => {
    const state = { "aria-pressed": String(format === choices.format), onclick: () => choose({ format }) };
    return html("button", state, TITLES[format] ?? format);
  });
  const copy = async () => choose({ copied: (await copyValues(text)) ? text : undefined });
  const isUnfit = choices.format === "fishtest" && tune.parameters.some(({ integer }) => !integer);
  return card(
    "Values",
    `As from opposition export ${progress.run} --format ${choices.format}`,
    group(
      "toolbar",
      html("div", { class: "segments", role: "group", "aria-label": "Format" }, ...formats),
      html("button", { onclick: copy, "aria-live": "polite" }, choices.copied === text ? "Copied" : "Copy"),
    ),
    html("pre", { id: "values", tabindex: 0 }, text),
    isUnfit && html("p", { class: "caution" }, "fishtest tunes only integers, and some of these are real numbers."),
  );
}

/** @param {string} text */
async function copyValues(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Browsers keep the clipboard from pages without TLS, beyond loopback.
    getSelection()?.selectAllChildren(find("#values"));
    return document.execCommand("copy");
  }
}
