import { mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { flushLedger, recordDecision } from "../attest/ledger.js";
import type { Decision } from "../model/decision.js";
import { FlywheelError, messageOf } from "../model/errors.js";
import { hashBytes } from "../model/hash.js";
import { spliceBytes } from "../model/lines.js";
import type { JournalEntry, NumberedJournalEntry } from "../store/journal.js";
import type { Workspace } from "../store/workspace.js";
import { readSmallFile } from "../system/files.js";

/** The one door to the user's files: journal, atomic replace, ledger. Nothing else in Flywheel writes to them. */

/** Null content is "no such file". */
export interface FileChange {
  /** With links resolved, so that a link stays a link. */
  readonly path: string;
  readonly before: Uint8Array | null;
  readonly after: Uint8Array | null;
}

export function writeThroughDoor(workspace: Workspace, change: FileChange, decision: Decision): void {
  const { store } = workspace;
  const file = { before: hashOf(change.before), after: hashOf(change.after) };
  const entry = store.journal.begin({
    path: change.path,
    decision: { ...decision, file },
    splice: spliceBetween(change),
  });
  const refusal = store.transaction(() => {
    const isStillOurs = store.journal.unfinished().some(({ seq }) => seq === entry.seq);
    const problem =
      isStillOurs && hashOf(readSmallFile(change.path)) === file.before
        ? replace(change)
        : new FlywheelError("conflict", `Something else was at work on ${change.path}.`, "Run this again.");
    if (problem) store.journal.abandon(entry.seq);
    else complete(workspace, entry);
    return problem;
  });
  if (refusal) throw refusal;
  flushLedger(store);
}

/** Settles what a crash left in the journal: a write that reached its file is recorded, and any other is dropped. */
export function finishInterruptedWrites(workspace: Workspace): void {
  const { store } = workspace;
  if (store.journal.unfinished().length > 0) {
    store.transaction(() => {
      for (const entry of store.journal.unfinished()) {
        if (hashOf(readSmallFile(entry.path)) === entry.decision.file?.after) complete(workspace, entry);
        else store.journal.abandon(entry.seq);
      }
    });
  }
  flushLedger(store);
}

/** The file as it was before a journalled write, or undefined if it has changed since. */
export function contentBefore(
  { decision: { file }, splice }: JournalEntry,
  current: Uint8Array | null,
): Uint8Array | null | undefined {
  if (hashOf(current) !== file?.after) return undefined;
  if (file.before === null) return null;
  const { offset, insertedLength, removed } = splice;
  return spliceBytes(current ?? new Uint8Array(), offset, offset + insertedLength, Buffer.from(removed, "base64"));
}

function complete({ store, now }: Workspace, { seq, decision }: NumberedJournalEntry): void {
  store.journal.finish(seq);
  if (decision.event === "applied" || decision.event === "undone")
    store.fixes.setState(decision.subject, decision.event, now());
  recordDecision(store, decision, now());
}

/** Returns what went wrong, if anything, so that the caller's transaction can still close the journal entry. */
function replace({ path, before, after }: FileChange): FlywheelError | null {
  if (before === after) return null;
  try {
    if (after === null) {
      rmSync(path, { force: true });
    } else {
      mkdirSync(dirname(path), { recursive: true });
      writeFileAtomic.sync(path, Buffer.from(after));
    }
    return null;
  } catch (error) {
    const remedy = "Check that its folder is writable and the disk is not full. The file is unchanged.";
    return new FlywheelError("conflict", `Cannot write ${path}: ${messageOf(error)}.`, remedy, { cause: error });
  }
}

function hashOf(content: Uint8Array | null): string | null {
  return content && hashBytes(content);
}

function spliceBetween(change: FileChange): JournalEntry["splice"] {
  const [before, after] = [change.before ?? new Uint8Array(), change.after ?? new Uint8Array()];
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const removed = Buffer.from(before.subarray(head, before.length - tail)).toString("base64");
  return { offset: head, removed, insertedLength: after.length - head - tail };
}
