import type { Decision } from "../../../core/model/decision.js";
import { redactFreeText } from "../../../core/redact/redact.js";
import type { Database } from "../database.js";

/** One write to a user's file, recorded before it is made. It keeps the bytes that changed, never the whole file. */
export interface JournalEntry {
  /** With links resolved. */
  readonly path: string;
  /** Its `file` holds the hashes of the content before and after. */
  readonly decision: Decision;
  /** At `offset`, `insertedLength` bytes took the place of `removed` (base64). */
  readonly splice: { readonly offset: number; readonly removed: string; readonly insertedLength: number };
}

export type NumberedJournalEntry = JournalEntry & { readonly seq: number };

/** Rewrites the bytes that a write removed, which may hold a secret. Once it is gone they no longer restore the file. */
export function withRemovedText<Entry extends JournalEntry>(entry: Entry, rewrite: (text: string) => string): Entry {
  const text = Buffer.from(entry.splice.removed, "base64").toString();
  const safe = rewrite(text);
  return safe === text
    ? entry
    : { ...entry, splice: { ...entry.splice, removed: Buffer.from(safe).toString("base64") } };
}

export class Journal {
  constructor(private readonly db: Database) {}

  begin(entry: JournalEntry): NumberedJournalEntry {
    const sql = "INSERT INTO journal (subject, path, content) VALUES (?, ?, ?) RETURNING seq";
    const content = JSON.stringify(withRemovedText(entry, redactFreeText));
    return { ...entry, ...(this.db.get(sql, entry.decision.subject, entry.path, content) as { seq: number }) };
  }

  finish(seq: number): void {
    this.db.run("UPDATE journal SET done = 1 WHERE seq = ?", seq);
  }

  abandon(seq: number): void {
    this.db.run("DELETE FROM journal WHERE seq = ?", seq);
  }

  unfinished(): NumberedJournalEntry[] {
    return this.where("done = 0");
  }

  lastFor(subject: string): NumberedJournalEntry | null {
    return this.where("done = 1 AND subject = ?", subject).at(-1) ?? null;
  }

  /** Whether the last write for this subject was made without a person. */
  isUnattended(subject: string): boolean {
    return this.lastFor(subject)?.decision.decidedBy === "gate";
  }

  /** Records that a person has since approved the last write. The ledger keeps both decisions. */
  approve(subject: string): void {
    const sql = "UPDATE journal SET content = json_set(content, '$.decision.decidedBy', 'person') WHERE seq = ?";
    this.db.run(sql, this.lastFor(subject)?.seq ?? null);
  }

  /** Oldest first. */
  writesTo(path: string): NumberedJournalEntry[] {
    return this.where("done = 1 AND path = ?", path);
  }

  private where(condition: string, ...parameters: string[]): NumberedJournalEntry[] {
    const sql = `SELECT seq, content FROM journal WHERE ${condition} ORDER BY seq`;
    const rows = this.db.all<{ seq: number; content: string }>(sql, ...parameters);
    return rows.map(({ seq, content }) => ({ ...JSON.parse(content), seq }));
  }
}
