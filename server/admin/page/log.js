// The log, as `guestroom log` has it, but the newest first.

import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { moment } from "./format.js";
import { Pager } from "./pager.js";
import { redraw } from "./state.js";
import { badge, empty, pending, select } from "./widgets.js";

const PAGE_SIZE = 25;
const KINDS = {
  "": "Everything",
  run: "Runs",
  refused: "Refused runs",
  relay: "Refused calls",
  blocked: "Blocked addresses",
  setting: "Settings",
  server: "The server",
};
const TONES = { refused: "bad", relay: "bad", blocked: "warn" };

const entryRow = ({ id, time_ms, kind, peer, message }) =>
  h(
    "li",
    { "data-key": id },
    h("small", moment(time_ms)),
    h("span", badge(kind, TONES[kind])),
    h("span", peer && [h("strong", h("bdi", peer)), " "], h("bdi", message)),
  );

export function showLog() {
  const pager = new Pager("log", "time_ms", PAGE_SIZE);
  const filters = { kind: "", peer: "" };
  const filter = (label, name, options) => {
    const onchange = ({ target }) => {
      filters[name] = target.value;
      pager.rewind();
      redraw();
    };
    return select(label, options, filters[name], { onchange });
  };
  const content = (view) => {
    const { report, items, buttons } = pager.read(view, filters);
    const peers = [["", "Everyone"], ...view.peers.map(({ name }) => [name, name])];
    const hint = "The log holds no prompt, file content or secret.";
    return [
      h(
        "div.filters",
        filter("Kind", "kind", Object.entries(KINDS)),
        filter("Peer", "peer", peers),
      ),
      !report.value ? pending(report) : items.length === 0 && empty("No such entry", hint),
      h("ul.log", items.map(entryRow)),
      buttons,
    ];
  };
  openDialog("Log", content, ".wide");
}
