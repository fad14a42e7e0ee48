// The runs that are going on, and all that ended or were refused, the latest first.

import { h } from "./dom.js";
import { ago, moment, sentence } from "./format.js";
import { showLog } from "./log.js";
import { Pager } from "./pager.js";
import { showRun, stopRun } from "./run_details.js";
import { STATUSES, isLive, reasonOf, runCost, runTime, runTokens } from "./run_words.js";
import { badge, button, empty, pending, section } from "./widgets.js";

const COLUMNS = ["Status", "Peer", "Agent", "Duration", "Tokens", "Cost", "Isolation"];
const PAGE_SIZE = 10;
const MOST_BLOCKED = 2;

const pager = new Pager("runs", "ended_ms", PAGE_SIZE);

function isolationBadges(view, { id, isolation }) {
  if (!isolation) return null;
  const isKernel = isolation.level === "kernel";
  return [
    isKernel ? badge("Kernel", "good", isolation.mechanism) : badge("Soft", "warn"),
    view.older_policy.some((run) => run.id === id) && [" ", badge("Older policy", "warn")],
  ];
}

function blockedHosts({ blocked = [] }) {
  const targets = [...new Set(blocked.map((entry) => entry.target))];
  const more = targets.length - MOST_BLOCKED;
  const hosts = targets.slice(0, MOST_BLOCKED).map((target) => [" ", h("code", target)]);
  return targets.length > 0 && h("small", "Blocked", hosts, more > 0 && ` and ${more} more`);
}

function ending(view, run) {
  if (isLive(run)) return button("", "Stop", () => stopRun(run), `Stop the run of ${run.peer}`);
  return h("small", { title: moment(run.ended_ms) }, ago(view.now_ms - run.ended_ms));
}

function runRow(view, run) {
  const reason = reasonOf(run);
  const cells = [
    [
      h("span.status", STATUSES[run.status]),
      reason && h("small.reason", sentence(reason)),
      blockedHosts(run),
    ],
    h("strong", h("bdi", run.peer)),
    [run.agent, run.model && h("small", run.model)],
    runTime(view, run),
    runTokens(run),
    runCost(run),
    isolationBadges(view, run),
  ];
  const details = button(
    ".quiet",
    "Details",
    () => showRun(run),
    `Details of the run of ${run.peer}`,
  );
  return h(
    "tr",
    { "data-key": run.id ?? run.ended_ms, "data-status": run.status },
    cells.map((cell, place) => h("td", { "data-column": COLUMNS[place] }, cell)),
    h("td.ending", h("div", ending(view, run), details)),
  );
}

function table(view, runs) {
  const heads = COLUMNS.map((column) => h("th", { "data-column": column }, column));
  return h(
    "table.runs",
    h("thead", h("tr", heads, h("th", h("span.unseen", "Action")))),
    h(
      "tbody",
      runs.map((run) => runRow(view, run)),
    ),
  );
}

export function runsSection(view) {
  const { report, items, buttons } = pager.read(view);
  const ended = items.map(({ run, ...entry }) => ({ id: run.run, ...run, ...entry }));
  // For an instant, a run that has just ended is in both lists.
  const live = view.runs.filter((run) => !ended.some(({ id }) => id === run.id));
  const runs = [...live, ...ended];
  const hint = "When a peer runs an agent, you see it here as it happens, and can stop it.";
  return section(
    "runs",
    "Runs",
    button("", "Log", showLog),
    h(
      "div.card",
      runs.length > 0 && table(view, runs),
      !report.value ? pending(report) : runs.length === 0 && empty("No runs yet", hint),
      buttons,
    ),
  );
}
