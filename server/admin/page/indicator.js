// Says whether the kernel enforces the policy; if not, why, and what to do about it.

import { h } from "./dom.js";
import { counted, listed, sentence } from "./format.js";
import { icon } from "./icons.js";
import { changePolicy, hostScope } from "./policy_scope.js";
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

const outcomeOf = ({ refused, level }) => (refused ? "refused" : level);

// Those whose own policy gives their runs this outcome, where everyone's gives another.
const exceptions = (view, outcome) =>
  view.peers
    .filter((peer) => !peer.expired && outcomeOf(peer.isolation) === outcome)
    .filter(() => outcomeOf(view.isolation) !== outcome)
    .map((peer) => peer.name);

const EXCEPTIONS = {
  soft: SOFT_DANGER,
  kernel: "run in a kernel jail.",
  refused: "are not started, for lack of a jail.",
};

// Runs keep the jail that they began with.
const softRuns = (view) => view.runs.filter((run) => run.isolation?.level === "soft");

function verdict(view) {
  const { level, refused, mechanism, platform } = view.isolation;
  const hasSoft = exceptions(view, "soft").length + softRuns(view).length > 0;
  if (refused)
    return {
      tone: "bad",
      title: `No kernel jail: runs are refused${hasSoft ? ", but not for everyone" : ""}`,
      text:
        `${hasSoft ? "Except as below, no" : "No"} agent starts until a jail works. ` +
        "Shared providers need none, and still answer.",
    };
  if (level === "soft") {
    const isForAll = exceptions(view, "kernel").length + exceptions(view, "refused").length === 0;
    const title = isForAll ? "Soft jail only" : "Soft jail, but not for everyone";
    return { tone: "warn", title, text: `An agent ${SOFT_DANGER}` };
  }
  const isLending = view.toolchains.some((tool) => tool.lent || tool.peers.length > 0);
  return {
    tone: hasSoft ? "warn" : "good",
    title: hasSoft ? "Kernel-enforced, but not for everyone" : "Kernel-enforced",
    text:
      `Agents run in a ${MECHANISMS[mechanism]} jail on ${PLATFORMS[platform]}. They see the ` +
      `peer’s project, and none of your own files${isLending ? " but the lent toolchains" : ""}.`,
  };
}

const note = (term, text) => h("div", { "data-key": term }, h("dt", term), h("dd", text));

function explanation(view) {
  const { level, refused, cause, remedy, platform } = view.isolation;
  const isSoft = level === "soft" && !refused;
  const exception = ([outcome, fate]) => {
    const names = listed(exceptions(view, outcome));
    return names && note("Exception", `Under their own policy, the agents of ${names} ${fate}`);
  };
  const going = isSoft ? 0 : softRuns(view).length;
  const exposed = view.offers.filter((offer) => offer.enabled && isExposed(offer));
  const notes = [
    cause && note("Cause", sentence(cause)),
    cause && platform !== "windows" && note("Remedy", sentence(remedy)),
    !cause && isSoft && note("Cause", "The policy has the jail switched off."),
    !cause && isSoft && note("Remedy", "Choose another preset. A kernel jail works here."),
    ...Object.entries(EXCEPTIONS).map(exception),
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
      ? button("", "Allow the soft jail…", () =>
          changePolicy(hostScope(view), { allow_soft: true }),
        )
      : button("", "Test my sandbox", () => testSandbox()),
    explanation(view),
    view.isolation.platform === "windows" && windowsAdvice(),
  );
}
