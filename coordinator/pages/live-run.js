// A run's live page.
import { asRefusal, request, requestJson } from "./api.js";
import { download, html } from "./dom.js";
import { logsCard } from "./logs.js";
import { isActive, isOver } from "./results.js";
import { runDrawer } from "./run.js";
import { Steering } from "./steering.js";
import { Task } from "./task.js";
import { actionButton, group, warning } from "./widgets.js";

/** @import { App, Logs, Page, RunView } from "./types" */

// Reading a run's detail takes time from its tune, so the page waits this many times as long before it asks again.
const REST_FACTOR = 100;
const LONGEST_REST_MS = 120_000;
/** A browser lets a page write to the clipboard only for a few seconds after a click. */
const COPY_PATIENCE_MS = 3000;

/**
 * The run that the buttons act on: on the page of a stage that has passed, the one that its test has come to.
 * @param {RunView} view
 */
function stageInPlay({ progress, family }) {
  if (progress.state !== "finished" || progress.next_stage === null) return progress;
  return family.find((stage) => stage.run > progress.run && !isOver(stage)) ?? progress;
}

/**
 * @param {App} app
 * @param {string} run
 * @returns {Page}
 */
export function runPage(app, run) {
  /** @type {RunView | undefined} */
  let view;
  let loadsBegun = 0;
  let loadShown = 0;
  let restsUntil = 0;
  let wantsLogs = false;
  /** @type {Logs | undefined} */
  let logs;
  const steering = new Steering(app, run);
  const saving = new Task(app);
  const drawRun = runDrawer(app.draw, latestView);

  async function load() {
    const known = view;
    const asked = performance.now();
    const thisLoad = ++loadsBegun;
    const query = new URLSearchParams(known && { version: known.detail.version });
    // A tune's first values are worth showing at once.
    const isResting = asked < restsUntil && known?.detail.tune?.games.length !== 0;
    if (known && isActive(known.progress) && isResting) query.set("state", known.progress.state);
    const { detail, ...latest } = await requestJson(`runs/${run}?${query}`);
    const latestLogs = wantsLogs ? await requestJson(`runs/${run}/logs`) : undefined;
    if (thisLoad < loadShown) return;
    logs = latestLogs;
    loadShown = thisLoad;
    if (detail) restsUntil = asked + Math.min(LONGEST_REST_MS, REST_FACTOR * (performance.now() - asked));
    if (!view || stageInPlay(latest).state !== stageInPlay(view).state) steering.noteNewState();
    view = { ...latest, detail: detail ?? view?.detail };
  }

  /** The run as it is now, or as it was last seen if the coordinator is away. */
  async function latestView() {
    restsUntil = 0;
    const patience = new Promise((resolve) => setTimeout(resolve, COPY_PATIENCE_MS));
    await Promise.race([load().catch(asRefusal), patience]);
    return view;
  }

  function toggleLogs() {
    wantsLogs = !wantsLogs;
    app.draw();
    return app.refresh();
  }

  function saveReport() {
    return saving.run(async () => download(`run-${run}.html`, await request(`runs/${run}/report`)));
  }

  return {
    title: () => view?.progress.name ?? `Run ${run}`,
    load,
    view() {
      if (!view) return undefined;
      const links = group(
        "buttons",
        view.detail.tune?.is_playable &&
          html("a", { class: "button", href: `board/?play=${run}` }, "Play these values"),
        html("a", { class: "button", href: `board/?run=${run}` }, "Games"),
        html("button", { onclick: toggleLogs, "aria-expanded": String(wantsLogs) }, "Logs"),
        actionButton("Save report", !saving.isBusy && saveReport),
      );
      const unsaved = warning(saving.problem && `The report was not saved: ${saving.problem}.`);
      const { progress, detail } = view;
      const warnings = app.newRun?.run === progress.run ? app.newRun.warnings : [];
      return drawRun(view, {
        buttons: group("buttons", links, steering.buttons(progress, stageInPlay(view))),
        messages: [
          unsaved,
          ...warnings.map(warning),
          ...steering.messages(stageInPlay(view), Boolean(detail.tune?.verify_games)),
        ],
        logs: wantsLogs && logs ? logsCard(logs) : undefined,
      });
    },
  };
}
