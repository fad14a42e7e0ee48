// Who is invited, and what each has used.

import { h } from "./dom.js";
import {
  ago,
  compact,
  cost,
  counted,
  exact,
  listed,
  span,
  tokenCount,
  tokensOf,
} from "./format.js";
import { icon } from "./icons.js";
import { invite } from "./invite.js";
import { hasOwnControls, managePeer } from "./peer_form.js";
import { presetTitle } from "./policy_words.js";
import { SPARK_DAYS, sparkline } from "./sparkline.js";
import { readUsage } from "./usage.js";
import { badge, button, empty, listHead, section } from "./widgets.js";

function ownPolicy({ policy, preset, isolation, expired }) {
  if (expired) return badge("Expired", "bad");
  const tone = isolation.level === "soft" ? "warn" : undefined;
  return hasOwnControls(policy) && badge(presetTitle(preset), tone, "Their own policy");
}

function terms(view, { last_seen_ms, expires_ms, expired, policy }) {
  const only = [...(policy.shares ?? []), ...(policy.models ?? [])];
  return [
    last_seen_ms ? `Seen ${ago(view.now_ms - last_seen_ms)}` : "Not seen yet",
    expires_ms && !expired && `Ends in ${span(expires_ms - view.now_ms)}`,
    only.length > 0 && `Only ${listed(only)}`,
  ].filter(Boolean);
}

function usageToday(view, peer) {
  const { today } = peer;
  const quota = peer.limits.tokens_per_day ?? view.limits.tokens_per_day;
  const title = `${tokenCount(today, exact)} tokens, ${counted(today.runs, "run")}`;
  return h(
    "div.today",
    { "data-spent": quota > 0 && tokensOf(today) >= quota, title },
    h("strong", cost(today)),
    h("small", tokenCount(today, compact), quota > 0 && ` of ${compact(quota)}`, " tokens"),
  );
}

function peerRow(view, rows, peer) {
  return h(
    "li.row",
    { "data-key": peer.id },
    h(
      "div.grow",
      h("strong", h("bdi", peer.name), " ", ownPolicy(peer)),
      terms(view, peer).map((term) => h("small", term)),
    ),
    rows && sparkline(view, rows, peer),
    usageToday(view, peer),
    button(".quiet", "Manage", () => managePeer(peer), `Manage ${peer.name}`),
  );
}

function peerList(view) {
  const rows = readUsage(view).value?.rows;
  return h(
    "div.group",
    listHead("Invited", `Tokens over ${SPARK_DAYS} days, and today`),
    h(
      "ul",
      view.peers.map((peer) => peerRow(view, rows, peer)),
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
