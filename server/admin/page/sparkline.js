// A peer's tokens by UTC day, as small bars. All peers share one scale.

import { h } from "./dom.js";
import { counted, tokenCount, tokensOf } from "./format.js";
import { groupBy, lastDays, sumOf } from "./usage.js";

export const SPARK_DAYS = 14;
const HEIGHT = 30;
const LEAST_HEIGHT = 2;
const BAR = 5;
const STEP = 7;

function bar(day, sum, place, most) {
  const tokens = tokensOf(sum);
  const height = LEAST_HEIGHT + Math.round(((HEIGHT - LEAST_HEIGHT) * tokens) / most);
  return h(
    "rect",
    { x: place * STEP, y: HEIGHT - height, width: BAR, height, rx: 1, "data-used": tokens > 0 },
    h("title", `${day}: ${tokenCount(sum)} tokens, ${counted(sum.runs, "run")}`),
  );
}

export function sparkline(view, allRows, peer) {
  const days = lastDays(view, SPARK_DAYS);
  const rows = allRows.filter((row) => row.day >= days[0] && !row.revoked);
  const groups = groupBy(rows, (row) => `${row.peer_id} ${row.day}`);
  const most = Math.max(1, ...[...groups.values()].map((group) => tokensOf(sumOf(group))));
  const sums = days.map((day) => sumOf(groups.get(`${peer.id} ${day}`) ?? []));
  const label = `${tokenCount(sumOf(sums))} tokens in ${days.length} days`;
  return h(
    "svg.sparkline",
    { width: days.length * STEP, height: HEIGHT, role: "img", "aria-label": label },
    days.map((day, place) => bar(day, sums[place], place, most)),
  );
}
