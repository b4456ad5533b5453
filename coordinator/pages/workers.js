// The list of workers.
import { requestJson } from "./api.js";
import { html } from "./dom.js";
import { compact, count, duration, percent, whole } from "./format.js";
import { badge, empty, group, meter, table } from "./widgets.js";

/** @import { Page, Worker } from "./types" */

/** @returns {Page} */
export function workersPage() {
  /** @type {Worker[] | undefined} */
  let workers;
  return {
    title: () => "Workers",
    async load() {
      workers = await requestJson("workers");
    },
    view() {
      if (!workers) return undefined;
      const active = workers.filter(({ state }) => state === "active");
      const threads = active.reduce((sum, worker) => sum + worker.threads, 0);
      const summary = html("p", { class: "quiet" }, `${whole(active.length)} active, with ${count(threads, "thread")}`);
      const command = html("code", {}, "opposition worker --coordinator HOST:PORT");
      return html(
        "div",
        { id: "workers", class: "stack" },
        group("toolbar", group("title", html("h1", {}, "Workers"), workers.length > 0 && summary)),
        group("card", workers.length === 0 ? empty("No worker has joined. Start one with ", command) : list(workers)),
      );
    },
  };
}

/** @param {Worker[]} workers */
function list(workers) {
  return table(
    [
      { title: "Name", style: "name", cell: nameCell },
      { title: "State", cell: ({ state }) => badge(state) },
      { title: "Threads", style: "number wide-only", cell: ({ threads }) => whole(threads) },
      { title: "Nodes/s a thread", style: "number wide-only", cell: ({ nps }) => compact(nps) },
      { title: "Pairs", style: "number wide-only", cell: ({ pairs }) => whole(pairs) },
      { title: "Share", style: "number", cell: ({ share }) => group("gauge", percent(share), meter(share)) },
      {
        title: "Faults",
        style: "number wide-only",
        cell: ({ faults }) => html("span", { class: faults > 0 && "bad" }, whole(faults)),
      },
      { title: "Audits passed", style: "number wide-only", cell: ({ audits }) => whole(audits) },
      {
        title: "Last seen",
        style: "number wide-only",
        cell: (worker) => `${duration(Math.max(0, worker.silent_seconds))} ago`,
      },
    ],
    workers,
  );
}

/** @param {Worker} worker */
function nameCell({ worker, reason, threads, nps, faults, audits }) {
  const figures = [`${threads} × ${compact(nps)} nodes/s`, count(faults, "fault"), count(audits, "audit")];
  return html(
    "div",
    {},
    html("strong", {}, worker),
    html("small", { class: "quiet narrow-only" }, figures.join(", ")),
    reason && html("small", { class: "caution" }, reason),
  );
}
