import { appendFileSync } from "node:fs";
import { userInfo } from "node:os";
import { distinct } from "../../core/model/collections.js";
import type { Decision, GateDecision, LedgerEntry, Provenance } from "../../core/model/decision.js";
import { fallBackOn } from "../../core/model/errors.js";
import type { Evidence } from "../../core/model/evidence.js";
import { type Author, type Fix, type StoredFix, withoutState } from "../../core/model/fix.js";
import { hashBytes, hashValue } from "../../core/model/hash.js";
import { count } from "../../core/model/text.js";
import { homePath } from "../../platform/home/layout.js";
import { DamagedStoreError } from "../../platform/store/database.js";
import type { Store } from "../../platform/store/store.js";
import { advanceSeal, isSignedBy, keyPath, readKey, sealPath, signingKey, signText } from "./key.js";
import { asRecorded, entriesOn, hashOfEntry, ledgerPath, readLedgerLines, readLedgerText } from "./ledger-file.js";

/** The files that a copy of the store needs beside it for its ledger to verify. */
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
      ...traceProvenance(store, decision),
      key: key.publicKey,
      prev: last?.hash ?? null,
    };
    const hash = hashValue(content);
    const entry: LedgerEntry = { ...content, hash, signature: signText(key, "entry", hash) };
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

const UNDOES: Partial<Record<Decision["event"], Decision["event"]>> = {
  undone: "applied",
  hook_removed: "hook_installed",
  schedule_removed: "schedule_installed",
};

function traceProvenance(store: Store, { subject, event, decidedBy }: Decision): Provenance {
  const fix = store.fixes.find(subject);
  const earlier = entriesOn(store, subject);
  const parent = earlier.at(-1) ?? (fix?.replaces ? entriesOn(store, fix.replaces).at(-1) : undefined);
  const revoked = earlier.findLast((entry) => entry.event === UNDOES[event]);
  return {
    writer: fix && writerOf(fix),
    approver: decidedBy === "gate" ? "gate" : `user:${loginName()}`,
    parents: distinct([revoked, parent].flatMap((entry) => entry?.hash ?? [])),
    revokes: revoked?.hash ?? null,
  };
}

export function writerOf({ author }: Fix): Author {
  return { writer: author?.writer ?? "flywheel", model: author?.model ?? null, brief: author?.brief ?? null };
}

function loginName(): string {
  // A container often runs under a number that has no name.
  return fallBackOn(["ERR_SYSTEM_ERROR"], String(process.getuid?.()), () => userInfo().username);
}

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

/** The error for a store that lacks some of the ledger's decisions, as when an old file was put in its place. Else null. */
export function findOutdatedStore(store: Store): DamagedStoreError | null {
  const missing = trustedEntries(store).filter((entry) => !store.ledger.holds(entry)).length;
  return missing > 0
    ? new DamagedStoreError(homePath(store.home, "store"), `lacks ${count(missing, "decision")}`)
    : null;
}

/** Throws for an outdated store. A decision made in it would fork the ledger, and a repair could keep only one branch. */
export function requireUpToDate(store: Store): void {
  const behind = store.isOlderThanSeal && findOutdatedStore(store);
  if (behind) throw behind;
}

/** What a decision about a fix rested on. */
export interface Grounds {
  readonly fix: StoredFix;
  readonly diff: string | null;
  readonly evidence: readonly Evidence[];
  readonly gate: GateDecision | null;
}

/** A decision that is about no fix, such as one on the hook, the schedule or the ledger itself. */
export function decisionOnHome(event: Decision["event"], subject: string, decidedBy: Decision["decidedBy"]): Decision {
  const noFix = { cluster: null, fix: null, criterion: null, diff: null, evidence: [], gate: null, file: null };
  return { event, subject, ...noFix, decidedBy };
}

/** Binds a decision to the exact fix, criterion, diff and evidence, by their hashes. */
export function decisionOn(event: Decision["event"], grounds: Grounds, decidedBy: Decision["decidedBy"]): Decision {
  const { fix, diff, evidence, gate } = grounds;
  return {
    event,
    subject: fix.id,
    cluster: fix.cluster,
    fix: hashOfFix(fix),
    criterion: hashValue(fix.criterion),
    diff: diff === null ? null : hashBytes(diff),
    evidence: evidence.map((each) => ({
      id: each.id,
      method: each.method,
      verdict: each.verdict,
      hash: hashValue(each),
    })),
    gate: gate && { ruling: gate.ruling, objections: gate.objections.map(({ code }) => code) },
    decidedBy,
    file: null,
  };
}

export function hashOfFix(fix: StoredFix): string {
  return hashValue(withoutState(fix));
}
