import { listFilesUnder, recordsIn } from "./files.mjs";

/** Counts `assistant` records, and so not the copies of a subagent's messages that `progress` records hold. */
export function census(folder) {
  const calls = new Set();
  const outputs = new Map();
  const repliesBySession = new Map();
  for (const path of listFilesUnder(folder, /\.jsonl$/)) {
    const records = recordsIn(path);
    if (isHousekeeping(path, records)) continue;
    for (const { type, sessionId, message } of records) {
      if (type !== "assistant" || message.model === "<synthetic>") continue;
      for (const { id } of callsIn(message)) calls.add(id);
      outputs.set(message.id, Math.max(outputs.get(message.id) ?? 0, message.usage?.output_tokens ?? 0));
      repliesBySession.set(sessionId, (repliesBySession.get(sessionId) ?? new Set()).add(message.id));
    }
  }
  const outputTokens = [...outputs.values()].reduce((sum, tokens) => sum + tokens, 0);
  return { calls: calls.size, sessions: countConversations([...repliesBySession.values()]), outputTokens };
}

function callsIn(message) {
  return Array.isArray(message?.content) ? message.content.filter((block) => block.type === "tool_use") : [];
}

/** The client starts subagents of its own, to summarise a conversation or to warm the cache. Neither does a task. */
function isHousekeeping(path, records) {
  const prompt = records.find(({ type }) => type === "user");
  const text = prompt?.message.content[0]?.text ?? prompt?.message.content;
  const isWarmUp = prompt?.isSidechain && text === "Warmup" && !records.some(({ message }) => callsIn(message).length);
  return isWarmUp || /agent-acompact-[^\\/]*$/.test(path);
}

/** A fork that has added nothing to what it copied is no session of its own. */
function countConversations(sessions) {
  const seen = new Set();
  let count = 0;
  for (const replies of sessions.sort((a, b) => a.size - b.size)) {
    const known = seen.size;
    for (const id of replies) seen.add(id);
    if (seen.size > known) count++;
  }
  return count;
}
