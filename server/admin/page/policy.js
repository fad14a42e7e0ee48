// What an agent may do. A scope is the host or one peer:
// { peer: a name or undefined, policy, isolation, hosts: those allowed for this scope alone }.

import { post } from "./api.js";
import { act, confirm } from "./dialog.js";
import { h } from "./dom.js";
import { amount } from "./format.js";
import { icon } from "./icons.js";
import { editLimits } from "./limits.js";
import { CONTROLS, PRESETS, describeControl } from "./policy_words.js";
import { toolchainList } from "./toolchains.js";
import { badge, button, field, form, input, section, submitButton, toggle } from "./widgets.js";

const UNJAILED =
  "Outside a kernel jail an agent runs as you: it can read and change your files, take your " +
  "keys and reach your local network. Do this only for peers whom you would lend your account.";

// A null change resets the scope.
export async function changePolicy(peer, change) {
  const dropsJail = change?.preset === "trusted" || change?.jail === false;
  if (dropsJail && !(await confirm("Run agents without a jail?", [UNJAILED], "Drop the jail")))
    return;
  const question = "Let runs go on where no jail works?";
  if (change?.allow_soft && !(await confirm(question, [UNJAILED], "Allow the soft jail"))) return;
  await act(() => post("policy", { peer, change }));
}

function ability(text, can, isDanger) {
  return h(
    "span.ability",
    { "data-can": can, "data-danger": can && isDanger },
    icon(!can ? "cross" : isDanger ? "warning" : "check"),
    h("span.unseen", can ? "Can: " : "Can’t: "),
    text,
  );
}

const abilities = (preset, fallsBack) => [
  ability("Read the project", true),
  ability("Edit the project", preset.edits),
  ability("Run commands", preset.shell),
  ability("Reach the internet", preset.network),
  ability("Search the web", preset.web_search),
  ability("Read your files and keys", !preset.jail || fallsBack, true),
];

// Buttons, not radio buttons: an arrow key must not walk a live host through every preset.
function presetCard(preset, chosen, fallsBack) {
  const name = preset.preset;
  const onclick = () => changePolicy(undefined, { preset: name });
  return h(
    "button.preset",
    { type: "button", "aria-pressed": name === chosen, onclick },
    h("strong", PRESETS[name].title),
    h("small", PRESETS[name].purpose),
    abilities(preset, fallsBack),
    h(
      "small.time",
      preset.timeout ? `Up to ${amount(preset.timeout, "seconds")}` : "No time limit",
    ),
  );
}

function controlRow({ peer, policy, isolation }, name) {
  const { title } = CONTROLS[name];
  const { effect, text, tone } = describeControl(name, isolation);
  return h(
    "li.row",
    { "data-key": name },
    toggle(title, policy[name], (on) => changePolicy(peer, { [name]: on })),
    h("div.grow", h("strong", title), h("small", effect)),
    badge(text, tone),
  );
}

export function controlList(scope) {
  return h(
    "div.controls",
    h("div.list-head", h("h3", "Control"), h("h3", "Enforced here by")),
    h(
      "ul",
      Object.keys(CONTROLS).map((name) => controlRow(scope, name)),
    ),
  );
}

function timeLimit({ peer, policy }) {
  const save = async ({ timeout }) => {
    if (timeout !== undefined) await post("policy", { peer, change: { timeout: timeout || null } });
  };
  const value = amount(policy.timeout, "seconds");
  return form(
    "form.inline",
    save,
    field("Time limit for a run", input({ name: "timeout", value })),
    submitButton("Set", ""),
  );
}

function allowedHosts({ peer, hosts }) {
  const save = (list) => post("policy", { peer, change: { allowed_hosts: list } });
  const chip = (host) => {
    const onclick = () => act(() => save(hosts.filter((other) => other !== host)));
    const remove = { type: "button", "aria-label": `Stop allowing ${host}`, onclick };
    return h("li.chip", { "data-key": host }, host, h("button.icon-button", remove, icon("cross")));
  };
  const box = input({ name: "host", placeholder: "example.com", required: true });
  return h(
    "div.hosts",
    form(
      "form.inline",
      ({ host }) => save([...hosts, host]),
      field("Allowed hosts", box),
      submitButton("Allow", ""),
    ),
    h("small", "Open even with the network off, or on your local network."),
    hosts.length > 0 && h("ul.chips", hosts.map(chip)),
  );
}

function softFallback({ peer, policy }) {
  const title = "Fall back to the soft jail";
  const text = `Where no kernel jail works, runs ${policy.allow_soft ? "go on" : "are refused"}.`;
  return h(
    "div.row",
    toggle(title, policy.allow_soft, (on) => changePolicy(peer, { allow_soft: on })),
    h("div.grow", h("strong", title), h("small", text)),
  );
}

export const finePrint = (scope) =>
  h("div.fine-print", timeLimit(scope), allowedHosts(scope), softFallback(scope));

export function policySection({ policy, isolation, presets, toolchains }) {
  const scope = { policy, isolation, hosts: policy.allowed_hosts };
  const fallsBack = !isolation.os_isolation_available && policy.allow_soft;
  const caveat = fallsBack
    ? "No kernel jail works here, so a preset can only ask an agent to keep to its limits."
    : "No kernel jail works here, so runs are refused under every preset but Trusted.";
  return section(
    "policy",
    "What an agent may do",
    button("", "Quotas and limits", editLimits),
    !isolation.os_isolation_available && h("p.callout", { "data-tone": "warn" }, caveat),
    h(
      "div.presets",
      presets.map((preset) => presetCard(preset, policy.preset, fallsBack)),
    ),
    h("div.card.tuning", controlList(scope), finePrint(scope)),
    h("div.card.toolchains", toolchainList(toolchains, { policy, own: policy.tools })),
  );
}
