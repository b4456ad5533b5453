// The buttons and keys that act at once.
import { download } from "./dom.js";
import { button } from "./elements.js";

/** @import { Table } from "./table.js" */

/** @type {Record<string, string>} */
const KEYS = { ArrowLeft: "previous", ArrowRight: "next", Home: "first", End: "last", f: "flip" };

/** @param {Table} table */
export function connectControls(table) {
  /** @type {Record<string, () => unknown>} */
  const actions = {
    undo: () => table.undo(),
    flip: () => table.flip(),
    draw: () => table.offerDraw(),
    resign: () => table.resign(),
    branch: () => table.playFrom(table.shown),
    retry: () => table.tryAgain(),
    teach: () => table.toggleTeaching(),
    first: () => table.show(0),
    previous: () => table.show(table.shown - 1),
    next: () => table.show(table.shown + 1),
    last: () => table.show(table.last),
    "download-network": () => downloadNetwork(table),
  };
  for (const [id, action] of Object.entries(actions)) button(id).addEventListener("click", action);

  document.addEventListener("keydown", (event) => {
    const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
    if (isTaken || !KEYS[event.key] || document.querySelector("dialog[open], select:focus")) return;
    event.preventDefault();
    actions[KEYS[event.key]]();
  });
}

/** @param {Table} table */
async function downloadNetwork(table) {
  try {
    download("taught.safetensors", await table.lessons.network());
  } catch (error) {
    table.complain(error, () => downloadNetwork(table));
  }
}
