// The queue and a report as a team has them: over TLS, from a PostgreSQL server, and in another browser.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
// Playwright drives only its own build of Firefox.
import { launch } from "puppeteer-core";
import { makeRepository } from "./repository.js";
import { Coordinator, LAPTOP, PATIENCE_MS, onThePath } from "./support.js";

const PROJECT = `name = "pawnbroker"
[stage.short]
nodes = 1000
sprt = [0, 200]`;
const BRANCHES = [
  { name: "main", subject: "Begin", bench: 1, filter: "s/^go nodes.*/go depth 1/" },
  { name: "deeper", subject: "Search deeper", bench: 2 },
];

function databaseUrl() {
  const { PGUSER, PGPASSWORD, PGPORT } = process.env;
  if (!PGPORT) throw new Error("this test needs a new PostgreSQL server; run it under pg_virtualenv");
  return `postgres://${PGUSER}:${PGPASSWORD}@localhost:${PGPORT}/postgres`;
}

describe("a team's pages in Firefox", () => {
  let browser, coordinator, page;
  const problems = [];
  const click = (element, text) => page.locator(`${element}::-p-text(${text})`).click();
  const textOf = async (selector) => (await page.waitForSelector(selector)).evaluate((found) => found.innerText);

  before(async () => {
    coordinator = new Coordinator(["--token", randomUUID()]);
    // On loopback alone there is no TLS.
    coordinator.addresses.http = "0.0.0.0:0";
    // A user accepts the coordinator's own certificate once.
    const firefox = { browser: "firefox", executablePath: onThePath("firefox"), acceptInsecureCerts: true };
    [browser] = await Promise.all([
      launch({ ...firefox, defaultViewport: LAPTOP.viewport }),
      coordinator.revive(["--database-url", databaseUrl()]),
    ]);
    const repository = join(coordinator.folder, "repository");
    makeRepository(repository, PROJECT, BRANCHES);
    await coordinator.command("project", "add", join(repository, "opposition.toml"));
    coordinator.addWorker("worker", ["--allow-engines"]);
    const { token } = await coordinator.command("token", "create", "--role", "author", "--user", "ann");
    page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => problems.push(error.message));
    await page.goto(`https://127.0.0.1:${new URL(coordinator.url).port}/#token=${token}`);
  });
  afterEach(() => assert.deepEqual(problems.splice(0), []));
  after(() => Promise.all([browser?.close(), coordinator?.close()]));

  it("queues a branch, and follows it to its verdict", async () => {
    await click("a", "Test a branch");
    await page.waitForSelector("option[value=deeper]");
    await page.select("select:has(option[value=deeper])", "deeper");
    await click("button", "Test against main");
    await page.waitForSelector(".run .badge.passed");

    await click("a", "Runs");
    await page.waitForSelector("#runs");
    assert.match(await textOf("#runs tbody tr"), /deeper.*Search deeper.*ann.*passed.*LLR/s);
    await click("button", "Failed");
    await page.waitForSelector("#runs tbody tr", { hidden: true });
    await page.reload();
    await page.waitForSelector("button[aria-pressed=true]::-p-text(Failed)");
  });

  it("draws a tune's report", async () => {
    const run = await coordinator.submitSpec('name = "pieces"\ngames = 200\nverify = 20\nplay = { nodes = 30 }');
    await coordinator.command("status", run, "--wait");
    const report = join(coordinator.folder, "report.html");
    await coordinator.command("report", run, "--out", report);
    await page.goto(pathToFileURL(report).href);
    assert.equal(await textOf("h1"), "pieces");
    const { width, height } = await (await page.waitForSelector(".parameters svg")).boundingBox();
    assert.ok(width > 50 && height > 10, `${width} by ${height}`);
  });
});
