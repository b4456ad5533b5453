// Steps on the board page, for the tests in this folder.
import assert from "node:assert/strict";
import { after, before } from "node:test";
import { LAPTOP, Service, launchChromium, openTab } from "./support.js";

/** Runs `opposition play` and a browser for the tests of the calling file. Its `url` is set before the first. */
export function serveBoard() {
  let browser, service;
  const board = { url: "", open: (t, options) => visitBoard(t, browser, board.url, options) };
  before(async () => {
    service = new Service(["play", "--port", "0", "--json"]);
    [browser, { url: board.url }] = await Promise.all([launchChromium(), service.output()]);
  });
  after(() => Promise.all([browser.close(), service.kill()]));
  return board;
}

/** Opens the board in a browser profile of its own, which must have logged no error by the end of test `t`. */
export async function visitBoard(t, browser, address, options = LAPTOP) {
  const { page, problems } = await openTab(browser, { reducedMotion: "reduce", ...options });
  t.after(async () => {
    await page.context().close();
    // The browser logs each request that a test has had refused or dropped.
    const unexpected = problems.filter((problem) => !/status of 40|net::ERR_FAILED/.test(problem));
    assert.deepEqual(unexpected, []);
  });
  await page.goto(address);
  await page.waitForSelector(".squares .piece");
  return page;
}

export const square = (name) => `[data-square="${name}"]`;
export const waitForStatus = (page, text) => page.waitForSelector(`#status:has-text("${text}")`);
export const waitForPlies = (page, count) =>
  page.waitForFunction((wanted) => document.querySelectorAll("#moves button").length === wanted, count);

export async function centre(page, name) {
  const { x, y, width, height } = await page.locator(square(name)).boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

export async function drag(page, from, to) {
  await page.waitForSelector(`${square(from)}.movable`);
  const [start, end] = [await centre(page, from), await centre(page, to)];
  await page.mouse.move(start.x, start.y);
  await page.mouse.down();
  await page.mouse.move(end.x, end.y, { steps: 2 });
  await page.mouse.up();
}

export async function newGame(page, choices) {
  await page.click("#new");
  for (const [id, value] of Object.entries(choices)) await page.selectOption(`#${id}`, value);
  await Promise.all([page.waitForResponse("**/api/game"), page.click("#start")]);
  await page.waitForSelector("#draw:enabled");
}

export async function load(page, text) {
  await page.click("#share");
  await page.fill("#paste", text);
  await page.click("#load");
}

export async function exported(page) {
  await page.click("#share");
  const pgn = await page.inputValue("#pgn");
  await page.keyboard.press("Escape");
  return pgn;
}

/** Plays moves such as `e2e4`, for both sides. */
export async function play(page, ...moves) {
  for (const move of moves) {
    const plies = await page.locator("#moves button").count();
    await drag(page, move.slice(0, 2), move.slice(2, 4));
    await waitForPlies(page, plies + 1);
  }
}

export const movesShown = (page) => page.locator("#moves button").allTextContents();
