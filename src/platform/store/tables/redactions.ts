import type { Witness } from "../../../core/model/criterion.js";
import type { Fix } from "../../../core/model/fix.js";
import {
  isTextField,
  type Rewrite,
  rewriteJson,
  type StoredSecrets,
  secretsAmong,
} from "../../../core/redact/stored.js";
import type { Database, Parameter } from "../database.js";
import { readTables } from "../schema/describe.js";
import { type JournalEntry, withRemovedText } from "./journal.js";

/** Raise it when redaction learns a new kind of secret, and every home is redacted again. */
const RULES_VERSION = 1;

/** Brings what is stored up to today's rules of redaction. */
export class Redactions {
  constructor(private readonly db: Database) {}

  get isDue(): boolean {
    return !this.db.has("SELECT 1 FROM redactions WHERE rules >= ?", RULES_VERSION);
  }

  missedSecrets(): StoredSecrets {
    return secretsAmong(
      (visit) =>
        rewriteStore(this.db, (text, field) => {
          visit(text, field);
          return text;
        }),
      () => this.db.json<string[]>(`SELECT json_group_array(name) FROM (${NAMES})`),
    );
  }

  /** Call it in a transaction. */
  rewrite(rewrite: Rewrite): void {
    rewriteStore(this.db, rewrite);
  }

  /** Wipes the old text from free pages and the write-ahead log. If a reader holds on to the log, it stays due. */
  finish(): void {
    if (this.db.wipe()) markRedacted(this.db);
  }
}

export function markRedacted(db: Database): void {
  db.run("INSERT OR IGNORE INTO redactions VALUES (?)", RULES_VERSION);
}

/** Tables that are not searched, since they hold only ids, hashes, numbers and models' names. */
const SKIPPED = ["ledger", "forgotten", "replies", "signature_keys", "shared_fixes"];
/** Names of projects, sessions, branches and folders. A word in one is no secret, or can no longer be hidden. */
const NAMES = `SELECT project AS name FROM episodes UNION SELECT session FROM episodes UNION SELECT branch FROM episodes
   UNION SELECT directory FROM calls`;

type Row = Record<string, Parameter>;

/** Rewrites every text in the store. It goes by the schema, so that no table or column can be overlooked. */
export function rewriteStore(db: Database, rewrite: Rewrite): void {
  for (const { name, columns } of readTables(db)) {
    const key = columns.flatMap((column) => (column.isKey ? column.name : []));
    const texts = columns.flatMap((column) => (!column.isKey && column.type === "TEXT" ? column.name : []));
    if (SKIPPED.includes(name) || texts.length === 0) continue;
    const changes: [before: Row, changed: Row][] = [];
    for (const row of db.iterate<Row>(`SELECT ${[...key, ...texts].map((column) => `[${column}]`)} FROM ${name}`)) {
      const changed = changesTo(row, name, texts, rewrite);
      if (Object.keys(changed).length > 0) changes.push([row, changed]);
    }
    for (const [row, changed] of changes) {
      const equal = (column: string): string => `[${column}] = ?`;
      const sql = `UPDATE ${name} SET ${Object.keys(changed).map(equal)} WHERE ${key.map(equal).join(" AND ")}`;
      db.run(sql, ...Object.values(changed), ...key.map((column) => row[column] ?? null));
      if (name === "calls" && "input" in changed) adjustToNewCommand(db, row, changed.input as string, rewrite);
    }
  }
}

function changesTo(row: Row, table: string, texts: readonly string[], rewrite: Rewrite): Row {
  const changed: Row = {};
  for (const column of texts) {
    const text = row[column];
    if (typeof text !== "string") continue;
    const isJson = !isTextField(column) && /^[[{]/.test(text);
    const safe = isJson ? rewriteRecord(table, text, rewrite) : rewrite(text, column);
    if (safe !== text) changed[column] = safe;
  }
  return changed;
}

function rewriteRecord(table: string, json: string, rewrite: Rewrite): string {
  const safe = rewriteJson(json, rewrite);
  if (table === "journal")
    return JSON.stringify(withRemovedText(JSON.parse(safe) as JournalEntry, (text) => rewrite(text, "output")));
  return table === "fixes" && safe !== json ? withCulpritsMoved(JSON.parse(json), safe, rewrite) : safe;
}

/** A rewritten command can no longer be replayed, and the culprit, which is an offset into it, has moved. */
function adjustToNewCommand(db: Database, call: Row, safe: string, rewrite: Rewrite): void {
  const { agent = null, id = null, input } = call;
  db.run("UPDATE calls SET verbatim = 0 WHERE agent = ? AND id = ?", agent, id);
  // The copy that was taken before an upgrade has them under their old name.
  const table = db.has("SELECT 1 FROM sqlite_schema WHERE name = 'failures'") ? "failures" : "observations";
  const sql = `SELECT rowid, culprit FROM ${table} WHERE agent = ? AND call = ? AND culprit > 0`;
  for (const { rowid, culprit } of db.all<{ rowid: number; culprit: number }>(sql, agent, id))
    db.run(`UPDATE ${table} SET culprit = ? WHERE rowid = ?`, moved(culprit, input as string, safe, rewrite), rowid);
}

function withCulpritsMoved({ criterion }: Fix, safe: string, rewrite: Rewrite): string {
  const originals = [...criterion.witnesses, ...(criterion.checks ?? [])];
  return JSON.stringify(JSON.parse(safe), (_key, value: Witness | null) => {
    const original = originals.find(({ call, culprit }) => call === value?.call && culprit === value.culprit);
    if (!original || !value) return value;
    return { ...value, culprit: moved(value.culprit, original.command, value.command, rewrite) };
  });
}

/** An offset into the rewritten command. It may count from the end, since some secrets are known by what follows them. */
function moved(offset: number, command: string, safe: string, rewrite: Rewrite): number {
  const before = rewrite(command.slice(0, offset), "command");
  return safe.startsWith(before) ? before.length : safe.length - rewrite(command.slice(offset), "command").length;
}
