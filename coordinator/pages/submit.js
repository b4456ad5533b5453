// Submits a run from the text of its spec.
import { requestJson } from "./api.js";
import { html } from "./dom.js";
import { currentDraft, saveDraft } from "./draft.js";
import { sentence } from "./format.js";
import { maySubmit } from "./rights.js";
import { Task } from "./task.js";
import { actionButton, cancelButton, card, group, question, warning } from "./widgets.js";

/** @import { App, Page } from "./types" */

/**
 * @param {App} app
 * @returns {Page}
 */
export function submitPage(app) {
  const task = new Task(app);
  let isConfirmingEmpty = false;

  /** @param {boolean} wanted */
  function askAboutEmpty(wanted) {
    isConfirmingEmpty = wanted;
    app.draw();
  }

  /** @param {{ target: HTMLTextAreaElement }} event */
  function edit({ target }) {
    saveDraft(target.value);
    task.forgetProblem();
    askAboutEmpty(false);
  }

  function submit() {
    if (!maySubmit(app)) return app.askForToken();
    const isEmpty = currentDraft().spec.replace(/#.*/g, "").trim() === "";
    return isEmpty ? askAboutEmpty(true) : send();
  }

  function send() {
    isConfirmingEmpty = false;
    return task.run(async () => {
      const submitted = await requestJson("runs", currentDraft());
      saveDraft(currentDraft().spec);
      app.openNewRun(submitted);
    });
  }

  return {
    title: () => "New run",
    view() {
      const editor = { "aria-label": "Spec", rows: 14, spellcheck: "false", autocapitalize: "off", oninput: edit };
      const form = group(
        "stack",
        html("textarea", editor, currentDraft().spec),
        group(
          "buttons",
          actionButton("Submit", !task.isBusy && submit, "primary"),
          html("p", { class: "quiet", role: "status" }, task.isBusy && "Submitting…"),
        ),
        warning(task.problem && sentence(task.problem.replace(/^spec:(\d+):/, "line $1:"))),
        isConfirmingEmpty &&
          question(
            "empty",
            "The spec is empty. That asks for the default tune, of the built-in engine's piece values.",
            html("button", { onclick: send }, "Start the default tune"),
            cancelButton(() => askAboutEmpty(false)),
          ),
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
