import { statSync } from "node:fs";
import { isGuard } from "../../core/model/change.js";
import { distinct } from "../../core/model/collections.js";
import type { LedgerEntry } from "../../core/model/decision.js";
import { FlywheelError } from "../../core/model/errors.js";
import { hashBytes, hashValue } from "../../core/model/hash.js";
import { isObject, type JsonObject } from "../../core/model/json.js";
import { count } from "../../core/model/text.js";
import type { Context } from "../../platform/context.js";
import { guardPath } from "../../platform/home/guards.js";
import type { Store } from "../../platform/store/store.js";
import { readSmallFile } from "../../platform/system/files.js";
import { fromPem, isSignedBy, keyPath, readKey, readSeal, sealPath, signingKey, writeSeal } from "./key.js";
import { decisionOnHome, flushLedger, hashOfFix, recordDecision } from "./ledger.js";
import { asRecorded, hashOfEntry, type LedgerLine, ledgerPath, readLedgerLines } from "./ledger-file.js";

/**
 * `entries`: the ledger's lines. `store`: a fix, evidence or guard that they attest. `seal`: the key or the seal, which a
 * person may put right by resealing. `exposed_key`: others can read the key. `expected`: what the caller asked for.
 */
export type LedgerProblemKind = "entries" | "store" | "seal" | "exposed_key" | "expected";

export interface LedgerProblem {
  /** One past the last line for a problem that is in no line. */
  readonly line: number;
  readonly kind: LedgerProblemKind;
  readonly message: string;
}

export interface LedgerVerification {
  readonly ok: boolean;
  readonly path: string;
  readonly entries: number;
  /** How many bear a signature. In a ledger that verifies, all do. */
  readonly signed: number;
  /** The last entry's hash, which covers all before it. */
  readonly head: string | null;
  /** When a person accepted a new key or a broken seal, as ISO dates. */
  readonly resealed: readonly string[];
  readonly problems: readonly LedgerProblem[];
}

/** A key or a hash that the user kept elsewhere, out of reach of whoever can write to the home. */
export interface LedgerExpectations {
  /** A public key, as PEM, that must have signed the last entry. */
  readonly key?: string;
  /** An earlier `head`, which the ledger must still hold. */
  readonly head?: string;
}

/** Checks the chain and its signatures, the key and the seal, and the store's list of hashes, fixes and evidence. */
export function verifyLedger(store: Store, expected: LedgerExpectations = {}): LedgerVerification {
  return store.transaction(() => {
    flushLedger(store);
    const lines = readLedgerLines(store);
    const entries = lines.map(({ entry }) => entry).filter(isObject);
    const end = (lines.at(-1)?.line ?? 0) + 1;
    const problems = [
      ...checkEntries(store, lines, end),
      ...checkKeyAndSeal(store, lines, end),
      ...checkExpectations(entries, expected, end),
    ];
    const head = entries.at(-1)?.hash;
    return {
      ok: problems.length === 0,
      path: ledgerPath(store),
      entries: lines.length,
      signed: entries.filter(({ signature }) => signature !== undefined).length,
      head: typeof head === "string" ? head : null,
      resealed: entries.flatMap(({ event, at }) => (event === "resealed" && typeof at === "string" ? at : [])),
      problems,
    };
  });
}

function* checkEntries(store: Store, lines: readonly LedgerLine[], end: number): Iterable<LedgerProblem> {
  const recorded = new Set<unknown>(store.ledger.hashes());
  const isLostSince = isRecordedAsLost(lines);
  const isSound = ({ entry, text }: LedgerLine): boolean =>
    entry?.replaced !== undefined && checkContent(entry, text) === null;
  const replacementsOf = traceReplacements(
    lines.filter(isSound).flatMap(({ entry }) => (entry ? asRecorded(entry) : [])),
  );
  const lastApplied = new Map(
    lines.flatMap(({ entry }) => (entry?.event === "applied" ? [[entry.subject, entry]] : [])),
  );
  for (const [position, { line, text, entry }] of lines.entries()) {
    if (entry === null) {
      yield { line, kind: "entries", message: "this is not a ledger entry, or only part of one" };
      continue;
    }
    const isLinked = entry.prev === (lines[position - 1]?.entry?.hash ?? null);
    const fault =
      checkContent(entry, text) ??
      (isLinked ? null : "the entry does not follow the one before: one was removed, added or moved") ??
      (recorded.has(entry.hash) ? null : "the store never recorded this entry");
    const isLastApplied = lastApplied.get(entry.subject) === entry;
    const message =
      fault ??
      (isLostSince(asRecorded(entry)) ? null : checkSubject(asRecorded(entry), isLastApplied, store, replacementsOf));
    if (message !== null) yield { line, kind: fault ? "entries" : "store", message };
  }
  if (lines.length < recorded.size) {
    const message = `the ledger is short of ${count(recorded.size - lines.length, "entry", "entries")}`;
    yield { line: end, kind: "entries", message };
  }
}

/** Maps an attested hash to itself and each hash that has since replaced it. `entries` are oldest first. */
function traceReplacements(entries: readonly LedgerEntry[]): (attested: string) => string[] {
  const replacements = entries.flatMap(({ replaced }) => replaced ?? []);
  return (attested) => {
    const hashes = [attested];
    for (const { before, after } of replacements) if (hashes.includes(before)) hashes.push(after);
    return hashes;
  };
}

/** The fixes that the ledger names, and that the store lacks, or lacks some evidence of. */
export function subjectsWithLostRecords(store: Store): string[] {
  const lines = readLedgerLines(store);
  const isLostSince = isRecordedAsLost(lines);
  const isLost = ({ subject, evidence }: LedgerEntry): boolean => {
    if (!store.fixes.find(subject)) return !store.forgotten.has("fix", subject);
    const stored = store.fixes.evidence(subject);
    return evidence.some(({ id }) => !stored.some((each) => each.id === id));
  };
  const recorded = new Set<unknown>(store.ledger.hashes());
  const entries = lines.flatMap(({ entry }) => (entry && recorded.has(hashOfEntry(entry)) ? asRecorded(entry) : []));
  const lost = entries.filter((entry) => entry.fix !== null && !isLostSince(entry) && isLost(entry));
  return distinct(lost.map(({ subject }) => subject));
}

/** Tells whether a repair has since recorded an entry's fix as `lost`, so that there is nothing to check the entry against. */
function isRecordedAsLost(lines: readonly LedgerLine[]): (entry: LedgerEntry) => boolean {
  const lostAt = new Map(
    lines.flatMap(({ entry }) => (entry?.event === "lost" ? [[entry.subject, Number(entry.seq)]] : [])),
  );
  return ({ subject, seq }) => seq < (lostAt.get(subject) ?? 0);
}

function checkContent(entry: JsonObject, text: string): string | null {
  const hash = hashOfEntry(entry);
  if (entry.hash !== hash) return "the entry was edited: its hash does not match its content";
  if (entry.signature === undefined) return "the entry's signature was removed";
  if (!isSignedBy(entry.key, "entry", hash, entry.signature)) return "the entry's signature does not hold";
  // A field given twice would read one way to us, and another to a person or to some other parser.
  return text === JSON.stringify(entry) ? null : "the entry was edited: it is not spelt as it was written";
}

function checkSubject(
  { subject, fix: fixHash, evidence, file }: LedgerEntry,
  isLastApplied: boolean,
  store: Store,
  replacementsOf: (attested: string) => string[],
): string | null {
  if (fixHash === null) return null;
  const fix = store.fixes.find(subject);
  if (!fix && store.forgotten.has("fix", subject)) return null;
  if (!fix || !replacementsOf(fixHash).includes(hashOfFix(fix)))
    return `the stored fix ${subject} is not the one that was attested`;
  if (isLastApplied && isGuard(fix) && fix.state === "applied") {
    const path = guardPath(store.home, fix.id);
    const content = readSmallFile(path);
    if (content === null || !replacementsOf(file?.after ?? "").includes(hashBytes(content)))
      return `${path} is not the guard that was attested`;
  }
  const stored = new Set(store.fixes.evidence(subject).map(hashValue));
  const altered = evidence.find((each) => !replacementsOf(each.hash).some((hash) => stored.has(hash)));
  return altered ? `the stored evidence ${altered.id} is not what was attested` : null;
}

function* checkExpectations(
  entries: readonly JsonObject[],
  { key, head }: LedgerExpectations,
  line: number,
): Iterable<LedgerProblem> {
  if (key !== undefined && fromPem(key) !== entries.at(-1)?.key)
    yield { line, kind: "expected", message: "the last entry is not signed by the key that you gave" };
  if (head !== undefined && !entries.some(({ hash }) => hash === head))
    yield { line, kind: "expected", message: `the ledger does not hold the entry ${head}` };
}

/** Checks that this home's key signed the ledger. Each entry names its own key, so a valid signature alone says little. */
function* checkKeyAndSeal(store: Store, lines: readonly LedgerLine[], end: number): Iterable<LedgerProblem> {
  const signed = lines.filter(({ entry }) => entry?.key !== undefined);
  const resealedAt = signed.findLastIndex(({ entry }) => entry?.event === "resealed");
  const since = signed.slice(Math.max(resealedAt, 0));
  const change = since.find(({ entry }) => entry?.key !== since[0]?.entry?.key);
  if (change) yield { line: change.line, kind: "seal", message: "the signing key changes here" };

  const key = readKey(store)?.publicKey ?? null;
  const messages = [checkKey(store, key, signed.at(-1)), checkSeal(store, key, lines)];
  for (const message of messages) if (message !== null) yield { line: end, kind: "seal", message };

  if (key !== null && process.platform !== "win32" && statSync(keyPath(store)).mode & 0o077)
    yield { line: end, kind: "exposed_key", message: `others may read or change the key, ${keyPath(store)}` };
}

function checkKey(store: Store, key: string | null, lastSigned: LedgerLine | undefined): string | null {
  if (!lastSigned || lastSigned.entry?.key === key) return null;
  return key === null
    ? `the key that signed the ledger, ${keyPath(store)}, is missing or damaged`
    : `the ledger is signed by another key than ${keyPath(store)}`;
}

function checkSeal(store: Store, key: string | null, lines: readonly LedgerLine[]): string | null {
  const seal = readSeal(store);
  if (seal === null) return key === null ? null : `the seal, ${sealPath(store)}, is missing or damaged`;
  if (key !== null && seal.key !== key) return `the seal was made by another key than ${keyPath(store)}`;
  if (seal.seq === 0 || lines.some(({ entry }) => entry?.hash === seal.hash)) return null;
  return `the ledger was sealed at entry ${seal.seq}, which it no longer holds: it was cut short or rewritten`;
}

export interface Resealing {
  /** What the person accepted. Empty if nothing was wrong, and then nothing was done. */
  readonly accepted: readonly LedgerProblem[];
  readonly verification: LedgerVerification;
}

/** Seals the ledger as it stands, after a lost key or a restored backup, and records in it that a person did so. */
export function reseal({ store, now }: Context): Resealing {
  const accepted = store.transaction(() => {
    const { problems } = verifyLedger(store);
    const damage = problems.find(({ kind }) => kind === "entries");
    if (damage) {
      const message = `Resealing cannot mend line ${damage.line} of the ledger: ${damage.message}.`;
      throw new FlywheelError("conflict", message, "Restore the ledger from a backup first.");
    }
    const broken = problems.filter(({ kind }) => kind === "seal");
    if (broken.length === 0) return broken;
    recordDecision(store, decisionOnHome("resealed", "ledger", "person"), now());
    return broken;
  });
  // Only once the entry is committed, so that no seal is ever replaced without a record of it.
  if (accepted.length > 0) store.transaction(() => writeSeal(store, signingKey(store)));
  flushLedger(store);
  return { accepted, verification: verifyLedger(store) };
}
