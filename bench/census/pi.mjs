import { listFilesUnder, recordsIn } from "./files.mjs";

export function census(folder) {
  const replies = new Map();
  const nested = new Map();
  const sessions = new Set();
  for (const path of listFilesUnder(folder, /\.jsonl$/)) {
    const [header, ...entries] = recordsIn(path);
    if (header?.type !== "session") continue;
    for (const { message } of entries) {
      if (message?.nestedCalls) nested.set(`${message.timestamp} ${message.toolCallId}`, message.nestedCalls.calls);
      // A fork's copy of a message is the same in every field.
      const key = message?.role === "assistant" && JSON.stringify(message);
      if (!key || replies.has(key)) continue;
      replies.set(key, message);
      if (message.content.length > 0) sessions.add(header.id);
    }
  }
  let calls = [...nested.values()].flat().length;
  let outputTokens = 0;
  for (const { content, usage } of replies.values()) {
    calls += content.filter((block) => block.type === "toolCall").length;
    outputTokens += usage?.output ?? 0;
  }
  return { calls, sessions: sessions.size, outputTokens };
}
