// Asks for a token.
import { explain, requestJson, setToken } from "./api.js";
import { html } from "./dom.js";
import { card, group, warning } from "./widgets.js";

/** @import { App } from "./types" */

/**
 * Returns a function that draws the form.
 * @param {App} app
 * @param {() => void} close
 */
export function signInDrawer(app, close) {
  let problem = "";

  /** @param {string} token */
  async function roleOf(token) {
    // Anything else would not fit into a header.
    return /^[ -~]+$/.test(token) ? (await requestJson("access", { token })).role : null;
  }

  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  async function signIn(event) {
    event.preventDefault();
    const token = String(new FormData(event.target).get("token")).trim();
    try {
      const role = await roleOf(token);
      problem = role ? "" : "That is not a valid token of a reader or an admin.";
      if (role) {
        setToken(token);
        app.role = role;
        close();
      }
    } catch (error) {
      problem = explain(error);
    }
    app.draw();
  }

  return () => {
    const field = html("input", { name: "token", type: "password", required: true, autocomplete: "off" });
    const form = html(
      "form",
      { class: "stack", onsubmit: signIn },
      html("label", {}, "Token", field),
      warning(problem),
      group(
        "buttons",
        html("button", { class: "primary" }, "Sign in"),
        app.role && html("button", { type: "button", onclick: close }, "Cancel"),
      ),
    );
    const need = app.role ? "Submitting and steering need an admin's token." : "This coordinator needs a token.";
    const command = html("code", {}, `opposition token create --role ${app.role ? "admin" : "reader"}`);
    const advice = html(
      "p",
      { class: "quiet" },
      "An admin makes one with ",
      command,
      ". This tab keeps it until closed.",
    );
    return html("div", { id: "sign-in", class: "narrow" }, card("Sign in", need, form, advice));
  };
}
