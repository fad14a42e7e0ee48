// Invites a peer or renews their invite, and shows the invite this once.

import { post } from "./api.js";
import { act, confirm, openDialog, refuse } from "./dialog.js";
import { h } from "./dom.js";
import { Form } from "./form.js";
import { amount, moment, sentence } from "./format.js";
import { icon } from "./icons.js";
import { presetTitle } from "./policy_words.js";
import { addressList } from "./reach.js";
import { redraw } from "./state.js";
import { button, callout, formActions, listHead } from "./widgets.js";

const NAME_REUSED =
  "An earlier peer of this name was revoked, and none of their settings or usage carry over.";

// Where the browser withholds the clipboard, the text is left selected for Ctrl-C.
async function copy(element) {
  getSelection().selectAllChildren(element);
  try {
    await navigator.clipboard.writeText(element.textContent);
    return true;
  } catch {
    return false;
  }
}

function showInvite({ name, invite, addresses, advice, expires_ms, was_revoked }) {
  let isCopied = false;
  const copyInvite = async () => {
    isCopied = await copy(document.getElementById("invite"));
    redraw();
  };
  openDialog(`Invite for ${name}`, (view, close) => [
    h("p", "Send this command privately. Whoever has it is this peer, and it is shown only now."),
    h("pre", { id: "invite" }, `guestroom join ${invite}`),
    expires_ms && h("p", `Their access ends on ${moment(expires_ms)}.`),
    was_revoked && callout("warn", h("p", NAME_REUSED, " ", startingTerms(view))),
    h("div", listHead("It leads to", "Good for"), addressList(addresses)),
    advice && h("small", sentence(advice)),
    h(
      "div.actions",
      button(".primary", isCopied ? [icon("check"), "Copied"] : "Copy", copyInvite),
      button("", "Done", () => close()),
    ),
  ]);
}

export function expiryField(form, ms) {
  const value = ms ? `${new Date(ms).toISOString().slice(0, 16).replace("T", " ")} UTC` : "";
  const attributes = { name: "expires", unit: "time", value, placeholder: "never" };
  return form.amount("Access ends", attributes, "Such as 7 days, or 2027-01-31");
}

function startingTerms({ policy, limits }) {
  const budgets = ["day", "month"]
    .filter((period) => limits[`dollars_per_${period}`] > 0)
    .map((period) => `${amount(limits[`dollars_per_${period}`], "dollars")} a ${period}`);
  const budget = budgets.join(" and ") || "no budget of their own";
  return `They start with all that you share, the ${presetTitle(policy.preset)} policy, and ${budget}.`;
}

export async function invite() {
  const form = new Form();
  const invitation = await openDialog("Invite a peer", (view, close) =>
    form.draw(
      "form.stack",
      async ({ name, url, expires }) =>
        close(await post("invite", { name, url: url || undefined, expires: expires || undefined })),
      form.text("Name", { name: "name", placeholder: "laptop", required: true }),
      expiryField(form),
      form.text(
        "Address",
        { name: "url", placeholder: "This machine’s own" },
        "How they reach you, if it is by a name, a VPN or a forwarded port.",
      ),
      h("small", startingTerms(view)),
      formActions("Create the invite", close),
    ),
  );
  if (invitation) showInvite(invitation);
}

export async function renewInvite({ name, expired }) {
  if (expired) return refuse("their access has ended; change “Access ends”, and save that first");
  const text =
    "Their present invite stops working at once. Their settings, usage and workspaces are kept.";
  if (!(await confirm(`Make a new invite for ${name}?`, [text], "Replace the invite"))) return;
  await act(async () => showInvite(await post("invite", { name, renew: true })));
}
