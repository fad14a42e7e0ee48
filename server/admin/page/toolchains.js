// The toolchains that are lent or could be, for the host or for one peer.

import { post } from "./api.js";
import { act } from "./dialog.js";
import { h } from "./dom.js";
import { badge, field, form, input, submitButton, toggle } from "./widgets.js";

function status({ problem, lent, peers }, peer) {
  if (problem) return badge("Runs fail", "bad");
  if (peer) return lent && badge("Everyone has it");
  return !lent && peers.length > 0 && badge(`Only ${peers.join(", ")}`);
}

// Whether it is lent or not, so that a row stays under the pointer.
const byFolder = (a, b) => a.folder.localeCompare(b.folder);

// `own` holds the folders that are lent by this scope's own setting.
export function toolchainList(toolchains, { peer, policy, own }) {
  const save = (tools) => post("policy", { peer, change: { tools } });
  const row = (tool) => {
    const { name, folder, summary, problem } = tool;
    const others = own.filter((other) => other !== folder);
    const flip = (on) => act(() => save(on ? [...others, folder] : others));
    const isInherited = peer && tool.lent && !own.includes(folder);
    return h(
      "li.row",
      { "data-key": folder },
      !isInherited && toggle(`Lend ${folder}`, own.includes(folder), flip),
      h("div.grow", h("strong", name), h("small", problem ?? `${folder}: ${summary}`)),
      status(tool, peer),
    );
  };
  const box = input({ name: "folder", placeholder: "/opt/zig", required: true });
  const note = policy.shell
    ? "Lent read-only, with its bin folder on the PATH. Peers see names, not paths."
    : "None is lent while the shell is off.";
  return h(
    "div.toolchain-list",
    !peer && h("div.list-head", h("h3", "Toolchains")),
    h("ul", [...toolchains].sort(byFolder).map(row)),
    form(
      "form.inline",
      ({ folder }) => save([...own, folder]),
      field("Another folder", box),
      submitButton("Lend", ""),
    ),
    h("small", note),
  );
}
