// The server's rows of usage, one for each day, peer, share and model, and sums of them.

import { DAY_MS } from "./format.js";
import { newReport } from "./state.js";

// Enough for this month.
const LEAST_DAYS = 31;
const FIGURES = [
  "dollars",
  "input_tokens",
  "output_tokens",
  "cache_read_tokens",
  "cache_write_tokens",
  "searches",
  "runs",
  "unpriced_tokens",
];

export const period = { days: 30 };

const report = newReport();

// The last `count` UTC days, oldest first, as "2026-01-31".
export const lastDays = (view, count) =>
  Array.from({ length: count }, (_, place) =>
    new Date(view.now_ms - (count - 1 - place) * DAY_MS).toISOString().slice(0, 10),
  );

export function readUsage(view) {
  const stamp = [view.history_mark, lastDays(view, 1), view.peers.map((peer) => peer.today)];
  return report(`usage?days=${Math.max(period.days, LEAST_DAYS)}`, stamp);
}

export function sumOf(rows) {
  const add = (name) => [name, rows.reduce((sum, row) => sum + (row[name] ?? 0), 0)];
  return { ...Object.fromEntries(FIGURES.map(add)), estimated: rows.some((row) => row.estimated) };
}

export function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    if (!groups.has(keyOf(row))) groups.set(keyOf(row), []);
    groups.get(keyOf(row)).push(row);
  }
  return groups;
}

// A name can be invited again, and is then another peer.
export const peerTitle = (row) => (row.revoked ? `${row.peer} (revoked)` : row.peer);
export const modelTitle = (row) => row.model ?? "Model not recorded";
