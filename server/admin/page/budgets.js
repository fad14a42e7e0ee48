// How much of each budget is spent.

import { h } from "./dom.js";
import { dollars, exactDollars, sentence, span } from "./format.js";
import { readUsage } from "./usage.js";
import { listHead } from "./widgets.js";

const PERIODS = { day: "today", month: "this month" };

function bar(label, { dollars: spent, budget, left, low }) {
  const text = `${exactDollars(spent)} of ${exactDollars(budget)}`;
  const values = { "aria-valuemax": budget, "aria-valuenow": Math.min(spent, budget) };
  const tone = left <= 0 ? "bad" : low ? "warn" : "good";
  return h(
    "svg.meter",
    { role: "meter", "aria-label": label, "aria-valuetext": text, ...values, "data-tone": tone },
    h("title", text),
    h("rect", { width: `${Math.min(100, (100 * spent) / budget)}%`, height: "100%" }),
  );
}

function budgetRow(who, period, state) {
  const { dollars: spent, budget, left, resets_in_seconds } = state;
  const label = `${who}, ${PERIODS[period]}`;
  const rest = left > 0 ? `${dollars(left)} left` : "Used up, so calls are refused";
  return h(
    "li.budget",
    { "data-key": label },
    h("span", h("strong", h("bdi", who)), h("span.muted", ` ${PERIODS[period]}`)),
    h("span", dollars(spent), budget && h("span.muted", ` of ${dollars(budget)}`)),
    budget && bar(label, state),
    h("small", budget ? `${rest} · resets in ${span(resets_in_seconds * 1000)}` : "No budget"),
  );
}

export function budgetList(view) {
  const periods = Object.keys(PERIODS);
  const ofPeer = ({ name, budgets }) =>
    periods.map((period) => budgets[period].budget && budgetRow(name, period, budgets[period]));
  const hasBudget = [view, ...view.peers].some(
    ({ budgets }) => budgets.day.budget || budgets.month.budget,
  );
  const gaps = hasBudget ? (readUsage(view).value?.budget_gaps ?? []) : [];
  return h(
    "div.budgets",
    listHead("Budgets", "Days and months are UTC"),
    h(
      "ul",
      periods.map((period) => budgetRow("All peers", period, view.budgets[period])),
      view.peers.filter((peer) => !peer.expired).map(ofPeer),
    ),
    gaps.map((gap) => h("small.gap", sentence(gap))),
  );
}
