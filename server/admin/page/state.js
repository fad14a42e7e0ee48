// What the page knows, and the one way to change it: ask the server, then read everything again.

import { call, hasSession } from "./api.js";

const PATIENCE_MS = 10000;
const VENDORS = new Map(
  Object.entries({ anthropic: "Anthropic", openai: "OpenAI", xai: "xAI", google: "Google" }),
);

export const state = {
  // The server's last answer, or null.
  view: null,
  // Why there is none, or why it is out of date.
  trouble: null,
};

const watchers = new Set();
let newestRequest = 0;

export function watch(draw) {
  watchers.add(draw);
  return () => watchers.delete(draw);
}

export function redraw() {
  for (const draw of watchers) draw();
}

async function read() {
  if (!hasSession()) return { view: null, trouble: null };
  try {
    const view = await call("GET", "view", undefined, AbortSignal.timeout(PATIENCE_MS));
    for (const offer of view.offers) offer.title = VENDORS.get(offer.name) ?? offer.title;
    return { view, trouble: null };
  } catch (error) {
    return hasSession() ? { trouble: error.message } : { view: null, trouble: null };
  }
}

// An answer that was overtaken may show things as they were before a change.
export async function refresh() {
  const request = ++newestRequest;
  const news = await read();
  if (request !== newestRequest) return;
  Object.assign(state, news);
  redraw();
}
