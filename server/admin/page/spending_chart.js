// Stacked bars, one for each day. Widths are in per cent, so the text keeps its size on a phone.

import { h } from "./dom.js";
import { compact, cost, exactDollars, tokenCount, tokensOf } from "./format.js";
import { groupBy, sumOf } from "./usage.js";

const TOP = 18;
const FLOOR = 168;
const HEIGHT = 190;
const MOST_LABELS = 5;

export const MEASURES = {
  dollars: { of: (sum) => sum.dollars, show: (value) => exactDollars(value).replace(/\.00$/, "") },
  tokens: { of: tokensOf, show: compact },
};

const dayNames = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  timeZone: "UTC",
});
const percent = (share) => `${(share * 100).toFixed(3)}%`;

// The least round number, with a round half, that holds `value`.
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 3, 4, 6, 8, 10].find((factor) => factor * power >= value);
}

const marksOf = (sum, measure) =>
  (sum.estimated ? "≈" : "") + (measure === MEASURES.dollars && sum.unpriced_tokens ? "+" : "");

function column({ days, series, measure, onDay }, rows, place, scale) {
  const day = days[place];
  const across = (share) => percent((place + share) / days.length);
  let y = FLOOR;
  const pieces = series.map((each, colour) => {
    const height = scale * measure.of(sumOf(rows.filter(each.has)));
    y -= height;
    const box = { x: across(0.12), width: percent(0.76 / days.length), y, height };
    return height > 0 && h("rect", { ...box, "data-series": colour });
  });
  const sum = sumOf(rows);
  const whole = { x: across(0), width: percent(1 / days.length), y: 0, height: FLOOR };
  return h(
    "g.day",
    { "data-key": day, onclick: () => onDay(day) },
    h("title", `${day}: ${cost(sum)}, ${tokenCount(sum)} tokens`),
    h("rect.whole", whole),
    pieces,
    h("text.mark", { x: across(0.5), y: y - 4 }, marksOf(sum, measure)),
  );
}

function dayLabel(days, day, place) {
  const every = Math.ceil(days.length / MOST_LABELS);
  const x = percent((place + 0.5) / days.length);
  const isShown = (days.length - 1 - place) % every === 0;
  return isShown && h("text.date", { x, y: HEIGHT - 4 }, dayNames.format(new Date(day)));
}

// `chart` is { label, days, rows, series: [{ has(row) }], measure, onDay(day) }.
export function spendingChart(chart) {
  const { label, days, rows, measure } = chart;
  const byDay = groupBy(rows, (row) => row.day);
  const top = roundUp(Math.max(0, ...[...byDay.values()].map(sumOf).map(measure.of)) || 1);
  const scale = (FLOOR - TOP) / top;
  const level = (value) => {
    const y = FLOOR - value * scale;
    return [
      h("line", { x1: 0, x2: "100%", y1: y, y2: y }),
      h("text.level", { x: -8, y: y + 4 }, measure.show(value)),
    ];
  };
  return h(
    "div.plot",
    h(
      "svg",
      { width: "100%", height: HEIGHT, role: "img", "aria-label": label },
      [0, top / 2, top].map(level),
      days.map((day, place) => column(chart, byDay.get(day) ?? [], place, scale)),
      days.map((day, place) => dayLabel(days, day, place)),
    ),
  );
}
