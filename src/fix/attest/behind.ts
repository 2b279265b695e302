import type { LedgerEntry } from "../../core/model/decision.js";
import { count } from "../../core/model/text.js";
import { homePath } from "../../platform/home/layout.js";
import { DamagedStoreError } from "../../platform/store/errors.js";
import type { Store } from "../../platform/store/store.js";
import { isSignedBy, readKey } from "./key.js";
import { asRecorded, hashOfEntry, readLedgerLines } from "./ledger-file.js";

/** The ledger file's entries, as far as they form one chain that the home's key has signed. */
export function trustedEntries(store: Store): LedgerEntry[] {
  const chain: LedgerEntry[] = [];
  for (const { entry } of readLedgerLines(store)) {
    if (entry === null || entry.hash !== hashOfEntry(entry) || entry.prev !== (chain.at(-1)?.hash ?? null)) break;
    chain.push(asRecorded(entry));
  }
  const key = readKey(store)?.publicKey;
  // A signature covers every entry before it, whichever key signed those.
  return chain.slice(0, chain.findLastIndex(({ hash, signature }) => isSignedBy(key, "entry", hash, signature)) + 1);
}

/** A sound file that knows of fewer decisions than the ledger is an old one, put in the store's place. */
export function isBehind(store: Store): DamagedStoreError | null {
  const missing = trustedEntries(store).filter((entry) => !store.ledger.holds(entry)).length;
  return missing > 0
    ? new DamagedStoreError(homePath(store.home, "store"), `lacks ${count(missing, "decision")}`)
    : null;
}

/** A decision that was made in such a store would fork the ledger, and a repair could keep only one branch. */
export function requireUpToDate(store: Store): void {
  const behind = store.isOlderThanSeal && isBehind(store);
  if (behind) throw behind;
}
