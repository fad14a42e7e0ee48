// The toolchains that are lent or could be, for the host or for one peer.

import { h } from "./dom.js";
import { badge, toggle } from "./widgets.js";

function status({ problem, lent, peers }, peer) {
  if (problem) return badge("Runs fail", "bad");
  if (peer) return lent && badge("Everyone has it");
  return !lent && peers.length > 0 && badge(`Only ${peers.join(", ")}`);
}

// Whether it is lent or not, so that a row stays under the pointer.
const byFolder = (a, b) => a.folder.localeCompare(b.folder);

export const folderField = (form, attributes) =>
  form.text("Another folder", { name: "tools", placeholder: "/opt/zig", ...attributes });

// `adder` is what takes another folder.
export function toolchainList(toolchains, { peer, policy, own, apply }, adder) {
  const row = (tool) => {
    const { name, folder, summary, problem } = tool;
    const isOwn = own.tools?.includes(folder) ?? false;
    const flip = (on) => apply({ [on ? "add" : "remove"]: { tools: [folder] } });
    const isInherited = peer && tool.lent && !isOwn;
    return h(
      "li.row",
      { "data-key": folder },
      !isInherited && toggle(`Lend ${folder}`, isOwn, flip),
      h("div.grow", h("strong", name), h("small", problem ?? `${folder}: ${summary}`)),
      status(tool, peer),
    );
  };
  const note = policy.shell
    ? "Lent read-only, with its bin folder on the PATH. Peers see names, not paths."
    : "None is lent while the shell is off.";
  return h(
    "div.toolchain-list",
    { tabindex: -1 },
    h("ul", [...toolchains].sort(byFolder).map(row)),
    adder,
    h("small", note),
  );
}
