import assert from "node:assert/strict";
import { test } from "node:test";
import { Coordinator, launchChromium, openTab } from "./support.js";

test("a coordinator answers its probes", async (t) => {
  const [browser, coordinator] = await Promise.all([launchChromium(), Coordinator.start()]);
  t.after(() => Promise.all([browser.close(), coordinator.close()]));
  const { page } = await openTab(browser);
  await page.goto(`${coordinator.url}/readyz`);
  assert.equal(await page.textContent("body"), "leading\n");
  assert.deepEqual(await coordinator.command("status"), { runs: [] });
});
