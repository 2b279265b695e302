import { existsSync } from "node:fs";
import type { Occurrence } from "../../core/model/cluster.js";
import type { StoredFix } from "../../core/model/fix.js";
import { findWorkaround, sessionsIn } from "../../diagnose/cluster/workaround.js";
import { isMeaningKept } from "../../platform/advice/selection.js";
import { readConfig } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import { resolveLinks } from "../../platform/system/files.js";
import { PROJECT_FILES } from "../../platform/system/project-files.js";
import type { Submission } from "../gate/gate.js";
import { findJudges } from "../gate/protected-checks.js";
import { kindOf } from "../kinds/list.js";
import { workingCallsOf } from "./backtest.js";
import { rejectedTwin } from "./rejected.js";
import { surroundingsOf } from "./surroundings.js";
import { targetOf } from "./target.js";

/** Gathers, afresh, all that the gate needs to know. `failures` are those in the fix's scope. */
export function submissionOf({ store, machine }: Context, fix: StoredFix, failures: readonly Occurrence[]): Submission {
  const root = fix.scope.kind === "project" ? resolveLinks(fix.scope.root) : "/";
  const siblings = store.fixes.list(fix.cluster);
  const wasUndone = ({ id, state }: StoredFix): boolean =>
    state === "undone" || store.journal.lastFor(id)?.decision.event === "undone";
  return {
    fix,
    subject: fix.subject,
    rules: kindOf(fix).gate,
    policy: readConfig(store.home).gate,
    surroundings: surroundingsOf(fix, root, store.home, machine),
    target: targetOf(fix, root, failures, machine),
    judges: findJudges(fix.criterion, root, PROJECT_FILES),
    evidence: store.fixes.evidence(fix.id),
    sessions: sessionsIn(failures),
    outputs: failures.flatMap(({ output }) => output ?? []),
    workingCalls: workingCallsOf(store, fix),
    recovery: findWorkaround(failures)?.correction ?? null,
    keepsMeaning: isMeaningKept(store.fixes.find(fix.id) ?? fix),
    isProjectHere: existsSync(root),
    wasUndone: siblings.some(wasUndone),
    rejectedAs: rejectedTwin(store, fix)?.id ?? null,
    superseded: fix.state === "superseded" ? { by: store.fixes.successorOf(fix.id) } : null,
  };
}
