import { chmodSync, copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { CLIENTS } from "../../clients/registry.js";
import { type Call, isFailed } from "../../core/model/call.js";
import { sum } from "../../core/model/collections.js";
import type { Home } from "../../core/model/machine.js";
import { observeFailedCall } from "../../diagnose/detectors/failure.js";
import { clientFolders } from "../../diagnose/harvest/discover.js";
import { harvest } from "../../diagnose/harvest/harvest.js";
import { labelCall } from "../../diagnose/label/call.js";
import { labelVersionWith } from "../../diagnose/label/version.js";
import {
  decisionOnHome,
  findOutdatedStore,
  flushLedger,
  ledgerFiles,
  recordDecision,
  trustedEntries,
} from "../../fix/attest/ledger.js";
import { subjectsWithLostRecords } from "../../fix/attest/verify.js";
import { readConfig } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import { givenPaths } from "../../platform/home/given-paths.js";
import { guardPath } from "../../platform/home/guards.js";
import { homePath } from "../../platform/home/layout.js";
import { withHomeLock } from "../../platform/home/lock.js";
import { DamagedStoreError, inMemory, readOnlyError } from "../../platform/store/database.js";
import { DRAFT, saveAs } from "../../platform/store/recovery/clone.js";
import { rebuildStore } from "../../platform/store/recovery/restore.js";
import { Store } from "../../platform/store/store.js";
import { encodeRows } from "../../platform/store/tables/rows.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";
import { isWritable } from "../../platform/system/files.js";
import { withScratchFolderSync } from "../../platform/system/scratch.js";
import { eraseFromFieldTrials } from "../forget/files.js";
import { forgetAgain } from "../forget/forget.js";
import { catchUpWithLedger } from "./catch-up.js";
import { openCopy } from "./home.js";

export interface Repair {
  /** What was wrong with the store. */
  readonly damage: string;
  /** When the newest copy that was used was taken, as an ISO date. Null if there was none. */
  readonly copyTakenAt: string | null;
  /** The rows that could still be read from the damaged file. */
  readonly salvagedRows: number;
  /** The folder that now holds that file. Null if it held nothing. */
  readonly setAside: string | null;
  /** The ledger's entries that neither the file nor a copy had. */
  readonly decisionsReplayed: number;
  readonly transcriptsRead: number;
  /** What the store holds now. */
  readonly sessions: number;
  readonly calls: number;
  /** Fixes that the ledger names, and of which something is lost for good. */
  readonly lost: readonly LostFix[];
}

export interface LostFix {
  readonly id: string;
  readonly part: "fix" | "evidence";
  /** For a lost fix that is still in force, how to take it out. */
  readonly remedy: string | null;
}

type StoreReplacement = Pick<Repair, "damage" | "copyTakenAt" | "salvagedRows" | "setAside" | "decisionsReplayed">;

/** Says what a repair would mend, or null if the store needs none. It changes nothing. */
export function findDamage(home: string): string | null {
  return withScratchFolderSync((scratch) => diagnose(home, scratch))?.damage ?? null;
}

/** Null if the store is sound. `open` opens the home's store, which happens only once it has been replaced. */
export async function repair({ home, machine }: Home, open: () => Context): Promise<Repair | null> {
  if (!existsSync(home)) return null;
  if (!isWritable(home)) throw readOnlyError(home);
  // The transcripts cannot be read without the settings.
  readConfig(home);
  const paths = [...clientFolders(machine).map(({ path }) => path), ...givenPaths(home)].filter(existsSync);
  const replaced = withHomeLock(home, () => replaceStore(home));
  if (!replaced) return null;

  const context = open();
  const { store } = context;
  eraseFromFieldTrials(store);
  const { filesRead } = await harvest(store, machine, { paths });
  const lost = recordLosses(context);
  store.advice.refresh();
  store.copies.update();
  const tallies = store.calls.tally(EVERYTHING);
  const [sessions, calls] = [sum(tallies, (each) => each.sessions), sum(tallies, (each) => each.calls)];
  return { ...replaced, transcriptsRead: filesRead, sessions, calls, lost };
}

/** What is wrong with the store, or null. `isStale` says that the file is sound, but older than the ledger. */
function diagnose(home: string, scratch: string): { damage: string; isStale: boolean } | null {
  try {
    const copy = openCopy(home, scratch);
    const behind = findOutdatedStore(copy);
    copy.close();
    return behind && { damage: behind.message, isStale: true };
  } catch (error) {
    if (error instanceof DamagedStoreError) return { damage: error.message, isStale: false };
    throw error;
  }
}

/** Rebuilds the store. It replaces the old one only when finished, so an interrupted repair can be run again. */
function replaceStore(home: string): StoreReplacement | null {
  const found = withScratchFolderSync((scratch) => diagnose(home, scratch));
  if (!found) return null;
  const draft = homePath(home, "copies", `${DRAFT}-repair`);
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  try {
    const { copies, salvaged } = rebuildStore(home, draft, found.isStale);
    for (const path of ledgerFiles({ folder: home }).filter(existsSync))
      copyFileSync(path, join(draft, basename(path)));
    const store = new Store(home, draft);
    relabelSalvagedCalls(store);
    const decisionsReplayed = catchUpWithLedger(store);
    forgetAgain(store);
    store.close();

    const path = homePath(home, "store");
    const setAside = setStoreAside(home);
    // SQLite would take the old file's log for the new one's.
    const dropLog = (): void => {
      for (const suffix of ["-wal", "-shm", "-journal"]) rmSync(path + suffix, { force: true });
    };
    inMemory((db) => db.withAttached(store.path, "mode=ro", () => saveAs(db, "other", path, dropLog)));
    const copyTakenAt = copies[0] ? new Date(copies[0].takenAt).toISOString() : null;
    return { damage: found.damage, copyTakenAt, salvagedRows: salvaged, setAside, decisionsReplayed };
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

function setStoreAside(home: string): string | null {
  const files = ["", "-wal"].map((suffix) => homePath(home, "store") + suffix);
  const filled = files.filter((path) => statSync(path, { throwIfNoEntry: false })?.size);
  if (filled.length === 0) return null;
  mkdirSync(homePath(home, "damaged"), { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(homePath(home, "damaged", `${new Date().toISOString().slice(0, 10)}-`));
  for (const path of filled) {
    copyFileSync(path, join(folder, basename(path)));
    chmodSync(join(folder, basename(path)), 0o600);
  }
  return folder;
}

/** Records in the ledger each fix whose rows are lost, after which the ledger verifies again. */
function recordLosses({ store, now }: Context): LostFix[] {
  const entries = trustedEntries(store);
  const lost = subjectsWithLostRecords(store).map((id): LostFix => {
    if (store.fixes.find(id)) return { id, part: "evidence", remedy: null };
    const last = entries.findLast(({ subject, event }) => subject === id && ["applied", "undone"].includes(event));
    const guard = guardPath(store.home, id);
    const remedy = existsSync(guard)
      ? `Delete ${guard}.`
      : `Take it out of its file by hand. A note's markers name ${last?.cluster}.`;
    return { id, part: "fix", remedy: last?.event === "applied" ? remedy : null };
  });
  store.transaction(() => {
    for (const { id } of lost) recordDecision(store, decisionOnHome("lost", id, "person"), now());
  });
  flushLedger(store);
  return lost;
}

/** Labels again, from the output that was stored, each failed call whose label was lost with a damaged page. */
function relabelSalvagedCalls(store: Store): void {
  const { rules } = readConfig(store.home);
  const relabel = (call: Call): Call => {
    const result = { output: call.output ?? "", exitCode: call.exitCode, flagged: true, excuse: null };
    return { ...call, ...labelCall(call, result, CLIENTS.find(({ name }) => name === call.agent)?.errors, rules) };
  };
  const calls = store.calls.failedWithoutLabel().map(relabel);
  const rows = encodeRows({
    episodes: [],
    replies: [],
    calls,
    observations: calls.filter(isFailed).flatMap(observeFailedCall),
  });
  store.transaction(() => store.intake.save(rows, labelVersionWith(rules)));
}
