import { asNumber, isObject } from "../../core/model/json.js";
import { localDayOf } from "../../core/model/periods.js";
import { asRecorded, hashOfEntry, readLedgerLines } from "../../fix/attest/ledger-file.js";
import { verifyLedger } from "../../fix/attest/verify.js";
import type { Store } from "../../platform/store/store.js";
import type { AtlasLedger, LedgerRow } from "./data.js";

const LISTED_PROBLEMS = 10;

/** An entry that the store never recorded is one of the problems, and not one of the rows. */
export function describeLedger(store: Store): AtlasLedger {
  const { ok, entries, problems } = verifyLedger(store);
  const rows = readLedgerLines(store)
    .map(({ entry }) => entry)
    .filter(isObject)
    .filter((entry) => store.ledger.holds({ seq: asNumber(entry.seq) ?? 0, hash: hashOfEntry(entry) }))
    .map(asRecorded)
    .map(
      ({ seq, at, event, subject, decidedBy, approver, hash, evidence }): LedgerRow => ({
        ...{ seq, event, subject, decidedBy, hash },
        day: localDayOf(Date.parse(at)),
        approver,
        evidence: evidence.map(({ method, verdict }) => ({ method, verdict })),
      }),
    );
  return {
    ok,
    entries,
    problems: problems.slice(0, LISTED_PROBLEMS).map(({ line, message }) => `Line ${line}: ${message}.`),
    rows: rows.reverse(),
  };
}
