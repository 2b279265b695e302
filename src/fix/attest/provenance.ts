import { userInfo } from "node:os";
import { distinct } from "../../core/model/collections.js";
import type { Decision, LedgerEntry, Provenance } from "../../core/model/decision.js";
import { systemCodeOf } from "../../core/model/errors.js";
import type { Author, Fix } from "../../core/model/fix.js";
import type { Store } from "../../platform/store/store.js";
import { entriesMentioning } from "./ledger-file.js";

const UNDOES: Partial<Record<Decision["event"], Decision["event"]>> = {
  undone: "applied",
  hook_removed: "hook_installed",
  schedule_removed: "schedule_installed",
};

export function provenanceOf(store: Store, { subject, event, decidedBy }: Decision): Provenance {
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

export function entriesOn(store: Store, subject: string): LedgerEntry[] {
  return entriesMentioning(store, subject).filter((entry) => entry.subject === subject);
}

function loginName(): string {
  try {
    return userInfo().username;
  } catch (error) {
    // A container often runs under a number that has no name.
    if (systemCodeOf(error) !== "ERR_SYSTEM_ERROR") throw error;
    return String(process.getuid?.());
  }
}
