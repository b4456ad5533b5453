// Picks the page that the address names, and keeps it up to date.
import { Refusal, explain, hasToken, requestJson, setToken } from "./api.js";
import { find, html, show } from "./dom.js";
import { runPage } from "./live-run.js";
import { runsPage } from "./runs.js";
import { signInDrawer } from "./sign-in.js";
import { submitPage } from "./submit.js";
import { empty } from "./widgets.js";
import { workersPage } from "./workers.js";

const POLL_MS = 2000;

/** @type {import("./types").App} */
const app = { role: undefined, draw, refresh, askForToken: () => setAsking(true) };
const drawSignIn = signInDrawer(app, () => setAsking(false));

let page = route();
let isAsking = false;
/** @type {Refusal | undefined} */
let failure;
let latestRefresh = 0;
let timer = 0;

function route() {
  const run = /^#\/runs\/(\d{1,15})$/.exec(location.hash)?.[1];
  if (run) return runPage(app, run);
  if (location.hash === "#/workers") return workersPage();
  if (location.hash === "#/submit") return submitPage(app);
  return runsPage(app);
}

/** @param {boolean} wanted */
function setAsking(wanted) {
  isAsking = wanted;
  draw();
  if (wanted) find("#sign-in input").focus();
  else refresh();
}

async function refresh() {
  const thisRefresh = ++latestRefresh;
  clearTimeout(timer);
  const outcome = await load();
  if (thisRefresh !== latestRefresh) return;
  failure = outcome;
  // A hidden tab costs the coordinator nothing, and a missing run is not asked for again.
  if (!document.hidden && failure?.status !== 404) timer = setTimeout(refresh, POLL_MS);
  draw();
}

async function load() {
  try {
    // After a failure the token may have been revoked, or the coordinator started with other rules.
    if (!app.role || failure) app.role = (await requestJson("access")).role;
    if (app.role) await page.load();
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.status !== 401) return error;
    app.role = null;
    return undefined;
  }
}

function content() {
  if (app.role === null || isAsking) return drawSignIn();
  if (failure?.status === 404) return empty("There is no such run. ", html("a", { href: "#/" }, "See all runs"));
  return page.view() ?? empty(failure ? "Nothing could be loaded yet." : "Loading…");
}

function draw() {
  const advice = failure?.status === 0 ? " If the tune has ended, “opposition coordinator” serves its result." : "";
  const trouble = failure && failure.status !== 404 && `Disconnected, and trying again. ${explain(failure)}${advice}`;
  document.title = `${page.title()} · opposition`;
  document.body.classList.toggle("stale", Boolean(trouble));
  show(find("#connection"), trouble);
  find("#sign-out").hidden = !hasToken();
  const section = location.hash === "#/workers" ? "#/workers" : "#/";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === section ? "page" : null;
  }
  show(find("main"), content());
}

addEventListener("hashchange", () => {
  [page, isAsking] = [route(), false];
  if (failure?.status === 404) failure = undefined;
  draw();
  find("main").focus({ preventScroll: true });
  scrollTo(0, 0);
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
find("#sign-out").addEventListener("click", () => {
  setToken(null);
  location.reload();
});
refresh();
