import { listFilesUnder, recordsIn } from "./files.mjs";

export function census(folder) {
  const files = listFilesUnder(folder, /\.jsonl?$/).map((path) => ({ path, records: recordsIn(path) }));
  const startOf = ({ records }) => Date.parse(records[0]?.startTime) || 0;
  const replies = new Map();
  const owners = new Map();
  // Oldest first, so that an imported message belongs to the session that it came from.
  for (const { path, records } of files.sort((a, b) => startOf(a) - startOf(b))) {
    const [{ sessionId = path, kind } = {}] = records;
    const parent = kind === "subagent" ? /chats[\\/]([^\\/]+)[\\/]/.exec(path)?.[1] : undefined;
    for (const message of records.flatMap((record) => record.messages ?? record)) {
      if (message.type !== "gemini") continue;
      replies.set(message.id, message);
      if (!owners.has(message.id)) owners.set(message.id, parent ?? sessionId);
    }
  }
  let calls = 0;
  let outputTokens = 0;
  for (const { toolCalls = [], tokens } of replies.values()) {
    calls += toolCalls.length;
    outputTokens += (tokens?.output ?? 0) + (tokens?.thoughts ?? 0);
  }
  return { calls, sessions: new Set(owners.values()).size, outputTokens };
}
