// Dialogs, and how the outcome of an action is told.

import { h, render } from "./dom.js";
import { sentence } from "./format.js";
import { icon } from "./icons.js";
import { redraw, refresh, state, watch } from "./state.js";

const TOAST_MS = 8000;

const open = [];
let toastTimer;

// `content(view, close)` is asked again after every update, and closes the dialog by giving
// nothing. The promise gives what `close` was called with.
export function openDialog(title, content) {
  const element = h("dialog", { "aria-label": title });
  const dialog = { element, problem: null };
  let answer;
  const close = (value) => {
    answer = value;
    element.close();
  };
  const draw = () => {
    const body = state.view && content(state.view, close);
    if (!body) return close();
    const cross = { type: "button", "aria-label": "Close", onclick: () => close() };
    render(
      element,
      h("h2", title),
      h("div.dialog-body", body),
      dialog.problem && h("p.problem", { role: "alert" }, sentence(dialog.problem)),
      h("button.icon-button.dialog-close", cross, icon("cross")),
    );
  };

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
      resolve(answer);
    }),
  );
}

// Cancel has the focus, so that a stray Enter does no harm.
export function confirm(title, paragraphs, verb) {
  return openDialog(title, (view, close) => [
    paragraphs.map((text) => h("p", sentence(text))),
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

// Does something on the server, and shows a failure where the operator is looking.
export async function act(work) {
  const dialog = open.findLast(({ element }) => element.open);
  const busy = dialog?.element ?? document.body;
  if (dialog) dialog.problem = null;
  busy.setAttribute("aria-busy", true);
  try {
    await work();
  } catch (error) {
    if (dialog?.element.open) dialog.problem = error.message;
    else toast(error.message, "bad");
  }
  busy.removeAttribute("aria-busy");
  await refresh();
  redraw();
}
