// A peer's tokens by UTC day, as bars. All peers share one scale.

import { h } from "./dom.js";
import { DAY_MS, counted, tokensOf } from "./format.js";

const HEIGHT = 30;
const LEAST_HEIGHT = 2;
const BAR = 5;
const STEP = 7;

const UNUSED = { input_tokens: 0, output_tokens: 0, runs: 0 };

function daysOf(view, peer) {
  const rows = view.usage.filter((row) => row.peer === peer.name);
  return Array.from({ length: view.usage_days }, (_, place) => {
    const time = view.now_ms - (view.usage_days - 1 - place) * DAY_MS;
    const day = new Date(time).toISOString().slice(0, 10);
    return rows.find((row) => row.day === day) ?? { ...UNUSED, day };
  });
}

function bar(usage, place, most) {
  const tokens = tokensOf(usage);
  const height = LEAST_HEIGHT + Math.round(((HEIGHT - LEAST_HEIGHT) * tokens) / most);
  return h(
    "rect",
    { x: place * STEP, y: HEIGHT - height, width: BAR, height, rx: 1, "data-used": tokens > 0 },
    h("title", `${usage.day}: ${counted(tokens, "token")}, ${counted(usage.runs, "run")}`),
  );
}

export function usageChart(view, peer) {
  const days = daysOf(view, peer);
  const most = Math.max(1, ...view.usage.map(tokensOf));
  const total = days.reduce((sum, usage) => sum + tokensOf(usage), 0);
  const label = `${counted(total, "token")} in ${days.length} days`;
  return h(
    "svg.chart",
    { width: days.length * STEP, height: HEIGHT, role: "img", "aria-label": label },
    days.map((usage, place) => bar(usage, place, most)),
  );
}
