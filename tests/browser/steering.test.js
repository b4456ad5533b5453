// No slip of a finger does something final, and nothing that was typed is lost.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { Coordinator, LAPTOP, PHONE, holdNextRequest, launchChromium, openTab } from "./support.js";

let browser, coordinator;

before(async () => {
  [browser, coordinator] = await Promise.all([launchChromium(), Coordinator.start()]);
});
after(() => Promise.all([browser.close(), coordinator.close()]));

const button = (page, name) => page.getByRole("button", { name, exact: true });
const editor = (page) => page.getByRole("textbox", { name: "Spec" });
const stateIs = (page, state) => page.locator(`.run .badge.${state}`).waitFor();
const stateOf = async (run) => (await coordinator.command("status", String(run))).state;
const countRuns = async () => (await coordinator.command("status")).runs.length;

async function visit(t, path, options = LAPTOP) {
  const { page, problems } = await openTab(browser, { ...options, ...(await coordinator.signedIn()) });
  t.after(async () => {
    await page.context().close();
    const unexpected = problems.filter((problem) => !problem.startsWith("Failed to load resource: net::"));
    assert.deepEqual(unexpected, []);
  });
  await page.goto(`${coordinator.url}/#/${path}`);
  return page;
}

async function visitNewRun(t, options) {
  const { run } = await coordinator.command("submit", "--games", "1000000", "--nodes", "10");
  const page = await visit(t, `runs/${run}`, options);
  await stateIs(page, "queued");
  return { run, page };
}

async function centreOf(control) {
  const { x, y, width, height } = await control.boundingBox();
  return [x + width / 2, y + height / 2];
}

test("however slow a second tap is, it finds the button of the first", async (t) => {
  for (const screen of [PHONE, LAPTOP]) {
    const { run, page } = await visitNewRun(t, screen);
    const labelAt = (spot) => page.evaluate(([x, y]) => document.elementFromPoint(x, y).textContent, spot);

    const pause = await centreOf(button(page, "Pause"));
    await page.mouse.dblclick(...pause);
    await stateIs(page, "paused");
    assert.equal(await labelAt(pause), "Pause");
    await page.mouse.click(...pause);

    const stop = await centreOf(button(page, "Stop"));
    await page.mouse.dblclick(...stop);
    await button(page, "Stop for good").waitFor();
    assert.equal(await labelAt(stop), "Stop");
    assert.equal(await stateOf(run), "paused");
    await button(page, "Stop for good").click();
    await stateIs(page, "stopped");
  }
});

test("Pause shows that it is waiting for a frozen coordinator", async (t) => {
  const { page } = await visitNewRun(t);
  coordinator.service.child.kill("SIGSTOP");
  try {
    await button(page, "Pause").click();
    await page.getByRole("status").getByText("Pausing…").waitFor();
    assert.equal(await button(page, "Stop").getAttribute("aria-disabled"), "true");
    await page.getByRole("status").getByText("Waiting for the coordinator").waitFor();
  } finally {
    coordinator.service.child.kill("SIGCONT");
  }
  await stateIs(page, "paused");
  for (const text of ["Pausing…", "Waiting for the"]) await page.getByText(text).waitFor({ state: "hidden" });
});

test("errors from a coordinator that is down go when it is back", async (t) => {
  const { page } = await visitNewRun(t);
  const form = await visit(t, "submit");
  await editor(form).waitFor();
  await coordinator.crash();
  await button(page, "Pause").click();
  await button(form, "Submit").click();
  const errors = [page, form].map((tab) => tab.getByRole("alert").getByText("does not answer"));
  for (const error of errors) await error.waitFor();
  await coordinator.revive();
  for (const error of errors) await error.waitFor({ state: "hidden" });
  await stateIs(page, "queued");
});

test("a typed spec outlives a reload, and each tab keeps its own", async (t) => {
  const page = await visit(t, "submit");
  await editor(page).fill('name = "first"');
  const other = await page.context().newPage();
  await other.goto(page.url());
  assert.equal(await editor(other).inputValue(), 'name = "first"');
  await editor(other).fill('name = "second"');
  for (const tab of [page, other]) await tab.reload();
  assert.equal(await editor(page).inputValue(), 'name = "first"');
  assert.equal(await editor(other).inputValue(), 'name = "second"');
});

test("a spec makes one run, even if its answer is lost and it is sent again after a reload", async (t) => {
  const page = await visit(t, "submit");
  const runs = await countRuns();
  const loseAnswer = (route) => route.fetch().then(() => route.abort());
  await page.route("**/api/runs", loseAnswer, { times: 1 });
  await button(page, "Submit").click();
  await page.getByRole("alert").getByText("does not answer").waitFor();
  await page.reload();

  const submission = await holdNextRequest(page, "**/api/runs");
  await button(page, "Submit").dblclick();
  await page.getByText("Submitting…").waitFor();
  const release = await submission.arrived;
  await release();
  await stateIs(page, "queued");
  assert.equal(await countRuns(), runs + 1);
});

test("an empty spec is submitted only once that is confirmed", async (t) => {
  const page = await visit(t, "submit");
  const runs = await countRuns();
  await editor(page).fill("\n# nothing yet\n");
  await button(page, "Submit").dblclick();
  await page.getByText("The spec is empty").waitFor();
  assert.equal(await countRuns(), runs);
  await button(page, "Start the default tune").click();
  await stateIs(page, "queued");
});
