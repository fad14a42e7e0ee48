// Dialogs, and how the outcome of an action is told.

import { h, render } from "./dom.js";
import { rememberFocus } from "./focus.js";
import { sentence } from "./format.js";
import { icon } from "./icons.js";
import { redraw, refresh, state, watch } from "./state.js";

const TOAST_MS = 8000;

const open = [];
let toastTimer;
let actions = 0;

export const isActing = () => actions > 0;

const hasUnsaved = (element) =>
  element.querySelector("[data-unsaved]") !== null ||
  [...element.querySelectorAll("form input")].some((box) => box.value !== box.defaultValue);

// A request can't be called back, so nothing may seem to cancel it, or be typed in vain.
function lock(parts) {
  for (const part of parts) {
    for (const button of part.querySelectorAll("button")) button.ariaDisabled = "true";
    for (const box of part.querySelectorAll("input")) box.readOnly = true;
  }
}

// `content(view, close)` is asked again after every update, and closes the dialog by giving
// nothing. The promise gives what `close` was called with. `kind` is "" or ".wide".
export function openDialog(title, content, kind = "") {
  const element = h(`dialog${kind}`, { "aria-label": title });
  const dialog = { element, problem: null, isBusy: false };
  const restoreFocus = rememberFocus();
  let answer;
  const close = (value) => {
    answer = value;
    element.close();
  };
  const dismiss = async () => {
    if (dialog.isBusy) return;
    const text = "Nothing that you changed in this dialog has been saved.";
    if (!hasUnsaved(element) || (await confirm("Discard your changes?", [text], "Discard")))
      close();
  };
  const draw = () => {
    const body = state.view && content(state.view, close);
    if (!body) {
      if (element.open && hasUnsaved(element))
        toast(`“${title}” had to close, and your changes there were not saved`, "warn");
      return close();
    }
    const cross = { type: "button", "aria-label": "Close", onclick: dismiss };
    const parts = [
      h("div.dialog-body", body),
      h("div.dialog-close", h("button.icon-button", cross, icon("cross"))),
    ];
    if (dialog.isBusy) lock(parts);
    const problem = dialog.problem && h("p.problem", { role: "alert" }, sentence(dialog.problem));
    render(element, h("h2", title), parts, problem);
  };

  // A browser lets "cancel" be refused only once in a row, but the key as often as need be.
  const onEscape = (event) => {
    event.preventDefault();
    dismiss();
  };
  element.addEventListener("cancel", onEscape);
  element.addEventListener("keydown", (event) => event.key === "Escape" && onEscape(event));

  open.push(dialog);
  const unwatch = watch(draw);
  draw();
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) =>
    element.addEventListener("close", () => {
      unwatch();
      open.splice(open.indexOf(dialog), 1);
      element.remove();
      restoreFocus();
      resolve(answer);
    }),
  );
}

// Cancel has the focus, so that a stray Enter does no harm.
export function confirm(title, paragraphs, verb) {
  return openDialog(title, (view, close) => [
    paragraphs.filter(Boolean).map((text) => h("p", sentence(text))),
    h(
      "div.actions",
      h("button.button", { type: "button", onclick: () => close(false) }, "Cancel"),
      h("button.button.danger", { type: "button", onclick: () => close(true) }, verb),
    ),
  ]);
}

export function toast(text, tone) {
  const place = document.getElementById("toast");
  render(place, h("p", { "data-tone": tone }, sentence(text)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => render(place), TOAST_MS);
}

// Says why something can't be done, where a failure would be told.
export const refuse = (message) => act(() => Promise.reject(new Error(message)));

// Does something on the server, and shows a failure where the operator is looking.
export async function act(work) {
  const dialog = open.findLast(({ element }) => element.open);
  const busy = dialog?.element ?? document.body;
  if (dialog) Object.assign(dialog, { problem: null, isBusy: true });
  actions++;
  busy.setAttribute("aria-busy", true);
  redraw();
  try {
    await work();
  } catch (error) {
    if (dialog?.element.open) dialog.problem = error.message;
    else toast(error.message, "bad");
  }
  await refresh();
  if (dialog) dialog.isBusy = false;
  actions--;
  busy.removeAttribute("aria-busy");
  redraw();
  busy.querySelector(":scope > .problem")?.scrollIntoView({ block: "nearest" });
}
