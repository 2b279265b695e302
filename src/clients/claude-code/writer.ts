import { asObjects, asString, type JsonObject, parseObject } from "../../core/model/json.js";
import { clientFailed, refused } from "../../core/model/writer-errors.js";
import { type ClientWriteRequest, describeEnd } from "../shared/writer.js";

/** Safe mode leaves out hooks, skills and instruction files, and keeps the log-in. `--json-schema` would add a tool. */
const FLAGS = ["-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence"];

export async function write({ brief, systemPrompt, model, machine, run }: ClientWriteRequest): Promise<string> {
  const args = [
    ...FLAGS,
    ...["--max-turns", "2", "--output-format", "json", "--system-prompt", systemPrompt],
    ...(model ? [`--model=${model}`] : []),
  ];
  // By itself it would go on retrying until our time limit, and never say why.
  const env = { CLAUDE_CODE_MAX_RETRIES: "2", ...machine.env };
  const ended = await run(args, { input: brief, env });
  const outcome = parseObject(ended.stdout) ?? lastOfList(ended.stdout);
  const result = asString(outcome?.result);
  if (outcome?.stop_reason === "refusal") throw refused("claude", result ?? "");
  if (ended.exitCode === 0 && outcome?.is_error === false && result !== null) return result;
  throw clientFailed("claude", result ?? asString(outcome?.subtype) ?? describeEnd(ended));
}

/** With the user's `verbose` setting on, it prints every message, and the result is the last. */
function lastOfList(stdout: string): JsonObject | undefined {
  return asObjects(parseObject(`{"messages": ${stdout}}`)?.messages).at(-1);
}
