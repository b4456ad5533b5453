// The small parts that several pages use.
import { html, svg } from "./dom.js";
import { percent } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @param {string} title
 * @param {string} caption
 * @param {Child[]} children
 */
export function card(title, caption, ...children) {
  const heading = html("header", {}, html("h2", {}, title), caption && html("p", { class: "quiet" }, caption));
  return html("section", { class: "card", "aria-label": title }, heading, ...children);
}

/**
 * A question, its answer in a few words, and the reason.
 * @param {string} question
 * @param {{ answer: string, reason: string, tone?: string }} reply
 */
export function tile(question, { answer, reason, tone = "" }) {
  return html(
    "section",
    { class: "card tile", "aria-label": question },
    html("h2", {}, question),
    html("p", { class: `answer ${tone}` }, answer),
    html("p", { class: "quiet" }, reason),
  );
}

/**
 * @param {string} layout
 * @param {Child[]} children
 */
export function group(layout, ...children) {
  return html("div", { class: layout }, ...children);
}

/** @param {string} state */
export function badge(state) {
  return html("span", { class: `badge ${state}` }, state);
}

/** @param {number} share */
export function meter(share, tone = "") {
  const filled = svg("rect", { width: percent(Math.min(1, share), 1), height: "100%" });
  return svg("svg", { class: `meter ${tone}`, "aria-hidden": "true" }, filled);
}

/** @param {Child[]} children */
export function empty(...children) {
  return html("p", { class: "empty" }, ...children);
}

/** @param {string | false | null | undefined} text */
export function warning(text) {
  // It keeps its place while hidden, so that the elements after it keep theirs.
  return html("p", { class: "warning", role: "alert", hidden: !text }, text);
}

/**
 * A button that keeps its place, and the keyboard's focus, while it has nothing to do.
 * @param {string} label
 * @param {false | (() => unknown)} action
 */
export function actionButton(label, action, style = "") {
  return html("button", { class: style, onclick: action, "aria-disabled": !action && "true" }, label);
}

/**
 * @param {string} label
 * @param {string[][]} options Each is a value and its text.
 * @param {string} current
 * @param {(value: string) => unknown} pick
 */
export function select(label, options, current, pick) {
  const oninput = (/** @type {{ target: HTMLSelectElement }} */ { target }) => pick(target.value);
  // With its value as its id, an option is never patched into another while it is selected.
  const option = (/** @type {string[]} */ [value, text]) =>
    html("option", { id: `${label}-${encodeURIComponent(value)}`, value, selected: value === current }, text);
  return html("label", {}, label, html("select", { "aria-label": label, oninput }, ...options.map(option)));
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {() => unknown} toggle
 */
export function checkbox(label, checked, toggle) {
  return html("label", { class: "choice" }, html("input", { type: "checkbox", checked, oninput: toggle }), label);
}

/**
 * Asks before something is done that cannot be undone.
 * @param {string} topic
 * @param {string} text
 * @param {Child[]} answers One is a {@link cancelButton}.
 */
export function question(topic, text, ...answers) {
  const attributes = { id: `ask-${topic}`, class: "prompt question" };
  return html("div", attributes, html("p", { role: "alert" }, text), group("buttons", ...answers));
}

/**
 * Escape presses it too.
 * @param {() => unknown} onclick
 */
export function cancelButton(onclick) {
  return html("button", { type: "button", "data-cancel": true, onclick }, "Cancel");
}

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {string} [style] `number` aligns it to the right, and `wide-only` hides it on a phone.
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function table(columns, rows) {
  const titles = columns.map(({ title, style }) => html("th", { scope: "col", class: style }, title));
  const cells = (/** @type {Row} */ row) => columns.map(({ cell, style }) => html("td", { class: style }, cell(row)));
  const body = html("tbody", {}, ...rows.map((row) => html("tr", {}, ...cells(row))));
  return group("scroll", html("table", {}, html("thead", {}, html("tr", {}, ...titles)), body));
}

/** @param {[term: string, value: string][]} entries */
export function facts(entries) {
  const pairs = entries.map(([term, value]) => html("div", {}, html("dt", {}, term), html("dd", {}, value)));
  return html("dl", { class: "facts" }, ...pairs);
}
