// The single controls of a policy, for the host or for one peer.

import { h } from "./dom.js";
import { listed } from "./format.js";
import { icon } from "./icons.js";
import { changePolicy } from "./policy_scope.js";
import { CONTROLS, describeControl } from "./policy_words.js";
import { badge, toggle } from "./widgets.js";

function controlRow(scope, name) {
  const { policy, isolation } = scope;
  const { title } = CONTROLS[name];
  const { effect, text, tone } = describeControl(name, isolation, policy.allowed_hosts.length > 0);
  return h(
    "li.row",
    { "data-key": name },
    toggle(title, policy[name], (on) => changePolicy(scope, { [name]: on })),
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

export const timeLimitField = (form, attributes) =>
  form.amount("Time limit for a run", { name: "timeout", unit: "seconds", ...attributes });

export const hostsField = (form, attributes) =>
  form.text("Allowed hosts", { name: "allowed_hosts", placeholder: "example.com", ...attributes });

// `adder` is what takes another one.
export function allowedHosts({ policy, own, apply }, adder) {
  const hosts = own.allowed_hosts ?? [];
  const inherited = policy.allowed_hosts.filter((host) => !hosts.includes(host));
  const chip = (host) => {
    const onclick = () => apply({ remove: { allowed_hosts: [host] } });
    const remove = { type: "button", "aria-label": `Stop allowing ${host}`, onclick };
    return h("li.chip", { "data-key": host }, host, h("button.icon-button", remove, icon("cross")));
  };
  return h(
    "div.hosts",
    { tabindex: -1 },
    adder,
    h("small", "Open even with the network off, or on your local network."),
    inherited.length > 0 && h("small", `Everyone may reach ${listed(inherited)}.`),
    hosts.length > 0 && h("ul.chips", hosts.map(chip)),
  );
}

export function softFallback(scope) {
  const { allow_soft } = scope.policy;
  const title = "Fall back to the soft jail";
  const text = `Where no kernel jail works, runs that need one ${allow_soft ? "go on" : "are refused"}.`;
  return h(
    "div.row",
    toggle(title, allow_soft, (on) => changePolicy(scope, { allow_soft: on })),
    h("div.grow", h("strong", title), h("small", text)),
  );
}
