import { asString, type JsonObject } from "../../core/model/json.js";
import { safeName } from "../../core/redact/excerpt.js";
import { safeJson } from "../../core/redact/json.js";
import type { ImportedKind } from "../../platform/store/imports.js";
import type { Store } from "../../platform/store/store.js";

const RECORDS_PER_TRANSACTION = 2_000;

/** Keeps records that nothing here acts on, but that cannot be made again. Says how many there were. */
export function keepRecords(store: Store, kind: ImportedKind, records: Iterable<JsonObject>): number {
  let count = 0;
  const waiting: JsonObject[] = [];
  const commit = (): void =>
    store.transaction(() => {
      for (const record of waiting.splice(0)) keepRecord(store, kind, record);
    });
  for (const record of records) {
    // In a ledger that both programs wrote to, the rows with a `format` are ours.
    if (kind === "ledger" && "format" in record) continue;
    count++;
    if (waiting.push(record) === RECORDS_PER_TRANSACTION) commit();
  }
  commit();
  return count;
}

function keepRecord(store: Store, kind: ImportedKind, record: JsonObject): void {
  const owner = { session: asString(record.session_id), project: safeName(asString(record.target ?? record.cwd)) };
  if (!store.forgotten.covers(owner)) store.imports.addRecord({ kind, content: safeJson(record) }, owner);
}
