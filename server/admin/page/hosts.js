// The hosts of the pool that this one is in, each with its load and isolation.

import { h } from "./dom.js";
import { ago } from "./format.js";
import { badge, section, table } from "./widgets.js";

const COLUMNS = ["Host", "State", "Isolation", "Running", "Waiting"];
const STATES = {
  ready: ["Ready", "good"],
  full: ["Full"],
  starting: ["Starting"],
  stopped: ["Stopped"],
  draining: ["Draining", "warn"],
  disk_full: ["Disk full", "bad"],
  no_database: ["No database", "bad"],
  no_jail: ["No jail", "bad"],
  silent: ["Silent", "bad"],
};

function isolationBadge(isolation) {
  if (!isolation?.level) return null;
  if (isolation.level === "kernel") return badge("Kernel", "good", isolation.mechanism);
  return isolation.refused
    ? badge("None", "bad", isolation.cause)
    : badge("Soft", "warn", isolation.cause);
}

function hostRow(view, { name, own, url, state, seen_ms, isolation, ...load }) {
  const notes = [
    url?.replace("https://", ""),
    own && "this host",
    load.running === null && `seen ${ago(view.now_ms - seen_ms)}`,
  ];
  return [
    h("div.grow", h("strong", h("bdi", name)), h("small", notes.filter(Boolean).join(" · "))),
    badge(...(STATES[state] ?? [state])),
    isolationBadge(isolation),
    [load.running, load.runs_at_once && ` of ${load.runs_at_once}`],
    load.waiting,
  ];
}

export function hostsSection(view) {
  if (!view.pool) return null;
  const rows = view.pool.hosts.map((host) => hostRow(view, host));
  return section(
    "hosts",
    "Hosts of the pool",
    null,
    h("div.card", h("div.group", table("Hosts", COLUMNS, rows, COLUMNS.indexOf("Running")))),
  );
}
