// A run in plain words. It may be a whole summary, what the log keeps of one, or a refusal.

import { capitalized, cost, duration, tokenCount, tokensOf } from "./format.js";

export const STATUSES = {
  queued: "Waiting",
  running: "Running",
  succeeded: "Succeeded",
  failed: "Failed",
  timed_out: "Timed out",
  cancelled: "Stopped",
  refused: "Refused",
};

export const isLive = (run) => run.status === "queued" || run.status === "running";

// The log keeps only the code.
export const reasonOf = ({ error, error_code }) =>
  error ?? (error_code && capitalized(error_code.replaceAll("_", " ")));

export function runTime(view, run) {
  const elapsed = isLive(run) ? view.now_ms - run.created_ms : run.timing_ms?.total;
  return elapsed !== undefined && duration(elapsed);
}

const figuresOf = ({ usage, dollars, estimated }) => ({ ...usage, dollars, estimated });
const hasSpent = (run) => Boolean(run.usage) && (tokensOf(run.usage) > 0 || run.dollars > 0);

export const runTokens = (run) => hasSpent(run) && tokenCount(figuresOf(run));
export const runCost = (run, show) =>
  hasSpent(run) && "dollars" in run && cost(figuresOf(run), show);
