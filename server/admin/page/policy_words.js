// The presets and controls in plain words.

export const PRESETS = {
  balanced: { title: "Balanced", purpose: "For everyday coding" },
  hardened: { title: "Hardened", purpose: "Edits, and nothing else" },
  readonly: { title: "Read-only", purpose: "For questions and reviews" },
  trusted: { title: "Trusted", purpose: "No jail at all" },
};

export const presetTitle = (name) => PRESETS[name]?.title ?? "Custom";

export const CONTROLS = {
  jail: {
    title: "Jail",
    on: "The agent sees only the project.",
    off: "The agent has all of your account.",
  },
  network: {
    title: "Network",
    on: "It may use the network.",
    off: "Only the model and allowed hosts.",
  },
  web_search: {
    title: "Web search",
    on: "The model may search and fetch pages.",
    off: "Search and fetch tools are taken away.",
  },
  edits: {
    title: "Edits",
    on: "It may change the peer’s project.",
    off: "The project is read-only.",
  },
  shell: {
    title: "Shell",
    on: "It may run commands, such as tests.",
    off: "It may start no other program.",
  },
};

export const ENFORCERS = {
  kernel: { text: "Kernel", tone: "good" },
  gateway: { text: "Gateway", tone: "good" },
  agent: { text: "Agent only", tone: "warn", why: "The agent is asked, and trusted to obey." },
  none: { text: "Nobody", tone: "bad", why: "Nothing on this machine enforces it." },
};

// What a control's row says: { effect, text, tone }. It promises no more than is enforced.
export function describeControl(name, { controls, if_off, refused }, hasAllowedHosts) {
  const { on, enforced } = controls[name];
  const effect = CONTROLS[name][on ? "on" : "off"];
  if (refused) return { effect, text: "Runs refused" };
  if (name === "jail" && !on) return { effect, text: "No jail", tone: "warn" };
  if (name !== "jail" && on && enforced === "none")
    return { effect, text: `${ENFORCERS[if_off[name]].text}, if off` };
  const inside = hasAllowedHosts
    ? "and of your network only the allowed hosts"
    : "but not your local network";
  if (name === "network" && on)
    return { ...ENFORCERS[enforced], effect: `The internet, ${inside}.` };
  const { text, tone, why } = ENFORCERS[enforced];
  return { effect: why ?? effect, text, tone };
}
