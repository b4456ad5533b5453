// Charts over a run's games. Positions are shares of the plot, so a chart fits any width without being measured.
import { html, svg } from "./dom.js";
import { compact } from "./format.js";

/** @typedef {{ x: (games: number) => number, y: (value: number) => number }} Scale Both give 0 to 100. */
/** @typedef {(scale: Scale) => SVGElement} Mark */
/** @typedef {[number, number]} Point */
/** @typedef {[games: number, low: number, high: number]} Span */

const X_TICKS = 5;
const Y_TICKS = 5;

/** @param {number} position */
const at = (position) => `${position.toFixed(2)}%`;

/**
 * @param {object} options
 * @param {string} options.label What the chart says, for those who cannot see it.
 * @param {number} options.games Where the horizontal axis ends.
 * @param {[number, number]} options.range
 * @param {(value: number) => string} options.tick
 * @param {(Mark | false | null | undefined)[]} options.marks
 * @param {[games: number, text: string][]} options.readouts Shown under the pointer, in the order of their games.
 */
export function chart({ label, games, range, tick, marks, readouts }) {
  const scale = scaleOf(games, range);
  const yTick = (/** @type {number} */ value) => {
    const y = at(scale.y(value));
    const text = svg("text", { y, dx: -8, dy: "0.32em", "text-anchor": "end" }, tick(value));
    return svg("g", { class: "tick" }, svg("line", { x2: "100%", y1: y, y2: y }), text);
  };
  const xTick = (/** @type {number} */ value) => {
    const place = { x: at(scale.x(value)), y: "100%", dy: 20, "text-anchor": "middle" };
    return svg("text", place, value === 0 ? "0 games" : compact(value));
  };
  return html(
    "div",
    { class: "chart" },
    svg(
      "svg",
      { role: "img", "aria-label": label },
      svg("g", {}, ...ticks(range, Y_TICKS).map(yTick)),
      svg("g", { class: "tick" }, ...ticks([0, games], X_TICKS).filter(Number.isInteger).map(xTick)),
      svg("g", {}, ...marks.map((mark) => mark && mark(scale))),
      svg("g", {}, ...probes(readouts, scale)),
    ),
  );
}

/**
 * A chart without axes.
 * @param {number} games
 * @param {[number, number]} range
 * @param {Mark[]} marks
 */
export function sparkline(games, range, marks) {
  const scale = scaleOf(games, range);
  return svg("svg", { class: "sparkline", "aria-hidden": "true" }, ...marks.map((mark) => mark(scale)));
}

/**
 * A range that holds the values, with some room around them.
 * @param {number[]} values
 * @returns {[number, number]}
 */
export function around(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const room = 0.06 * (high - low) || 1;
  return [low - room, high + room];
}

/**
 * @param {Point[]} points
 * @returns {Mark}
 */
export function line(points, style = "") {
  return (scale) => stretched(svg("polyline", { class: `line ${style}`, points: trace(points, scale) }));
}

/**
 * @param {Span[]} spans
 * @returns {Mark}
 */
export function band(spans) {
  /** @type {(side: 1 | 2) => Point[]} */
  const edge = (side) => spans.map((span) => [span[0], span[side]]);
  return (scale) =>
    stretched(svg("polygon", { class: "band", points: trace([...edge(1), ...edge(2).reverse()], scale) }));
}

/**
 * @param {Point[]} points
 * @returns {Mark}
 */
export function dots(points, tone = "") {
  return ({ x, y }) => {
    const circles = points.map(([games, value]) => svg("circle", { cx: at(x(games)), cy: at(y(value)), r: 4 }));
    return svg("g", { class: `dots ${tone}` }, ...circles);
  };
}

/**
 * A thick upright stroke: an interval, or a part of a stacked bar.
 * @param {Span} span
 * @param {string} tone
 * @param {number} [width] In games. Without it, the stroke is thin.
 * @returns {Mark}
 */
export function column([games, low, high], tone, width) {
  return ({ x, y }) => {
    if (!width) {
      const place = { x1: at(x(games)), x2: at(x(games)), y1: at(y(low)), y2: at(y(high)) };
      return svg("line", { class: `whisker ${tone}`, ...place });
    }
    const place = { x: at(x(games - width / 2)), width: at(x(width)), y: at(y(high)), height: at(y(low) - y(high)) };
    return svg("rect", { class: `bar ${tone}`, ...place });
  };
}

/**
 * A level line across the chart.
 * @param {number} value
 * @returns {Mark}
 */
export function rule(value, label = "", tone = "") {
  return (scale) => {
    const y = at(scale.y(value));
    const text = label && svg("text", { x: "100%", y, dx: -10, dy: -6, "text-anchor": "end" }, label);
    return svg("g", { class: `rule ${tone}` }, svg("line", { x2: "100%", y1: y, y2: y }), text);
  };
}

/**
 * @param {number} games
 * @param {[number, number]} range
 * @returns {Scale}
 */
function scaleOf(games, [low, high]) {
  return {
    x: (value) => (100 * value) / Math.max(games, 1),
    y: (value) => Math.min(100, Math.max(0, (100 * (high - value)) / (high - low))),
  };
}

/**
 * About `wanted` round numbers within a range.
 * @param {[number, number]} range
 * @param {number} wanted
 */
function ticks([low, high], wanted) {
  if (!(high > low)) return [low];
  const rough = (high - low) / (wanted + 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

/**
 * @param {Point[]} points
 * @param {Scale} scale
 */
function trace(points, { x, y }) {
  return points.map(([games, value]) => `${x(games).toFixed(2)},${y(value).toFixed(2)}`).join(" ");
}

/**
 * Paths take no percentages, so they are drawn in a square that is stretched over the plot.
 * @param {SVGElement} shape
 */
function stretched(shape) {
  return svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, shape);
}

/**
 * For each readout, the strip of the plot that is nearest to it.
 * @param {[number, string][]} readouts
 * @param {Scale} scale
 */
function probes(readouts, scale) {
  const places = readouts.map(([games]) => scale.x(games));
  return readouts.map(([, text], index) => {
    const x = places[index];
    const left = index > 0 ? (places[index - 1] + x) / 2 : 0;
    const right = index + 1 < places.length ? (x + places[index + 1]) / 2 : 100;
    return svg(
      "g",
      { class: "probe" },
      svg("rect", { x: at(left), width: at(Math.max(0, right - left)), height: "100%" }),
      svg("line", { x1: at(x), x2: at(x), y2: "100%" }),
      svg("text", { x: "100%", dy: -8, "text-anchor": "end" }, text),
    );
  });
}
