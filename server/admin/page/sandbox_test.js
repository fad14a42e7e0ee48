// "Test my sandbox": what a harmless script could and could not do.

import { post } from "./api.js";
import { act, openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { capitalized } from "./format.js";
import { presetTitle } from "./policy_words.js";
import { badge, button } from "./widgets.js";

const TONES = { ok: "good", open: "warn", failed: "bad" };

function conclusion({ passed, attempts }) {
  const has = (verdict) => attempts.some((attempt) => attempt.verdict === verdict);
  if (!passed) return ["bad", "The sandbox did not do what it promises."];
  if (has("open")) return ["warn", "The script got out, as it may without a kernel jail."];
  return ["good", has("untested") ? "The sandbox held all that was tried." : "The sandbox held."];
}

function attemptRow({ action, could, verdict }) {
  const outcome = could === null ? "Not tried" : could ? "Could" : "Could not";
  return h("li.row", h("span.grow", capitalized(action)), badge(outcome, TONES[verdict]));
}

function findings(report) {
  const [tone, text] = conclusion(report);
  const policy = presetTitle(report.isolation.preset);
  return [
    h("p.callout", { role: "status", "data-tone": tone }, h("strong", text)),
    h("p.muted", `What a harmless script could do to decoys, under ${policy}:`),
    h("ul.attempts", report.attempts.map(attemptRow)),
    report.note && h("small", report.note),
  ];
}

// Under the host's policy, or that of the peer of this name.
export async function testSandbox(peer) {
  let report = null;
  let isRunning = true;
  openDialog(peer ? `Sandbox test for ${peer}` : "Sandbox test", (view, close) => [
    isRunning && h("p.muted", "Running a harmless script in the jail…"),
    report && findings(report),
    h(
      "div.actions",
      button("", "Done", () => close()),
    ),
  ]);
  await act(async () => {
    report = await post("sandbox-test", { peer }).finally(() => (isRunning = false));
  });
}
