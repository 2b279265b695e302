import { existsSync, mkdirSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { editorOf } from "../../core/model/change.js";
import type { Decision } from "../../core/model/decision.js";
import { FlywheelError, messageOf } from "../../core/model/errors.js";
import { hashBytes } from "../../core/model/hash.js";
import { foldersAround } from "../../core/model/paths.js";
import { spliceBytes } from "../../core/text-edit/lines.js";
import type { ReplacementSite } from "../../core/text-edit/replacement.js";
import type { Context } from "../../platform/context.js";
import type { JournalEntry, NumberedJournalEntry } from "../../platform/store/tables/journal.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { flushLedger, recordDecision, requireUpToDate } from "../attest/ledger.js";

/** The only writer of the user's files. Each write is journalled, replaced atomically, and then recorded in the ledger. */

/** A file's content before and after a write. Null content is "no such file". */
export interface FileChange {
  /** With links resolved, so that a link stays a link. */
  readonly path: string;
  readonly before: Uint8Array | null;
  readonly after: Uint8Array | null;
  readonly site?: ReplacementSite;
}

/** A journalled write, with what `undo` needs if the file has changed since. */
export interface Write extends JournalEntry {
  readonly site?: ReplacementSite;
  /** The folders that were made for the file, innermost first. */
  readonly folders?: readonly string[];
}

/** To wait for another command's change instead of failing on it, read `before` under `store.exclusively` too. */
export function commitWrite(context: Context, change: FileChange, decision: Decision): void {
  context.store.exclusively(() => journalAndWrite(context, change, decision));
}

function journalAndWrite(context: Context, change: FileChange, decision: Decision): void {
  const { store } = context;
  requireUpToDate(store);
  const file = { before: hashOf(change.before), after: hashOf(change.after) };
  const write: Write = {
    path: change.path,
    decision: { ...decision, file },
    splice: spliceBetween(change),
    ...(change.site ? { site: change.site } : {}),
    folders: foldersAround(dirname(change.path)).filter((folder) => !existsSync(folder)),
  };
  const entry = store.journal.begin(write);
  const refusal = store.transaction(() => {
    const problem =
      resolveLinks(change.path) === change.path && hashOf(readSmallFile(change.path)) === file.before
        ? replace(change)
        : new FlywheelError("conflict", `Something else was at work on ${change.path}.`, "Run this again.");
    if (problem) store.journal.abandon(entry.seq);
    else complete(context, entry);
    return problem;
  });
  if (refusal) throw refusal;
  flushLedger(store);
}

/** Records a decision on a set-up command, which writes no file. */
export function recordWithoutWriting(context: Context, decision: Decision): void {
  const { store } = context;
  store.transaction(() => {
    if (store.fixes.find(decision.subject)?.state !== decision.event) record(context, decision);
  });
  flushLedger(store);
}

/** Settles what a crash left in the journal: a write that reached its file is recorded, and any other is dropped. */
export function finishInterruptedWrites(context: Context): void {
  const { store } = context;
  if (store.isReadOnly) return;
  const settle = (): void => {
    for (const entry of store.journal.unfinished()) {
      if (reachedItsFile(context, entry)) complete(context, entry);
      else drop(context, entry);
    }
  };
  // A write that is still under way holds the lock, and is not taken for one that was cut short.
  if (store.journal.unfinished().length > 0) store.exclusively(() => store.transaction(settle));
  flushLedger(store);
}

/** The file as it was before a journalled write, or undefined if it has changed since or the journal lacks a secret of it. */
export function contentBefore(
  { decision: { file }, splice }: JournalEntry,
  current: Uint8Array | null,
): Uint8Array | null | undefined {
  if (hashOf(current) !== file?.after) return undefined;
  if (file.before === null) return null;
  const { offset, insertedLength, removed } = splice;
  const before = spliceBytes(
    current ?? new Uint8Array(),
    offset,
    offset + insertedLength,
    Buffer.from(removed, "base64"),
  );
  return hashOf(before) === file.before ? before : undefined;
}

/** Takes away the folders that a write made, unless something else has been put there. */
export function removeEmptyFolders({ folders = [] }: Write): void {
  for (const folder of folders) if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
}

/** Whether an interrupted write was made. The user may have edited the file since, so its hash does not always tell. */
function reachedItsFile({ store }: Context, { path, decision }: JournalEntry): boolean {
  const content = readSmallFile(path);
  const hash = hashOf(content);
  if (hash === decision.file?.after) return true;
  const fix = hash === decision.file?.before ? null : store.fixes.find(decision.subject);
  const editor = fix && editorOf(fix);
  // Any file could be one that a fix created, so only an edit within a file can be recognised.
  if (!editor || editor.action === "create") return false;
  return (content !== null && editor.isIn(content)) === (decision.event === "applied");
}

/** Abandons an interrupted write, and removes the atomic replace's temporary file if it is empty or has our content. */
function drop({ store }: Context, entry: NumberedJournalEntry): void {
  const [folder, prefix] = [dirname(entry.path), `${basename(entry.path)}.`];
  const names = existsSync(folder) ? readdirSync(folder) : [];
  for (const name of names.filter((each) => each.startsWith(prefix) && /^\d{5,10}$/.test(each.slice(prefix.length)))) {
    const copy = readSmallFile(join(folder, name));
    if (copy?.length === 0 || hashOf(copy) === entry.decision.file?.after) rmSync(join(folder, name), { force: true });
  }
  removeEmptyFolders(entry);
  store.journal.abandon(entry.seq);
}

function complete(context: Context, { seq, decision }: NumberedJournalEntry): void {
  context.store.journal.finish(seq);
  record(context, decision);
}

function record({ store, now }: Context, decision: Decision): void {
  if (decision.event === "applied" || decision.event === "undone")
    store.fixes.setState(decision.subject, decision.event, now());
  recordDecision(store, decision, now());
}

/** Replaces the file atomically. An error is returned, not thrown, so that the caller's transaction can still close the journal entry. */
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

/** The one range of bytes in which the two contents differ, with what it held before. */
export function spliceBetween(change: FileChange): JournalEntry["splice"] {
  const [before, after] = [change.before ?? new Uint8Array(), change.after ?? new Uint8Array()];
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const removed = Buffer.from(before.subarray(head, before.length - tail)).toString("base64");
  return { offset: head, removed, insertedLength: after.length - head - tail };
}
