// The form for a run's name, note and priority.
import { html } from "./dom.js";
import { cancelButton, group } from "./widgets.js";

/**
 * @param {import("./types").Status} run As it was when the form opened.
 * @param {(change: object) => unknown} save Gets only what has changed, so that a test's stages keep their own names.
 * @param {() => void} cancel
 */
export function editForm({ name, note, priority }, save, cancel) {
  const before = { name, note: note ?? "", priority };

  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  function onsubmit(event) {
    event.preventDefault();
    const typed = new FormData(event.target);
    const after = { name: typed.get("name"), note: typed.get("note"), priority: Number(typed.get("priority")) };
    const changes = Object.entries(after).filter(([key, value]) => value !== Reflect.get(before, key));
    return save(Object.fromEntries(changes));
  }

  const whole = { type: "number", required: true, min: -(2 ** 31), max: 2 ** 31 - 1 };
  return html(
    "form",
    { id: "edit", class: "prompt question", "aria-label": "Edit", onsubmit },
    html("label", {}, "Name", html("input", { name: "name", value: name, required: true })),
    html("label", {}, "Note", html("input", { name: "note", value: before.note })),
    html("label", {}, "Priority", html("input", { name: "priority", value: priority, ...whole })),
    group("buttons", html("button", { class: "primary" }, "Save"), cancelButton(cancel)),
  );
}
