// Talks to the server. The session's token is kept in localStorage, which unlike a cookie belongs
// to this port alone.

const TOKEN = "guestroom-session";
const NO_ANSWER = "the server is not answering";

export const hasSession = () => localStorage.getItem(TOKEN) !== null;

// A failure is an Error with the server's `code`, or with none if no answer came.
export async function call(method, path, body, signal) {
  const token = localStorage.getItem(TOKEN);
  const reply = await fetch(`/api/${path}`, {
    method,
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal,
  })
    .then((response) => response.json())
    .catch(() => ({ error: { message: NO_ANSWER } }));
  if (!reply.error) return reply;

  const isSignedOut = reply.error.code === "unauthorized" && path !== "session";
  if (isSignedOut && localStorage.getItem(TOKEN) === token) localStorage.removeItem(TOKEN);
  throw Object.assign(new Error(), reply.error);
}

export const post = (path, body = {}) => call("POST", path, body);

// The code leaves the address bar first. A browser may still have noted it, but it is spent.
// The server ends the session that this one replaces.
export async function signInFromLink() {
  const code = new URLSearchParams(location.hash.slice(1)).get("sign-in");
  if (!code) return;
  history.replaceState(null, "", location.pathname);
  localStorage.setItem(TOKEN, (await post("session", { code })).token);
}

export async function signOut() {
  await call("DELETE", "session");
  localStorage.removeItem(TOKEN);
}
