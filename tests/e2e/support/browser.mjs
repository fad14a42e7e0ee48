// Drives Chromium for browser.py: one line of JSON in, a chain of calls, and one line out.

import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
});

// Where every chain starts.
const root = {
  async open(options) {
    await root.context?.close();
    root.context = await browser.newContext(options);
    root.context.setDefaultTimeout(30000);
    root.page = await root.context.newPage();
    root.requests = [];
    root.faults = [];
    root.page.on("request", (request) => root.requests.push(request.url()));
    root.page.on("pageerror", (error) => root.faults.push(error.message));
    root.page.on("console", (message) => {
      if (/Content.Security.Policy/i.test(message.text())) root.faults.push(message.text());
    });
  },

  // Lays these fields over the server's isolation report, to show another platform's page.
  async alterIsolation(fields) {
    await root.page.route("**/api/view", async (route) => {
      try {
        const json = await (await route.fetch()).json();
        await route.fulfill({ json: { ...json, isolation: { ...json.isolation, ...fields } } });
      } catch {
        // The server or the page has gone.
      }
    });
  },
};

// A step is [name] or [name, arguments].
async function follow(steps) {
  let value = root;
  for (const [name, values] of steps) value = await (values ? value[name](...values) : value[name]);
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
