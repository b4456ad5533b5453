// A tune's parameters: a table of all, and a chart of one. Each is drawn on a scale of its own.
import { around, band, chart, line, rule, sparkline } from "./chart.js";
import { html } from "./dom.js";
import { count, signed, significant, whole } from "./format.js";
import { card, empty, facts, group, meter } from "./widgets.js";

/** @import { Choices, Choose, Parameter, Tune } from "./types" */
/** @typedef {import("./widgets.js").Column<Parameter> & { key?: (row: Parameter) => number | string }} Column */

/** Rows are drawn this many at a time. Sorting and searching cover them all. */
export const ROWS_AT_ONCE = 50;

const NAMES = new Intl.Collator("en", { numeric: true });

/** @param {Parameter} parameter */
function moved({ value, start, min, max }) {
  return (value - start) / (max - min);
}

/**
 * Those whose importance is known and not negligible come first, and then those that have moved furthest.
 * @param {Parameter} parameter
 */
function influence(parameter) {
  const isKnown = parameter.importance !== null && !parameter.is_negligible;
  return isKnown ? 1 + (parameter.importance ?? 0) : Math.abs(moved(parameter));
}

/** @param {Parameter[]} parameters */
export function byInfluence(parameters) {
  return parameters.toSorted((one, other) => influence(other) - influence(one));
}

/**
 * Those that surely matter and that no other is shown to outweigh, in the order given.
 * @param {Parameter[]} parameters
 */
export function weightiest(parameters) {
  const figures = (/** @type {Parameter} */ each) => [each.importance ?? 0, each.importance_error ?? 0];
  const all = parameters.map(figures);
  return parameters.filter((parameter) => {
    const [elo, error] = figures(parameter);
    return elo > error && all.every(([other, otherError]) => other - elo <= Math.hypot(error, otherError));
  });
}

/** @param {Parameter} parameter */
export function importanceText({ importance, importance_error }) {
  return whole(importance ?? 0) + (importance_error === null ? "" : ` ± ${whole(importance_error)}`);
}

/**
 * @param {Parameter} parameter
 * @param {number} value
 */
function valueText({ words }, value) {
  return words?.[value] ?? significant(value, 4);
}

/**
 * @param {Tune} tune
 * @param {Choices} choices
 * @param {Choose} choose
 */
export function parametersCards(tune, choices, choose) {
  const isModelled = tune.parameters.some(({ uncertainty, importance }) => (uncertainty ?? importance) !== null);
  const columns = columnsOf(tune, isModelled);
  const sort = choices.sort ?? { column: isModelled ? "Importance" : "Moved", descending: true };
  const rows = sorted(matching(tune.parameters, choices.search), columns, sort);
  const chosen = tune.parameters.find(({ name }) => name === choices.parameter) ?? rows[0] ?? tune.parameters[0];
  const shown = rows.slice(0, choices.rows);

  const search = html("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search parameters",
    oninput: (event) => choose({ search: event.target.value, rows: ROWS_AT_ONCE }),
  });
  const head = html("thead", {}, html("tr", {}, ...columns.map((column) => heading(column, sort, choose))));
  const showMore = () => choose({ rows: choices.rows + 4 * ROWS_AT_ONCE });
  const list = group(
    "scroll tall",
    html("table", { class: "parameters" }, head, body(columns, shown, chosen, choose)),
    rows.length === 0 && empty("No parameter matches."),
    rows.length > shown.length && html("button", { class: "more", onclick: showMore }, "Show more"),
  );
  const all = count(tune.parameters.length, "parameter");
  const caption = rows.length < tune.parameters.length ? `${whole(rows.length)} of ${all}` : all;
  const key = "Moved is a share of the interval." + (isModelled ? " Importance is the Elo lost at its worse end." : "");
  const footnote = html("small", { class: "quiet wide-only" }, key);
  const listCard = card("Parameters", `${caption}; pick one to enlarge it`, search, list, footnote);
  return group("split parameters-and-chart", listCard, largeCard(tune, chosen));
}

/**
 * @param {Tune} tune
 * @param {boolean} isModelled
 * @returns {Column[]}
 */
function columnsOf(tune, isModelled) {
  const mostImportant = Math.max(Number.MIN_VALUE, ...tune.parameters.map(({ importance }) => importance ?? 0));
  /** @type {Column[]} */
  const modelled = [
    {
      title: "Uncertainty",
      style: "number wide-only",
      key: (row) => (row.uncertainty ?? 0) / (row.max - row.min),
      cell: ({ uncertainty }) => (uncertainty === null ? "" : `± ${significant(uncertainty, 2)}`),
    },
    {
      title: "Importance",
      style: "number wide-only",
      key: influence,
      cell: (row) =>
        row.importance === null
          ? "unknown"
          : group("gauge", importanceText(row), meter(row.importance / mostImportant)),
    },
  ];
  return [
    { title: "Name", key: (row) => row.name, cell: (row) => row.name },
    { title: "Start", style: "number wide-only", key: (row) => row.start, cell: (row) => valueText(row, row.start) },
    { title: "Value", style: "number strong", key: (row) => row.value, cell: (row) => valueText(row, row.value) },
    {
      title: "Moved",
      style: "number wide-only",
      key: (row) => Math.abs(moved(row)),
      cell: (row) => (row.words ? "" : `${signed(100 * moved(row))}%`),
    },
    ...(isModelled ? modelled : []),
    {
      title: "Trajectory",
      cell: (row) => {
        const { range, marks } = trajectory(tune, row);
        return sparkline(tune.games.at(-1) ?? 0, range, [rule(row.start), ...marks]);
      },
    },
  ];
}

/**
 * Those whose name or note holds every word.
 * @param {Parameter[]} parameters
 * @param {string} search
 */
function matching(parameters, search) {
  const words = search.toLowerCase().split(/\s+/);
  return parameters.filter(({ name, note }) =>
    words.every((word) => `${name} ${note ?? ""}`.toLowerCase().includes(word)),
  );
}

/**
 * @param {Parameter[]} rows
 * @param {Column[]} columns
 * @param {NonNullable<Choices["sort"]>} sort
 */
function sorted(rows, columns, { column, descending }) {
  const key = columns.find(({ title }) => title === column)?.key ?? (() => 0);
  return rows.toSorted((one, other) => {
    const [a, b] = descending ? [key(other), key(one)] : [key(one), key(other)];
    return typeof a === "number" && typeof b === "number" ? a - b : NAMES.compare(String(a), String(b));
  });
}

/**
 * @param {Column} column
 * @param {NonNullable<Choices["sort"]>} sort
 * @param {Choose} choose
 */
function heading({ title, style, key }, sort, choose) {
  const isSorted = sort.column === title;
  const order = sort.descending ? "descending" : "ascending";
  const onclick = () => choose({ sort: { column: title, descending: isSorted ? !sort.descending : title !== "Name" } });
  const label = key ? html("button", { class: "plain", onclick }, title) : title;
  return html("th", { scope: "col", class: style, "aria-sort": isSorted && order }, label);
}

/**
 * The table is one stop for the Tab key, and the arrow keys move within it.
 * @param {Column[]} columns
 * @param {Parameter[]} rows
 * @param {Parameter} chosen
 * @param {Choose} choose
 */
function body([, ...columns], rows, chosen, choose) {
  const stop = rows.includes(chosen) ? chosen : rows[0];
  const drawRow = (/** @type {Parameter} */ row) => {
    const state = { class: "plain", tabindex: row === stop ? 0 : -1, "aria-pressed": String(row === chosen) };
    const stake =
      row.importance !== null && html("small", { class: "quiet narrow-only" }, `${importanceText(row)} Elo at stake`);
    const note = row.note && html("small", { class: row.is_negligible ? "quiet" : "caution" }, row.note);
    return html(
      "tr",
      { class: row === chosen && "chosen", onclick: () => choose({ parameter: row.name }) },
      html("th", { scope: "row" }, html("button", state, row.name), note || stake),
      ...columns.map(({ cell, style }) => html("td", { class: style }, cell(row))),
    );
  };
  return html("tbody", { onkeydown: moveByArrows }, ...rows.map(drawRow));
}

/** @param {KeyboardEvent & { target: Element }} event */
function moveByArrows(event) {
  const row = event.target.closest("tr");
  const neighbour = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[event.key];
  const button = neighbour?.querySelector("button");
  if (!button) return;
  event.preventDefault();
  button.focus();
  button.click();
}

/**
 * @param {Tune} tune
 * @param {Parameter} parameter
 */
function trajectory({ games }, { start, min, max, values, band: widths }) {
  /** @type {import("./chart.js").Span[]} */
  const spans = values.map((value, i) => [
    games[i],
    Math.max(min, value - widths[i]),
    Math.min(max, value + widths[i]),
  ]);
  /** @type {import("./chart.js").Point[]} */
  const points = values.map((value, i) => [games[i], value]);
  const range = around([start, ...spans.flatMap(([, low, high]) => [low, high])]);
  return { range, marks: [band(spans), line([[0, start], ...points])] };
}

/**
 * @param {Tune} tune
 * @param {Parameter} parameter
 */
function largeCard(tune, parameter) {
  const { name, start, value, min, max, uncertainty, importance } = parameter;
  const { range, marks } = trajectory(tune, parameter);
  const bounds = Object.entries({ min, max }).filter(([, bound]) => range[0] <= bound && bound <= range[1]);
  const plot = chart({
    label: `${name} went from ${valueText(parameter, start)} to ${valueText(parameter, value)}`,
    games: tune.games.at(-1) ?? 0,
    range,
    tick: (level) => significant(level, 6),
    marks: [...marks, rule(start, "start"), ...bounds.map(([label, bound]) => bound !== start && rule(bound, label))],
    readouts: tune.games.map((games, i) => {
      const [past, width] = [significant(parameter.values[i], 4), significant(parameter.band[i], 2)];
      return [games, `${past} ± ${width} after ${count(games, "game")}`];
    }),
  });
  /** @type {[string, string][]} */
  const figures = [
    ["Start", valueText(parameter, start)],
    ["Value", valueText(parameter, value) + (uncertainty === null ? "" : ` ± ${significant(uncertainty, 2)}`)],
    parameter.words ? ["Choices, from 0", parameter.words.join(", ")] : ["Interval", `${min} to ${max}`],
  ];
  if (importance !== null) figures.push(["Importance", `${importanceText(parameter)} Elo`]);
  const meaning = uncertainty === null ? "the spread of the players" : "one standard deviation of the best value";
  if (tune.games.length === 0) return card(name, "", empty("The first generation has not finished."), facts(figures));
  return card(name, `The band is ${meaning}`, plot, facts(figures));
}
