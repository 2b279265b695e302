import { listFilesUnder, recordsIn } from "./files.mjs";

export function census(folder) {
  const runs = new Map();
  for (const record of listFilesUnder(folder, /\.json$/).flatMap(recordsIn)) {
    if (!record.trajectory_format?.startsWith("mini-swe-agent")) continue;
    const replies = record.messages.filter(
      ({ role, object, extra }) =>
        role === "assistant" || object === "response" || extra?.interrupt_type === "FormatError",
    );
    // A copy of a run opens with the same reply, down to its id and time.
    const key = JSON.stringify(replies[0]);
    if (replies.length > (runs.get(key)?.length ?? 0)) runs.set(key, replies);
  }
  let calls = 0;
  let outputTokens = 0;
  for (const reply of [...runs.values()].flat()) {
    // A reply with no list of actions is one call, whether or not a command could be taken from it.
    calls += reply.extra?.actions?.length ?? 1;
    const usage = reply.usage ?? reply.extra?.response?.usage;
    outputTokens += usage?.completion_tokens ?? usage?.output_tokens ?? 0;
  }
  return { calls, sessions: runs.size, outputTokens };
}
