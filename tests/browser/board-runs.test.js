// A run's games and values on the board.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { drag, movesShown, newGame, play, visitBoard, waitForPlies, waitForStatus } from "./board-support.js";
import { Coordinator, LAPTOP, PHONE, Service, UCI_ENGINE, dropNextRequest, launchChromium } from "./support.js";

let browser, coordinator, signedIn;

const openBoard = (t, query, screen = LAPTOP) =>
  visitBoard(t, browser, `${coordinator.url}/board/${query}`, { ...screen, ...signedIn });
const names = (page) => page.locator(".player b").allTextContents();

before(async () => {
  [browser, coordinator] = await Promise.all([launchChromium(), Coordinator.start()]);
  signedIn = await coordinator.signedIn();
  const worker = coordinator.addWorker();
  const spec = join(coordinator.folder, "kept.toml");
  writeFileSync(spec, "play = { keep_all_games = true }");
  await coordinator.command("submit", spec, "--games", "8", "--verify", "4", "--nodes", "30");
  await coordinator.command("status", "1", "--wait");
  await worker.kill();
  await coordinator.submitSpec(`
    engine = { command = ${JSON.stringify(UCI_ENGINE)} }
    play = { nodes = 30 }
    parameters = { Hash = { start = 2, min = 1, max = 4 } }`);
});
after(() => Promise.all([browser.close(), coordinator.close()]));

test("a run's games are told apart, and stepped through without scrolling", async (t) => {
  for (const screen of [undefined, PHONE]) {
    const page = await openBoard(t, "?run=1", screen);
    const { y, height } = await page.locator("#next").boundingBox();
    assert.ok(y + height <= page.viewportSize().height);
    await page.click("#next");
    await page.waitForSelector("#moves li:first-child [aria-current]");

    const [black, white] = await names(page);
    assert.notEqual(black, white);
    await page.getByRole("button", { name: "Next game" }).click();
    await page.waitForURL(/game=2/);
    await page.reload();
    await waitForStatus(page, " by ");
    assert.deepEqual(await names(page), [white, black]);
  }
});

test("a tune's players are named for their values, the moves are in sight, and Next stays put", async (t) => {
  for (const screen of [LAPTOP, PHONE]) {
    const page = await openBoard(t, "?run=1&game=9999", screen);
    assert.deepEqual(await names(page), ["Tuned values", "Start values"]);
    await page.selectOption("#replay-game", { index: 0 });
    await page.waitForURL(/game=1$/);
    assert.deepEqual(await names(page), ["Trial B", "Trial A"]);

    const next = page.getByRole("button", { name: "Next game" });
    await next.scrollIntoViewIfNeeded();
    const place = await next.boundingBox();
    for (let game = 2; game <= 4; game++) {
      await next.click();
      await page.waitForURL(new RegExp(`game=${game}`));
      await page.waitForSelector('#wdl[aria-busy="false"]', { state: "attached" });
      assert.deepEqual(await next.boundingBox(), place);
    }
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), screen.viewport.width);
    if (screen === LAPTOP) {
      const { y, height } = await page.locator("#moves").boundingBox();
      assert.ok(height >= 150 && y + height <= screen.viewport.height, `${height} pixels from ${y}`);
    }
    // How a game ended takes one line or several.
    await page.locator("#status").evaluate((status) => status.append(" and so on".repeat(6)));
    assert.deepEqual(await next.boundingBox(), place);
  }
});

test("a replay neither replaces a game of one's own, nor comes back over it", async (t) => {
  const page = await openBoard(t, "?run=1");
  await newGame(page, { opponent: "nobody" });
  await play(page, "e2e4");
  await page.reload();
  await waitForPlies(page, 1);

  await dropNextRequest(page, "**/api/games");
  await page.goto(`${coordinator.url}/board/?run=1`);
  await page.click("#retry");
  await waitForStatus(page, " by ");
  await page.goto(`${coordinator.url}/board/`);
  await waitForPlies(page, 1);
});

test("a tune's page links to a game against its values, which replaces no game unasked", async (t) => {
  const page = await openBoard(t, "");
  const follow = async () => {
    await page.goto(`${coordinator.url}/#/runs/1`);
    await page.getByRole("link", { name: "Play these values" }).click();
  };
  await follow();
  await page.waitForSelector('#top-player:has-text("run 1")');
  await drag(page, "e2", "e4");
  await waitForPlies(page, 2);
  const moves = await movesShown(page);

  await follow();
  await page.getByRole("dialog", { name: "New game" }).getByRole("button", { name: "Cancel" }).click();
  assert.deepEqual(await movesShown(page), moves);
});

test("another engine's tune is not offered, and does not stick", async (t) => {
  const page = await openBoard(t, "?play=2");
  await page.waitForSelector('#notice:has-text("cannot play the values of run 2")');
  assert.deepEqual(await page.locator("#run option").evaluateAll((all) => all.map(({ value }) => value)), ["", "1"]);
  await drag(page, "e2", "e4");
  await waitForPlies(page, 2);

  await page.goto(`${coordinator.url}/#/runs/2`);
  await page.getByRole("link", { name: "Games" }).waitFor();
  assert.equal(await page.getByRole("link", { name: "Play these values" }).count(), 0);
});

test("`play --run` begins with that run's engine, and then keeps whatever is being played", async (t) => {
  const service = new Service(["play", "--port", "0", "--run", "1", ...coordinator.options]);
  t.after(() => service.kill());
  const { url } = await service.output();
  const page = await visitBoard(t, browser, url);
  await page.waitForSelector('#top-player:has-text("run 1")');
  assert.equal((await fetch(new URL("api/setup", page.url()))).status, 403);
  await drag(page, "e2", "e4");
  await waitForPlies(page, 2);
  await newGame(page, { opponent: "engine", run: "" });
  await newGame(page, { opponent: "nobody" });
  await play(page, "d2d4");
  await page.reload();
  await waitForStatus(page, "after d4");

  const other = await page.context().newPage();
  await other.goto(url);
  await other.getByRole("dialog", { name: "New game" }).waitFor();
  assert.deepEqual(await movesShown(other), ["d4"]);
  assert.equal(await other.inputValue("#run"), "1");
});
