// The controls that every section uses.

import { act } from "./dialog.js";
import { h } from "./dom.js";

const submitting = new WeakSet();

// `tone` is "good", "warn", "bad", or left out for grey.
export const badge = (text, tone, title) => h("span.badge", { "data-tone": tone, title }, text);

// `kind` is "", ".primary", ".quiet" or ".danger". `label` tells a row's button from the others.
export const button = (kind, content, onclick, label) =>
  h(`button.button${kind}`, { type: "button", onclick, "aria-label": label }, content);

export const submitButton = (text, kind = ".primary") => h(`button.button${kind}`, text);

// It moves only when the server says so.
export const toggle = (label, on, flip) =>
  h("button.switch", {
    type: "button",
    role: "switch",
    "aria-label": label,
    "aria-checked": on,
    onclick: () => flip(!on),
  });

const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

export const input = (attributes) => h("input", { ...VERBATIM, ...attributes });

export function field(label, control, hint) {
  return h(
    "div.field",
    { "data-key": label },
    h("label", h("span", label), control),
    hint && h("small", hint),
  );
}

// `save(values)` gets only the fields that were changed, so that it undoes nobody else's change.
// Afterwards the fields follow the server again, unless `save` returned false.
export function form(selector, save, ...children) {
  async function onsubmit(event) {
    event.preventDefault();
    const element = event.currentTarget;
    if (submitting.has(element)) return;
    const values = [...new FormData(element)]
      .filter(([name, value]) => value !== element.elements.namedItem(name).defaultValue)
      .map(([name, value]) => [name, value.trim()]);

    let isSaved = false;
    submitting.add(element);
    await act(async () => (isSaved = (await save(Object.fromEntries(values))) !== false));
    submitting.delete(element);
    if (isSaved) element.reset();
  }
  return h(selector, { onsubmit }, ...children);
}

export function section(id, title, action, ...children) {
  return h(
    "section.section",
    { id, "data-key": id, "aria-label": title },
    h("div.section-head", h("h2", title), action),
    ...children,
  );
}

export const empty = (title, text) => h("div.empty", h("strong", title), h("p", text));

export const disclosure = (summary, ...children) =>
  h("details", h("summary", summary), ...children);
