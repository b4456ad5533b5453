// Submits a run from the text of its spec.
import { explain, requestJson } from "./api.js";
import { html } from "./dom.js";
import { card, group, warning } from "./widgets.js";

/** @import { App, Page } from "./types" */

const EXAMPLE = `name = "minor pieces"
games = 8000     # tuning games
verify = 1000    # fresh games against the start

[play]
nodes = 1000     # or depth = 6, or tc = "8+0.08"

[parameters]     # \`opposition params\` lists them
knight = { min = 100, max = 900 }
bishop = { start = 330, min = 250, max = 450 }
`;

// It outlives the page, so that signing in or looking at a run loses nothing typed.
let spec = EXAMPLE;

/** The same key gives the same run, so sending an unchanged spec again after a lost answer does no harm. */
const newKey = () => Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);

/**
 * @param {App} app
 * @returns {Page}
 */
export function submitPage(app) {
  let key = newKey();
  let problem = "";

  /** @param {{ target: HTMLTextAreaElement }} event */
  function edit({ target }) {
    [spec, key] = [target.value, newKey()];
  }

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (app.role !== "admin") return app.askForToken();
    try {
      const { run } = await requestJson("runs", { body: { key, spec } });
      location.hash = `#/runs/${run}`;
    } catch (error) {
      problem = explain(error).replace(/^Spec:(\d+):/, "Line $1:");
      app.draw();
    }
  }

  return {
    title: () => "New run",
    async load() {},
    view() {
      const editor = { "aria-label": "Spec", rows: 14, spellcheck: "false", autocapitalize: "off", oninput: edit };
      const form = html(
        "form",
        { class: "stack", onsubmit: submit },
        html("textarea", editor, spec),
        warning(problem),
        group("buttons", html("button", { class: "primary" }, "Submit")),
      );
      const command = html("code", {}, "opposition submit");
      const advice = html("p", { class: "quiet" }, "For your own engine, a book or any other file, use ", command, ".");
      const caption = "A tune of the built-in engine. Add an [opponent] table in place of [parameters] for a match.";
      return html(
        "div",
        { id: "submit", class: "stack narrow" },
        html("h1", {}, "New run"),
        card("Spec", caption, form, advice),
      );
    },
  };
}
