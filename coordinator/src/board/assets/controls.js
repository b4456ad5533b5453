// Buttons, keys and dialogs.
import { ask, explain } from "./api.js";
import { button, download, element, find, html, select } from "./dom.js";
import { turnOf } from "./pieces.js";
import { NEW_GAME } from "./table.js";

/** @typedef {import("./table.js").Table} Table */

/**
 * @param {Table} table
 * @param {import("./api.js").Setup} setup
 */
export function connectControls(table, setup) {
  /** @type {Record<string, () => unknown>} */
  const actions = {
    undo: () => table.undo(),
    flip: () => table.flip(),
    draw: () => table.offerDraw(),
    resign: () => table.resign(),
    branch: () => table.playFrom(table.shown),
    retry: () => table.playFrom(table.last),
    teach: () => table.toggleTeaching(),
    forget: () => table.forget(),
    first: () => table.show(0),
    previous: () => table.show(table.shown - 1),
    next: () => table.show(table.shown + 1),
    last: () => table.show(table.last),
    "download-network": () =>
      table.lessons.network().then(
        (network) => download("taught.safetensors", network),
        (error) => table.say(explain(error), true),
      ),
  };
  for (const [id, action] of Object.entries(actions)) button(id).addEventListener("click", action);

  /** @type {Record<string, string>} */
  const keys = { ArrowLeft: "previous", ArrowRight: "next", Home: "first", End: "last", f: "flip" };
  document.addEventListener("keydown", (event) => {
    const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
    if (isTaken || !keys[event.key] || document.querySelector("dialog[open], select:focus")) return;
    event.preventDefault();
    actions[keys[event.key]]();
  });
  for (const close of document.querySelectorAll("[data-close]")) {
    close.addEventListener("click", () => close.closest("dialog")?.close());
  }
  connectNewGame(table, setup);
  connectSharing(table);
}

/**
 * @param {Table} table
 * @param {import("./api.js").Setup} setup
 */
function connectNewGame(table, { runs }) {
  const dialog = find("new-dialog", HTMLDialogElement);
  const [opponent, variety, nodes, run, colour] = ["opponent", "variety", "nodes", "run", "colour"].map(select);
  run.append(...runs.map((tune) => html("option", { value: tune.run }, `Tuned by run ${tune.run} ${tune.name}`)));
  const showFields = () => {
    for (const field of dialog.querySelectorAll("label"))
      field.hidden = field.dataset.for?.includes(opponent.value) === false;
  };
  opponent.addEventListener("change", showFields);

  button("new").addEventListener("click", () => {
    const { settings } = table;
    opponent.value = settings.opponent;
    variety.value = settings.varied ? "varied" : "best";
    nodes.value = String(settings.nodes);
    run.value = String(settings.run ?? "");
    colour.value = settings.colour;
    showFields();
    dialog.showModal();
  });
  /** @param {import("./api.js").Record} record */
  const begin = (record) => {
    dialog.close();
    table.begin(record, {
      opponent: opponent.value,
      varied: variety.value === "varied",
      nodes: Number(nodes.value),
      run: Number(run.value) || null,
      colour: colour.value,
    });
  };
  button("start").addEventListener("click", () => begin(NEW_GAME));
  button("continue").addEventListener("click", () => begin(table.upTo(table.shown)));
}

/** @param {Table} table */
function connectSharing(table) {
  const dialog = find("share-dialog", HTMLDialogElement);
  const [fen, pgn] = [find("fen", HTMLInputElement), find("pgn", HTMLTextAreaElement)];
  for (const field of [fen, pgn]) field.addEventListener("focus", () => field.select());
  button("share").addEventListener("click", () => {
    fen.value = table.game.positions[table.shown].fen;
    pgn.value = table.game.pgn;
    element("paste-problem").textContent = "";
    dialog.showModal();
  });
  button("download-game").addEventListener("click", () => download("game.pgn", new Blob([table.game.pgn])));
  button("load").addEventListener("click", async () => {
    try {
      /** @type {import("./api.js").Record} */
      const record = await ask("import", { text: find("paste", HTMLTextAreaElement).value });
      dialog.close();
      // A position is there to be played, and a game to be looked through.
      const change =
        record.line.moves.length > 0 ? { opponent: "nobody" } : { colour: turnOf(record.line.start ?? "") };
      await table.begin(record, { ...table.settings, ...change });
    } catch (error) {
      element("paste-problem").textContent = explain(error);
    }
  });
}
