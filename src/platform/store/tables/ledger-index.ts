import type { Database } from "../database.js";

export interface IndexedEntry {
  readonly seq: number;
  readonly hash: string;
}

/**
 * The store's own list of the ledger's hashes, which exposes a ledger that was cut short or rewritten whole.
 * An entry is committed here together with what it records, and waits here until it is in the ledger file.
 */
export class LedgerIndex {
  /** `onWritten` is told when a decision is both committed and in the ledger file. */
  constructor(
    private readonly db: Database,
    private readonly onWritten: () => void,
  ) {}

  last(): IndexedEntry | null {
    return this.db.get<IndexedEntry>("SELECT seq, hash FROM ledger ORDER BY seq DESC LIMIT 1") ?? null;
  }

  hashes(): string[] {
    return this.db.all<IndexedEntry>("SELECT hash FROM ledger").map(({ hash }) => hash);
  }

  holds({ seq, hash }: IndexedEntry): boolean {
    return this.db.has("SELECT 1 FROM ledger WHERE seq = ? AND hash = ?", seq, hash);
  }

  add({ seq, hash }: IndexedEntry, line: string): void {
    this.db.run("INSERT INTO ledger VALUES (?, ?, ?)", seq, hash, line);
  }

  /** For an entry that a restored store finds in the file. */
  addWritten({ seq, hash }: IndexedEntry): void {
    this.db.run("INSERT OR REPLACE INTO ledger VALUES (?, ?, NULL)", seq, hash);
  }

  unwritten(): string[] {
    const sql = "SELECT unwritten FROM ledger WHERE unwritten IS NOT NULL ORDER BY seq";
    return this.db.all<{ unwritten: string }>(sql).map((row) => row.unwritten);
  }

  markWritten(): void {
    this.db.run("UPDATE ledger SET unwritten = NULL WHERE unwritten IS NOT NULL");
    this.db.afterCommit(this.onWritten);
  }
}
