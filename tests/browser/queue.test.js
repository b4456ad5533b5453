// The first page, with the tests of two authors.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { makeRepository } from "./repository.js";
import { Coordinator, LAPTOP, PHONE, launchChromium, openTab } from "./support.js";

const PROJECT = `name = "pawnbroker"
[stage.short]
nodes = 1000
sprt = [0, 200]
[stage.long]
nodes = 2000
sprt = [0, 200]`;
const LONG_NAME = "search/late-move-reductions-with-history-and-";
/** `main` is weak in the short stage, and `trade` in the long one. */
const BRANCHES = [
  { name: "main", subject: "Begin", bench: 1, filter: "s/^go nodes 1000.*/go depth 1/" },
  { name: "deeper", subject: "Search deeper", bench: 2 },
  { name: "trade", subject: "Trade one limit for the other", bench: 3, filter: "s/^go nodes 2000.*/go depth 1/" },
  { name: "broken", subject: "Call a helper", bench: 4, recipe: "@echo undefined reference to '<b>helper</b>'; false" },
  { name: `${LONG_NAME}killers`, subject: "Reduce killers less", bench: 5 },
  { name: `${LONG_NAME}checks`, subject: "Reduce checks less", bench: 6 },
];

describe("the queue", () => {
  let browser, coordinator, page, problems;
  const tokens = {};
  const numbers = {};
  let lastKey = 0;

  const button = (name) => page.getByRole("button", { name, exact: true });
  const row = (number, tab = page) => tab.locator(`tbody tr:has(> td:first-child:text-is("${number}"))`);

  async function ask(user, path, body) {
    const headers = { Authorization: `Bearer ${tokens[user]}`, "Content-Type": "application/json" };
    const options = body && { method: "POST", body: JSON.stringify(body) };
    return fetch(`${coordinator.url}/api/${path}`, { headers, ...options });
  }

  async function queue(user, branch, stages) {
    const answer = await (await ask(user, "tests", { key: ++lastKey, project: "pawnbroker", branch, stages })).json();
    assert.ok(answer.run, answer.error);
    return answer.run;
  }

  async function signIn(user, screen) {
    const tab = await openTab(browser, screen);
    await tab.page.goto(`${coordinator.url}/#token=${tokens[user]}`);
    await tab.page.locator("#runs").waitFor();
    return tab;
  }

  function listed(...wanted) {
    const isListed = (text) =>
      [...document.querySelectorAll("tbody td:first-child")].map((cell) => cell.textContent).join() === text;
    return page.waitForFunction(isListed, wanted.join());
  }

  before(async () => {
    [coordinator, browser] = await Promise.all([Coordinator.start(["--token", "secret"]), launchChromium()]);
    const repository = join(coordinator.folder, "repository");
    makeRepository(repository, PROJECT, BRANCHES);
    await coordinator.command("project", "add", join(repository, "opposition.toml"));
    for (const user of ["ann", "bob"])
      tokens[user] = (await coordinator.command("token", "create", "--role", "author", "--user", user)).token;

    numbers.passed = await queue("ann", "deeper", ["short"]);
    numbers.failed = await queue("ann", "trade");
    numbers.broken = await queue("bob", "broken");
    const worker = coordinator.addWorker("worker", ["--allow-engines"]);
    ({ page, problems } = await signIn("ann", LAPTOP));
    await page.getByText("1 passed, 2 failed").waitFor();
    await worker.kill();
    numbers.killers = await queue("ann", `${LONG_NAME}killers`);
    numbers.checks = await queue("bob", `${LONG_NAME}checks`);
    await listed(numbers.checks, numbers.killers, numbers.broken, numbers.failed, numbers.passed);
  });
  afterEach(() => assert.deepEqual(problems.splice(0), []));
  after(() => Promise.all([browser?.close(), coordinator?.close()]));

  it("has one row for a test, with the verdict of all its stages", async () => {
    const { next_stage, created_at } = await coordinator.command("status", String(numbers.failed));
    const { llr } = await coordinator.command("status", String(next_stage));
    const text = await row(numbers.failed).innerText();
    const parts = ["Trade one limit", "long, stage 2 of 2", "ann", "failed", created_at.slice(0, 10)];
    for (const part of [...parts, `LLR\u00a0−${(-llr).toFixed(2)}`]) assert.ok(text.includes(part), text);
    assert.doesNotMatch(await page.locator("table").innerText(), /so far|running/);
    assert.equal(await row(numbers.killers).locator(".badge").textContent(), "waiting");

    const badge = (number) => row(number).locator(".badge");
    const colour = (number) => badge(number).evaluate((element) => getComputedStyle(element).color);
    assert.notEqual(await colour(numbers.passed), await colour(numbers.failed));
    assert.equal(await page.textContent("#who"), "ann (author)");
  });

  it("tells long branch names apart", async () => {
    for (const end of ["killers", "checks"])
      assert.ok((await row(numbers[end]).getByRole("link").textContent()).endsWith(end));
  });

  it("filters by a test's verdict and by owner, and keeps that through a reload and Back", async () => {
    await button("Passed").click();
    await listed(numbers.passed);
    await button("Failed").click();
    await listed(numbers.broken, numbers.failed);
    await button("Mine").click();
    await page.getByRole("searchbox").fill("limit");
    assert.equal(await page.evaluate(() => location.hash), "#/?search=limit&user=ann&situation=failed");
    await page.reload();
    await listed(numbers.failed);
    await page.getByRole("link", { name: "trade" }).click();
    await page.locator(".run .badge.failed").waitFor();
    await page.goBack();
    await listed(numbers.failed);
    assert.equal(await page.getByRole("searchbox").inputValue(), "limit");
    await page.getByRole("link", { name: "Runs" }).click();
    await row(numbers.checks).waitFor();
    assert.equal(await page.getByRole("searchbox").inputValue(), "");
  });

  it("finds a number, and words in any order, but not the base's subject", async () => {
    await page.goto(`${coordinator.url}/#/`);
    const found = { "LESS bob reduce": [numbers.checks], [numbers.broken]: [numbers.broken], Begin: [] };
    for (const [search, wanted] of Object.entries(found)) {
      await page.getByRole("searchbox").fill(search);
      await listed(...wanted);
    }
  });

  it("lists what has not ended first, and says when there is more", async () => {
    await ask("bob", `runs/${numbers.checks}/steer`, { action: "stop" });
    const { entries, has_more } = await (await ask("ann", "queue?limit=2")).json();
    const rows = entries.map(({ present, situation }) => `${present} ${situation}`);
    assert.deepEqual([rows, has_more], [[`${numbers.killers} waiting`, `${numbers.checks} stopped`], true]);
  });

  it("promises no more stages of a test that was stopped", async () => {
    await page.goto(`${coordinator.url}/#/runs/${numbers.killers}`);
    await page.getByText("1 more stage to come").waitFor();
    await page.goto(`${coordinator.url}/#/runs/${numbers.checks}`);
    await page.locator(".run .badge.stopped").waitFor();
    assert.equal(await page.getByText("to come").count(), 0);
  });

  it("shows anyone a build's log, and lets only its owner edit a test", async () => {
    await page.goto(`${coordinator.url}/#/runs/${numbers.broken}`);
    await page.locator(".run .badge.failed").waitFor();
    await button("Logs").click();
    await page.getByRole("region", { name: "Logs" }).locator("pre", { hasText: "to <b>helper</b>" }).waitFor();
    assert.equal(await button("Edit").count(), 0);
    assert.equal((await ask("ann", `runs/${numbers.broken}/edit`, { priority: 1 })).status, 403);
  });

  it("reruns another's stage as one's own, on a new seed", async () => {
    await page.goto(`${coordinator.url}/#/runs/${numbers.checks}`);
    await page.locator(".run .badge.stopped").waitFor();
    await button("Rerun").click();
    await button("Queue it again").click();
    await page.locator(".run .badge.queued").waitFor();
    const again = await coordinator.command("status", page.url().split("/").at(-1));
    const earlier = await coordinator.command("status", String(numbers.checks));
    assert.deepEqual([again.owner, again.engines], ["ann", earlier.engines]);
    assert.notEqual(again.seed, earlier.seed);
  });

  it("shows numbers, owners and verdicts on a phone", async () => {
    const { page: phone } = await signIn("bob", PHONE);
    assert.match(await row(numbers.passed, phone).innerText(), /^1\s.*ann.*passed/s);
    const overflow = await phone.locator(".scroll").evaluate((table) => table.scrollWidth - table.clientWidth);
    assert.equal(overflow, 0);
  });
});
