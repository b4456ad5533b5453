// Dialogs that Escape closes, and that give the focus back when they close.

/**
 * Opens a modal dialog. The browser closes it on Escape, and returns the focus to the control that had it.
 * @param {HTMLDialogElement} dialog
 * @param {string} fallback Selects what gets the focus if that control is gone, hidden or disabled by then.
 */
export function showDialog(dialog, fallback) {
  dialog.addEventListener("close", () => rescueFocus(fallback), { once: true });
  dialog.showModal();
}

/**
 * Moves the focus, unless it is on a control that can be used.
 * @param {string} fallback Selects where to.
 */
function rescueFocus(fallback) {
  const focused = document.activeElement;
  if (focused?.checkVisibility() && !focused.matches("body, :disabled")) return;
  const target = document.querySelector(fallback);
  if (target instanceof HTMLElement) target.focus({ preventScroll: true });
}
