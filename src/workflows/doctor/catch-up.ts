import { changesEnvironment, editorOf, setupOf } from "../../core/model/change.js";
import type { Decision, LedgerEntry } from "../../core/model/decision.js";
import type { Fix, FixState } from "../../core/model/fix.js";
import { hashBytes } from "../../core/model/hash.js";
import { applyReplacement } from "../../core/text-edit/replacement.js";
import { spliceBetween, type Write } from "../../fix/apply/journalled-write.js";
import { targetPathOf } from "../../fix/apply/presence.js";
import { trustedEntries } from "../../fix/attest/ledger.js";
import type { Store } from "../../platform/store/store.js";
import { obstacleAt, readSmallFile, resolveLinks } from "../../platform/system/files.js";

const STATE_AFTER: Partial<Record<Decision["event"], FixState>> = {
  applied: "applied",
  undone: "undone",
  queued: "queued",
  blocked: "blocked",
  edited: "queued",
  reopened: "queued",
  rejected: "rejected",
  retired: "rejected",
};

/** Carries out in a restored store the decisions that the ledger holds and it lacks. Says how many entries were new. */
export function catchUpWithLedger(store: Store): number {
  const entries = trustedEntries(store);
  const unknown = entries.filter((entry) => !store.ledger.holds(entry));
  const changesState = ({ event }: LedgerEntry): boolean => event in STATE_AFTER;
  const latest = new Map(entries.filter(changesState).map((entry) => [entry.subject, entry]));
  store.transaction(() => {
    for (const entry of entries) store.ledger.addWritten(entry);
    for (const entry of entries) if (latest.get(entry.subject) === entry) carryOut(store, entry);
    for (const { event, subject, seq } of entries)
      if (event === "approved" && seq > (latest.get(subject)?.seq ?? 0)) store.journal.approve(subject);
  });
  return unknown.length;
}

function carryOut(store: Store, entry: LedgerEntry): void {
  const [fix, state, at] = [store.fixes.find(entry.subject), STATE_AFTER[entry.event], Date.parse(entry.at)];
  if (!fix || !state) return;
  // Being superseded is the one change of state that has no entry.
  const isSuperseded = fix.state === "superseded" && Date.parse(fix.changedAt) >= at;
  if (fix.state !== state && !isSuperseded) {
    store.fixes.setReviewed(fix.id, state, at);
    if (state !== "rejected" && entry.event !== "reopened") store.fixes.setState(fix.id, state, at);
  }
  if (state !== "applied" || setupOf(fix) !== null) return;
  const known = store.journal.lastFor(fix.id)?.decision;
  if (known?.event !== "applied" || known.file?.after !== entry.file?.after)
    store.journal.finish(store.journal.begin(reconstructWrite(fix, entry, store.home)).seq);
}

/** What `undo` needs of a write whose journal entry is lost, worked out from the fix and its file. */
function reconstructWrite(fix: Fix, decision: Decision, home: string): Write {
  const path = resolveLinks(targetPathOf(fix, home));
  const after = obstacleAt(path) === null ? readSmallFile(path) : null;
  const before = after && withoutFix(fix, after);
  const { file } = decision;
  const isExact =
    file?.before === null || (before && hashBytes(before) === file?.before && hashBytes(after) === file.after);
  const editor = editorOf(fix);
  const site = before && editor?.apply(before) && editor.siteIn?.(before, after);
  return {
    path,
    // Without the file's hashes, `undo` looks for the fix itself and never trusts the splice.
    decision: isExact ? decision : { ...decision, file: null },
    splice: spliceBetween({ path, before: before ?? after, after }),
    ...(site ? { site } : {}),
  };
}

function withoutFix(fix: Fix, content: Uint8Array): Uint8Array | null {
  if (!changesEnvironment(fix) || !fix.edit?.find) return editorOf(fix)?.revert(content) ?? null;
  // The site that would say where the text was replaced is lost with the journal entry.
  return applyReplacement(content, { ...fix.edit, find: fix.edit.replace, replace: fix.edit.find });
}
