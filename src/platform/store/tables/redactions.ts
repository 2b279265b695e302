import type { Rewrite, StoredSecrets } from "../../../core/redact/stored.js";
import type { Database } from "../database.js";
import { rewriteStore, secretsInStore } from "./rewrite.js";

/** Raise it when redaction learns a new kind of secret, and every home is redacted again. */
const RULES_VERSION = 1;

/** Brings what is stored up to today's rules of redaction. */
export class Redactions {
  constructor(private readonly db: Database) {}

  get isDue(): boolean {
    return this.db.get("SELECT 1 FROM redactions WHERE rules >= ?", RULES_VERSION) === undefined;
  }

  missedSecrets(): StoredSecrets {
    return secretsInStore(this.db);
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
