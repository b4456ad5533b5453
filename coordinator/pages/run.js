// One run, as the live page and the report both show it.
import { html } from "./dom.js";
import { count, duration, sentence, speed, whole } from "./format.js";
import { matchView, selfPlayView } from "./match.js";
import { ROWS_AT_ONCE } from "./parameters.js";
import { partsView } from "./parts.js";
import { describeFaults, isActive, kindOf, shareDone, stateOf } from "./results.js";
import { sharingCard } from "./sharing.js";
import { blockCard, familyCard, testedCard } from "./tested.js";
import { tuneView } from "./tune.js";
import { badge, group, meter, warning } from "./widgets.js";

/** @import { Choices, Reader, RunView } from "./types" */
/** @typedef {{ buttons?: Element, messages?: import("./dom.js").Child[], logs?: Element }} Controls What only a live page has. */

/**
 * Returns a function that draws a run, and remembers what its reader has picked.
 * @param {() => void} redraw
 * @param {Reader["latestView"]} latestView
 */
export function runDrawer(redraw, latestView) {
  /** @type {Choices} */
  const choices = { search: "", rows: ROWS_AT_ONCE, format: "values" };
  const choose = (/** @type {Partial<Choices>} */ change) => {
    Object.assign(choices, change);
    redraw();
  };
  /**
   * @param {RunView} view
   * @param {Controls} controls
   */
  return (view, controls = {}) => {
    const { progress, detail } = view;
    const reader = { choices, choose, latestView };
    const untuned = progress.kind === "data" ? selfPlayView : progress.kind === "parts" ? partsView : matchView;
    const parts = detail.tune ? tuneView(progress, detail.tune, reader) : untuned(progress, detail);
    return html(
      "div",
      { id: `run-${progress.run}`, class: "stack" },
      heading(view, controls),
      ...warnings(view),
      controls.logs,
      familyCard(view, Boolean(controls.buttons)),
      ...parts,
      sharingCard(view, Boolean(controls.buttons)),
      group("split", testedCard(view), blockCard(view, reader)),
    );
  };
}

/**
 * @param {RunView} view
 * @param {Controls} controls
 */
function heading({ progress, detail, situation }, { buttons, messages = [] }) {
  const { run, name, state, optimiser, games, games_total, games_per_second, seconds } = progress;
  const setup = [
    `Run ${run}`,
    optimiser ? `${optimiser} tune of ${detail.players[0]}` : kindOf(progress),
    [...new Set(detail.limits)].join(" against "),
    `seed\u00a0${detail.seed}`,
  ];
  const spent = (detail.tune?.rungs.length ?? 0) > 1 ? "the cost of " : "";
  const pace = [
    `${spent}${whole(games)} of ${progress.verdict ? "at most " : ""}${count(games_total, "game")}`,
    seconds >= 1 && `${duration(seconds)} played`,
  ];
  const isPlaying = isActive(progress) && games_per_second > 0;
  const rate = isPlaying && html("span", { class: "fleeting" }, ` · ${speed(games_per_second)} games/s`);
  const hasVerdict = (situation === "passed" || situation === "failed") && situation !== state;
  const title = group("title", html("h1", {}, name), badge(stateOf(progress)), hasVerdict && badge(situation));
  return html(
    "header",
    { class: "run" },
    group("toolbar", title, buttons),
    group("toolbar quiet", html("p", {}, setup.join(" · ")), html("p", {}, pace.filter(Boolean).join(" · "), rate)),
    detail.differences && html("p", { class: "quiet" }, sentence(detail.differences)),
    meter(shareDone(progress)),
    ...messages,
  );
}

/** @param {RunView} view */
function warnings({ progress, detail: { tainted_by } }) {
  const { run, kind, message, replayed_for } = progress;
  const faults = describeFaults(progress);
  const remedy = kind === "match" ? "so it has no verdict" : `which opposition redo ${run} plays again`;
  return [
    warning(message),
    warning(tainted_by.length > 0 && `It counts pairs of the quarantined ${tainted_by.join(", ")}, ${remedy}.`),
    warning(
      replayed_for.length > 0 &&
        `The pairs of the quarantined ${replayed_for.join(", ")} were dropped, for others to play.`,
    ),
    warning(faults && `Games lost through faults: ${faults}. See opposition logs ${run}.`),
  ];
}
