// What the page knows, and the one way to change it: ask the server, then read everything again.

import { call, hasSession } from "./api.js";
import { rememberFocus } from "./focus.js";

const PATIENCE_MS = 10000;
const RETRY_MS = 2000;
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
let newestAnswer = 0;

export function watch(draw) {
  watchers.add(draw);
  return () => watchers.delete(draw);
}

export function redraw() {
  const restoreFocus = rememberFocus();
  for (const draw of watchers) draw();
  restoreFocus();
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
  if (request < newestAnswer) return;
  newestAnswer = request;
  Object.assign(state, news);
  redraw();
}

// For an answer that is too large to read every second. The function that this returns gives the
// latest { value, problem }, and asks again whenever one of its arguments has changed.
export function newReport() {
  let report = { value: null, problem: null };
  let asked = null;
  const ask = async (wanted, path, body) => {
    const news = await call(body ? "POST" : "GET", path, body).then(
      (value) => ({ value, problem: null }),
      (problem) => ({ value: null, problem }),
    );
    if (asked !== wanted) return;
    report = news;
    redraw();
    if (news.problem) setTimeout(() => asked === wanted && (asked = null), RETRY_MS);
  };
  return (path, stamp, body) => {
    const wanted = JSON.stringify([path, stamp, body]);
    if (wanted !== asked) ask((asked = wanted), path, body);
    return report;
  };
}
