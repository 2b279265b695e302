// Runs a client whose model first hands its task to a subagent. Every other request goes on to the scripted model.
// usage: node delegating-model.mjs SCRIPTED_ADDRESS CLIENT [ARGUMENTS…]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const [scripted, client, ...args] = process.argv.slice(2);
const TASK = "Greet for me.";

const anthropic = (name, input) => [
  { type: "message_start", message: { id: "msg_delegate", role: "assistant", content: [], usage: {} } },
  { type: "content_block_start", index: 0, content_block: { type: "tool_use", id: `toolu_${name}`, name, input: {} } },
  { type: "content_block_delta", index: 0, delta: { type: "input_json_delta", partial_json: JSON.stringify(input) } },
  { type: "content_block_stop", index: 0 },
  { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 1 } },
  { type: "message_stop" },
];
const responses = (name, input) => [
  {
    type: "response.output_item.done",
    item: {
      type: "function_call",
      namespace: "collaboration",
      name,
      call_id: `call_${name}`,
      arguments: JSON.stringify(input),
    },
  },
  { type: "response.completed", response: { id: `resp_${name}` } },
];
const moves = {
  claude: [
    anthropic("Agent", {
      description: "helper",
      subagent_type: "general-purpose",
      prompt: TASK,
      run_in_background: false,
    }),
  ],
  codex: [
    responses("spawn_agent", { task_name: "helper", message: TASK, fork_turns: "none" }),
    responses("wait_agent", { timeout_ms: 60_000 }),
  ],
}[client];

/** Claude Code writes a fork's transcript a moment after it asks. A real model is slower than that, so this one waits. */
async function untilForkIsWritten() {
  const folder = join(process.env.HOME, ".claude/projects");
  const isFork = (content) => content.includes(args.at(-1)) && content.includes("requestSessionId");
  const transcripts = () => readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".jsonl"));
  while (!transcripts().some((name) => isFork(readFileSync(join(folder, name), "utf8")))) await sleep(50);
}

const server = createServer(async (request, response) => {
  const body = await text(request);
  const move = body.includes(args.at(-1)) ? moves.shift() : undefined;
  if (move && client === "claude") await untilForkIsWritten();
  const reply = move
    ? move.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("")
    : await (await fetch(scripted + request.url, { method: "POST", body })).text();
  response.writeHead(200, { "content-type": "text/event-stream" }).end(reply);
});
await once(server.listen(0, "127.0.0.1"), "listening");

const address = `http://127.0.0.1:${server.address().port}`;
const options = client === "codex" ? ["-c", `model_providers.scripted.base_url="${address}/v1"`] : [];
const child = spawn(client, [...args.slice(0, -1), ...options, args.at(-1)], {
  stdio: "inherit",
  env: { ...process.env, ANTHROPIC_BASE_URL: address },
});
[process.exitCode] = await once(child, "exit");
server.close().closeAllConnections();
