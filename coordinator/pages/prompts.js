// A prompt is a question or a form that waits for its reader. It takes the focus, and gives it back when it closes.

/** @type {{ id: string, opener: Element | null } | undefined} */
let open;

/**
 * @param {HTMLElement} main It holds the prompts, and gets the focus if no better place is left.
 * @param {() => void} draw
 */
export function drawKeepingFocus(main, draw) {
  const focused = document.activeElement;
  draw();
  const prompt = main.querySelector(".prompt");
  if (prompt?.id === open?.id) return;
  const opener = open?.opener;
  open = prompt ? { id: prompt.id, opener: focused } : undefined;
  if (prompt) focus(prompt.querySelector("input, [data-cancel]"));
  else if (document.activeElement === document.body) focus(successorOf(opener, main) ?? main);
}

/** @param {KeyboardEvent} event */
export function cancelOnEscape({ key, isComposing }) {
  const cancel = document.querySelector(".prompt [data-cancel]");
  if (key === "Escape" && !isComposing && cancel instanceof HTMLElement) cancel.click();
}

/**
 * The page behind the sign-in form is drawn anew, so a button is known by its label.
 * @param {Element | null | undefined} opener
 * @param {HTMLElement} main
 */
function successorOf(opener, main) {
  return [...main.querySelectorAll("button")].find((button) => button.textContent === opener?.textContent);
}

/** @param {Element | null} element */
function focus(element) {
  if (element instanceof HTMLElement) element.focus({ preventScroll: element.matches("main") });
}
