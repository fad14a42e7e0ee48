// Budgets, quotas and size limits, of the host or of one peer.

import { post } from "./api.js";
import { openDialog, toast } from "./dialog.js";
import { h } from "./dom.js";
import { Form } from "./form.js";
import { amount, capitalized } from "./format.js";
import { disclosure, formActions } from "./widgets.js";

const QUOTAS = ["tokens_per_day", "runs_per_day"];
const TITLES = {
  upload_bytes: "Upload size",
  unpacked_bytes: "Project size",
  prompt_bytes: "Prompt size",
  keep_seconds: "Keep for",
  host_dollars_per_day: "Dollars per day, in all",
  host_dollars_per_month: "Dollars per month, in all",
};

export const limitTitle = (name) =>
  TITLES[name] ?? capitalized(name.replace(/_(bytes|seconds)$/, "").replaceAll("_", " "));

export const isBudget = ({ unit }) => unit === "dollars";
export const isQuota = ({ name }) => QUOTAS.includes(name);
export const isOther = (limit) => !isBudget(limit) && !isQuota(limit);

// What the amount alone would not tell.
function consequence(view, peer, { name, standard }, value) {
  const ofHost = view.limits[name] ?? standard;
  if (name === "keep_seconds" && value > 0 && (value < ofHost || ofHost === 0))
    return "Results and idle workspaces that are older are deleted as soon as you save.";
  const inAll = view.limits[`host_${name}`];
  if (inAll > 0 && (value > inAll || value === 0))
    return `All peers together still stop at ${amount(inAll, "dollars")}.`;
}

// An empty box shows, greyed, what holds in its place.
function limitField(form, view, peer, limit) {
  const { name, standard, meaning } = limit;
  const unit = name === "runs_waiting" ? "places" : limit.unit;
  const own = (peer ?? view).limits[name];
  const inherited = (peer ? view.limits[name] : undefined) ?? standard;
  const attributes = {
    name,
    unit,
    peer: peer?.name,
    value: own === undefined ? "" : amount(own, unit),
    placeholder: amount(inherited, unit),
    note: (value) => consequence(view, peer, limit, value),
  };
  const hint = peer ? meaning.replace("each peer", "this peer") : meaning;
  return form.amount(limitTitle(name), attributes, capitalized(hint));
}

export const limitGrid = (form, view, peer, isWanted) =>
  h(
    "div.field-grid",
    view.limit_fields
      .filter((limit) => (limit.per_peer || !peer) && isWanted(limit))
      .map((limit) => limitField(form, view, peer, limit)),
  );

export const limitsChange = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, typed]) => [name, typed || null]));

function editHostLimits(title, advice, fields) {
  const form = new Form();
  openDialog(title, (view, close) => {
    const save = async (values) => {
      if (Object.keys(values).length === 0) return close();
      await post("limits", { change: limitsChange(values) });
      close();
      toast(`The ${title.toLowerCase()} are saved`);
    };
    const grid = (isWanted) => limitGrid(form, view, undefined, isWanted);
    return form.draw(
      "form.stack",
      save,
      h("p.muted", advice),
      fields(grid),
      formActions("Save", close),
    );
  });
}

export const editLimits = () =>
  editHostLimits(
    "Quotas and limits",
    "Write 2M, 500 MB, 10 min or unlimited. An empty box is the default.",
    (grid) => [grid(isQuota), disclosure("More limits", grid(isOther))],
  );

export const editBudgets = () =>
  editHostLimits(
    "Budgets",
    "Write $20, 20 USD or 1,50. An empty box is no budget. Under a budget, a model with no price " +
      "is refused. To give one peer another budget, choose Manage beside their name.",
    (grid) => grid(isBudget),
  );
