import { listFilesUnder, recordsIn } from "./files.mjs";

/** Counts the calls that the model asked for, and the output of its messages, without the totals at shutdown. */
export function census(folder) {
  const messages = new Map();
  const sessions = new Set();
  for (const path of listFilesUnder(folder, /\.jsonl$/)) {
    const [start, ...events] = recordsIn(path);
    if (start?.type !== "session.start") continue;
    for (const { type, id, data } of events) {
      if (type !== "assistant.message" || messages.has(id)) continue;
      messages.set(id, data);
      sessions.add(start.data.sessionId);
    }
  }
  let calls = 0;
  let outputTokens = 0;
  for (const message of messages.values()) {
    calls += message.toolRequests?.length ?? 0;
    outputTokens += message.outputTokens ?? 0;
  }
  return { calls, sessions: sessions.size, outputTokens };
}
