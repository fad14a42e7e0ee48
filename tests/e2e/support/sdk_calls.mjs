// Calls the relay with an official SDK, which is set up by its own environment variables alone.
// Prints the whole answer, the streamed answer and the models, or the error as the SDK reports it.
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const model = "mock-model";
const messages = [{ role: "user", content: "Hi" }];

async function joined(items, text) {
  let all = "";
  for await (const item of await items) all += text(item) ?? "";
  return all;
}

const sdks = {
  async anthropic() {
    const client = new Anthropic();
    const call = { model, messages, max_tokens: 100 };
    return [
      (await client.messages.create(call)).content[0].text,
      await client.messages.stream(call).finalText(),
      await joined(client.models.list(), (entry) => entry.id),
    ];
  },
  async openai() {
    const client = new OpenAI();
    const chunks = () => client.chat.completions.create({ model, messages, stream: true });
    return [
      (await client.responses.create({ model, input: "Hi" })).output_text,
      await joined(chunks(), (chunk) => chunk.choices[0].delta.content),
      await joined(client.models.list(), (entry) => entry.id),
    ];
  },
};

const describe = (error) => `${error.constructor.name}: ${error.message}`;
console.log(JSON.stringify(await sdks[process.argv[2]]().catch(describe)));
