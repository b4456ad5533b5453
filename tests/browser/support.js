// A real Chromium and real `opposition` processes, for the tests in this folder.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

const PATIENCE_MS = 60_000;
const QUIET_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
// The caller's own settings could send a test's commands to a real coordinator or database.
const ENVIRONMENT = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("OPPOSITION_")));

function binary() {
  const path = process.env.OPPOSITION_BIN;
  if (!path) throw new Error("set OPPOSITION_BIN to a built opposition");
  return path;
}

export function launchChromium() {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = candidates.find((path) => existsSync(path));
  if (!executablePath) throw new Error("chromium is not on the PATH; install it");
  return chromium.launch({ executablePath, args: QUIET_FLAGS });
}

/**
 * A tab with storage of its own. `problems` collects console errors, uncaught exceptions and dialogs.
 * `options` are those of Playwright's `newContext`, such as `viewport` and `hasTouch`.
 */
export async function openTab(browser, options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  const problems = [];
  page.on("console", (message) => {
    if (message.type() === "error") problems.push(message.text());
  });
  page.on("pageerror", (error) => problems.push(error.stack ?? error.message));
  page.on("dialog", (dialog) => {
    problems.push(`a dialog opened: ${dialog.message()}`);
    return dialog.dismiss();
  });
  return { page, problems };
}

/** A long-lived `opposition`, which ends with the tests at the latest. */
export class Service {
  constructor(args) {
    this.child = spawn(binary(), args, { env: ENVIRONMENT, stdio: ["ignore", "pipe", "pipe"] });
    this.log = "";
    this.child.stderr.on("data", (text) => (this.log += text));
    const kill = () => this.child.kill("SIGKILL");
    process.once("exit", kill);
    this.ended = once(this.child, "close").then(() => process.off("exit", kill));
  }

  /** The object that a command started with `--json` prints. */
  async output() {
    for await (const line of createInterface({ input: this.child.stdout })) return JSON.parse(line);
    await this.ended;
    throw new Error(`opposition ended without output:\n${this.log}`);
  }

  async kill() {
    this.child.kill("SIGKILL");
    await this.ended;
  }
}

/** A coordinator on free loopback ports, with an embedded database in a temporary folder. */
export class Coordinator {
  folder = mkdtempSync(join(tmpdir(), "opposition-"));
  addresses = { listen: "127.0.0.1:0", http: "127.0.0.1:0" };
  #workers = [];
  options = [];

  /** `options` go to the coordinator, its workers and its commands alike, such as `["--token", "secret"]`. */
  static async start(options = []) {
    const coordinator = new Coordinator();
    coordinator.options = ["--json", "--data-dir", coordinator.folder, ...options];
    await coordinator.revive();
    return coordinator;
  }

  /** Where the pages are, without a last slash. */
  get url() {
    return `http://${this.addresses.http}`;
  }

  crash() {
    return this.service.kill();
  }

  /** Starts it again, on the same ports and folder. */
  async revive() {
    const { listen, http } = this.addresses;
    this.service = new Service(["coordinator", "--listen", listen, "--http", http, ...this.options]);
    this.addresses = await this.service.output();
  }

  /** Adds a worker with one thread. */
  addWorker(name = "worker", options = []) {
    const own = ["--threads", "1", "--normal-priority", "--name", name, ...options];
    const worker = new Service(["worker", ...own, ...this.#remote()]);
    this.#workers.push(worker);
    return worker;
  }

  /** Sends it a command, such as `("status", "1")`, and returns the command's JSON. */
  async command(...args) {
    const options = { env: ENVIRONMENT, maxBuffer: Infinity };
    const { stdout } = await promisify(execFile)(binary(), [...args, ...this.#remote()], options);
    return JSON.parse(stdout);
  }

  async close() {
    await Promise.all([this.service, ...this.#workers].map((service) => service.kill()));
    rmSync(this.folder, { recursive: true, force: true });
  }

  #remote() {
    return ["--coordinator", this.addresses.listen, ...this.options];
  }
}
