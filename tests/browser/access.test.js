// Who may read and steer through the pages.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after, before, describe, it } from "node:test";
import { Coordinator, launchChromium, openTab } from "./support.js";

const READS = ["queue", "runs", "runs/1", "runs/1/logs", "runs/1/report", "pools", "workers"];
const WRITES = {
  runs: { key: 1, spec: "" },
  "runs/1/steer": { action: "stop" },
  "runs/1/edit": { priority: 1 },
  "runs/1/rerun": { key: 2 },
};

describe("access", () => {
  let browser, coordinator;

  const states = async () => (await coordinator.command("status")).runs.map(({ state }) => state);

  /** The distinct statuses of all reads, and of all writes. */
  async function statuses(headers) {
    const send = async (path, options) => (await fetch(`${coordinator.url}/api/${path}`, options)).status;
    const post = { method: "POST", headers: { ...headers, "Content-Type": "application/json" } };
    const reads = READS.map((path) => send(path, { headers }));
    const writes = Object.entries(WRITES).map(([path, body]) => send(path, { ...post, body: JSON.stringify(body) }));
    return [[...new Set(await Promise.all(reads))], [...new Set(await Promise.all(writes))]];
  }

  before(async () => {
    coordinator = await Coordinator.start();
    browser = await launchChromium();
    await coordinator.command("submit");
  });
  after(() => Promise.all([browser?.close(), coordinator?.close()]));

  it("forbids inline scripts, other hosts and framing", async () => {
    const policy = (await fetch(coordinator.url)).headers.get("Content-Security-Policy");
    assert.match(policy, /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
    assert.doesNotMatch(policy, /unsafe|\*/);
  });

  it("lets in the reader of the printed address, in every tab, until the coordinator ends", async () => {
    const { page, problems } = await openTab(browser);
    await page.goto(coordinator.url);
    await page.getByText("This coordinator needs a token").waitFor();
    assert.deepEqual(await statuses({}), [[401], [401]]);

    const requested = [];
    page.on("request", (request) => requested.push(request.url().split("#")[0]));
    await page.goto(coordinator.addresses.pages);
    await page.locator("#runs").waitFor();
    assert.equal(page.url(), `${coordinator.url}/`);
    const other = await page.context().newPage();
    await other.goto(`${coordinator.url}/#/runs/1`);
    await other.getByRole("button", { name: "Pause" }).waitFor();
    assert.deepEqual([requested.filter((url) => /opp_/.test(url)), problems], [[], []]);
    await other.close();

    await coordinator.crash();
    await coordinator.revive();
    await page.getByText("has ended with a restart").waitFor();
    const [withToken] = readFileSync(new URL(coordinator.addresses.pages), "utf8").match(/http:[^"]+/);
    await page.goto(withToken);
    await page.locator("#runs").waitFor();
    await page.context().close();
  });

  it("lets anyone read open pages, but under no foreign name that resolves to loopback", async () => {
    await coordinator.crash();
    await coordinator.revive(["--open-pages"]);
    assert.deepEqual(await statuses({}), [[200], [403]]);
    const { page } = await openTab(browser);
    const visit = async (name, path) => (await page.goto(coordinator.url.replace("127.0.0.1", name) + path)).status();
    // Chromium resolves every name under `localhost` to loopback, as a rebinding site does with its own.
    assert.equal(await visit("other.localhost", "/api/runs"), 403);
    assert.equal(await visit("other.localhost", "/"), 403);
    assert.equal(await visit("localhost", "/api/runs"), 200);
    await page.close();
  });

  it("refuses a page of another origin", async (t) => {
    const site = createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
    t.after(() => site.close());
    await once(site, "listening");
    const origin = `http://127.0.0.1:${site.address().port}`;
    assert.deepEqual(await statuses({ Origin: origin }), [[403], [403]]);

    const { page } = await openTab(browser);
    await page.goto(origin);
    const outcomes = await page.evaluate(async (api) => {
      const stop = { method: "POST", headers: { "Content-Type": "application/json" }, body: '{"action": "stop"}' };
      await fetch(`${api}/runs/1/steer`, { ...stop, mode: "no-cors" }).catch(() => {});
      const attempts = await Promise.allSettled([fetch(`${api}/runs`), fetch(`${api}/runs/1/steer`, stop)]);
      return attempts.map(({ status }) => status);
    }, `${coordinator.url}/api`);
    assert.deepEqual(outcomes, ["rejected", "rejected"]);
    assert.deepEqual(await states(), ["queued"]);
    await page.close();
  });

  describe("with tokens", () => {
    const tokens = {};
    const bearing = (token) => ({ Authorization: `Bearer ${token}` });

    before(async () => {
      for (const role of ["worker", "reader", "admin"]) {
        tokens[role] = await coordinator.command("token", "create", "--role", role);
      }
      await coordinator.crash();
      coordinator.options.push("--token", "the owner's");
      await coordinator.revive();
    });

    it("gives each role its own rights, and the probes to all", async () => {
      assert.deepEqual(await statuses({}), [[401], [401]]);
      assert.deepEqual(await statuses(bearing("wrong")), [[401], [401]]);
      assert.deepEqual(await statuses(bearing(tokens.worker.token)), [[403], [403]]);
      assert.deepEqual(await statuses(bearing(tokens.reader.token)), [[200], [403]]);
      assert.deepEqual(await states(), ["queued"]);
      for (const probe of ["healthz", "readyz", "metrics"]) assert.ok((await fetch(`${coordinator.url}/${probe}`)).ok);
    });

    it("lets only those with a token use the board", async () => {
      const { page } = await openTab(browser);
      await page.goto(`${coordinator.url}/board/`);
      await page.getByText("This coordinator needs a token").waitFor();
      await page.getByRole("link", { name: "Runs" }).click();
      await page.getByLabel("Token").fill(tokens.reader.token);
      await page.keyboard.press("Enter");
      await page.locator("#runs").waitFor();
      await page.goto(`${coordinator.url}/board/`);
      await page.getByText("Your move").waitFor();
      await page.close();
    });

    it("asks for a token to read, for an admin's to steer, and again once that is revoked", async () => {
      const { page, problems } = await openTab(browser);
      const signIn = async (token) => {
        await page.getByLabel("Token").fill(token);
        await page.keyboard.press("Enter");
      };
      await page.goto(`${coordinator.url}/#/runs/1`);
      await signIn("wröng ☃");
      await page.getByText("not a valid token").waitFor();
      await signIn(` ${tokens.reader.token} `);
      await page.getByRole("button", { name: "Pause" }).click();
      await page.getByText("need an author's or an admin's token").waitFor();
      await signIn(tokens.reader.token);
      await page.getByRole("alert").getByText("That is a reader's token").waitFor();
      await signIn(tokens.admin.token);
      await page.getByRole("button", { name: "Pause" }).click();
      await page.locator(".badge.paused").waitFor();
      assert.deepEqual([await states(), problems], [["paused"], []]);

      await coordinator.command("token", "revoke", String(tokens.admin.id));
      await page.getByRole("alert").getByText("its token has been revoked").waitFor();
      assert.ok(await page.getByRole("button", { name: "Sign out" }).isHidden());
    });
  });
});
