// Authors test a registered project's branches from the page.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { makeRepository } from "./repository.js";
import { Coordinator, launchChromium, openTab } from "./support.js";

const PROJECT = `name = "pawnbroker"
[stage.short]
nodes = 100
sprt = [0, 40]
[stage.long]
nodes = 200
sprt = [0, 40]`;

const ENDLESS_PROJECT = `name = "endless"
[stage.short]
nodes = 20
games = 2
[stage.long]
nodes = 20
games = 1000000`;

/** `main` searches one ply whatever it is told, and `deeper` keeps to its limit. */
const BRANCHES = [
  { name: "main", subject: "Begin", bench: 111, filter: "s/^go .*/go depth 1/" },
  { name: "deeper", subject: "Search <b>deeper</b>", bench: 222 },
];

describe("a team", () => {
  let browser, coordinator;

  async function signIn(user) {
    const { token } = await coordinator.command("token", "create", "--role", "author", "--user", user);
    const { page } = await openTab(browser, { permissions: ["clipboard-read", "clipboard-write"] });
    await page.goto(coordinator.url);
    await page.getByLabel("Token").fill(token);
    await page.keyboard.press("Enter");
    return page;
  }

  before(async () => {
    coordinator = await Coordinator.start(["--token", "secret"]);
    browser = await launchChromium();
    const repository = join(coordinator.folder, "repository");
    makeRepository(repository, PROJECT, BRANCHES);
    await coordinator.command("project", "add", join(repository, "opposition.toml"));
  });
  after(() => Promise.all([browser?.close(), coordinator?.close()]));

  it("lets an author queue a branch, follow it and copy its block, and nobody else stop it", async () => {
    const [ann, bob] = [await signIn("ann"), await signIn("bob")];
    await ann.getByRole("link", { name: "Test a branch" }).first().click();
    await ann.getByRole("combobox", { name: "Branch" }).selectOption("deeper");
    await ann.getByRole("button", { name: "Test against main" }).click();
    await ann.getByText("Search <b>deeper</b>").waitFor();
    await ann.getByRole("button", { name: "Stop" }).waitFor();

    await bob.getByRole("link", { name: "deeper" }).click();
    await bob.getByText("Only ann or an admin can steer this run.").waitFor();
    assert.equal(await bob.getByRole("button", { name: "Stop" }).count(), 0);
    const refusal = await bob.evaluate(async () => {
      const [token] = Object.values(sessionStorage).filter((value) => /^[\w-]{20,}$/.test(value));
      const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
      return (await fetch("api/runs/1/steer", { method: "POST", headers, body: '{"action":"stop"}' })).status;
    });
    assert.equal(refusal, 403);

    coordinator.addWorker("worker", ["--allow-engines"]);
    await ann.getByRole("link", { name: "long", exact: true }).waitFor();
    const { block } = await coordinator.command("test", "--resume", "1");
    await ann.getByText("The test has passed.").waitFor();
    await ann.getByRole("button", { name: "Copy block" }).click();
    await ann.getByRole("button", { name: "Block copied" }).waitFor();
    assert.equal(await ann.evaluate(() => navigator.clipboard.readText()), block);
    assert.match(block, /^short:\nElo .*\nlong:\n.*\nBench: 222\n$/s);
  });

  it("queues nothing but a branch of the registered repository", async () => {
    const headers = { Authorization: "Bearer secret", "Content-Type": "application/json" };
    for (const change of [{ branch: "--all" }, { branch: "HEAD~1" }, { project: "/etc" }, { stages: ["other"] }]) {
      const body = JSON.stringify({ key: 7, project: "pawnbroker", branch: "deeper", stages: ["short"], ...change });
      const { status } = await fetch(`${coordinator.url}/api/tests`, { method: "POST", headers, body });
      assert.ok([400, 404].includes(status), `${body}: ${status}`);
    }
  });

  it("steers the stage that is playing from the page of a test's first stage", async () => {
    const repository = join(coordinator.folder, "endless");
    makeRepository(repository, ENDLESS_PROJECT, BRANCHES);
    await coordinator.command("project", "add", join(repository, "opposition.toml"));
    const headers = { Authorization: "Bearer secret", "Content-Type": "application/json" };
    const body = JSON.stringify({ key: 8, project: "endless", branch: "deeper" });
    const { run } = await (await fetch(`${coordinator.url}/api/tests`, { method: "POST", headers, body })).json();
    coordinator.addWorker("second", ["--allow-engines"]);
    const { next_stage } = await coordinator.command("status", String(run), "--wait");

    const { page } = await openTab(browser);
    await page.goto(`${coordinator.url}/#/runs/${run}`);
    await page.getByLabel("Token").fill("secret");
    await page.keyboard.press("Enter");
    const stop = page.getByRole("button", { name: "Stop", exact: true });
    await stop.click();
    await page.getByRole("button", { name: "Stop for good" }).click();
    await stop.waitFor({ state: "detached" });
    assert.equal((await coordinator.command("status", String(next_stage))).state, "stopped");
  });
});
