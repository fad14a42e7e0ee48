// Invites a peer, and shows the invite this once.

import { post } from "./api.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { listed } from "./format.js";
import { icon } from "./icons.js";
import { redraw } from "./state.js";
import { button, field, form, input, submitButton } from "./widgets.js";

const REACH = {
  "this machine": ", which only this machine can reach",
  "local network": ", which only your local network can reach",
};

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

function showInvite({ name, invite, url, reach, other_urls }) {
  let isCopied = false;
  const copyInvite = async () => {
    isCopied = await copy(document.getElementById("invite"));
    redraw();
  };
  const others = other_urls.length > 0 && ` This machine is also ${listed(other_urls)}.`;
  openDialog(`Invite for ${name}`, (view, close) => [
    h("p", "Send this command privately. Whoever has it is this peer, and it is shown only now."),
    h("pre", { id: "invite" }, `guestroom join ${invite}`),
    h("small", `It leads to ${url}${REACH[reach] ?? ""}.`, others),
    h(
      "div.actions",
      button(".primary", isCopied ? [icon("check"), "Copied"] : "Copy", copyInvite),
      button("", "Done", () => close()),
    ),
  ]);
}

export async function invite() {
  const invitation = await openDialog("Invite a peer", (view, close) =>
    form(
      "form.stack",
      async ({ name, url }) => close(await post("invite", { name, url: url || undefined })),
      field("Name", input({ name: "name", placeholder: "laptop", required: true })),
      field(
        "Address",
        input({ name: "url", placeholder: "This machine’s own" }),
        "How they reach you, if it is by a name, a VPN or a forwarded port.",
      ),
      h(
        "div.actions",
        button("", "Cancel", () => close()),
        submitButton("Create the invite"),
      ),
    ),
  );
  if (invitation) showInvite(invitation);
}
