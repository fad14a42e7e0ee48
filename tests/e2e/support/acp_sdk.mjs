// usage: node acp_sdk.mjs PROMPTS COMMAND...
// Takes a session through the official SDK, and prints how each prompt ended. PROMPTS is a JSON
// list of prompts. Edits are accepted, and a tool call that sleeps is cancelled.
import * as acp from "@agentclientprotocol/sdk";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";

const [prompts, program, ...args] = process.argv.slice(2);
const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
const ended = once(child, "close");
const { agent, client } = acp.methods;
let cancel;

const stops = await acp
  .client({ name: "test" })
  .onRequest(client.session.requestPermission, ({ params }) => {
    const { optionId } = params.options.find((option) => option.kind === "allow_once");
    return { outcome: { outcome: "selected", optionId } };
  })
  .onNotification(client.session.update, ({ params }) => {
    if (params.update.title?.includes("sleep")) cancel();
  })
  .connectWith(
    acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)),
    async (connection) => {
      await connection.request(agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION });
      const place = { cwd: process.cwd(), mcpServers: [] };
      const { sessionId } = await connection.request(agent.session.new, place);
      cancel = () => connection.notify(agent.session.cancel, { sessionId });
      const stops = [];
      for (const prompt of JSON.parse(prompts)) {
        const reply = await connection.request(agent.session.prompt, { sessionId, prompt });
        stops.push(reply.stopReason);
      }
      await connection.request(agent.session.list, { cwd: place.cwd });
      await connection.request(agent.session.load, { sessionId, ...place });
      await connection.request(agent.session.close, { sessionId });
      return stops;
    },
  );
child.stdin.end();
await ended;
console.log(JSON.stringify(stops));
