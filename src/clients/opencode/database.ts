import { contentId } from "../../core/model/hash.js";
import { type JsonObject, parseObject } from "../../core/model/json.js";
import type { ForeignDatabase } from "../../platform/system/foreign-database.js";
import type { DatabaseFormat, DatabaseSession } from "../shared/transcripts/format.js";

export const DATABASE: DatabaseFormat = { tables: ["session", "message", "part"], sessions };

/** Oldest first, so that history which a fork has copied is first seen in the session that it came from. */
function* sessions(database: ForeignDatabase): Iterable<DatabaseSession> {
  // A session's own `time_updated` does not follow every change to its messages and parts.
  const versions = ["message", "part"].map((table) =>
    database.groupVersions({ table, group: "session_id", changedAt: "time_updated", content: "data" }),
  );
  const columns = ["id", "parent_id", "directory", "time_created"] as const;
  const rows = database.rows({ table: "session", columns, orderBy: ["time_created", "id"] });
  for (const { id, parent_id: parentID, directory, time_created: created } of rows) {
    if (id === null) continue;
    yield {
      fingerprint: contentId("ses", [id, ...versions.map((each) => each.get(id))]),
      records: () => readExports(database, { id, parentID, directory, time: { created: created && Number(created) } }),
    };
  }
}

/** The session as `opencode export` prints it, but one message at a time. */
function* readExports(database: ForeignDatabase, session: JsonObject & { id: string }): Iterable<JsonObject | string> {
  const columns = ["id", "data"] as const;
  const where = { session_id: session.id };
  for (const { id, data } of database.rows({ table: "message", columns, where, orderBy: ["time_created", "id"] })) {
    const info = parseObject(data ?? "");
    if (id === null || !info) {
      yield `message ${id}`;
      continue;
    }
    const parts: JsonObject[] = [];
    for (const row of database.rows({ table: "part", columns, where: { message_id: id }, orderBy: ["id"] })) {
      const part = parseObject(row.data ?? "");
      if (part) parts.push(part);
      else yield `part ${row.id}`;
    }
    yield { info: session, messages: [{ info, parts }] };
  }
}
