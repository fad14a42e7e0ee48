// Quotas and size limits, of the host or of one peer.

import { post } from "./api.js";
import { openDialog, toast } from "./dialog.js";
import { h } from "./dom.js";
import { amount, capitalized } from "./format.js";
import { button, disclosure, field, form, input, submitButton } from "./widgets.js";

const QUOTAS = ["tokens_per_day", "runs_per_day"];
const TITLES = {
  upload_bytes: "Upload size",
  unpacked_bytes: "Project size",
  prompt_bytes: "Prompt size",
  keep_seconds: "Keep for",
};

const title = (name) =>
  TITLES[name] ?? capitalized(name.replace(/_(bytes|seconds)$/, "").replaceAll("_", " "));

// An empty box shows, greyed, what holds in its place.
function limitField(view, peer, { name, unit, standard, meaning }) {
  const own = (peer ?? view).limits[name];
  const inherited = (peer ? view.limits[name] : undefined) ?? standard;
  const value = own === undefined ? "" : amount(own, unit);
  const placeholder = inherited ? amount(inherited, unit) : "no limit";
  return field(title(name), input({ name, value, placeholder }), capitalized(meaning));
}

export function limitFields(view, peer) {
  const fields = view.limit_fields.filter((limit) => limit.per_peer || !peer);
  const grid = (areQuotas) =>
    h(
      "div.field-grid",
      fields
        .filter((limit) => QUOTAS.includes(limit.name) === areQuotas)
        .map((limit) => limitField(view, peer, limit)),
    );
  return [grid(true), disclosure("More limits", grid(false))];
}

export async function saveLimits(peer, values) {
  const change = Object.entries(values).map(([name, typed]) => [name, typed || null]);
  if (change.length > 0) await post("limits", { peer, change: Object.fromEntries(change) });
}

export function editLimits() {
  openDialog("Quotas and limits", (view, close) =>
    form(
      "form.stack",
      async (values) => {
        await saveLimits(undefined, values);
        close();
        toast("The limits are saved");
      },
      h("p.muted", "Write 2M, 500 MB, 10 min or none. An empty box is the default."),
      limitFields(view),
      h(
        "div.actions",
        button("", "Cancel", () => close()),
        submitButton("Save"),
      ),
    ),
  );
}
