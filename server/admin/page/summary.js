// The top of the page: the master switch, the indicator, and what is shared with whom.

import { post } from "./api.js";
import { act } from "./dialog.js";
import { h } from "./dom.js";
import { cost, counted } from "./format.js";
import { indicator } from "./indicator.js";
import { presetTitle } from "./policy_words.js";
import { lastDays, readUsage, sumOf } from "./usage.js";
import { toggle } from "./widgets.js";

const MOST_CHIPS = 6;

function masterSwitch(on) {
  return h(
    "label.master",
    on ? "Sharing is on" : "Sharing is off",
    toggle("Sharing", on, (on) => act(() => post("sharing", { on }))),
  );
}

function chips(names, none) {
  if (names.length === 0) return h("span.muted", none);
  const more = names.length - MOST_CHIPS;
  return [
    names.slice(0, MOST_CHIPS).map((name) => h("span.chip", name)),
    more > 0 && h("span.muted", `and ${more} more`),
  ];
}

const fact = (term, value) => h("div", h("dt", term), h("dd", value));

function activity(runs) {
  const waiting = runs.filter((run) => run.status === "queued").length;
  if (runs.length === 0) return h("span.muted", "Nothing running");
  return h(
    "a",
    { href: "#runs" },
    counted(runs.length - waiting, "run"),
    waiting > 0 && `, ${waiting} waiting`,
  );
}

// The rows tell what is estimated or left out.
function monthCost(view) {
  const month = lastDays(view, 1)[0].slice(0, 7);
  const rows = readUsage(view).value?.rows.filter((row) => row.day.startsWith(month)) ?? [];
  return cost({ ...sumOf(rows), dollars: view.budgets.month.dollars });
}

function facts(view) {
  const shared = view.offers.filter((offer) => offer.enabled).map((offer) => offer.title);
  const peers = view.peers.filter((peer) => !peer.expired).map((peer) => peer.name);
  return h(
    "dl.facts",
    fact("Sharing", chips(view.sharing ? shared : [], view.sharing ? "Nothing yet" : "Nothing")),
    fact("With", chips(view.sharing ? peers : [], view.sharing ? "Nobody yet" : "Nobody")),
    fact("Policy", h("a", { href: "#policy" }, presetTitle(view.policy.preset))),
    fact("This month", h("a", { href: "#spending" }, monthCost(view))),
    fact("Now", activity(view.runs)),
  );
}

export function summary(view) {
  const paused = "Peers get nothing until you switch it on again. Your settings are kept.";
  const draining = "It takes no new work, and stops when the last run has ended.";
  return h(
    "section.summary",
    { "aria-label": "Summary", tabindex: -1 },
    h("div.title", h("h1", "Share Models"), masterSwitch(view.sharing)),
    !view.sharing && h("p.paused", h("strong", "Sharing is off. "), paused),
    view.draining && h("p.paused", h("strong", "The server is draining. "), draining),
    h("div.card", indicator(view), facts(view)),
  );
}
