// Picks the page that the address names, and keeps it up to date.
import { asRefusal, currentToken, requestJson, setToken, takeTokenFromAddress } from "./api.js";
import { branchPage } from "./branch.js";
import { find, html, show } from "./dom.js";
import { guardAgainstDoubleTaps } from "./double-tap.js";
import { sentence } from "./format.js";
import { runPage } from "./live-run.js";
import { openPoolsPage, poolPage } from "./pools.js";
import { cancelOnEscape, drawKeepingFocus } from "./prompts.js";
import { queuePage } from "./queue.js";
import { signInDrawer } from "./sign-in.js";
import { submitPage } from "./submit.js";
import { empty } from "./widgets.js";
import { workersPage } from "./workers.js";

const POLL_MS = 2000;
/** After this long without an answer, the page says that it is waiting. */
const SLOW_MS = 5000;

const main = find("main", HTMLElement);
const signOut = find("#sign-out", HTMLButtonElement);

/** @type {import("./types").App} */
const app = {
  role: undefined,
  user: null,
  wasSignedOut: false,
  reconnections: 0,
  draw,
  refresh,
  askForToken: () => setAsking(true),
  newRun: undefined,
  openNewRun(submitted) {
    app.newRun = submitted;
    location.hash = `#/runs/${submitted.run}`;
  },
};
const drawSignIn = signInDrawer(app, () => setAsking(false));

takeTokenFromAddress();
let page = route();
let isAsking = false;
/** @type {import("./api.js").Refusal | undefined} */
let failure;
let isSlow = false;
let latestRefresh = 0;
let timer = 0;

function route() {
  const run = /^#\/runs\/(\d{1,15})$/.exec(location.hash)?.[1];
  if (run) return runPage(app, run);
  const pool = /^#\/pools\/(\d{1,15})$/.exec(location.hash)?.[1];
  if (pool) return poolPage(pool);
  if (location.hash === "#/pools") return openPoolsPage();
  if (location.hash === "#/workers") return workersPage();
  if (location.hash === "#/test") return branchPage(app);
  if (location.hash === "#/submit") return submitPage(app);
  return queuePage(app);
}

/** @param {boolean} wanted */
function setAsking(wanted) {
  isAsking = wanted;
  draw();
  if (!wanted) refresh();
}

async function refresh() {
  const thisRefresh = ++latestRefresh;
  clearTimeout(timer);
  timer = setTimeout(noteSlowness, SLOW_MS);
  const outcome = await load().then(() => undefined, asRefusal);
  if (thisRefresh !== latestRefresh) return;
  clearTimeout(timer);
  if ((failure || isSlow) && !outcome) app.reconnections += 1;
  failure = outcome;
  isSlow = false;
  // A hidden tab costs the coordinator nothing, and a missing run is not asked for again.
  if (!document.hidden && failure?.status !== 404) timer = setTimeout(refresh, POLL_MS);
  draw();
}

function noteSlowness() {
  isSlow = true;
  draw();
}

async function load() {
  // After a failure the coordinator may have been started with other rules.
  if (!app.role || failure || !page.load) await checkAccess();
  try {
    if (app.role) await page.load?.();
  } catch (error) {
    if (asRefusal(error).status !== 401) throw error;
    await checkAccess();
  }
}

async function checkAccess() {
  const token = currentToken();
  const { role, user } = await requestJson("access");
  const hasSignedInSince = token !== currentToken();
  if (hasSignedInSince) return;
  Object.assign(app, { role, user });
  if (token && !role) {
    setToken(null);
    app.wasSignedOut = true;
  }
}

/** The address of the link at the top that the page belongs to. */
function section() {
  return ["#/pools", "#/workers"].find((address) => location.hash.startsWith(address)) ?? "#/";
}

function content() {
  if (app.role === null || isAsking) return drawSignIn();
  if (failure?.status === 404) {
    const missing = section() === "#/pools" ? "pool" : "run";
    return empty(`There is no such ${missing}. `, html("a", { href: "#/" }, "See all runs"));
  }
  return page.view() ?? empty(failure ? "Nothing could be loaded yet." : "Loading…");
}

/** What is wrong with the connection, if anything. */
function connectionTrouble() {
  if (!failure || failure.status === 404) return isSlow && "Waiting for the coordinator…";
  const advice = failure.status === 0 ? " If the tune has ended, “opposition coordinator” serves its result." : "";
  return `Disconnected, and trying again. ${sentence(failure.message)}${advice}`;
}

function draw() {
  const trouble = connectionTrouble();
  document.title = `${page.title()} · opposition`;
  document.body.classList.toggle("stale", Boolean(trouble));
  show(find("#connection", HTMLElement), trouble);
  signOut.hidden = currentToken() === null;
  show(find("#who", HTMLElement), !signOut.hidden && app.role && (app.user ? `${app.user} (${app.role})` : app.role));
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === section() ? "page" : null;
  }
  drawKeepingFocus(main, () => show(main, content()));
}

addEventListener("hashchange", () => {
  if (takeTokenFromAddress()) Object.assign(app, { role: undefined, wasSignedOut: false });
  page = route();
  isAsking = false;
  if (failure?.status === 404) failure = undefined;
  draw();
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("keydown", cancelOnEscape);
signOut.addEventListener("click", () => {
  setToken(null);
  location.reload();
});
guardAgainstDoubleTaps();
refresh();
