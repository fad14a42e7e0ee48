// A run keeps the policy that it began with. This says so, wherever on the page that was tightened.

import { h } from "./dom.js";
import { listed } from "./format.js";
import { stopRun } from "./run_details.js";
import { redraw } from "./state.js";
import { button } from "./widgets.js";

const accepted = new Set();

const keyOf = ({ id, keeps }) => [id, ...keeps].join("\n");

function notice(run) {
  const accept = () => {
    accepted.add(keyOf(run));
    redraw();
  };
  return h(
    "li.row",
    { "data-key": run.id },
    h(
      "span.grow",
      ["A run of ", h("bdi", run.peer), " began under the older policy, and still has "],
      `${listed(run.keeps)}.`,
    ),
    button(".quiet", "Let it finish", accept),
    button("", "Stop it", () => stopRun(run)),
  );
}

export function olderPolicyNotice(view) {
  const runs = view.older_policy.filter((run) => !accepted.has(keyOf(run)));
  const attributes = { role: "alert", "data-tone": "warn" };
  return runs.length > 0 && h("div.older-policy", attributes, h("ul", runs.map(notice)));
}
