// The runs that are going on, and the last few that ended.

import { post } from "./api.js";
import { act } from "./dialog.js";
import { h } from "./dom.js";
import { ago, compact, duration, tokensOf } from "./format.js";
import { badge, button, empty, section } from "./widgets.js";

const COLUMNS = ["Status", "Peer", "Agent", "Duration", "Tokens", "Isolation", "Blocked"];
const MOST_BLOCKED = 2;

const STATUSES = {
  queued: "Waiting",
  running: "Running",
  succeeded: "Succeeded",
  failed: "Failed",
  timed_out: "Timed out",
  cancelled: "Stopped",
};

const isLive = (run) => run.status === "queued" || run.status === "running";

function isolationBadge({ isolation }) {
  if (!isolation) return null;
  const isKernel = isolation.level === "kernel";
  return isKernel ? badge("Kernel", "good", isolation.mechanism) : badge("Soft", "warn");
}

function blockedHosts({ blocked }) {
  const targets = [...new Set(blocked.map((entry) => entry.target))];
  const hosts = (some) => some.map((target) => h("code", target));
  const rest = targets.slice(MOST_BLOCKED);
  return [
    hosts(targets.slice(0, MOST_BLOCKED)),
    rest.length > 0 && h("details", h("summary", `${rest.length} more`), hosts(rest)),
  ];
}

function ending(view, run) {
  if (!isLive(run)) return h("small", ago(view.now_ms - run.created_ms));
  const stop = () => act(() => post(`runs/${run.id}/stop`));
  return button("", "Stop", stop, `Stop the run of ${run.peer}`);
}

function runRow(view, run) {
  const elapsed = isLive(run) ? view.now_ms - run.created_ms : run.timing_ms.total;
  const cells = [
    h("span.status", { title: run.error_code }, STATUSES[run.status]),
    h("strong", h("bdi", run.peer)),
    [run.agent, run.model && h("small", run.model)],
    elapsed !== undefined && duration(elapsed),
    compact(tokensOf(run.usage)),
    isolationBadge(run),
    blockedHosts(run),
  ];
  return h(
    "tr",
    { "data-key": run.id, "data-status": run.status },
    cells.map((cell, place) => h("td", { "data-column": COLUMNS[place] }, cell)),
    h("td.ending", ending(view, run)),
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
  // For an instant, a run that has just ended is in both lists.
  const live = view.runs.filter((run) => !view.recent_runs.some(({ id }) => id === run.id));
  const runs = [...live, ...view.recent_runs];
  const hint = "When a peer runs an agent, you see it here as it happens, and can stop it.";
  return section(
    "runs",
    "Runs",
    null,
    h("div.card", runs.length > 0 ? table(view, runs) : empty("No runs yet", hint)),
  );
}
