// The elements of index.html, by their ids.
import { find } from "./dom.js";

/** @param {string} id */
export const element = (id) => find(`#${id}`, HTMLElement);
/** @param {string} id */
export const button = (id) => find(`#${id}`, HTMLButtonElement);
/** @param {string} id */
export const select = (id) => find(`#${id}`, HTMLSelectElement);
/** @param {string} id */
export const dialog = (id) => find(`#${id}`, HTMLDialogElement);
