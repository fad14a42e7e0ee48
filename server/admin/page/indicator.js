// Says whether the kernel enforces the policy; if not, why, and what to do about it.

import { h } from "./dom.js";
import { counted, listed, sentence } from "./format.js";
import { icon } from "./icons.js";
import { changePolicy } from "./policy.js";
import { testSandbox } from "./sandbox_test.js";
import { isExposed } from "./shares.js";
import { button } from "./widgets.js";

const MECHANISMS = { bubblewrap: "bubblewrap", seatbelt: "Seatbelt" };
const PLATFORMS = { linux: "Linux", wsl2: "WSL2", macos: "macOS" };

const WINDOWS_ADVICE = [
  ["Share API keys", "Only model calls pass through, and nothing runs on this machine."],
  ["Use Hardened or Read-only", "The agent is told to do less, and is trusted to obey."],
  ["Move to WSL2", "There, guestroom has the same kernel jail as on Linux."],
];

const SOFT_DANGER = "can reach all that your account can: files, keys and network.";

// Peers whose own policy lets them run outside a kernel jail.
const softPeers = (view) =>
  view.peers
    .filter(({ isolation }) => isolation.level === "soft" && !isolation.refused)
    .map((peer) => peer.name);

// Runs keep the jail that they began with.
const softRuns = (view) => view.runs.filter((run) => run.isolation?.level === "soft");

function verdict(view) {
  const { level, refused, mechanism, platform } = view.isolation;
  if (refused)
    return {
      tone: "bad",
      title: "No kernel jail: runs are refused",
      text: "No agent starts until a jail works. Shared providers need none, and still answer.",
    };
  if (level === "soft")
    return { tone: "warn", title: "Soft jail only", text: `An agent ${SOFT_DANGER}` };
  const hasExceptions = softPeers(view).length + softRuns(view).length > 0;
  return {
    tone: hasExceptions ? "warn" : "good",
    title: hasExceptions ? "Kernel-enforced, but not for everyone" : "Kernel-enforced",
    text:
      `Agents run in a ${MECHANISMS[mechanism]} jail on ${PLATFORMS[platform]}. ` +
      "They see the peer’s project, and none of your own files.",
  };
}

const note = (term, text) => h("div", { "data-key": term }, h("dt", term), h("dd", text));

function explanation(view) {
  const { level, refused, cause, remedy, platform } = view.isolation;
  const isSoft = level === "soft" && !refused;
  const unjailed = isSoft ? [] : softPeers(view);
  const going = isSoft ? 0 : softRuns(view).length;
  const exposed = view.offers.filter((offer) => offer.enabled && isExposed(offer));
  const notes = [
    cause && note("Cause", sentence(cause)),
    cause && platform !== "windows" && note("Remedy", sentence(remedy)),
    !cause && isSoft && note("Cause", "The policy has the jail switched off."),
    !cause && isSoft && note("Remedy", "Choose another preset. A kernel jail works here."),
    unjailed.length > 0 &&
      note("Exception", `Under their own policy, the agents of ${listed(unjailed)} ${SOFT_DANGER}`),
    going > 0 && note("Running", `${counted(going, "run")} began without a kernel jail.`),
    exposed.length > 0 &&
      note(
        "Exposed",
        `Your key or login enters the jail of ${listed(exposed.map((offer) => offer.title))}.`,
      ),
  ].filter(Boolean);
  return notes.length > 0 && h("dl.notes", notes);
}

const windowsAdvice = () =>
  h(
    "ol.advice",
    WINDOWS_ADVICE.map(([title, text]) => h("li", h("strong", title), h("p", text))),
  );

export function indicator(view) {
  const { tone, title, text } = verdict(view);
  return h(
    "div.indicator",
    { id: "indicator", "data-tone": tone },
    h("span.shield", icon(`shield-${tone}`)),
    h("div.verdict", { role: "status" }, h("h2", title), h("p", text)),
    view.isolation.refused
      ? button("", "Allow the soft jail…", () => changePolicy(undefined, { allow_soft: true }))
      : button("", "Test my sandbox", () => testSandbox()),
    explanation(view),
    view.isolation.platform === "windows" && windowsAdvice(),
  );
}
