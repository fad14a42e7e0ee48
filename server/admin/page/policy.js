// What an agent may do, for everyone. Each change here holds at once.

import { post } from "./api.js";
import { allowedHosts, controlList, hostsField, softFallback, timeLimitField } from "./controls.js";
import { h } from "./dom.js";
import { Form, splitList } from "./form.js";
import { amount, counted } from "./format.js";
import { icon } from "./icons.js";
import { editLimits } from "./limits.js";
import { changePolicy, hasOwnTimeLimit, hostScope, presetChange } from "./policy_scope.js";
import { PRESETS } from "./policy_words.js";
import { folderField, toolchainList } from "./toolchains.js";
import { button, callout, listHead, section, submitButton } from "./widgets.js";

const timeForm = new Form();
const hostsForm = new Form();
const folderForm = new Form();

function ability(text, can, isDanger) {
  return h(
    "span.ability",
    { "data-can": can, "data-danger": can && isDanger },
    icon(!can ? "cross" : isDanger ? "warning" : "check"),
    h("span.unseen", can ? "Can: " : "Can’t: "),
    text,
  );
}

const abilities = (preset, hosts, fallsBack) => [
  ability("Read the project", true),
  ability("Edit the project", preset.edits),
  ability("Run commands", preset.shell),
  ability("Reach the internet", preset.network),
  hosts.length > 0 && ability(`Reach ${counted(hosts.length, "allowed host")}`, true),
  ability("Search the web", preset.web_search),
  ability("Read your files and keys", !preset.jail || fallsBack, true),
];

// Buttons, not radio buttons: an arrow key must not walk a live host through every preset.
function presetCard(view, preset, fallsBack) {
  const { policy, presets } = view;
  const name = preset.preset;
  const isChosen = name === policy.preset;
  const isOwn = hasOwnTimeLimit(policy, presets);
  const { timeout } = isOwn ? policy : preset;
  const time = timeout ? `Up to ${amount(timeout, "seconds")}` : "No time limit";
  const onclick = () =>
    !isChosen && changePolicy(hostScope(view), presetChange(name, policy, presets));
  return h(
    "button.preset",
    { type: "button", "aria-pressed": isChosen, onclick },
    h("strong", PRESETS[name].title),
    h("small", PRESETS[name].purpose),
    abilities(preset, policy.allowed_hosts, fallsBack),
    h("small.time", time, isOwn && ", as you set"),
  );
}

function timeLimit({ policy, presets }) {
  const save = ({ timeout }) =>
    timeout === undefined || post("policy", { change: { timeout: timeout || null } });
  const box = timeLimitField(timeForm, {
    value: amount(policy.timeout, "seconds"),
    placeholder: amount(presets[0].timeout, "seconds"),
    note: () => "It holds once you choose Set.",
  });
  return timeForm.draw("form.inline", save, box, submitButton("Set", ""));
}

const hostAdder = () =>
  hostsForm.draw(
    "form.inline",
    (values) => post("policy", { add: { allowed_hosts: splitList(values.allowed_hosts) } }),
    hostsField(hostsForm, { required: true }),
    submitButton("Allow", ""),
  );

const folderAdder = () =>
  folderForm.draw(
    "form.inline",
    ({ tools }) => post("policy", { add: { tools: [tools] } }),
    folderField(folderForm, { required: true }),
    submitButton("Lend", ""),
  );

export function policySection(view) {
  const { policy, isolation, presets, toolchains } = view;
  const scope = hostScope(view);
  const fallsBack = !isolation.os_isolation_available && policy.allow_soft;
  const caveat = fallsBack
    ? "No kernel jail works here, so a preset can only ask an agent to keep to its limits."
    : "No kernel jail works here, so runs are refused under every preset but Trusted.";
  return section(
    "policy",
    "What an agent may do",
    button("", "Quotas and limits", editLimits),
    !isolation.os_isolation_available && callout("warn", caveat),
    h(
      "div.presets",
      presets.map((preset) => presetCard(view, preset, fallsBack)),
    ),
    h(
      "div.card.halves",
      controlList(scope),
      h("div.fine-print", timeLimit(view), allowedHosts(scope, hostAdder()), softFallback(scope)),
    ),
    h(
      "div.card.toolchains",
      listHead("Toolchains"),
      toolchainList(toolchains, scope, folderAdder()),
    ),
  );
}
