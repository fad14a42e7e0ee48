// Drops the clicks that nobody meant.

import { isActing } from "./dialog.js";

const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PIXELS = 4;

// The last click that was let through.
let last = null;

function drop(event) {
  event.preventDefault();
  event.stopPropagation();
}

// For where the browser has not counted the click as a second one.
const followsAtOnce = ({ detail, timeStamp, clientX, clientY }) =>
  detail > 0 &&
  timeStamp - last.timeStamp < DOUBLE_CLICK_MS &&
  Math.hypot(clientX - last.clientX, clientY - last.clientY) <= DOUBLE_CLICK_PIXELS;

// By the second half of a double click, another row or a dialog may have moved under the pointer.
function isStray(event, button) {
  if (!last) return false;
  if (button === last.button) return event.detail > 1 && isActing();
  return event.detail > 1 || followsAtOnce(event);
}

function onClick(event) {
  const button = event.target.closest("button") ?? event.target.closest("label")?.control;
  if (button && (button.ariaDisabled === "true" || isStray(event, button))) return drop(event);
  const { timeStamp, clientX, clientY } = event;
  last = { button, timeStamp, clientX, clientY };
}

export function guardClicks() {
  addEventListener("click", onClick, true);
  addEventListener(
    "keydown",
    (event) => event.repeat && event.key === "Enter" && drop(event),
    true,
  );
}
