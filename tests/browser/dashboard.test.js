// One real tune and one real test, followed in the pages from submission to report.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { Coordinator, launchChromium, openTab } from "./support.js";

const NAME = "<script>alert(1)</script>";
const WORKER = "<img src=x onerror=alert(2)>";
const TUNE = `name = "${NAME}"
games = 400
verify = 40
[play]
nodes = 40
[parameters]
knight = { start = 100, min = 100, max = 900 }
bishop = { start = 100, min = 100, max = 900 }
queen = { start = 300, min = 100, max = 1500 }
tempo = { start = 10, min = 0, max = 30 }`;
const SPRT = `sprt = [0, 100]
games = 400
[play]
nodes = 40
[engine]
eval = "classical"
[opponent]
options = { queen = 50, rook = 50 }`;
const FORMATS = { Plain: "values", JSON: "json", CSV: "csv", OpenBench: "openbench", fishtest: "fishtest", UCI: "uci" };

describe("the dashboard", () => {
  let browser, coordinator, page, problems;
  const requests = [];

  const button = (name) => page.getByRole("button", { name, exact: true });
  const card = (name, tab = page) => tab.getByRole("region", { name, exact: true });
  const stateIs = (state) => page.locator(".run .badge", { hasText: state }).waitFor();
  const listedNames = (tab = page) => tab.locator(".parameters tbody button").allTextContents();

  async function submit(spec) {
    await page.goto(`${coordinator.url}/#/submit`);
    await page.getByRole("textbox", { name: "Spec" }).fill(spec);
    await button("Submit").click();
  }

  /** Chromium itself logs each failed request. This takes those that a step has brought about on purpose. */
  function expectLogged(pattern) {
    assert.notEqual(problems.length, 0);
    for (const problem of problems.splice(0)) assert.match(problem, pattern);
  }

  before(async () => {
    coordinator = await Coordinator.start();
    browser = await launchChromium();
    const permissions = ["clipboard-read", "clipboard-write"];
    ({ page, problems } = await openTab(browser, { permissions, ...(await coordinator.signedIn()) }));
    page.on("request", (request) => requests.push(request.url()));
  });
  afterEach(() => assert.deepEqual(problems.splice(0), []));
  after(() => Promise.all([browser?.close(), coordinator?.close()]));

  it("says when there is nothing to show", async () => {
    await page.goto(coordinator.url);
    await page.getByText("No runs yet").waitFor();
    await page.getByRole("link", { name: "Workers" }).click();
    await page.getByText("No worker has joined").waitFor();
    await page.goto(`${coordinator.url}/#/runs/9`);
    await page.getByText("There is no such run").waitFor();
    expectLogged(/status of 404/);
  });

  it("names the line of a spec that it refuses, and keeps the text", async () => {
    const spec = `games = 100\n[engine]\ncommand = "./my-engine"`;
    await submit(spec);
    await page.getByRole("alert").getByText("Line 3: `command` is not allowed here").waitFor();
    assert.equal(await page.getByRole("textbox").inputValue(), spec);
    expectLogged(/status of 400/);
  });

  it("submits, pauses and resumes a tune", async () => {
    await submit(TUNE);
    await stateIs("queued");
    assert.equal(await page.textContent("h1"), NAME);
    assert.equal(await page.title(), `${NAME} · opposition`);
    await button("Pause").click();
    await stateIs("paused");
    assert.equal((await coordinator.command("status", "1")).state, "paused");
    await button("Resume").click();
    await stateIs("queued");
  });

  it("follows the tune through a crash of the coordinator, and keeps what was typed", async () => {
    await page.getByRole("searchbox").fill("kn");
    const worker = coordinator.addWorker(WORKER);
    // The worker is held at once, so that the tune cannot end before the crash.
    let status;
    do status = await coordinator.command("status", "1");
    while (status.games === 0);
    worker.child.kill("SIGSTOP");
    await page.getByText(/^[1-9]\d* of 400 games/).waitFor();

    await coordinator.crash();
    await page.getByRole("status").getByText("Disconnected").waitFor();
    assert.equal(await page.textContent("h1"), NAME);
    await coordinator.revive();
    await page.getByText("Disconnected").waitFor({ state: "hidden" });
    expectLogged(/^Failed to load resource: net::ERR_(CONNECTION_|EMPTY_RESPONSE)/);

    worker.child.kill("SIGCONT");
    await stateIs("finished");
    assert.deepEqual(await listedNames(), ["knight"]);
    assert.ok(await page.getByRole("searchbox").evaluate((field) => field === document.activeElement));
    await page.getByRole("searchbox").fill("");
  });

  it("shows the figures that the commands print", async () => {
    const { verification, verifications, parameters } = await coordinator.command("status", "1");
    const answer = await card("Did it gain?").locator(".answer").textContent();
    const shown = answer.replaceAll("−", "-").match(/-?[\d.]+/g) ?? [];
    for (const [place, key] of ["elo", "low", "high"].entries())
      assert.ok(Math.abs(parseFloat(shown[place]) - verification.strength[key]) <= 0.5, answer);
    const counts = await card(`Verification at ${verifications[0].limit}`)
      .locator(".outcome > :last-child")
      .allTextContents();
    assert.deepEqual(counts.map(Number), verification.pentanomial);

    const rank = ({ importance, value, start, min, max }) =>
      importance === null ? Math.abs(value - start) / (max - min) : 1 + importance;
    const ranked = parameters.toSorted((one, other) => rank(other) - rank(one));
    assert.deepEqual(
      await listedNames(),
      ranked.map(({ name }) => name),
    );
    const values = await page.locator(".parameters td.strong").allTextContents();
    assert.deepEqual(
      values.map(Number),
      ranked.map(({ value }) => value),
    );

    const query = "select count(*), avg((efficiency > 0.5)::int) from population where origin = 'opposite'";
    const [[opposites, won]] = (await coordinator.command("sql", query)).rows;
    const said = await card("Opposites").textContent();
    assert.ok(said.includes(`How ${opposites} mirrored`) && said.includes(`won ${(100 * won).toFixed(0)}%`), said);
    assert.ok((await card("History archive").locator("tbody tr").count()) > 0);
  });

  it("sorts and enlarges parameters by keyboard", async () => {
    await button("Name").press("Enter");
    assert.deepEqual(await listedNames(), ["bishop", "knight", "queen", "tempo"]);
    await page.keyboard.press("Enter");
    assert.deepEqual(await listedNames(), ["tempo", "queen", "knight", "bishop"]);
    await button("Importance").press("Tab");
    await page.keyboard.press("ArrowDown");
    const trace = await card("queen").locator("polyline").getAttribute("points");
    assert.equal(trace.split(" ").length, 1 + 400 / 50, "the start and each generation");
  });

  it("offers the values as `export` prints them", async () => {
    for (const [title, format] of Object.entries(FORMATS)) {
      await button(title).click();
      const { text } = await coordinator.command("export", "1", "--format", format);
      assert.equal(await page.textContent("#values"), text);
    }
    await button("Copy").click();
    await button("Copied").waitFor();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), await page.textContent("#values"));
  });

  it("writes reports that show the same, and load nothing", async () => {
    const [saved, written] = ["saved.html", "written.html"].map((name) => join(coordinator.folder, name));
    const [download] = await Promise.all([page.waitForEvent("download"), button("Save report").click()]);
    await download.saveAs(saved);
    await coordinator.command("report", "1", "--out", written);

    const { page: report, problems } = await openTab(browser, { offline: true });
    const loaded = [];
    report.on("request", (request) => request.url().startsWith("data:") || loaded.push(request.url()));
    const addresses = [saved, written].map((file) => pathToFileURL(file).href);
    for (const address of addresses) {
      await report.goto(address);
      assert.equal(await report.textContent("h1"), NAME);
      assert.equal(await card("Did it gain?", report).textContent(), await card("Did it gain?").textContent());
      await report.getByRole("searchbox").fill("QUE");
      assert.deepEqual(await listedNames(report), ["queen"]);
    }
    assert.deepEqual([loaded, problems], [addresses, []]);
    await report.close();
  });

  it("follows an SPRT to its verdict", async () => {
    await submit(SPRT);
    await page.locator("#run-2 .badge", { hasText: "finished" }).waitFor();
    const { llr, verdict, pentanomial } = await coordinator.command("status", "2");
    assert.equal(verdict, "H1");
    const decision = await card("SPRT from 0 to 100 normalised Elo").textContent();
    assert.ok(decision.includes(`PassedLLR +${llr.toFixed(2)} (−2.94, +2.94)`), decision);
    const counts = await card("Pentanomial").locator(".outcome > :last-child").allTextContents();
    assert.deepEqual(counts.map(Number), pentanomial);
    const trace = await card("Log-likelihood ratio").locator("polyline").getAttribute("points");
    const pairs = pentanomial.reduce((sum, count) => sum + count);
    assert.equal(trace.split(" ").length, 1 + pairs, "the start and each pair");
  });

  it("links a run to its games on the board", async () => {
    const address = await page.getByRole("link", { name: "Games" }).evaluate((link) => link.href);
    assert.equal(address, `${coordinator.url}/board/?run=2`);
    assert.ok((await fetch(address)).ok);
  });

  it("lists runs and workers by their names as typed", async () => {
    await page.getByRole("link", { name: "Workers" }).click();
    assert.match(await page.getByRole("row", { name: WORKER }).textContent(), /100%/);
    await page.getByRole("link", { name: "Runs" }).click();
    assert.match(
      await page.getByRole("row", { name: NAME }).textContent(),
      /100% of its budget.*\[.+,.+\].*(passed|failed|undecided)/,
    );
  });

  it("fits a phone, follows the colour scheme, and has asked no other host", async () => {
    await page.setViewportSize({ width: 360, height: 640 });
    for (const [path, id] of [
      ["runs/1", "run-1"],
      ["runs/2", "run-2"],
      ["", "runs"],
      ["workers", "workers"],
      ["submit", "submit"],
    ]) {
      await page.goto(`${coordinator.url}/#/${path}`);
      await page.locator(`#${id}`).waitFor();
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, id);
    }
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    assert.notEqual(await background(), light);
    assert.deepEqual(new Set(requests.map((url) => new URL(url).origin)), new Set([coordinator.url]));
  });
});
