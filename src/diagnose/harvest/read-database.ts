import type { Client } from "../../clients/client.js";
import { CLIENTS } from "../../clients/registry.js";
import type { DatabaseSession } from "../../clients/shared/transcripts/format.js";
import type { Cursor } from "../../platform/store/tables/cursors.js";
import { ForeignDatabase } from "../../platform/system/foreign-database.js";
import { type ReadBatch, type Reading, UNFINISHED } from "./reading.js";

/**
 * Reads the sessions that have changed in a client's SQLite file. Its position is the fingerprints of the sessions
 * that are stored. A time would not do: an import, or a file put in the place of another, brings older sessions.
 */
export function* readDatabase(reading: Reading, saved: Cursor | null): Generator<ReadBatch> {
  const database = new ForeignDatabase(reading.file.path);
  const stored = new Set(Array.isArray(saved?.position) ? (saved.position as string[]) : []);
  const current: string[] = [];
  const instalment = (size: number, fingerprints: Iterable<string>): ReadBatch => {
    reading.count(database.takeBytesRead());
    return reading.instalment({ size, position: [...fingerprints], state: null });
  };

  function* readSession(agent: Client, session: DatabaseSession): Generator<ReadBatch> {
    reading.begin(agent);
    for (const record of session.records()) {
      if (typeof record === "string") reading.complain(null, `has a damaged row, ${record}`);
      else reading.take(record);
      if (reading.isFull) yield instalment(UNFINISHED, stored);
    }
    stored.add(session.fingerprint);
  }

  try {
    const tables = database.tables();
    const agent = CLIENTS.find((each) => each.transcripts.database?.tables.every((table) => tables.includes(table)));
    if (agent?.transcripts.database) {
      // The file is this client's even if no session is new.
      reading.begin(agent);
      for (const session of agent.transcripts.database.sessions(database)) {
        current.push(session.fingerprint);
        if (!stored.has(session.fingerprint)) yield* readSession(agent, session);
      }
    }
    yield instalment(reading.file.size, current);
  } finally {
    database.close();
  }
}
