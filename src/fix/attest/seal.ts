import writeFileAtomic from "write-file-atomic";
import { asNumber, asString, parseObject } from "../../core/model/json.js";
import { homePath } from "../../platform/home/layout.js";
import type { Store } from "../../platform/store/store.js";
import type { IndexedEntry } from "../../platform/store/tables/ledger-index.js";
import { readSmallText } from "../../platform/system/files.js";
import { generateKey, isSignedBy, readKey, type SigningKey, saveKey, signatureOf } from "./key.js";

/**
 * A signed note of where the ledger ends. A chain that is cut short is still a good chain, and the store's list of
 * hashes can be cut to match, but this cannot without the key. Call what writes it in a transaction.
 */
export interface Seal extends IndexedEntry {
  readonly key: string;
}

const EMPTY_LEDGER: IndexedEntry = { seq: 0, hash: "" };

export function sealPath({ folder }: Pick<Store, "folder">): string {
  return homePath(folder, "ledgerSeal");
}

/** Null if it is missing, or its signature does not hold. */
export function readSeal(store: Store): Seal | null {
  const seal = parseObject(readSmallText(sealPath(store)) ?? "") ?? {};
  const [seq, hash, key] = [asNumber(seal.seq), asString(seal.hash), asString(seal.key)];
  if (seq === null || hash === null || key === null) return null;
  return isSignedBy(key, "seal", `${seq} ${hash}`, seal.signature) ? { seq, hash, key } : null;
}

export function writeSeal(store: Store, key: SigningKey): void {
  const { seq, hash } = store.ledger.last() ?? EMPTY_LEDGER;
  const seal = { seq, hash, key: key.publicKey, signature: signatureOf(key, "seal", `${seq} ${hash}`) };
  writeFileAtomic.sync(sealPath(store), `${JSON.stringify(seal)}\n`, { mode: 0o600 });
}

/** A seal that does not fit stays as it is, or the next decision would cover up whatever was done to the ledger. */
export function advanceSeal(store: Store): void {
  const [key, seal] = [readKey(store), readSeal(store)];
  if (key && seal?.key === key.publicKey && fitsStore(store, seal)) writeSeal(store, key);
}

/**
 * The home's key, made under the store's lock if there is none. So a lost key never stands in the way of an undo:
 * the change of key shows in the ledger, which does not verify until a person reseals it.
 */
export function signingKey(store: Store): SigningKey {
  return store.transaction(() => {
    const known = readKey(store);
    if (known) return known;
    const [key, seal] = [generateKey(), readSeal(store)];
    // The seal goes first, so that a key without a seal is never the work of a crash.
    if (seal === null || fitsStore(store, seal)) writeSeal(store, key);
    saveKey(store, key);
    return key;
  });
}

function fitsStore(store: Store, seal: Seal): boolean {
  return seal.seq === EMPTY_LEDGER.seq || store.ledger.holds(seal);
}
