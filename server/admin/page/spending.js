// What was spent, by day and by peer or model.

import { budgetList } from "./budgets.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { compact, cost, exact, exactDollars, tokenCount, tokensOf } from "./format.js";
import { editBudgets } from "./limits.js";
import { showPrices, unpricedNotice } from "./prices.js";
import { MEASURES, spendingChart } from "./spending_chart.js";
import { redraw } from "./state.js";
import { groupBy, lastDays, modelTitle, peerTitle, period, readUsage, sumOf } from "./usage.js";
import { button, choices, empty, pending, section, select, table } from "./widgets.js";

const COLOURS = 6;
const GROUPINGS = {
  peer: { keyOf: (row) => row.peer_id, titleOf: peerTitle },
  model: { keyOf: (row) => row.model, titleOf: modelTitle },
};
const FIGURE_COLUMNS = ["Input", "Of it cached", "Output", "Searches", "Unpriced", "Cost"];

const shown = { grouping: "peer", measure: "dollars" };

function rowsOf(view) {
  const [first] = lastDays(view, period.days);
  const isSpending = (row) => tokensOf(row) + row.searches > 0;
  return readUsage(view).value?.rows.filter((row) => row.day >= first && isSpending(row));
}

// The largest first. Those for which there is no colour left are one.
function seriesOf(rows) {
  const { keyOf, titleOf } = GROUPINGS[shown.grouping];
  const size = MEASURES[shown.measure].of;
  const groups = [...groupBy(rows, keyOf).values()].sort((a, b) => size(sumOf(b)) - size(sumOf(a)));
  const series = (title, members) => {
    const own = new Set(members);
    return { title, sum: sumOf(members), has: (row) => own.has(row) };
  };
  const rest = groups.length > COLOURS ? groups.splice(COLOURS - 1) : [];
  const named = groups.map((group) => series(titleOf(group[0]), group));
  return rest.length > 0 ? [...named, series(`${rest.length} others`, rest.flat())] : named;
}

function marks({ estimated, unpriced_tokens }) {
  return [
    estimated && "≈ Partly estimated, as when a call ends before its provider has counted it.",
    unpriced_tokens > 0 && `+ Leaves out ${exact(unpriced_tokens)} tokens that had no price.`,
  ].map((text) => text && h("small", text));
}

function figureCells(sum) {
  const { input_tokens, cache_read_tokens, output_tokens, searches, unpriced_tokens } = sum;
  const counts = [input_tokens, cache_read_tokens, output_tokens, searches, unpriced_tokens];
  return [...counts.map(exact), cost(sum, exactDollars)];
}

function showFigures(day = "") {
  const onchange = ({ target }) => {
    day = target.value;
    redraw();
  };
  const content = (view) => {
    const days = lastDays(view, period.days).reverse();
    const options = [["", `All ${days.length} days`], ...days.map((each) => [each, each])];
    const rows = (rowsOf(view) ?? []).filter((row) => !day || row.day === day);
    const groups = groupBy(rows, (row) => JSON.stringify([row.peer_id, row.share, row.model]));
    const lines = [...groups.values()].map((group) => {
      const [row] = group;
      return [peerTitle(row), row.share, modelTitle(row), ...figureCells(sumOf(group))];
    });
    const total = ["Total", "", "", ...figureCells(sumOf(rows))].map((cell) => h("strong", cell));
    return [
      h("div.filters", select("Day, in UTC", options, day, { onchange })),
      table("Figures", ["Peer", "Share", "Model", ...FIGURE_COLUMNS], [...lines, total], 3),
      h("div", marks(sumOf(rows))),
    ];
  };
  openDialog("Exact figures", content, ".wide");
}

function switches() {
  const choose = (target, name) => (value) => {
    target[name] = value;
    redraw();
  };
  const spans = [7, 30, 90].map((days) => [days, `${days} days`]);
  const groupings = Object.entries({ peer: "By peer", model: "By model" });
  const measures = Object.entries({ dollars: "Dollars", tokens: "Tokens" });
  return h(
    "div.chart-switches",
    choices("Grouping", groupings, shown.grouping, choose(shown, "grouping")),
    choices("Measure", measures, shown.measure, choose(shown, "measure")),
    choices("Period", spans, period.days, choose(period, "days")),
  );
}

const legendRow = ({ title, sum }, colour) =>
  h(
    "li",
    h("span.swatch", { "data-series": colour }),
    h("bdi.grow", title),
    h("small", { title: tokenCount(sum) }, `${tokenCount(sum, compact)} tokens`),
    h("strong", cost(sum)),
  );

function chartPart(view) {
  const rows = rowsOf(view);
  if (!rows) return pending(readUsage(view));
  const days = lastDays(view, period.days);
  const hint = "Each model call is counted here, by peer and by model.";
  if (rows.length === 0) return [switches(), empty(`Nothing spent in ${days.length} days`, hint)];
  const total = sumOf(rows);
  const series = seriesOf(rows);
  const label = `${cost(total)} in ${days.length} days, by day`;
  const measure = MEASURES[shown.measure];
  return [
    switches(),
    h("p.total", h("strong", cost(total)), h("span.muted", ` in ${days.length} days`)),
    spendingChart({ label, days, rows, series, measure, onDay: showFigures }),
    h("ul.legend", series.map(legendRow)),
    h(
      "div.row",
      h("div.grow", marks(total)),
      button("", "Exact figures", () => showFigures()),
    ),
  ];
}

export function spendingSection(view) {
  return section(
    "spending",
    "Spending",
    [button("", "Prices", showPrices), button("", "Set budgets", editBudgets)],
    unpricedNotice(view),
    h("div.card.halves.spending", h("div.chart", chartPart(view)), budgetList(view)),
  );
}
