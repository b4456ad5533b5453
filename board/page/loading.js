// Puts a position or a game on the board, from pasted text or from a file.
import { requestJson } from "./api.js";
import { find } from "./dom.js";
import { button, dialog, element } from "./elements.js";
import { turnOf } from "./pieces.js";
import { asNewGame, withChosenOpponent } from "./record.js";
import { explain } from "./refusals.js";
import { thisTab } from "./shelves.js";

/** @import { Table } from "./table.js" */
/** @import { GameRecord } from "./types" */
/** @typedef {GameRecord & { left_out?: string[], has_more_games?: boolean }} Imported */

/** Only a file's first game is loaded, so only its beginning is sent. */
const FILE_HEAD_KIB = 256;

/** A file that cannot be loaded, for a reason that the server cannot see. */
class FileProblem extends Error {}

/** @param {Table} table */
export function connectLoading(table) {
  const paste = find("#paste", HTMLTextAreaElement);
  const chooser = find("#file", HTMLInputElement);
  /** The only import whose answer is still wanted. @type {?Promise<Imported>} */
  let wanted = null;

  /** @param {Promise<Imported>} importing */
  async function load(importing) {
    wanted = importing;
    element("paste-problem").textContent = "";
    try {
      const imported = await importing;
      if (wanted !== importing) return;
      dialog("share-dialog").close();
      await begin(table, imported);
    } catch (error) {
      const problem = error instanceof FileProblem ? error.message : explain(error);
      if (wanted === importing) element("paste-problem").textContent = problem;
    }
  }

  paste.value = thisTab.recall("paste", "");
  paste.addEventListener("input", () => thisTab.keep("paste", paste.value));
  dialog("share-dialog").addEventListener("close", () => (wanted = null));
  button("load").addEventListener("click", () => load(requestJson("import", { text: paste.value })));
  button("open-file").addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    const file = chooser.files?.[0];
    if (file) load(importFile(file));
    // Choosing the same file again must be a change too.
    chooser.value = "";
  });
}

/**
 * @param {File} file
 * @returns {Promise<Imported>}
 */
async function importFile(file) {
  const head = file.slice(0, FILE_HEAD_KIB * 1024);
  const bytes = await head.arrayBuffer().catch(() => {
    throw new FileProblem(`${file.name} cannot be read.`);
  });
  /** @type {Imported} */
  const imported = await requestJson("import", { text: decode(bytes) });
  if (head.size < file.size && !imported.has_more_games) {
    throw new FileProblem(`The first game of ${file.name} is over ${FILE_HEAD_KIB} KiB; remove its comments.`);
  }
  return imported;
}

/**
 * Most PGN files are UTF-8, but the standard names Latin-1.
 * @param {ArrayBuffer} bytes They may end within a character.
 */
function decode(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: true });
  } catch {
    return new TextDecoder("latin1").decode(bytes);
  }
}

/**
 * A position is there to be played. A game is there to be looked through, so the opponent waits for a move.
 * @param {Table} table
 * @param {Imported} imported
 */
function begin(table, { line, white, black, result, tags, left_out = [] }) {
  const settings = withChosenOpponent(table.settings);
  const remarks = left_out.length > 0 ? [`Left out: ${left_out.join("; ")}.`] : [];
  const isGame = line.moves.length > 0 || white || tags?.length;
  if (!isGame) {
    settings.colour = turnOf(line.start ?? "");
  } else if (settings.opponent !== "nobody") {
    remarks.push(`If you make a move, the ${settings.opponent} answers.`);
    Object.assign(settings, { opponent: "nobody", waiting: settings.opponent });
  }
  return table.begin(asNewGame({ line, white, black, result, tags }), settings, remarks.join(" "));
}
