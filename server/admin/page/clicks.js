// Drops the clicks that nobody meant.

import { isActing } from "./dialog.js";

let lastClicked = null;

function drop(event) {
  event.preventDefault();
  event.stopPropagation();
}

// By the second half of a double click, another row or a dialog may have moved under the pointer.
function onClick(event) {
  const button = event.target.closest("button");
  const isRepeat = event.detail > 1;
  if (!isRepeat) lastClicked = button;
  if (!button) return;
  const isStray = isRepeat && (button !== lastClicked || isActing());
  if (isStray || button.ariaDisabled === "true") drop(event);
}

export function guardClicks() {
  addEventListener("click", onClick, true);
  addEventListener(
    "keydown",
    (event) => event.repeat && event.key === "Enter" && drop(event),
    true,
  );
}
