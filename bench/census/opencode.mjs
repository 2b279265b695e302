import { pathToFileURL } from "node:url";
import Libsql from "libsql";
import { listFilesUnder, recordsIn } from "./files.mjs";

export function census(folder) {
  const exported = listFilesUnder(folder, /\.json$/).flatMap(recordsIn);
  const stored = listFilesUnder(folder, /\.db$/).flatMap(sessionsIn);
  const calls = new Set();
  const sessions = new Set();
  const outputs = new Map();
  for (const { info: session, messages = [] } of [...exported, ...stored]) {
    for (const { info, parts } of messages.filter((message) => message.info.role === "assistant")) {
      const ids = parts.filter((part) => part.type === "tool").map((part) => part.callID);
      // A fork's copy of a message has a new id, but the same time and calls.
      for (const id of ids) calls.add(`${info.time.created} ${id}`);
      outputs.set(`${info.time.created} ${ids}`, info.tokens.output + info.tokens.reasoning);
      sessions.add(session.parentID ?? session.id);
    }
  }
  const outputTokens = [...outputs.values()].reduce((sum, tokens) => sum + tokens, 0);
  return { calls: calls.size, sessions: sessions.size, outputTokens };
}

/** The store's sessions, in the shape of exports. No client may have it open. */
function sessionsIn(path) {
  const db = new Libsql(`${pathToFileURL(path).href}?immutable=1`);
  const rows = (sql, ...values) => db.prepare(sql).all(values);
  return rows("SELECT id, parent_id AS parentID FROM session").map((info) => ({
    info,
    messages: rows("SELECT id, data FROM message WHERE session_id = ?", info.id).map(({ id, data }) => ({
      info: JSON.parse(data),
      parts: rows("SELECT data FROM part WHERE message_id = ? ORDER BY id", id).map((part) => JSON.parse(part.data)),
    })),
  }));
}
