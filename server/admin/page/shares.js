// The agents and providers that are shared, or could be.

import { post } from "./api.js";
import { act } from "./dialog.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { addProvider, editShare, share } from "./share_form.js";
import { badge, button, disclosure, listHead, section, toggle } from "./widgets.js";

// The gateway can't stand in for a login, or for a key to an API that it does not speak.
export const isExposed = (offer) => offer.login || (offer.has_key && offer.api === "none");

const isAtHand = (offer) => offer.shared || offer.path || offer.problem || !offer.needs_key;

function detail(offer) {
  if (offer.problem) return offer.problem;
  if (offer.kind === "agent" && !offer.needs_key) return "Runs the prompt as a script; no model";
  if (offer.shared) return offer.models.join(", ") || "Any model";
  if (offer.kind === "provider") return "Needs an API key";
  return offer.path ? "Found on this machine" : "Not found";
}

function credentials(offer) {
  const what = offer.login ? "Login" : "Key";
  if (isExposed(offer)) return badge(`${what} exposed`, "warn", "It has to enter the jail.");
  return offer.has_key && badge("Key saved", undefined, "It is never shown again.");
}

function flip(offer, on) {
  if (!on) return act(() => post(`shares/${offer.name}/pause`));
  if (offer.needs_key && !offer.shared) return editShare(offer.name);
  return act(() => share({ name: offer.name, warned: offer.shared }));
}

function offerRow(offer) {
  const { title } = offer;
  const verb = offer.shared ? "Edit" : "Set up";
  return h(
    "li.row",
    { "data-key": offer.name, "data-off": !offer.enabled },
    toggle(`Share ${title}`, offer.enabled, (on) => flip(offer, on)),
    h("div.grow", h("strong", title), h("small", detail(offer))),
    credentials(offer),
    (offer.needs_key || offer.kind === "provider") &&
      button(".quiet", verb, () => editShare(offer.name), `${verb} ${title}`),
  );
}

const group = (title, text, ...children) => h("div.group", listHead(title, text), ...children);

function list(offers, isShown, summary) {
  const folded = offers.filter((offer) => !isShown(offer));
  return [
    h("ul", offers.filter(isShown).map(offerRow)),
    folded.length > 0 && disclosure(summary(folded), h("ul", folded.map(offerRow))),
  ];
}

export function sharesSection({ offers }) {
  const agents = offers.filter((offer) => offer.kind === "agent");
  const providers = offers.filter((offer) => offer.kind === "provider");
  const hasProvider = providers.some((offer) => offer.shared);
  return section(
    "shares",
    "Models",
    button("", [icon("plus"), "Add a provider"], addProvider),
    h(
      "div.card",
      group(
        "Agents",
        "Run here, on the peer’s project",
        list(agents, isAtHand, (folded) => `${folded.length} more, not found on this machine`),
      ),
      group(
        "Providers",
        "Only model calls pass through",
        list(
          providers,
          (offer) => offer.shared || !hasProvider,
          (folded) => `${folded.length} more: ${folded.map((offer) => offer.title).join(", ")}`,
        ),
      ),
    ),
  );
}
