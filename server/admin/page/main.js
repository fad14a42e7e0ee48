// Puts the sections together, and keeps them up to date.

import { signInFromLink, signOut } from "./api.js";
import { guardClicks } from "./clicks.js";
import { act, toast } from "./dialog.js";
import { h, render } from "./dom.js";
import { sentence } from "./format.js";
import { hostsSection } from "./hosts.js";
import { olderPolicyNotice } from "./older_policy.js";
import { peersSection } from "./peers.js";
import { policySection } from "./policy.js";
import { reachSection } from "./reach.js";
import { runsSection } from "./runs.js";
import { sharesSection } from "./shares.js";
import { spendingSection } from "./spending.js";
import { refresh, state, watch } from "./state.js";
import { summary } from "./summary.js";
import { button } from "./widgets.js";

const REFRESH_MS = 1000;

function masthead(view) {
  return h(
    "header.masthead",
    h("span.brand", h("img", { src: "/page/icon.svg", alt: "" }), "guestroom"),
    view && [
      h("span.address", `${view.version} · serving on ${view.listen_address}`),
      button(".quiet", "Sign out", () => act(signOut)),
    ],
  );
}

function signInHelp() {
  return h(
    "main.card.sign-in",
    h("h1", "Sign in"),
    h("p", "Run this on the machine that hosts guestroom, and open the link that it prints."),
    h("pre", "guestroom settings"),
    h("small", "A link works once. Restarting the server signs everyone out."),
  );
}

// What may be out of date is greyed, so that a green shield is never a memory.
function sections(view, isStale) {
  return h(
    "main.sections",
    { inert: isStale },
    summary(view),
    h("div.columns", sharesSection(view), peersSection(view)),
    hostsSection(view),
    spendingSection(view),
    runsSection(view),
    policySection(view),
    reachSection(view),
    olderPolicyNotice(view),
  );
}

function draw() {
  const { view, trouble } = state;
  render(
    document.getElementById("page"),
    masthead(view),
    trouble && h("p.trouble", { role: "alert" }, sentence(trouble), " Trying again…"),
    view ? sections(view, Boolean(trouble)) : !trouble && signInHelp(),
  );
}

async function followLink() {
  await signInFromLink().catch((error) => toast(error.message, "bad"));
  await refresh();
}

async function keepRefreshing() {
  if (!document.hidden) await refresh().catch(reportError);
  setTimeout(keepRefreshing, REFRESH_MS);
}

guardClicks();
watch(draw);
addEventListener("hashchange", followLink);
document.addEventListener("visibilitychange", refresh);
await followLink();
setTimeout(keepRefreshing, REFRESH_MS);
