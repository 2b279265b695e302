import { statSync } from "node:fs";
import type { Store } from "../../platform/store/store.js";
import { keyPath, readKey } from "./key.js";
import type { LedgerLine } from "./ledger-file.js";
import type { LedgerProblem } from "./problem.js";
import { readSeal, sealPath } from "./seal.js";

/** Each entry names its own key, so a good signature says little until that key is shown to be this home's. */
export function* checkKeyAndSeal(store: Store, lines: readonly LedgerLine[], end: number): Iterable<LedgerProblem> {
  const signed = lines.filter(({ entry }) => entry?.key !== undefined);
  const resealedAt = signed.findLastIndex(({ entry }) => entry?.event === "resealed");
  const since = signed.slice(Math.max(resealedAt, 0));
  const change = since.find(({ entry }) => entry?.key !== since[0]?.entry?.key);
  if (change) yield { line: change.line, kind: "seal", message: "the signing key changes here" };

  const key = readKey(store)?.publicKey ?? null;
  const messages = [faultOfKey(store, key, signed.at(-1)), faultOfSeal(store, key, lines)];
  for (const message of messages) if (message !== null) yield { line: end, kind: "seal", message };

  if (key !== null && process.platform !== "win32" && statSync(keyPath(store)).mode & 0o077)
    yield { line: end, kind: "exposed_key", message: `others may read or change the key, ${keyPath(store)}` };
}

function faultOfKey(store: Store, key: string | null, lastSigned: LedgerLine | undefined): string | null {
  if (!lastSigned || lastSigned.entry?.key === key) return null;
  return key === null
    ? `the key that signed the ledger, ${keyPath(store)}, is missing or damaged`
    : `the ledger is signed by another key than ${keyPath(store)}`;
}

function faultOfSeal(store: Store, key: string | null, lines: readonly LedgerLine[]): string | null {
  const seal = readSeal(store);
  if (seal === null) return key === null ? null : `the seal, ${sealPath(store)}, is missing or damaged`;
  if (key !== null && seal.key !== key) return `the seal was made by another key than ${keyPath(store)}`;
  if (seal.seq === 0 || lines.some(({ entry }) => entry?.hash === seal.hash)) return null;
  return `the ledger was sealed at entry ${seal.seq}, which it no longer holds: it was cut short or rewritten`;
}
