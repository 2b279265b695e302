import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Libsql from "libsql";

/** Builds small OpenCode sessions, as exports and as rows of its store. */

const idOf = (...parts) => createHash("sha256").update(parts.join(" ")).digest("hex").slice(0, 20);
const TOKENS = { input: 200, output: 60, reasoning: 40, cache: { read: 9000, write: 100 } };

/** A step is a prompt, a command, a `tool` with its `state`, or a whole message with its `parts`. */
export function exportOf({ session = "s", cwd = "/work/app", start = "2026-03-01T10:00:00Z", steps, parentID = null }) {
  const created = Date.parse(start);
  const messages = steps.map((step, index) => {
    const time = { created: created + (index + 1) * 5000 };
    const id = `msg_${idOf(session, index)}`;
    if (step.prompt !== undefined)
      return { info: { id, role: "user", time }, parts: [{ type: "text", text: step.prompt }] };
    const state = {
      status: "completed",
      input: { command: step.command },
      output: step.output,
      metadata: { exit: step.exit },
      time: { start: time.created + 1000, end: time.created + 2000 },
      ...step.state,
    };
    const part = { type: "tool", tool: step.tool ?? "bash", callID: step.id ?? `call_${idOf(session, index)}`, state };
    const info = { id, role: "assistant", time, modelID: "sample", path: { cwd }, tokens: TOKENS, ...step.info };
    return { info, parts: step.parts ?? [part] };
  });
  return { info: { id: session, directory: cwd, time: { created }, ...(parentID && { parentID }) }, messages };
}

/** As `--fork` makes it: the same messages under new ids, then its own. */
export function forkOf(parent, options) {
  const fork = exportOf(options);
  const copies = parent.messages.map(({ info, parts }) => ({ info: { ...info, id: `${info.id}_copy` }, parts }));
  return { ...fork, messages: [...copies, ...fork.messages] };
}

const SCHEMA = `
  CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT, time_created INTEGER, time_updated INTEGER);
  CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT);
  CREATE TABLE part (
    id TEXT PRIMARY KEY, message_id TEXT, session_id TEXT, time_created INTEGER, time_updated INTEGER, data TEXT);
  CREATE INDEX message_session ON message (session_id, time_created, id);
  CREATE INDEX part_message ON part (message_id, id);`;

const literal = (value) => (value === undefined ? "NULL" : `'${String(value).replaceAll("'", "''")}'`);
const insert = (table, ...values) => `INSERT OR REPLACE INTO ${table} VALUES (${values.map(literal)});`;

export function insertsOf({ info: session, messages }) {
  const rows = messages.flatMap(({ info: { id, ...info }, parts }) => {
    const times = [info.time.created, info.time.created];
    return [
      insert("message", id, session.id, ...times, JSON.stringify(info)),
      ...parts.map((part, index) => insert("part", `${id}_${index}`, id, session.id, ...times, JSON.stringify(part))),
    ];
  });
  const { created } = session.time;
  return [insert("session", session.id, session.parentID, session.directory, created, created), ...rows].join("\n");
}

/** The bytes of a store that OpenCode has closed, after `more` SQL has been run on it. */
export function databaseOf(sessions, more = "") {
  const folder = mkdtempSync(join(tmpdir(), "flywheel-test-"));
  const path = join(folder, "opencode.db");
  const db = new Libsql(path);
  db.exec(`PRAGMA synchronous = OFF; BEGIN; ${SCHEMA}`);
  // One at a time: libsql's time grows with the square of a script's length.
  for (const statement of sessions.flatMap((session) => insertsOf(session).split("\n"))) db.exec(statement);
  db.exec(`COMMIT; ${more}; PRAGMA journal_mode = WAL`);
  db.close();
  const bytes = readFileSync(path);
  rmSync(folder, { recursive: true });
  return bytes;
}
