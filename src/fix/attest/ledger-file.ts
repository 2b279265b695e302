import { existsSync, readFileSync } from "node:fs";
import type { LedgerEntry } from "../../core/model/decision.js";
import { hashValue } from "../../core/model/hash.js";
import { asNumber, isObject, type JsonObject, parseObject } from "../../core/model/json.js";
import { holdsOldHome, homePath } from "../../platform/home/layout.js";
import type { Store } from "../../platform/store/store.js";
import { readStart } from "../../platform/system/files.js";

export interface LedgerLine {
  /** From 1. */
  readonly line: number;
  readonly text: string;
  /** Null if the line is no JSON object. */
  readonly entry: JsonObject | null;
}

/** Enough for the first few entries. */
const OPENING_BYTES = 4096;

/**
 * Flywheel 0.1 keeps a ledger of its own under the usual name. That file belongs to whichever of the two began it, and
 * ours goes beside it if it is taken.
 */
export function ledgerPath({ folder }: Pick<Store, "folder">): string {
  const [usual, beside] = [homePath(folder, "ledger"), homePath(folder, "ledgerBesidePrototype")];
  if (existsSync(beside)) return beside;
  const opening = readStart(usual, OPENING_BYTES);
  if (opening.includes('{"format":')) return usual;
  return holdsOldHome(folder) || opening.includes('"cluster_signature"') ? beside : usual;
}

export function readLedgerText(store: Store): string {
  const path = ledgerPath(store);
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}

export function readLedgerLines(store: Store): LedgerLine[] {
  return readLedgerText(store)
    .split("\n")
    .map((text) => text.trim())
    .flatMap((text, index) => (text === "" ? [] : { line: index + 1, text, entry: parseObject(text) }))
    .filter(({ entry }) => !isPrototypeRow(entry));
}

/** The entries about a subject, oldest first, whether or not they have reached the file. Forged ones are left out. */
export function entriesOn(store: Store, subject: string): LedgerEntry[] {
  const found = [...readLedgerText(store).split("\n"), ...store.ledger.unwritten()]
    .map((text) => (text.includes(subject) ? parseObject(text) : null))
    .filter(isObject)
    .filter((entry) => entry.subject === subject)
    .filter((entry) => store.ledger.holds({ seq: asNumber(entry.seq) ?? 0, hash: hashOfEntry(entry) }))
    .map(asRecorded);
  return [...new Map(found.map((entry) => [entry.seq, entry])).values()].sort((a, b) => a.seq - b.seq);
}

export function hashOfEntry({ hash: _hash, signature: _signature, ...content }: JsonObject): string {
  return hashValue(content);
}

/** Types a parsed line as an entry. Use it only for one whose hash we wrote, which therefore has our shape. */
export function asRecorded(entry: JsonObject): LedgerEntry {
  return entry as unknown as LedgerEntry;
}

/** Flywheel 0.1 may write its own rows to a ledger that it finds in its home. */
function isPrototypeRow(entry: JsonObject | null): boolean {
  return entry !== null && "cluster_signature" in entry && !("format" in entry);
}
