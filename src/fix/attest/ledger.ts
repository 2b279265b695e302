import { appendFileSync } from "node:fs";
import type { Decision, LedgerEntry } from "../../core/model/decision.js";
import { hashValue } from "../../core/model/hash.js";
import type { Store } from "../../platform/store/store.js";
import { requireUpToDate } from "./behind.js";
import { keyPath, signatureOf } from "./key.js";
import { ledgerPath, readLedgerText } from "./ledger-file.js";
import { provenanceOf } from "./provenance.js";
import { advanceSeal, sealPath, signingKey } from "./seal.js";

/** What a copy of the store needs beside it for its ledger to verify. */
export function ledgerFiles(store: Pick<Store, "folder">): string[] {
  return [ledgerPath(store), keyPath(store), sealPath(store)];
}

/** Links a decision to the one before, and signs it. Call it in the transaction that carries it out, then `flushLedger`. */
export function recordDecision(store: Store, decision: Decision, now: number): LedgerEntry {
  return store.transaction(() => {
    requireUpToDate(store);
    const key = signingKey(store);
    const last = store.ledger.last();
    const content = {
      format: 2 as const,
      seq: (last?.seq ?? 0) + 1,
      at: new Date(now).toISOString(),
      ...decision,
      ...provenanceOf(store, decision),
      key: key.publicKey,
      prev: last?.hash ?? null,
    };
    const hash = hashValue(content);
    const entry: LedgerEntry = { ...content, hash, signature: signatureOf(key, "entry", hash) };
    store.ledger.add(entry, `${JSON.stringify(entry)}\n`);
    return entry;
  });
}

/** Appends the committed entries that the file still lacks. After a crash it completes even a half-written line. */
export function flushLedger(store: Store): void {
  if (store.isReadOnly || store.ledger.unwritten().length === 0) return;
  store.transaction(() => {
    const lines = store.ledger.unwritten();
    // Another process may have written them while this one waited for the lock.
    if (lines.length === 0) return;
    const waiting = lines.join("");
    const written = readLedgerText(store);
    const start = written.lastIndexOf(lines[0] ?? "");
    const tail = written.slice(start >= 0 ? start : written.lastIndexOf("\n") + 1);
    const missing = waiting.startsWith(tail) ? waiting.slice(tail.length) : `\n${waiting}`;
    appendFileSync(ledgerPath(store), missing, { mode: 0o600, flush: true });
    advanceSeal(store);
    store.ledger.markWritten();
  });
}
