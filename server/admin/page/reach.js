// Who can reach this host, and the two ways to be reached from the internet.

import { post } from "./api.js";
import { act, confirm } from "./dialog.js";
import { h } from "./dom.js";
import { Form } from "./form.js";
import { capitalized, sentence } from "./format.js";
import { badge, callout, listHead, section, submitButton, toggle } from "./widgets.js";

const REACH_TONES = { internet: "good", "this machine": "warn" };
const STATES = {
  starting: ["Starting"],
  stopped: ["Stopped"],
  up: ["Up", "good"],
  failed: ["Failed, trying again", "bad"],
};

const tunnelForm = new Form();
// So that a tunnel which was switched off can be switched on again without typing.
let lastTarget = "";

export const addressList = (addresses) =>
  h(
    "ul.addresses",
    addresses.map(({ url, reach, how }) =>
      h(
        "li.row",
        { "data-key": url },
        h("div.grow", h("strong", url), h("small", sentence(how))),
        badge(capitalized(reach ?? "not known"), REACH_TONES[reach]),
      ),
    ),
  );

function way(title, purpose, { state, message, remedy }, { on, flip, isOverridden }) {
  const overridden =
    "A flag of `guestroom serve` decides this until you change it here or restart.";
  return h(
    "div.way",
    { "data-key": title },
    h(
      "div.row",
      toggle(title, on, flip),
      h("div.grow", h("strong", title), h("small", purpose)),
      STATES[state] && badge(...STATES[state]),
    ),
    message &&
      callout(
        state === "failed" ? "bad" : "good",
        h(
          "p",
          { role: "status" },
          sentence(message),
          remedy && [" ", h("strong", sentence(remedy))],
        ),
      ),
    isOverridden && h("small", sentence(overridden)),
  );
}

async function switchPort(on) {
  const text =
    "Anyone on the internet can then connect to the peers’ port, though nobody gets in without an " +
    "invite. This page is never opened.";
  if (!on || (await confirm("Ask the router for a port?", [text], "Open the port")))
    await act(() => post("reach", { open_port: on }));
}

const routerPort = (port) =>
  way("Router’s port", "Asks your router to forward the peers’ port.", port, {
    on: port.on,
    flip: switchPort,
    isOverridden: port.on !== port.stored,
  });

function tunnel(via) {
  lastTarget = via.target ?? lastTarget;
  const flip = (on) =>
    on
      ? document.querySelector("#reach form").requestSubmit()
      : act(() => post("reach", { via: "off" }));
  const box = { name: "via", value: lastTarget, placeholder: "me@my.server:7443", required: true };
  return [
    way("SSH tunnel", "Goes through a server that you can log in to.", via, {
      on: via.target !== null,
      flip,
      isOverridden: via.target !== via.stored,
    }),
    tunnelForm.draw(
      "form.inline",
      (values) => post("reach", { via: values.via ?? lastTarget }),
      tunnelForm.text("Server and port", box, "The port is the one that peers will call there."),
      submitButton("Use", ""),
    ),
  ];
}

export function reachSection({ reach }) {
  return section(
    "reach",
    "Who can reach this host",
    null,
    h(
      "div.card.halves",
      h(
        "div",
        listHead("In a new invite", "Good for"),
        addressList(reach.addresses),
        reach.advice && h("p.advice-line.muted", sentence(reach.advice)),
      ),
      h("div.ways", routerPort(reach.open_port), tunnel(reach.via)),
    ),
  );
}
