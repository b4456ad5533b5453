// Nothing that a person has played or taught on the board is lost.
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
import { PHONE, dropNextRequest, holdNextRequest, pressTwice } from "./support.js";

const board = serveBoard();

/** A board on which the test moves both sides. */
async function openFreeBoard(t, options) {
  const page = await board.open(t, options);
  await newGame(page, { opponent: "nobody" });
  return page;
}

async function secondTab(page) {
  const tab = await page.context().newPage();
  await tab.goto(board.url);
  await tab.waitForSelector(".squares .piece");
  return tab;
}

async function teach(page, from, to) {
  await page.click("#teach");
  await waitForStatus(page, "should learn");
  await drag(page, from, to);
}

const waitForLessons = (page, lessons) => page.waitForSelector(`#forget:text-is("Forget ${lessons}")`);

test("a game outlives a reload in which a request is dropped", async (t) => {
  const page = await openFreeBoard(t);
  await play(page, "e2e4", "e7e5");
  for (const request of ["**/api/setup", "**/api/game"]) {
    await dropNextRequest(page, request);
    await page.reload();
    await page.getByText("The server does not answer").waitFor();
    await page.click("#retry");
    await waitForPlies(page, 2);
  }
});

test("a move whose request is dropped is played by Try again, or by a reload", async (t) => {
  const page = await openFreeBoard(t);
  await dropNextRequest(page, "**/api/game");
  await drag(page, "e2", "e4");
  await page.click("#retry");
  await waitForPlies(page, 1);
  await dropNextRequest(page, "**/api/game");
  await drag(page, "e7", "e5");
  await page.waitForSelector("#retry");
  await page.reload();
  await waitForPlies(page, 2);
});

test("two tabs keep a game each, and a game that is replaced can be opened again", async (t) => {
  const page = await openFreeBoard(t);
  await play(page, "e2e4");
  const other = await secondTab(page);
  await play(other, "c7c5", "g1f3");
  await play(page, "e7e5");
  for (const tab of [page, other]) await tab.reload();
  await Promise.all([waitForPlies(page, 2), waitForPlies(other, 3)]);

  await newGame(other, { opponent: "engine" });
  await other.close();
  await page.click("#saved");
  await page.getByRole("button", { name: "2 moves" }).click();
  await waitForPlies(page, 3);
  assert.deepEqual(await movesShown(page), ["e4", "c5", "Nf3"]);
});

test("a game and lessons that were stored in format 1 open", async (t) => {
  const page = await board.open(t);
  const { network } = await (await fetch(`${board.url}api/setup`)).json();
  const fen = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
  const body = JSON.stringify({ fen, uci: "b2b3", patch: [], earlier: [] });
  const lesson = await fetch(`${board.url}api/teach`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body,
  });
  const stored = {
    "opposition-board-1:game":
      '{"record":{"line":{"start":null,"moves":["d2d4","d7d5"]}},' +
      '"settings":{"opponent":"predictor","colour":"w","varied":false,"nodes":2000,"run":null}}',
    [`opposition-board-1:lessons-${network}`]: JSON.stringify({ fens: [fen], patch: (await lesson.json()).patch }),
  };
  await page.evaluate((items) => {
    sessionStorage.clear();
    localStorage.clear();
    Object.assign(localStorage, items);
  }, stored);
  await page.reload();
  await waitForStatus(page, "after d5");
  await newGame(page, { colour: "b" });
  await waitForStatus(page, "after b3");
  await page.click("#saved");
  await page.getByRole("button", { name: "You – Predictor" }).click();
  await waitForStatus(page, "after d5");
});

test("a browser whose storage is full says so, and plays on", async (t) => {
  const page = await openFreeBoard(t);
  await page.evaluate(() => {
    for (let size = 1 << 23; size >= 1; size /= 2) {
      try {
        localStorage.setItem(`${size}`, "x".repeat(size));
      } catch {
        // A smaller piece may still fit.
      }
    }
  });
  await play(page, "e2e4", "e7e5");
  await page.getByText("storage is full").waitFor();
});

test("two tabs that teach at once keep both lessons", async (t) => {
  const page = await openFreeBoard(t);
  const other = await secondTab(page);
  await play(other, "e2e4");
  const slowLesson = await holdNextRequest(page, "**/api/teach");
  await teach(page, "b2", "b3");
  const release = await slowLesson.arrived;
  await teach(other, "b7", "b6");
  await waitForLessons(page, "1 lesson");
  await release();
  await waitForLessons(other, "2 lessons");

  await newGame(other, { opponent: "predictor", colour: "b" });
  await waitForStatus(other, "after b3");
  await newGame(page, { opponent: "predictor", colour: "w" });
  await drag(page, "e2", "e4");
  await waitForStatus(page, "after b6");
});

test("its first choice can be taught, and is then no longer varied", async (t) => {
  const page = await openFreeBoard(t);
  const favourite = await page.textContent("#candidates b");
  const [from, to] = { e4: ["e2", "e4"], d4: ["d2", "d4"] }[favourite];
  await teach(page, from, to);
  await waitForLessons(page, "1 lesson");
  const asked = page.waitForRequest((request) => request.postData()?.includes("/8/PPPPPPPP/RNBQKBNR w"));
  await newGame(page, { opponent: "predictor", variety: "varied", colour: "b" });
  assert.equal((await asked).postDataJSON().seed, null);
  await waitForStatus(page, `after ${favourite}`);
});

test("a lesson belongs to its position, whatever the move counters say", async (t) => {
  const page = await openFreeBoard(t);
  await teach(page, "b2", "b3");
  await waitForLessons(page, "1 lesson");
  await newGame(page, { opponent: "nobody" });
  await play(page, "g1f3", "g8f6", "f3g1", "f6g8");
  await teach(page, "g2", "g3");
  await page.waitForSelector('#notice:has-text("It has learnt g3")');
  assert.equal(await page.textContent("#forget"), "Forget 1 lesson");

  const asked = page.waitForRequest((request) => request.postData()?.includes("/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"));
  await newGame(page, { opponent: "predictor", variety: "varied", colour: "b" });
  assert.equal((await asked).postDataJSON().seed, null);
  await waitForStatus(page, "after g3");
});

test("games that begin alike are all listed, with the results that the rules gave them", async (t) => {
  const page = await openFreeBoard(t);
  const mate = ["f2f3", "e7e5", "g2g4", "d8h4"];
  for (const plies of [2, 4, 1]) {
    await play(page, ...mate.slice(0, plies));
    await newGame(page, { opponent: "nobody" });
  }
  await page.click("#saved");
  const facts = await page.locator("#saved-games span").allTextContents();
  assert.deepEqual(
    facts.map((text) => text.replace(/ · [^·]*$/, "")),
    ["1 move", "2 moves · 0-1", "1 move"],
  );
});

test("Escape closes each dialog, and the focus comes back", async (t) => {
  const page = await openFreeBoard(t);
  await teach(page, "b2", "b3");
  await waitForStatus(page, "after b3");
  for (const opener of ["#new", "#share", "#saved", "#forget"]) {
    await page.press(opener, "Enter");
    await page.waitForSelector("dialog[open]");
    await page.keyboard.press("Escape");
    await page.waitForSelector(`${opener}:focus`);
    assert.equal(await page.locator("dialog[open]").count(), 0);
  }
  // Forget is hidden once there is nothing to forget.
  await page.press("#forget", "Enter");
  await page.press("#forget-for-good", "Enter");
  await page.waitForSelector("#teach:focus");
});

test("a lesson at an earlier move leaves the game whole, and lessons are forgotten only when confirmed", async (t) => {
  const page = await openFreeBoard(t);
  await play(page, "e2e4", "e7e5", "g1f3", "b8c6");
  await page.click("#moves button >> nth=0");
  await teach(page, "b7", "b6");
  await page.waitForSelector('#notice:has-text("It has learnt b6")');
  assert.deepEqual(await movesShown(page), ["e4", "e5", "Nf3", "Nc6"]);

  await page.dblclick("#forget");
  await page.getByRole("button", { name: "Keep them" }).click();
  await waitForLessons(page, "1 lesson");
});

test("the second tap of a double tap does not press what a dialog has uncovered", async (t) => {
  const page = await openFreeBoard(t, PHONE);
  await play(page, "e2e4");
  await page.click("#new");
  // Where a dialog's buttons lie depends on the screen, so this one is put over Resign.
  await page.evaluate(() => {
    const [cancel, resign] = ["#new-dialog [data-close]", "#resign"].map((id) => document.querySelector(id));
    const { left, top, width, height } = resign.getBoundingClientRect();
    const place = { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` };
    Object.assign(cancel.style, { position: "fixed", ...place });
  });
  await pressTwice(page.getByRole("button", { name: "Cancel" }));
  await page.waitForSelector("#new-dialog", { state: "hidden" });
  await play(page, "e7e5");
  await waitForStatus(page, "White to move");
});

test("a loaded game is exported with its tags, and text that is no game is refused", async (t) => {
  const page = await openFreeBoard(t);
  const tags = `[Event "Casual"]\n[Site "Zürich"]\n[Date "1953.08.30"]\n[Round "2"]\n[White "One"]\n[Black "Other"]\n`;
  await load(page, `${tags}[Result "*"]\n[ECO "C20"]\n\n1. e4 {best} e5 *`);
  await page.waitForSelector('#notice:has-text("Left out: comments")');
  assert.equal(await exported(page), `${tags}[Result "*"]\n[ECO "C20"]\n\n1. e4 e5 *\n\n`);
  await play(page, "g1f3");
  await page.reload();
  assert.equal(await exported(page), `${tags}[Result "*"]\n[ECO "C20"]\n\n1. e4 e5 2. Nf3 *\n\n`);

  await load(page, "12345");
  await page.waitForSelector('#paste-problem:has-text("neither a position nor a game")');
  await page.reload();
  await waitForPlies(page, 3);
  assert.equal(await page.inputValue("#paste"), "12345");
});
