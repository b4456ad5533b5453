// Playing and teaching on the board.
import assert from "node:assert/strict";
import { test } from "node:test";
import { centre, drag, load, newGame, square, serveBoard, waitForPlies, waitForStatus } from "./board-support.js";
import { PHONE } from "./support.js";

// En passant, a promotion, castling by both sides, and mate.
const WHOLE_GAME = `e2e4 g8f6 e4e5 d7d5 e5d6 e7e6 d6c7 f8e7 c7b8:knight e8g8 g1f3 a8b8 f1d3 f6d5 e1g1 a7a6
                    f3e5 b7b6 d1h5 b6b5 h5h7`.split(/\s+/);

const board = serveBoard();

test("a whole game is played by dragging, and an illegal drop is refused", async (t) => {
  const page = await board.open(t);
  await newGame(page, { opponent: "nobody" });
  await waitForStatus(page, "White to move");
  await drag(page, "e2", "e5");
  await page.waitForSelector('#notice:has-text("not a legal move")');
  assert.equal(await page.getAttribute(square("e2"), "aria-label"), "e2, white pawn");

  for (const [index, move] of WHOLE_GAME.entries()) {
    await drag(page, move.slice(0, 2), move.slice(2, 4));
    if (move.includes(":")) await page.click(`.promotion [aria-label="white ${move.slice(5)}"]`);
    await waitForPlies(page, index + 1);
  }
  await waitForStatus(page, "White wins by checkmate");
  await page.click("#share");
  assert.match(await page.inputValue("#pgn"), /3\. exd6 .* 5\. cxb8=N O-O .*8\. O-O.*11\. Qxh7# 1-0/s);
  await page.reload();
  await waitForStatus(page, "checkmate");
});

test("a phone plays by tapping and by dragging a finger", async (t) => {
  const page = await board.open(t, PHONE);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  await page.tap(`${square("e2")}.movable`);
  assert.equal(await page.locator(".target").count(), 2);
  await page.tap(square("e4"));
  await waitForPlies(page, 2);

  await page.waitForSelector(`${square("g1")}.movable`);
  const finger = await page.context().newCDPSession(page);
  for (const [type, name] of [["touchStart", "g1"], ["touchMove", "f3"], ["touchEnd"]]) {
    await finger.send("Input.dispatchTouchEvent", { type, touchPoints: name ? [await centre(page, name)] : [] });
  }
  await waitForPlies(page, 4);

  await load(page, "7k/3P4/8/8/8/8/8/K7 w - - 0 1");
  await page.tap(`${square("d7")}.movable`);
  await page.tap(square("d8"));
  await page.tap('.promotion [aria-label="white bishop"]');
  await waitForStatus(page, "Draw by insufficient material");
});

test("the keyboard plays the engine, and a move is taken back", async (t) => {
  const page = await board.open(t);
  await newGame(page, { opponent: "engine", nodes: "200" });
  await page.waitForSelector('#top-player:has-text("Engine")');
  await page.focus(`${square("e2")}.movable`);
  for (const key of ["Enter", "ArrowUp", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await waitForPlies(page, 2);
  await page.waitForSelector('#score:has-text("at depth")');
  assert.match(await page.textContent("#wdl"), /^White .+%Draw .+%Black .+%$/);
  assert.equal(await page.locator("#experts li").count(), 2);
  await page.click("#undo");
  await waitForPlies(page, 0);
  await page.click("#flip");
  assert.equal(await page.getAttribute(".squares button", "data-square"), "h1");
  await page.click("#draw");
  await page.waitForSelector('#notice:has-text("declined")');
  await page.click("#resign");
  await waitForStatus(page, "Black wins by resignation");
});

test("every draw is recognised, and pasted text stays text", async (t) => {
  const page = await board.open(t);
  for (const [text, ending] of [
    ["7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", "stalemate"],
    ["7k/8/8/8/8/8/R7/K7 w - - 100 80", "the fifty-move rule"],
    ['[White "<img src=x>"]\n\n1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8', "threefold repetition"],
  ]) {
    await load(page, text);
    await waitForStatus(page, `Draw by ${ending}`);
  }
  assert.equal(await page.textContent("#bottom-player b"), "<img src=x>");
  await page.click("#undo");
  await page.click("#draw");
  await waitForStatus(page, "Draw by agreement");
  await load(page, "1. e4 e4");
  await page.waitForSelector('#paste-problem:has-text("not a legal")');
});

test("the predictor is taught a move, remembers it, and forgets it", async (t) => {
  const page = await board.open(t);
  await drag(page, "e2", "e4");
  await waitForPlies(page, 2);
  await page.click("#teach");
  await drag(page, "b7", "b6");
  await page.waitForSelector('#notice:has-text("It has learnt b6")');
  await page.reload();
  await page.click("#undo");
  await waitForPlies(page, 0);
  await drag(page, "e2", "e4");
  await waitForStatus(page, "after b6");
  await page.click("#forget");
  await page.click("#forget-for-good");
  await page.waitForSelector('#candidates li:first-child:not(:has-text("b6"))');
});

test("the server checks every move, and bounds what it is asked", async () => {
  const post = async (path, body, more = {}) => {
    const headers = { "Content-Type": "application/json", ...more };
    return (await fetch(`${board.url}api/${path}`, { method: "POST", headers, body: JSON.stringify(body) })).status;
  };
  assert.equal(await post("game", { line: { moves: ["e2e4"] } }), 200);
  assert.equal(await post("game", { line: { moves: ["e2e5"] } }), 400);
  assert.equal(await post("game", { line: { moves: Array(501).fill(["g1f3", "g8f6", "f3g1", "f6g8"]).flat() } }), 400);
  assert.equal(await post("network", { patch: [[4_000_000_000, 1]] }), 400);
  assert.equal(await post("game", { line: { moves: [] } }, { Origin: "http://other.test" }), 403);
});
