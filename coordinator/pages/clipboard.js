// Copies text that the page also shows.
import { find } from "./dom.js";

/**
 * Returns whether it worked.
 * @param {string} text
 * @param {string} selector The element that shows the text.
 */
export async function copyText(text, selector) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Browsers keep the clipboard from pages without TLS, beyond loopback.
    getSelection()?.selectAllChildren(find(selector, HTMLElement));
    return document.execCommand("copy");
  }
}
