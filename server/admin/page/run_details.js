// One run: how it ended, what held it, what it cost and what it did. Never its prompt or answer.

import { post } from "./api.js";
import { act, openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { exact, exactDollars, listed, moment, sentence } from "./format.js";
import { CONTROLS, ENFORCERS, presetTitle } from "./policy_words.js";
import { STATUSES, isLive, reasonOf, runCost, runTime } from "./run_words.js";
import { newReport } from "./state.js";
import { badge, button, callout, pending } from "./widgets.js";

const MOST_LISTED = 200;
const KINDS = {
  input: "input",
  cache_read: "read from the cache",
  cache_write: "written to the cache",
  cache_write_1h: "cached for an hour",
  output: "output",
};

export const stopRun = ({ id }) => act(() => post(`runs/${id}/stop`));

const fact = (term, value) =>
  value && h("div", { "data-key": term }, h("dt", term), h("dd", value));

function tokens({ usage, usage_by_kind, estimated }) {
  const counts = usage_by_kind ?? { input: usage?.input_tokens, output: usage?.output_tokens };
  const parts = Object.entries(KINDS).filter(([kind]) => counts[kind] > 0);
  const why = "Estimated in part, as when a call ends before its provider has counted it.";
  return (
    parts.length > 0 && [
      parts.map(([kind, words]) => `${exact(counts[kind])} ${words}`).join(", "),
      estimated && h("small", why),
    ]
  );
}

function isolationOf({ level, mechanism, preset, credentials, controls }) {
  const control = ([name, { title }]) => {
    const { on, enforced } = controls[name];
    const { text, tone } = ENFORCERS[enforced];
    const restricts = on === (name === "jail") || enforced !== "none";
    const state = `${title} ${on ? "on" : "off"}`;
    return restricts ? badge(`${state}: ${text}`, tone) : badge(state);
  };
  const jail = level === "kernel" ? `in a kernel jail (${mechanism})` : "without a kernel jail";
  return [
    `${presetTitle(preset)}, ${jail}${credentials === "exposed" ? ", with the key exposed" : ""}`,
    h("div.chips", Object.entries(CONTROLS).map(control)),
  ];
}

function list(title, items, line, none) {
  const more = items.length - MOST_LISTED;
  return h(
    "div.deeds",
    { "data-key": title },
    h("h3", title),
    items.length === 0 && h("small", none),
    h(
      "ul",
      items.slice(0, MOST_LISTED).map((item) => h("li", line(item))),
    ),
    more > 0 &&
      h("small", sentence(`and ${exact(more)} more, which \`guestroom log --run\` lists`)),
  );
}

function deeds(run, { value, problem }) {
  if (problem?.code === "not_found")
    return h("small", "Its result is no longer kept, and with it its commands and files.");
  if (!value) return pending({ problem });
  const tool = ({ name, detail, state }) => [
    h("span", name, ["denied", "failed"].includes(state) && [" ", badge(state, "bad")]),
    detail && h("code", detail),
  ];
  const file = ({ path, change, reason }) => [
    h("span", change ?? "not returned"),
    h("span", h("code", path), reason && h("small", reason)),
  ];
  const noFile = isLive(run) ? "They are known once the run has ended." : "No file was changed.";
  return [
    list("Commands and tools", value.tools, tool, "The agent reported none."),
    list("Files", [...value.changes, ...value.omitted], file, noFile),
  ];
}

export function showRun(listedRun) {
  const { id } = listedRun;
  const report = newReport();
  const content = (view, close) => {
    const live = view.runs.find((run) => run.id === id);
    const activity = id && report(`runs/${id}`, [live ? view.now_ms : view.history_mark]);
    const run = live ?? { ...listedRun, ...activity?.value?.run };
    const keeps = view.older_policy.find((older) => older.id === id)?.keeps;
    const reason = reasonOf(run);
    const blocked = ({ target, reason }) => [h("code", target), h("small", reason)];
    return [
      reason && callout(run.status === "cancelled" ? "warn" : "bad", h("p", sentence(reason))),
      keeps && callout("warn", `It began under an older policy, and still has ${listed(keeps)}.`),
      h(
        "dl.particulars",
        fact("Status", STATUSES[run.status]),
        fact("Run", id && h("code", id)),
        fact("Agent", [run.agent, run.model].filter(Boolean).join(", ")),
        run.created_ms ? fact("Began", moment(run.created_ms)) : fact("When", moment(run.ended_ms)),
        fact("Duration", runTime(view, run)),
        fact("Tokens", tokens(run)),
        fact("Searches", run.usage_by_kind?.searches || null),
        fact("Cost", runCost(run, exactDollars)),
        fact("Isolation", run.isolation && isolationOf(run.isolation)),
        fact("Blocked", run.blocked?.length > 0 && run.blocked.map(blocked)),
      ),
      id && deeds(run, activity),
      h(
        "div.actions",
        button("", "Done", () => close()),
        live && button(".danger", "Stop the run", () => stopRun(run)),
      ),
    ];
  };
  openDialog(`Run of ${listedRun.peer}`, content, ".roomy");
}
