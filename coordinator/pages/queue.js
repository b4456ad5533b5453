// The first page: the queue, and what has come of it. Its filters are in the address.
import { requestJson } from "./api.js";
import { html } from "./dom.js";
import { sentence, whole } from "./format.js";
import { queueTable } from "./queue-table.js";
import { empty, group } from "./widgets.js";

/** @import { App, Page, Queue } from "./types" */

const ROWS_AT_ONCE = 100;
/** The coordinator lists no more. Older runs are found by searching. */
const MOST_ROWS = 1000;
const TYPING_PAUSE_MS = 200;
const SITUATIONS = ["playing", "waiting", "paused", "passed", "failed", "undecided", "stopped", "finished"];
/** Only runs that are not judged are just finished. */
const OFFERED_SITUATIONS = SITUATIONS.slice(0, -1);

/** Each visit gets a search field of its own, since a field that is kept keeps what was typed. */
let visits = 0;

function filterInAddress() {
  const given = new URLSearchParams(/\?(.*)/.exec(location.hash)?.[1]);
  const limit = Math.trunc(Number(given.get("limit")));
  return {
    search: given.get("search") ?? "",
    user: given.get("user") ?? "",
    situation: SITUATIONS.find((situation) => situation === given.get("situation")) ?? "",
    limit: limit > 0 ? Math.min(limit, MOST_ROWS) : ROWS_AT_ONCE,
  };
}

/**
 * @param {App} app
 * @returns {Page}
 */
export function queuePage(app) {
  /** @type {Queue | undefined} */
  let queue;
  const wanted = filterInAddress();
  const searchId = `search-${++visits}`;
  let typingTimer = 0;

  function query() {
    const given = Object.entries(wanted).filter(([, value]) => value !== "");
    return new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  }

  /** @param {Partial<typeof wanted>} change */
  function want(change) {
    Object.assign(wanted, change);
    const shown = query();
    if (wanted.limit === ROWS_AT_ONCE) shown.delete("limit");
    history.replaceState(null, "", shown.size > 0 ? `#/?${shown}` : "#/");
    clearTimeout(typingTimer);
    typingTimer = setTimeout(app.refresh, TYPING_PAUSE_MS);
    app.draw();
  }

  /**
   * @param {"user" | "situation"} key
   * @param {string[][]} options Each is a value and its text.
   */
  function segments(key, options) {
    const button = (/** @type {string[]} */ [value, text]) =>
      html("button", { "aria-pressed": String(wanted[key] === value), onclick: () => want({ [key]: value }) }, text);
    return group("segments", ...options.map(button));
  }

  function filters() {
    const oninput = (/** @type {{ target: HTMLInputElement }} */ { target }) => want({ search: target.value });
    const placeholder = "Number, name, note, owner, commit or subject";
    const field = { id: searchId, type: "search", "aria-label": "Search", placeholder, value: wanted.search, oninput };
    const owners = [...new Set([app.user, wanted.user])].flatMap((user) =>
      user ? [[user, user === app.user ? "Mine" : `By ${user}`]] : [],
    );
    const situations = OFFERED_SITUATIONS.map((situation) => [situation, sentence(situation).slice(0, -1)]);
    return group(
      "filters",
      html("input", field),
      owners.length > 0 && segments("user", [["", "Everyone's"], ...owners]),
      segments("situation", [["", "All"], ...situations]),
    );
  }

  function nothing() {
    if (wanted.search || wanted.user || wanted.situation) return empty("No run fits.");
    return empty("No runs yet. Start one with ", html("code", {}, "opposition test"), ", or from this page.");
  }

  return {
    title: () => "Runs",
    async load() {
      const asked = String(query());
      const answer = await requestJson(`queue?${asked}`);
      if (asked === String(query())) queue = answer;
    },
    view() {
      if (!queue) return undefined;
      const showMore = () => want({ limit: wanted.limit + ROWS_AT_ONCE });
      return html(
        "div",
        { id: "runs", class: "stack" },
        group(
          "toolbar",
          group("title", html("h1", {}, "Runs"), html("p", { class: "quiet" }, summary(queue))),
          group(
            "buttons",
            html("a", { class: "button primary", href: "#/test" }, "Test a branch"),
            html("a", { class: "button", href: "#/submit" }, "New run"),
          ),
        ),
        filters(),
        group("card queue", queue.entries.length === 0 ? nothing() : queueTable(queue, app.user)),
        queue.has_more && wanted.limit < MOST_ROWS && html("button", { class: "more", onclick: showMore }, "Show more"),
      );
    },
  };
}

/** @param {Queue} queue */
function summary({ entries, has_more }) {
  const counts = SITUATIONS.flatMap((situation) => {
    const number = entries.filter((entry) => entry.situation === situation).length;
    return number > 0 ? `${whole(number)} ${situation}` : [];
  });
  return `${counts.join(", ")}${has_more ? `, of the first ${whole(entries.length)}` : ""}`;
}
