// A real Chromium and real `opposition` processes, for the tests in this folder.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

export const LAPTOP = { viewport: { width: 1280, height: 800 } };
export const PHONE = { viewport: { width: 390, height: 740 }, hasTouch: true, isMobile: true };

export const PATIENCE_MS = 60_000;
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

/** The built-in engine as a program, which a run takes for an author's own. */
export const UCI_ENGINE = resolve(dirname(binary()), "opposition-engine");

export function onThePath(name) {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  const program = candidates.find((path) => existsSync(path));
  if (!program) throw new Error(`${name} is not on the PATH; install it`);
  return program;
}

export function launchChromium() {
  return chromium.launch({ executablePath: onThePath("chromium"), args: QUIET_FLAGS });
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

/** Makes the next request to a matching address fail, as if the network had lost it. */
export function dropNextRequest(page, address) {
  return page.route(address, (route) => route.abort(), { times: 1 });
}

/** Holds back the next request to a matching address. `arrived` resolves to a function that lets it go on. */
export async function holdNextRequest(page, address) {
  let announce;
  const arrived = new Promise((resolve) => (announce = resolve));
  await page.route(address, (route) => announce(() => route.continue()), { times: 1 });
  return { arrived };
}

/**
 * Clicks twice on the spot where a control is now, whatever is there by the second time.
 * The browser is told that the two are a tenth of a second apart, however busy this machine is.
 */
export async function pressTwice(control, between = async () => {}) {
  await control.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await control.boundingBox();
  const browser = await control.page().context().newCDPSession(control.page());
  const spot = { x: x + width / 2, y: y + height / 2, button: "left", clickCount: 1 };
  const now = Date.now() / 1000;
  const press = async (timestamp) => {
    for (const type of ["mousePressed", "mouseReleased"]) {
      await browser.send("Input.dispatchMouseEvent", { type, timestamp, ...spot });
    }
  };
  await press(now);
  await between();
  await press(now + 0.1);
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

  /** `options` go to the coordinator, its workers and its commands alike, such as `["--token", "secret"]`. */
  constructor(options) {
    this.options = ["--json", "--data-dir", this.folder, ...options];
  }

  static async start(options = []) {
    const coordinator = new Coordinator(options);
    await coordinator.revive();
    return coordinator;
  }

  /** Where the pages are, without a last slash. */
  get url() {
    return `http://${this.addresses.http}`;
  }

  /** Options for `openTab`: a browser that is an admin's, and stays so through restarts. */
  async signedIn() {
    const { token } = await this.command("token", "create", "--role", "admin");
    const localStorage = [{ name: "opposition-token", value: token }];
    return { storageState: { cookies: [], origins: [{ origin: this.url, localStorage }] } };
  }

  crash() {
    return this.service.kill();
  }

  /** Starts it again, on the same ports and folder. */
  async revive(ownOptions = []) {
    const { listen, http } = this.addresses;
    this.service = new Service(["coordinator", "--listen", listen, "--http", http, ...ownOptions, ...this.options]);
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

  /** Submits a spec with the command, which may name files, and returns the run's number. */
  async submitSpec(text) {
    const file = join(this.folder, "spec.toml");
    writeFileSync(file, text);
    return String((await this.command("submit", file)).run);
  }

  async close() {
    await Promise.all([this.service, ...this.#workers].map((service) => service.kill()));
    rmSync(this.folder, { recursive: true, force: true });
  }

  #remote() {
    return ["--coordinator", this.addresses.listen, ...this.options];
  }
}
