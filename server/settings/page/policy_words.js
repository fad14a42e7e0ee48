// The presets and controls in plain words.

export const PRESETS = {
  balanced: { title: "Balanced", purpose: "For everyday coding" },
  hardened: { title: "Hardened", purpose: "Edits, and nothing else" },
  readonly: { title: "Read-only", purpose: "For questions and reviews" },
  trusted: { title: "Trusted", purpose: "No jail at all" },
};

export const presetTitle = (name) => PRESETS[name]?.title ?? "Custom";

// `ability` is what an agent can do while the control is on; for the jail, while it is off.
export const CONTROLS = {
  jail: {
    title: "Jail",
    ability: "Read your files and keys",
    on: "The agent sees only the project.",
    off: "The agent has all of your account.",
  },
  network: {
    title: "Network",
    ability: "Reach the internet",
    on: "The internet is open to it.",
    off: "Only the model and allowed hosts.",
  },
  web_search: {
    title: "Web search",
    ability: "Search the web",
    on: "The model may search and fetch pages.",
    off: "Search and fetch tools are taken away.",
  },
  edits: {
    title: "Edits",
    ability: "Edit the project",
    on: "It may change the peer’s project.",
    off: "The project is read-only.",
  },
  shell: {
    title: "Shell",
    ability: "Run commands",
    on: "It may run commands, such as tests.",
    off: "It may start no other program.",
  },
};

// The text, tone and explanation of a control's badge.
export function enforcer(name, { on, enforced }) {
  if (enforced === "kernel") return ["Kernel", "good", "The operating system enforces it."];
  if (enforced === "gateway" && on)
    return ["Gateway", "good", "The gateway keeps this machine and its local network closed."];
  if (enforced === "gateway") return ["Gateway", "good", "guestroom’s gateway enforces it."];
  if (enforced === "agent") return ["Agent only", "warn", "The agent is trusted to obey a flag."];
  const restricts = on === (name === "jail");
  if (restricts) return ["Not enforced", "bad", "Nothing on this machine enforces it."];
  return ["Unrestricted", name === "jail" ? "warn" : undefined, "There is nothing to enforce."];
}
