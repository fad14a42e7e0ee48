// Who is invited, and what each has used.

import { usageChart } from "./chart.js";
import { h } from "./dom.js";
import { ago, compact, counted, tokensOf } from "./format.js";
import { icon } from "./icons.js";
import { invite } from "./invite.js";
import { managePeer } from "./peer_form.js";
import { presetTitle } from "./policy_words.js";
import { badge, button, empty, section } from "./widgets.js";

function ownPolicy({ policy, preset, isolation }) {
  const tone = isolation.level === "soft" ? "warn" : undefined;
  return Object.keys(policy).length > 0 && badge(presetTitle(preset), tone, "Their own policy");
}

function usageToday(view, peer) {
  const tokens = tokensOf(peer.today);
  const quota = peer.limits.tokens_per_day ?? view.limits.tokens_per_day;
  return h(
    "div.today",
    { "data-spent": quota > 0 && tokens >= quota },
    h("strong", quota ? `${compact(tokens)} of ${compact(quota)}` : compact(tokens)),
    h("small", counted(peer.today.runs, "run")),
  );
}

function peerRow(view, peer) {
  const seen = peer.last_seen_ms ? `Seen ${ago(view.now_ms - peer.last_seen_ms)}` : "Not seen yet";
  return h(
    "li.row",
    { "data-key": peer.id },
    h("div.grow", h("strong", h("bdi", peer.name), " ", ownPolicy(peer)), h("small", seen)),
    usageChart(view, peer),
    usageToday(view, peer),
    button(".quiet", "Manage", () => managePeer(peer), `Manage ${peer.name}`),
  );
}

function peerList(view) {
  return h(
    "div.group",
    h(
      "div.list-head",
      h("h3", "Invited"),
      h("small", `Tokens over ${view.usage_days} days, and today`),
    ),
    h(
      "ul",
      view.peers.map((peer) => peerRow(view, peer)),
    ),
  );
}

export function peersSection(view) {
  const isEmpty = view.peers.length === 0;
  const hint = "An invite is one line to send. Each peer gets their own, and you can take it back.";
  return section(
    "peers",
    "Peers",
    button(isEmpty ? ".primary" : "", [icon("plus"), "Invite a peer"], invite),
    h("div.card", isEmpty ? empty("Nobody is invited yet", hint) : peerList(view)),
  );
}
