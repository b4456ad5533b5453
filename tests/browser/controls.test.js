// A run's page does what the commands do, and says what they say.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Coordinator, LAPTOP, launchChromium, openTab } from "./support.js";

let browser, coordinator, page;

before(async () => {
  [browser, coordinator] = await Promise.all([launchChromium(), Coordinator.start()]);
  ({ page } = await openTab(browser, { ...LAPTOP, ...(await coordinator.signedIn()) }));
});
after(() => Promise.all([browser.close(), coordinator.close()]));

const button = (name) => page.getByRole("button", { name, exact: true });
const tile = (name) => page.getByRole("region", { name, exact: true });
const focused = () => page.evaluate(() => document.activeElement.name || document.activeElement.textContent);

async function visitNewTune(...options) {
  const run = String((await coordinator.command("submit", "--games", "1000000", ...options)).run);
  await page.goto(`${coordinator.url}/#/runs/${run}`);
  await page.locator(`#run-${run}`).waitFor();
  return run;
}

test("a question takes the focus, and Escape closes it and gives the focus back", async () => {
  const run = await visitNewTune("--nodes", "10");
  for (const [opener, first] of Object.entries({ Stop: "Cancel", Finish: "Cancel", Rerun: "Cancel", Edit: "name" })) {
    await button(opener).press("Enter");
    assert.equal(await focused(), first);
    await page.keyboard.press("Escape");
    assert.deepEqual([await focused(), await button("Cancel").count()], [opener, 0]);
  }
  await coordinator.command("stop", run);
});

test("an edit changes the name, note and priority, and a refused one keeps what was typed", async () => {
  const run = await visitNewTune("--nodes", "10");
  await button("Edit").click();
  await page.getByLabel("Name", { exact: true }).fill("pawns");
  await page.getByLabel("Priority").fill("-3");
  await page.getByLabel("Note").fill("x".repeat(100_000));
  await button("Save").click();
  await page.getByRole("alert").getByText("a note is one line").waitFor();
  await page.getByLabel("Note").fill("Try <i>again</i>");
  await page.keyboard.press("Enter");
  await tile("Tested").getByText("Try <i>again</i>").waitFor();
  assert.match(await tile("Tested").textContent(), /Priority−3/);
  const { name, note, priority } = await coordinator.command("stop", run);
  assert.deepEqual([name, note, priority], ["pawns", "Try <i>again</i>", -3]);
});

test("the budget of a tune at several limits is called a cost", async () => {
  const run = await visitNewTune("--for", "N=20000");
  assert.match(await page.textContent(".run"), /the cost of 0 of/);
  await coordinator.command("stop", run);
});

test("a mended spec loses its error, and its run's page gives the warnings", async () => {
  await page.goto(`${coordinator.url}/#/submit`);
  const editor = page.getByRole("textbox", { name: "Spec" });
  await editor.fill("gmes = 10");
  await button("Submit").click();
  await page.getByRole("alert").waitFor();
  await editor.fill("games = 400\nwindow = 100\n[play]\nnodes = 10");
  assert.equal(await page.getByRole("alert").count(), 0);
  await button("Submit").click();
  await page.getByRole("alert").getByText("narrow it, or play more games").waitFor();
  await coordinator.command("stop", page.url().split("/").at(-1));
});

test("Finish verifies a tune, which Stop says it would skip, and the result has its caveat", async () => {
  const run = await visitNewTune("--nodes", "10", "--verify", "20");
  assert.match(await tile("Which parameters matter?").textContent(), /Not known yet/);
  await button("Stop").click();
  await page.getByText("Stopping skips the verification").waitFor();
  await button("Finish").click();
  await button("Tune no further").click();
  coordinator.addWorker();
  await page.locator(".run .badge.finished").waitFor();
  assert.equal((await coordinator.command("status", run)).verification.games, 20);
  assert.doesNotMatch(await page.textContent(".run"), /games\/s/);

  // So few games have a caveat only by chance.
  await page.route(`**/api/runs/${run}?*`, async (route) => {
    const json = await (await route.fetch()).json();
    json.progress.caveat = "one side won nearly every game";
    await route.fulfill({ json });
  });
  await tile("Did it gain?").getByText("One side won nearly every game.").waitFor();
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("a speed and a time left go when the coordinator does", async () => {
  await visitNewTune("--nodes", "10");
  const figures = [page.getByText("games/s"), tile("When can I stop?").getByText(/ left$/)];
  for (const figure of figures) await figure.waitFor();
  await coordinator.crash();
  for (const figure of figures) await figure.waitFor({ state: "hidden" });
});
