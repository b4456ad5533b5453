// A run's live page, with the buttons that steer it.
import { explain, request, requestJson } from "./api.js";
import { html } from "./dom.js";
import { isActive, isOver } from "./results.js";
import { runDrawer } from "./run.js";
import { group, warning } from "./widgets.js";

/** @import { App, Page, Progress, RunView } from "./types" */

// Reading a run's detail takes time from its tune, so the page waits this many times as long before it asks again.
const REST_FACTOR = 100;
const LONGEST_REST_MS = 120_000;

/**
 * @param {App} app
 * @param {string} run
 * @returns {Page}
 */
export function runPage(app, run) {
  /** @type {RunView | undefined} */
  let view;
  let latestLoad = 0;
  let restsUntil = 0;
  let isConfirming = false;
  let problem = "";
  const drawRun = runDrawer(app.draw);

  /** @param {() => Promise<unknown>} action */
  async function attempt(action) {
    [isConfirming, problem] = [false, ""];
    await action().catch((error) => (problem = explain(error)));
    await app.refresh();
  }

  /** @param {string} action */
  function steer(action) {
    return attempt(() => request(`runs/${run}/steer`, { body: { action } }));
  }

  /** @param {boolean} wanted */
  function confirmStop(wanted) {
    isConfirming = wanted;
    app.draw();
  }

  // A plain link could not carry the token.
  async function saveReport() {
    const href = URL.createObjectURL(new Blob([await request(`runs/${run}/report`)], { type: "text/html" }));
    html("a", { href, download: `run-${run}.html` }).click();
    URL.revokeObjectURL(href);
  }

  /**
   * @param {string} label
   * @param {() => unknown} action
   */
  function adminButton(label, action, style = "") {
    return html("button", { class: style, onclick: app.role === "admin" ? action : app.askForToken }, label);
  }

  /** @param {Progress} progress */
  function steering(progress) {
    if (isOver(progress)) return [];
    // Cancel takes the place of Stop, so that a double click stops nothing.
    if (isConfirming) {
      return [
        adminButton("Stop for good", () => steer("stop"), "danger"),
        adminButton("Cancel", () => confirmStop(false)),
      ];
    }
    return [
      isActive(progress) ? adminButton("Pause", () => steer("pause")) : adminButton("Resume", () => steer("resume")),
      adminButton("Stop", () => confirmStop(true)),
    ];
  }

  return {
    title: () => view?.progress.name ?? `Run ${run}`,
    async load() {
      const [known, asked, thisLoad] = [view, performance.now(), ++latestLoad];
      const query = new URLSearchParams(known && { version: known.detail.version });
      if (known && asked < restsUntil) query.set("state", known.progress.state);
      const { progress, detail } = await requestJson(`runs/${run}?${query}`);
      if (thisLoad !== latestLoad) return;
      if (detail) restsUntil = asked + Math.min(LONGEST_REST_MS, REST_FACTOR * (performance.now() - asked));
      view = { progress, detail: detail ?? known?.detail };
    },
    view() {
      if (!view) return undefined;
      const report = html("button", { onclick: () => attempt(saveReport) }, "Save report");
      const games = html("a", { class: "button", href: `board/?run=${run}` }, "Games");
      return drawRun(view, group("buttons", warning(problem), games, report, ...steering(view.progress)));
    },
  };
}
