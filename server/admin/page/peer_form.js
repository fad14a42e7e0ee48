// One peer's own policy and quotas, and the way to revoke them.

import { post } from "./api.js";
import { act, confirm, openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { limitFields, saveLimits } from "./limits.js";
import { changePolicy, controlList, finePrint } from "./policy.js";
import { PRESETS } from "./policy_words.js";
import { testSandbox } from "./sandbox_test.js";
import { toolchainList } from "./toolchains.js";
import { button, disclosure, form, submitButton } from "./widgets.js";

async function revoke({ name }) {
  const text = "Their invite stops working, their runs end, and their workspaces are deleted.";
  if (await confirm(`Revoke ${name}?`, [text], "Revoke")) await act(() => post("revoke", { name }));
}

function presetChoice({ name, policy, preset }) {
  const hasOwn = Object.keys(policy).length > 0;
  const choice = (text, isChosen, change) => {
    const onclick = () => changePolicy(name, change);
    return h("button", { type: "button", "aria-pressed": isChosen, onclick }, text);
  };
  return h(
    "div.choices",
    { role: "group", "aria-label": "Preset" },
    choice("As everyone", !hasOwn, null),
    Object.entries(PRESETS).map(([key, { title }]) =>
      choice(title, hasOwn && preset === key, { preset: key }),
    ),
  );
}

function policyPart(peer, toolchains) {
  const scope = {
    peer: peer.name,
    policy: peer.effective_policy,
    isolation: peer.isolation,
    hosts: peer.policy.allowed_hosts ?? [],
  };
  const test = button("", "Test their sandbox", () => testSandbox(peer.name));
  return [
    h("h3", "Policy"),
    presetChoice(peer),
    disclosure("Single controls", controlList(scope), finePrint(scope), test),
    disclosure("Toolchains", toolchainList(toolchains, { ...scope, own: peer.policy.tools ?? [] })),
  ];
}

export function managePeer({ id, name }) {
  openDialog(name, (view, close) => {
    const peer = view.peers.find((other) => other.id === id);
    if (!peer) return null;
    return [
      policyPart(peer, view.toolchains),
      form(
        "form.stack",
        (values) => saveLimits(name, values).then(() => close()),
        h("h3", "Quotas"),
        limitFields(view, peer),
        h(
          "div.actions",
          button(".quiet.apart", "Revoke…", () => revoke(peer)),
          submitButton("Save"),
        ),
      ),
    ];
  });
}
