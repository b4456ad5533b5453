// Tests that share their games, as the pages, the statuses and the block show them.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { makeRepository } from "./repository.js";
import { Coordinator, LAPTOP, PHONE, launchChromium, openTab } from "./support.js";

/** Each game is drawn once both kings have moved, and no stage comes near a verdict. */
const PROJECT = `name = "pawnbroker"
[stage.short]
tc = "60+1"
book = "book.epd"
draw = { from_move = 1, moves = 1, score = 10 }
sprt = [0, 0.1]
games = 3000`;
const BOOK = [1, 2, 3, 4, 5, 6].map((file) => `7k/8/8/${file}p${7 - file}/8/${file}P${7 - file}/8/K7 w - -`).join("\n");
/** A test from the page starts its engines anew for each game, and this one starts at once. */
const ENGINE = `#!/bin/sh
[ "$1" = bench ] && exec echo 1 nodes 1000 nps
while read -r line; do
  case $line in
    uci) echo uciok ;;
    isready) echo readyok ;;
    position*a1b1) move=h8g8 ;;
    position*) move=a1b1 ;;
    go*) echo "info depth 1 score cp 0 nodes 10"; echo "bestmove $move" ;;
    quit) exit ;;
  esac
done`;
const MEMBERS = ["<b>bishop</b>", "knight", "rook"];
const BRANCHES = [
  { name: "main", files: { "book.epd": BOOK } },
  ...MEMBERS.map((name, place) => ({ name, files: { [`piece-${place}`]: name } })),
  { name: "rival", files: { "piece-0": "pawn", "piece-1": "pawn", "piece-2": "pawn" } },
  { name: "late", files: { late: "late" } },
  { name: "loner", files: { loner: "loner" } },
  { name: "range", parent: "knight", files: { range: "range" } },
].map((branch) => ({
  subject: `Try ${branch.name}`,
  bench: 1,
  ...branch,
  files: { ...branch.files, "engine.sh": ENGINE },
}));
const ON_TRIAL = "Its first games are a trial against its base.";
const CONFLICT = "It conflicts with <b>bishop</b> short (run 1), knight short (run 2), rook short (run 3).";

describe("pools", () => {
  let browser, coordinator, page, problems, token, pool;
  const numbers = {};

  const row = (number, tab = page) => tab.locator(`tbody tr:has(> td:first-child:text-is("${number}"))`);
  const status = (branch) => coordinator.command("status", String(numbers[branch]));

  async function queue(branch, key) {
    const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
    const body = JSON.stringify({ key, project: "pawnbroker", branch });
    const answer = await (await fetch(`${coordinator.url}/api/tests`, { method: "POST", headers, body })).json();
    assert.ok(answer.run, answer.error);
    return answer.run;
  }

  async function signIn(screen) {
    const tab = await openTab(browser, screen);
    await tab.page.goto(`${coordinator.url}/#token=${token}`);
    await tab.page.locator("#runs").waitFor();
    return tab;
  }

  before(async () => {
    [coordinator, browser] = await Promise.all([Coordinator.start(["--token", "secret"]), launchChromium()]);
    const repository = join(coordinator.folder, "repository");
    makeRepository(repository, PROJECT, BRANCHES);
    await coordinator.command("project", "add", join(repository, "opposition.toml"));
    ({ token } = await coordinator.command("token", "create", "--role", "author", "--user", "ann"));
    for (const [key, branch] of [...MEMBERS, "rival"].entries()) numbers[branch] = await queue(branch, key);

    const worker = coordinator.addWorker("worker", ["--allow-engines"]);
    ({ page, problems } = await signIn(LAPTOP));
    await page.getByRole("link", { name: "Pools" }).click();
    const hasAllMembers = { has: page.locator(".badge.member").nth(MEMBERS.length - 1) };
    await page.getByRole("region").filter(hasAllMembers).getByText(CONFLICT).waitFor();
    // From here on no games are added.
    await worker.kill();
    numbers.late = await queue("late", 10);
    await page.getByText(ON_TRIAL).waitFor();
    pool = (await coordinator.command("status")).pools.find(({ members }) => members.length === MEMBERS.length);
  });
  afterEach(() => assert.deepEqual(problems.splice(0), []));
  after(() => Promise.all([browser?.close(), coordinator?.close()]));

  it("counts the games that were played and saved as the stored pairs have them", async () => {
    const query = `select 2 * count(distinct pool_pair), 2 * count(*) from game_pairs where pool = ${pool.pool}`;
    const [[played, counted]] = (await coordinator.command("sql", query)).rows;
    assert.ok(played > 0);
    assert.deepEqual([pool.games, pool.games_saved], [played, counted - played]);
  });

  it("leads from the queue to a pool, with its members and who is left out", async () => {
    await page.getByRole("link", { name: "Runs" }).click();
    assert.equal(await row(numbers.late).getByTitle(ON_TRIAL).first().textContent(), "trial");
    await row(numbers.rook)
      .getByRole("link", { name: `pool ${pool.pool}` })
      .click();
    await page.locator(".title .badge.open").waitFor();
    for (const branch of MEMBERS) {
      const { name, llr } = await status(branch);
      const [, shownName, owner, games, shownLlr] = await row(numbers[branch]).locator("td").allInnerTexts();
      assert.deepEqual([shownName, owner, games], [name, "ann", pool.games.toLocaleString("en")]);
      assert.ok(Math.abs(Number(shownLlr.replace("−", "-")) - llr) <= 0.005, shownLlr);
    }
    assert.ok((await row(numbers.late).innerText()).includes(ON_TRIAL));
    assert.ok((await row(numbers.rival).innerText()).includes(CONFLICT));
    assert.ok((await page.locator(".facts").innerText()).endsWith(`${pool.games_saved.toLocaleString("en")} games`));
  });

  it("says of a run what was measured and with whom, or why it plays alone", async () => {
    const { shared_games, games, pooled_with, engines } = await status("rook");
    assert.deepEqual(pooled_with, [numbers[MEMBERS[0]], numbers.knight]);
    await page.goto(`${coordinator.url}/#/runs/${numbers.rook}`);
    const shared = page.getByRole("region", { name: "Shared games" });
    const companions = "<b>bishop</b> short, knight short";
    const company = "pooled with up to 2 other branches";
    const base = engines[1].commit.slice(0, 10);
    await shared.getByText(`${shared_games} of its ${games} games were ${company}, merged onto ${base}.`).waitFor();
    await shared.getByText(`Shared with ${companions}.`).waitFor();

    const { text } = await coordinator.command("export", String(numbers.rook), "--format", "block");
    assert.equal(await page.textContent("#block"), text);
    assert.equal(text.split("\n")[2], `SPRT  | 60+1; ${company}`);

    await page.goto(`${coordinator.url}/#/runs/${numbers.late}`);
    await shared.getByText(`It plays alone: ${ON_TRIAL}`).waitFor();
    await page.goto(`${coordinator.url}/#/runs/${numbers.rival}`);
    await shared.getByText(CONFLICT).waitFor();
  });

  it("fits a phone", async () => {
    const { page: phone } = await signIn(PHONE);
    const overflows = () => phone.$$eval(".scroll", (all) => all.map((table) => table.scrollWidth - table.clientWidth));
    assert.deepEqual(await overflows(), [0]);
    await row(numbers.rook, phone)
      .getByRole("link", { name: `pool ${pool.pool}` })
      .click();
    await phone.locator(".title .badge.open").waitFor();
    assert.deepEqual(await overflows(), [0, 0]);
  });

  it("queues a branch that is to play alone, and shows the command's warnings", async () => {
    await page.goto(`${coordinator.url}/#/test`);
    await page.getByRole("combobox", { name: "Branch" }).selectOption("loner");
    await page.getByLabel("Play alone").check();
    await page.getByRole("button", { name: "Test against main" }).click();
    await page.getByRole("alert").getByText("the book has only").waitFor();
    // The scheduler has seen it by then, and has given any stage that asks to share a standing.
    await page.getByRole("alert").getByText("waiting for").waitFor();
    numbers.loner = page.url().split("/").at(-1);
    assert.equal((await status("loner")).standing, null);
  });

  it("keeps a pool that has ended for its members' pages", async () => {
    for (const branch of Object.keys(numbers)) await coordinator.command("stop", String(numbers[branch]));
    await page.goto(`${coordinator.url}/#/pools`);
    await page.getByText("No pool is open").waitFor();
    await page.goto(`${coordinator.url}/#/runs/${numbers.knight}`);
    await page.getByRole("link", { name: `Pool ${pool.pool}` }).click();
    await page.locator(".title .badge.ended").waitFor();
    assert.equal(await page.locator("td .badge.stopped").count(), MEMBERS.length);
    assert.equal(await page.getByText("Left out").count(), 0);
  });

  it("shows each commit of a range, and no Elo of the whole", async () => {
    process.chdir(join(coordinator.folder, "repository"));
    const each = ["test", "--each", "main..range", "--games", "24", "--no-preflight", "--detach"];
    const { run } = await coordinator.command(...each);
    const worker = coordinator.addWorker("second", ["--allow-engines"]);
    await page.goto(`${coordinator.url}/#/runs/${run}`);
    await page.getByText("No part is shown to gain or lose at 60+1.").waitFor();
    await worker.kill();
    const rows = await page.getByRole("region", { name: "Parts" }).locator("tbody tr").allInnerTexts();
    assert.match(rows.join(), /^\w{10} Try knight\s+0(\.0)? \[.*,\w{10} Try range\s+0(\.0)? \[/s);
    await page.getByRole("link", { name: "Runs" }).click();
    await row(run).locator(".badge.finished").waitFor();
    assert.doesNotMatch(await row(run).innerText(), /\[|LLR/);
  });
});
