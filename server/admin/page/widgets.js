// The controls that every section uses.

import { h } from "./dom.js";
import { sentence } from "./format.js";

// `tone` is "good", "warn", "bad", or left out for grey.
export const badge = (text, tone, title) => h("span.badge", { "data-tone": tone, title }, text);

export const callout = (tone, ...children) => h("div.callout", { "data-tone": tone }, ...children);

// `kind` is "", ".primary", ".quiet" or ".danger". `label` tells a row's button from the others.
export const button = (kind, content, onclick, label) =>
  h(`button.button${kind}`, { type: "button", onclick, "aria-label": label }, content);

export const submitButton = (text, kind = ".primary") => h(`button.button${kind}`, text);

// The end of a dialog's form. `apart` is a button that stands on the other side.
export const formActions = (verb, close, apart) =>
  h(
    "div.actions",
    apart,
    button("", "Cancel", () => close()),
    submitButton(verb),
  );

// It moves only when it is drawn anew.
export const toggle = (label, on, flip) =>
  h("button.switch", {
    type: "button",
    role: "switch",
    "aria-label": label,
    "aria-checked": on,
    onclick: () => flip(!on),
  });

// `options` holds [value, text]. Buttons, not radio buttons: an arrow key must choose nothing.
export function choices(label, options, chosen, choose) {
  const choice = ([value, text]) => {
    const onclick = () => value !== chosen && choose(value);
    return h("button", { type: "button", "aria-pressed": value === chosen, onclick }, text);
  };
  return h("div.choices", { role: "group", "aria-label": label }, options.map(choice));
}

// `options` holds [value, text].
export function select(label, options, chosen, attributes) {
  const option = ([value, text]) =>
    h("option", { value, "data-key": value, selected: value === chosen }, text);
  return h("div.field", h("label", h("span", label), h("select", attributes, options.map(option))));
}

export function section(id, title, actions, ...children) {
  return h(
    "section.section",
    { id, "data-key": id, "aria-label": title, tabindex: -1 },
    h("div.section-head", h("h2", title), h("div.section-actions", actions)),
    ...children,
  );
}

export const listHead = (title, aside) =>
  h("div.list-head", h("h3", title), aside && h("small", aside));

// Rows hold cells. From the column `firstFigure` on, those are figures, and line up on the right.
export function table(label, columns, rows, firstFigure = columns.length) {
  const cells = (tag, row) =>
    row.map((cell, place) => h(tag, { "data-figure": place >= firstFigure }, cell));
  const body = rows.map((row) => h("tr", cells("td", row)));
  return h(
    "div.scroller",
    { role: "group", "aria-label": label, tabindex: 0 },
    h("table.figures", h("thead", h("tr", cells("th", columns))), h("tbody", body)),
  );
}

export const empty = (title, text) => h("div.empty", h("strong", title), h("p", text));

// In place of a report that has not come.
export const pending = ({ problem }) =>
  problem ? callout("bad", sentence(problem.message)) : h("p.empty.muted", "Loading…");

export const disclosure = (summary, ...children) =>
  h("details", h("summary", summary), ...children);
