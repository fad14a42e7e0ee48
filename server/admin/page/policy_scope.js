// Whose policy a control changes. A scope is { peer: a name or undefined, policy: what holds,
// own: what is set for this scope alone, isolation, apply(step) }. A step is { change }, or
// { add } or { remove } with some of "allowed_hosts" or "tools", which spares the rest of the list.

import { post } from "./api.js";
import { act, confirm } from "./dialog.js";

const UNJAILED =
  "Outside a kernel jail an agent runs as you: it can read and change your files, take your " +
  "keys and reach your local network. Do this only for peers whom you would lend your account.";

export const hostScope = ({ policy, isolation }) => ({
  policy,
  own: policy,
  isolation,
  apply: (step) => act(() => post("policy", step)),
});

export async function changePolicy(scope, change) {
  const dropsJail = change.preset === "trusted" || change.jail === false;
  if (dropsJail && !(await confirm("Run agents without a jail?", [UNJAILED], "Drop the jail")))
    return;
  const question = "Let runs go on where no jail works?";
  if (change.allow_soft && !(await confirm(question, [UNJAILED], "Allow the soft jail"))) return;
  await scope.apply({ change });
}

// A time limit that came with no preset was typed by the operator, so it outlasts a preset.
export function hasOwnTimeLimit(policy, presets) {
  const candidates = presets.filter(({ preset }) => [preset, "custom"].includes(policy.preset));
  return !candidates.some(({ timeout }) => timeout === policy.timeout);
}

export const presetChange = (preset, policy, presets) =>
  hasOwnTimeLimit(policy, presets) ? { preset, timeout: policy.timeout } : { preset };
