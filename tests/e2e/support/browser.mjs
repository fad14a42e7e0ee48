// Drives a browser for browser.py: one line of JSON in, a chain of calls, and one line out.

import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, firefox } from "playwright-core";

const [kind, executablePath] = process.argv.slice(2);

// Playwright switches off each browser's background traffic. Should some be left, no name resolves.
const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      executablePath,
      args: [
        "--disable-gpu",
        "--disable-quic",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    }),
  // This channel is an unpatched Firefox, driven by WebDriver BiDi.
  firefox: () =>
    firefox.launch({
      executablePath,
      channel: "moz-firefox",
      firefoxUserPrefs: {
        "network.dns.disabled": true,
        "network.proxy.type": 0,
        "network.trr.mode": 5,
        "network.captive-portal-service.enabled": false,
        "dom.events.testing.asyncClipboard": true,
      },
    }),
};
const browser = await LAUNCHERS[kind]();
const clipboard = kind === "chromium" ? ["clipboard-read", "clipboard-write"] : [];

// Where every chain starts.
const root = {
  requests: [],
  faults: [],

  // One tab serves all tests, since a new one costs a process.
  async open(url) {
    root.page ??= await newPage();
    await root.page.setViewportSize({ width: 1280, height: 720 });
    root.requests = [];
    root.faults = [];
    await root.page.goto(url);
  },

  async leave() {
    await root.page.evaluate("localStorage.clear()");
    await root.page.goto("about:blank");
  },

  // Lays these fields over the server's isolation report, to show another platform's page.
  alterIsolation: (fields) =>
    root.page.evaluate((fields) => {
      const { json } = Response.prototype;
      Response.prototype.json = async function () {
        const reply = await json.call(this);
        if (this.url.endsWith("/api/view")) Object.assign(reply.isolation, fields);
        return reply;
      };
    }, fields),
};

async function newPage() {
  root.context = await browser.newContext({ permissions: clipboard });
  root.context.setDefaultTimeout(30000);
  const page = await root.context.newPage();
  page.on("request", (request) => root.requests.push(request.url()));
  page.on("pageerror", (error) => root.faults.push(error.message));
  page.on("console", (message) => {
    if (/Content.Security.Policy/i.test(message.text())) root.faults.push(message.text());
  });
  return page;
}

// The page takes a quick second click on one spot for half of a double click, and drops it.
const lastClick = { x: 0, y: 0, at: 0 };
async function awaitSingleClick(target) {
  const box = await target.boundingBox?.();
  if (!box) return;
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  if (Math.hypot(x - lastClick.x, y - lastClick.y) < 10)
    await sleep(Math.max(0, lastClick.at + 500 - Date.now()));
  Object.assign(lastClick, { x, y });
}

// A step is [name] or [name, arguments].
async function follow(steps) {
  let value = root;
  for (const [name, values] of steps) {
    if (name === "click") await awaitSingleClick(value);
    value = await (values ? value[name](...values) : value[name]);
    if (name === "click") lastClick.at = Date.now();
  }
  const isData = value !== Object(value) || [Object, Array].includes(value.constructor);
  return isData ? value : null;
}

for await (const line of createInterface({ input: process.stdin })) {
  const reply = await follow(JSON.parse(line)).then(
    (value) => ({ value }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify(reply));
}
await browser.close();
