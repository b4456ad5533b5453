// Games that are loaded onto the board, and what is done there while a request is slow.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  drag,
  exported,
  load,
  movesShown,
  newGame,
  play,
  serveBoard,
  waitForPlies,
  waitForStatus,
} from "./board-support.js";
import { holdNextRequest } from "./support.js";

const board = serveBoard();

/** Does something whose request to a route is held back. Returns a function that lets it be answered. */
async function slowly(page, route, action) {
  const held = await holdNextRequest(page, `**/api/${route}`);
  await action();
  const release = await held.arrived;
  return async () => {
    const answered = page.waitForResponse(`**/api/${route}`);
    await release();
    await (await answered).finished();
  };
}

async function openFile(page, buffer) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.click("#open-file")]);
  await chooser.setFiles({ name: "games.pgn", mimeType: "text/plain", buffer });
}

test("a won game that ends in a repetition stays won", async (t) => {
  const page = await board.open(t);
  await load(page, "1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 1-0");
  await page.waitForSelector('#status:text-is("White wins")');
  assert.match(await exported(page), /\[Result "1-0"\].*Ng8 1-0/s);
});

test("the opponent answers a move in a loaded game, which is kept as it was", async (t) => {
  const page = await board.open(t);
  await newGame(page, { opponent: "engine", nodes: "30" });
  await load(page, '[White "One"]\n[Black "Other"]\n\n1. e4 e5 2. Nf3 *');
  await waitForStatus(page, "Black to move");
  await page.reload();
  await drag(page, "b8", "c6");
  await waitForPlies(page, 5);
  await page.click("#saved");
  assert.deepEqual(await page.locator("#saved-games b").allTextContents(), ["Engine, 30 nodes – You", "One – Other"]);
});

test("a loaded game does not send the opponent away from the next position", async (t) => {
  const page = await board.open(t);
  await load(page, "1. e4 1-0");
  await waitForStatus(page, "White wins");
  await load(page, "7k/p7/8/8/8/8/P7/K7 w - - 0 1");
  await drag(page, "a2", "a3");
  await waitForPlies(page, 2);
});

test("a file's first game is opened, whatever the file's size and encoding", async (t) => {
  const page = await board.open(t);
  for (const [encoding, name] of [
    ["utf8", "Réti"],
    ["latin1", "Grünfeld"],
  ]) {
    await page.click("#share");
    await openFile(page, Buffer.from(`[White "${name}"]\n\n1. Nf3 d5 1-0\n\n`.repeat(70_000), encoding));
    await page.waitForSelector(`#bottom-player b:text-is("${name}")`);
    assert.deepEqual(await movesShown(page), ["Nf3", "d5"]);
    assert.match(await page.textContent("#notice"), /Left out: the games after the first/);
  }
  await page.click("#share");
  await openFile(page, Buffer.from(`1. e4 ${" ".repeat(300_000)} e5 *`));
  await page.waitForSelector('#paste-problem:has-text("The first game of games.pgn is over")');
});

test("Undo takes back the move that is on its way, and no other", async (t) => {
  const page = await board.open(t);
  await newGame(page, { opponent: "nobody" });
  await play(page, "e2e4", "e7e5");
  const answer = await slowly(page, "game", () => drag(page, "g1", "f3"));
  assert.ok(await page.isDisabled("#resign"));
  await page.click("#undo");
  await page.waitForSelector("#draw:enabled");
  await answer();
  await play(page, "b1c3");
  assert.deepEqual(await movesShown(page), ["e4", "e5", "Nc3"]);
});

test("Undo does nothing to the old game while another is on its way", async (t) => {
  const page = await board.open(t);
  await newGame(page, { opponent: "nobody" });
  await play(page, "e2e4");
  const answer = await slowly(page, "game", () => load(page, "1. d4 d5 2. c4"));
  await page.dispatchEvent("#undo", "click");
  await answer();
  await waitForPlies(page, 3);
});

test("a slow Load replaces neither a later one, nor the game that was played on", async (t) => {
  const page = await board.open(t);
  await newGame(page, { opponent: "nobody" });
  const answerFirst = await slowly(page, "import", () => load(page, "1. d4"));
  await page.fill("#paste", "1. e4 e5");
  await page.click("#load");
  await waitForPlies(page, 2);
  await answerFirst();

  const answerAbandoned = await slowly(page, "import", () => load(page, "1. c4"));
  await page.keyboard.press("Escape");
  await play(page, "g1f3");
  await answerAbandoned();
  await play(page, "b8c6");
  assert.deepEqual(await movesShown(page), ["e4", "e5", "Nf3", "Nc6"]);
});
