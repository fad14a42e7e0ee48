// One peer's own settings. Nothing in this dialog holds until Save, and then all of it does.

import { post } from "./api.js";
import { allowedHosts, controlList, hostsField, softFallback, timeLimitField } from "./controls.js";
import { act, confirm, openDialog, refuse, toast } from "./dialog.js";
import { h } from "./dom.js";
import { Form, splitList } from "./form.js";
import { amount, listed } from "./format.js";
import { expiryField, renewInvite } from "./invite.js";
import { isBudget, isOther, isQuota, limitGrid, limitTitle, limitsChange } from "./limits.js";
import { changePolicy, hasOwnTimeLimit, presetChange } from "./policy_scope.js";
import { CONTROLS, PRESETS } from "./policy_words.js";
import { testSandbox } from "./sandbox_test.js";
import { newReport, redraw } from "./state.js";
import { folderField, toolchainList } from "./toolchains.js";
import { button, choices, disclosure, formActions, toggle } from "./widgets.js";

const EVERYONE = "everyone";

export const hasOwnControls = (own) => Object.keys(CONTROLS).some((name) => name in own);

async function revoke({ name, policy, limits }) {
  const own = Object.keys(limits).map((limit) => limitTitle(limit).toLowerCase());
  if (Object.keys(policy).length > 0) own.unshift("policy");
  const paragraphs = [
    "Their invite stops working, their runs end, and their workspaces are deleted.",
    own.length > 0 &&
      `Their own settings are forgotten (${listed(own)}), even if you invite the name again. ` +
        "To replace a token and keep the rest, choose New invite instead.",
  ];
  if (await confirm(`Revoke ${name}?`, paragraphs, "Revoke"))
    await act(() => post("revoke", { name }));
}

function presetChoice(scope, presets) {
  const { policy, own } = scope;
  const options = Object.entries(PRESETS).map(([key, { title }]) => [key, title]);
  const choose = (key) => {
    if (key !== EVERYONE) return changePolicy(scope, presetChange(key, policy, presets));
    const names = [
      ...Object.keys(CONTROLS),
      ...(hasOwnTimeLimit(policy, presets) ? [] : ["timeout"]),
    ];
    return changePolicy(scope, Object.fromEntries(names.map((name) => [name, null])));
  };
  const chosen = hasOwnControls(own) ? policy.preset : EVERYONE;
  return choices("Preset", [[EVERYONE, "As everyone"], ...options], chosen, choose);
}

function shareChoice({ own, apply }, offers) {
  const shared = offers.filter((offer) => offer.shared);
  const names = shared.map((offer) => offer.name);
  const limit = (shares) =>
    shares?.length === 0
      ? refuse("a peer needs at least one share; to allow nothing, revoke them")
      : apply({ change: { shares } });
  const row = ({ name, title }) => {
    const others = own.shares.filter((other) => other !== name && names.includes(other));
    const flip = (on) => limit(on ? [...others, name] : others);
    return h("li.row", toggle(`May use ${title}`, own.shares.includes(name), flip), title);
  };
  const all = "Everything that you share, now or later";
  return h(
    "ul.ticks",
    h(
      "li.row",
      toggle(all, !own.shares, (on) => limit(on ? null : names)),
      all,
    ),
    own.shares && shared.map(row),
  );
}

function policyPart(form, view, scope, isUnsaved) {
  const { peer, own } = scope;
  return [
    h("h3", "What an agent may do"),
    presetChoice(scope, view.presets),
    timeLimitField(form, {
      value: "timeout" in own ? amount(own.timeout, "seconds") : "",
      placeholder: amount(view.policy.timeout, "seconds"),
    }),
    disclosure(
      "Single controls",
      controlList(scope),
      h("div.fine-print", allowedHosts(scope, hostsField(form)), softFallback(scope)),
      isUnsaved
        ? h("small", "Save, and then you can test their sandbox.")
        : button("", "Test their sandbox", () => testSandbox(peer)),
    ),
    disclosure("Toolchains", toolchainList(view.toolchains, scope, folderField(form))),
  ];
}

// What was typed comes after what was clicked.
function wishOf(steps, { timeout, models, allowed_hosts, tools, expires, ...limits }) {
  const typed = [
    timeout !== undefined && { change: { timeout: timeout || null } },
    models !== undefined && { change: { models: models || null } },
    allowed_hosts && { add: { allowed_hosts: splitList(allowed_hosts) } },
    tools && { add: { tools: [tools] } },
  ];
  return {
    steps: [...steps, ...typed.filter(Boolean)],
    limits: limitsChange(limits),
    expires: expires === "" ? "never" : expires,
  };
}

export function managePeer({ id, name }) {
  const form = new Form();
  const preview = newReport();
  const steps = [];
  const apply = (step) => {
    steps.push(step);
    redraw();
  };
  const content = (view, close) => {
    const peer = view.peers.find((other) => other.id === id);
    if (!peer) return null;
    const isUnsaved = steps.length > 0;
    const stamp = [view.policy, peer.policy, peer.isolation];
    const draft = isUnsaved ? preview("peer/preview", stamp, { peer: name, steps }) : {};
    const { policy: own, effective_policy: policy, isolation } = draft.value ?? peer;
    const scope = { peer: name, policy, own, isolation, apply };
    const save = async (values) => {
      await post("peer", { peer: name, ...wishOf(steps, values) });
      close();
      toast(`The settings of ${name} are saved`);
    };
    const models = { name: "models", value: own.models?.join(", ") ?? "", placeholder: "Any" };
    const ending = h(
      "div.apart",
      button(".quiet.grave", "Revoke…", () => revoke(peer)),
      button(".quiet", "New invite…", () => renewInvite(peer)),
    );
    return form.draw(
      "form.stack",
      save,
      h("p.muted", { "data-unsaved": isUnsaved }, "Nothing here changes until you choose Save."),
      h("h3", "What they may use"),
      shareChoice(scope, view.offers),
      h(
        "div.field-grid",
        form.text("Models", models, "Of those that you share, parted by commas"),
        expiryField(form, peer.expires_ms),
      ),
      policyPart(form, view, scope, isUnsaved),
      h("h3", "Budgets and quotas"),
      limitGrid(form, view, peer, (limit) => isBudget(limit) || isQuota(limit)),
      disclosure("More limits", limitGrid(form, view, peer, isOther)),
      draft.problem && h("p.problem", { role: "alert" }, draft.problem.message),
      formActions("Save", close, ending),
    );
  };
  openDialog(name, content, ".roomy");
}
