// Measures the page of a tune with 1,000 parameters. Linux only.
// With a database it times opening the page after a million games, and without one the CPU time of its polls.
// Usage: OPPOSITION_BIN=target/release/opposition node tests/browser/scale.js [URL of an empty PostgreSQL database]
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Coordinator, launchChromium, openTab } from "./support.js";

const PARAMETERS = 1000;
/** Enough for the 100 generations that a run of any length stores. */
const GAMES = 5000;
const SCALE = 1_000_000 / GAMES;
const WATCHED_SECONDS = 30;
const READINGS = 5;

const databaseUrl = process.argv[2];
const coordinator = await Coordinator.start(databaseUrl ? ["--database-url", databaseUrl] : []);
const browser = await launchChromium();
try {
  await tune();
  if (databaseUrl) repeatGames();
  const page = await measureOpening();
  if (!databaseUrl) await measureCost(page);
} finally {
  await Promise.all([browser.close(), coordinator.close()]);
}

/** Tunes the classical evaluator over UCI, behind a script that declares and ignores further options. */
async function tune() {
  const { parameters } = await coordinator.command("params", "--preset", "eval");
  const idle = Array.from({ length: PARAMETERS - parameters.length }, (_, index) => `ignored_parameter_${index}`);
  const [engine, spec] = ["engine.sh", "tune.toml"].map((name) => join(coordinator.folder, name));
  const script = [
    "#!/bin/sh",
    ...idle.map((name) => `echo option name ${name} type spin default 500 min 0 max 1000`),
    `grep --line-buffered -v ignored_ | '${resolve(dirname(process.env.OPPOSITION_BIN), "opposition-engine")}' --tunables`,
  ];
  writeFileSync(engine, script.join("\n"), { mode: 0o755 });
  const lines = [
    `games = ${GAMES}\nverify = 100\nengine = { command = "./engine.sh", options = { Hash = 1, EvalFile = "none" } }`,
    "play = { depth = 1, resign = { moves = 1, score = 80 }, draw = { from_move = 1, moves = 4, score = 999 } }",
    "[parameters]",
    ...parameters.map(({ name, start, min, max }) => `${name} = { start = ${start}, min = ${min}, max = ${max} }`),
    ...idle.map((name) => `${name} = { min = 0, max = 1000 }`),
  ];
  writeFileSync(spec, lines.join("\n"));
  await coordinator.command("submit", spec);
  const worker = coordinator.addWorker("worker", ["--allow-engines"]);
  await coordinator.command("status", "1", "--wait");
  await worker.kill();
}

function repeatGames() {
  const statements = `
    insert into private.pairs
    select run, pair + copy * ${GAMES}, worker, score, first_faults, second_faults, phase, opening, fault, games
    from private.pairs, generate_series(1, ${SCALE - 1}) as copy where phase = 'tune';
    update private.runs set games = games * ${SCALE}, games_total = games_total * ${SCALE};
    update private.answers set games = games * ${SCALE};
    analyze;
    select 2 * count(*) || ' tuning games in the database' from game_pairs where phase = 'tune'`;
  execFileSync("psql", [databaseUrl, "-XAtqc", statements], { stdio: "inherit" });
}

async function measureOpening() {
  const { page, problems } = await openTab(browser, await coordinator.signedIn());
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  await page.goto(`${coordinator.url}/#/runs/1`);
  await page.locator(".parameters").waitFor();
  const figures = await page.evaluate(async () => {
    await new Promise(requestAnimationFrame);
    const entries = ["navigation", "resource"].flatMap((type) => performance.getEntriesByType(type));
    const sum = (key) => entries.reduce((total, entry) => total + entry[key], 0);
    return { ms: Math.round(performance.now()), transferred: sum("transferSize"), unpacked: sum("decodedBodySize") };
  });
  const { metrics } = await tools.send("Performance.getMetrics");
  const pageCpuMs = Math.round(1000 * metrics.find(({ name }) => name === "TaskDuration").value);
  console.log("opening the page:", { ...figures, pageCpuMs, problems });
  return page;
}

async function measureCost(page) {
  const watch = async () => (await cpuMsDuring(() => sleep(1000 * WATCHED_SECONDS))) / WATCHED_SECONDS;
  const open = await watch();
  await page.close();
  console.log("coordinator CPU, ms a second:", { open, closed: await watch() });
  const { token } = await coordinator.command("token", "create", "--role", "reader");
  const readDetail = () => fetch(`${coordinator.url}/api/runs/1`, { headers: { Authorization: `Bearer ${token}` } });
  const readDetails = async () => {
    for (let reading = 0; reading < READINGS; reading++) await (await readDetail()).text();
  };
  console.log("coordinator CPU, ms for one reading of the detail:", (await cpuMsDuring(readDetails)) / READINGS);
}

/** The embedded database runs inside the coordinator, so its time is included. */
async function cpuMsDuring(work) {
  const tasks = `/proc/${coordinator.service.child.pid}/task`;
  const nanoseconds = (task) => parseInt(readFileSync(join(tasks, task, "schedstat"), "utf8"));
  const before = new Map(readdirSync(tasks).map((task) => [task, nanoseconds(task)]));
  await work();
  return readdirSync(tasks).reduce((sum, task) => sum + nanoseconds(task) - (before.get(task) ?? 0), 0) / 1e6;
}
