// Runs one agent CLI against a scripted model, and prints the requests that the model got as JSON.
// It is started inside a network namespace that has only loopback.
// usage: node scripted-model.mjs PORT COMMANDS_AS_JSON CLIENT [ARGUMENTS…]
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const [port, script, client, ...args] = process.argv.slice(2);
const commands = JSON.parse(script);
const requests = [];
const newId = (prefix) => prefix + randomUUID().replaceAll("-", "");

/** The model runs its commands in order, one a turn, and then stops. */
function nextCommand(conversation, resultMark) {
  return commands[JSON.stringify(conversation).split(resultMark).length - 1];
}

function anthropicEvents({ messages, model }) {
  const command = nextCommand(messages, '"type":"tool_result"');
  const [block, delta] = command
    ? [
        { type: "tool_use", id: newId("toolu_"), name: "Bash", input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify({ command }) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: "Finished." },
      ];
  const usage = { input_tokens: 500, output_tokens: 1 };
  return [
    {
      type: "message_start",
      message: { id: newId("msg_"), type: "message", role: "assistant", model, content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: command ? "tool_use" : "end_turn" }, usage: { output_tokens: 40 } },
    { type: "message_stop" },
  ];
}

/** Codex's code mode: the script prints only the output, so the exit code has to come from the rollout's own item. */
function responsesEvents({ input }) {
  const cmd = nextCommand(input, '"type":"custom_tool_call_output"');
  const code = `text((await tools.exec_command(${JSON.stringify({ cmd, login: false })})).output)`;
  const item = cmd
    ? { type: "custom_tool_call", id: newId("ctc_"), call_id: newId("call_"), name: "exec", input: code }
    : { type: "message", id: newId("msg_"), role: "assistant", content: [{ type: "output_text", text: "Finished." }] };
  const response = { id: newId("resp_"), usage: { input_tokens: 500, output_tokens: 40, total_tokens: 540 } };
  return [
    { type: "response.created", response: { id: response.id } },
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response },
  ];
}

const server = createServer(async (request, response) => {
  const eventsFor = { "/v1/messages": anthropicEvents, "/v1/responses": responsesEvents }[request.url.split("?")[0]];
  if (!eventsFor || request.method !== "POST") return response.writeHead(404).end();
  const body = await json(request);
  requests.push(JSON.stringify(body));
  response.writeHead(200, { "content-type": "text/event-stream" });
  return response.end(
    eventsFor(body)
      .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
      .join(""),
  );
});
await once(server.listen(Number(port), "127.0.0.1"), "listening");

const [exitCode] = await once(spawn(client, args, { stdio: ["ignore", 2, 2], timeout: 90_000 }), "exit");
server.close();
server.closeAllConnections();
console.log(JSON.stringify(requests));
process.exitCode = exitCode ?? 1;
