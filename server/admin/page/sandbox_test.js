// "Test my sandbox": what a harmless script could and could not do.

import { post } from "./api.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { capitalized, sentence } from "./format.js";
import { presetTitle } from "./policy_words.js";
import { redraw } from "./state.js";
import { badge, button, callout } from "./widgets.js";

const TONES = { ok: "good", open: "warn", failed: "bad" };

function conclusion({ passed, attempts, isolation }) {
  const has = (verdict) => attempts.some((attempt) => attempt.verdict === verdict);
  if (!passed) return ["bad", "The sandbox did not do what it promises."];
  if (has("open") && isolation.level === "kernel")
    return ["warn", "The jail held, but the policy lets an agent reach this machine’s ports."];
  if (has("open")) return ["warn", "The script got out, as it may without a kernel jail."];
  return ["good", has("untested") ? "The sandbox held all that was tried." : "The sandbox held."];
}

function attemptRow({ action, could, verdict, why }) {
  const outcome = could === null ? "Not tried" : could ? "Could" : "Could not";
  return h(
    "li.row",
    h("span.grow", capitalized(action), why && h("small", sentence(why))),
    badge(outcome, TONES[verdict]),
  );
}

function findings(report) {
  const [tone, text] = conclusion(report);
  const policy = presetTitle(report.isolation.preset);
  return [
    callout(tone, h("strong", { role: "status" }, text)),
    h("p.muted", `What a harmless script could do to decoys, under ${policy}:`),
    h("ul.attempts", report.attempts.map(attemptRow)),
    report.note && h("small", report.note),
  ];
}

// Under the host's policy, or that of the peer of this name. It changes nothing, so its dialog can
// be closed at any time.
export async function testSandbox(peer) {
  let outcome = () => h("p.muted", "Running a harmless script in the jail…");
  openDialog(peer ? `Sandbox test for ${peer}` : "Sandbox test", (view, close) => [
    outcome(),
    h(
      "div.actions",
      button("", "Done", () => close()),
    ),
  ]);
  outcome = await post("sandbox-test", { peer }).then(
    (report) => () => findings(report),
    (error) => () => h("p.problem", { role: "alert" }, sentence(error.message)),
  );
  redraw();
}
