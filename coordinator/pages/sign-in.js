// Asks for a token, and says why.
import { Refusal, requestJson, setToken } from "./api.js";
import { html } from "./dom.js";
import { sentence } from "./format.js";
import { Task } from "./task.js";
import { cancelButton, card, group, warning } from "./widgets.js";

/** @import { App } from "./types" */

const REVOKED = "This tab was signed out: its token has been revoked, or has ended with a restart of the coordinator.";

/**
 * Returns a function that draws the form.
 * @param {App} app
 * @param {() => void} close
 */
export function signInDrawer(app, close) {
  const task = new Task(app);

  /** @param {string} token */
  async function signIn(token) {
    // Anything else would not fit into a header.
    const { role, user } = /^[ -~]+$/.test(token) ? await requestJson("access", undefined, token) : {};
    if (!role) throw new Refusal(401, "that is not a valid token of a reader, an author or an admin");
    if (app.role && role === "reader") throw new Refusal(403, "that is a reader's token, which may only look");
    setToken(token);
    Object.assign(app, { role, user });
    app.wasSignedOut = false;
    close();
  }

  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  function submit(event) {
    event.preventDefault();
    const token = String(new FormData(event.target).get("token")).trim();
    return task.run(() => signIn(token));
  }

  function cancel() {
    task.forgetProblem();
    close();
  }

  return () => {
    const field = html("input", { name: "token", type: "password", required: true, autocomplete: "off" });
    const form = html(
      "form",
      { class: "stack", onsubmit: submit },
      html("label", {}, "Token", field),
      group(
        "buttons",
        html("button", { class: "primary", "aria-disabled": task.isBusy && "true" }, "Sign in"),
        app.role && cancelButton(cancel),
      ),
      warning(task.problem ? sentence(task.problem) : app.wasSignedOut && REVOKED),
    );
    const need = app.role
      ? "Submitting and steering need an author's or an admin's token."
      : "This coordinator needs a token. The address that it printed when it started has one.";
    const command = html("code", {}, `opposition token create --role ${app.role ? "author --user NAME" : "reader"}`);
    const advice = html(
      "p",
      { class: "quiet" },
      "An admin makes one with ",
      command,
      ". This tab keeps it until closed.",
    );
    return html(
      "div",
      { id: "sign-in", class: app.role ? "prompt narrow" : "narrow" },
      card("Sign in", need, form, advice),
    );
  };
}
