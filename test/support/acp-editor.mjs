// Plays an editor: one prompt to the agent that the arguments start, over the Agent Client Protocol.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [program, ...words] = process.argv.slice(2);
const agent = spawn(program, words, { stdio: ["pipe", "pipe", "inherit"] });
const lines = createInterface({ input: agent.stdout })[Symbol.asyncIterator]();

async function request(method, params) {
  agent.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: method, method, params })}\n`);
  for (;;) {
    const { id, result, error } = JSON.parse((await lines.next()).value);
    if (error) throw new Error(`${method}: ${JSON.stringify(error)}`);
    if (id === method) return result;
  }
}

await request("initialize", { protocolVersion: 1, clientCapabilities: {} });
const { sessionId } = await request("session/new", { cwd: process.cwd(), mcpServers: [] });
await request("session/prompt", { sessionId, prompt: [{ type: "text", text: "Say hello." }] });
agent.kill();
