import { editsInstructions } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import { type Content, type Fix, type FixKind, type StoredFix, withId } from "../../core/model/fix.js";
import { hashValue } from "../../core/model/hash.js";
import { capitalised, listed } from "../../core/model/text.js";
import { covers } from "../../diagnose/cluster/standing.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { findWorkingElsewhere } from "../../diagnose/cluster/working-calls.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { DEFAULT_KIND, FIX_KINDS, kindNamed } from "../kinds/list.js";
import { findAdvice, noFixKnown, type ScopedAdvice } from "./advice.js";
import { sealCriterion } from "./criterion.js";
import { checkTakesTarget, type ProposalRequest, placementOf } from "./from-draft.js";

export function isDerivable(kind: FixKind = DEFAULT_KIND): boolean {
  return kindNamed(kind).drafting.fromAdvice !== null;
}

/** Derives a fix from a cluster's members, with no model. Rather than guess, it gives the reason why it knows none. */
export function deriveFix(
  { store, machine }: Context,
  allMembers: Members,
  { kind: name = DEFAULT_KIND, target }: ProposalRequest,
): Fix | FlywheelError {
  const kind = kindNamed(name);
  const { fromAdvice, fromDraft, requires } = kind.drafting;
  if (fromAdvice === null) {
    const derivable = listed(FIX_KINDS.filter((each) => isDerivable(each)).map((each) => `${each}s`));
    const message = `Only ${derivable} are derived from transcripts. ${capitalised(kind.noun)} needs a writer.`;
    return new FlywheelError("no_fix_known", message, "Name one with --llm.");
  }
  const found = findAdvice(allMembers, (each) => holdsInItsScope(store, each));
  if (!found) return noFixKnown(allMembers);
  const { scope, members, advice } = found;
  const criterion = sealCriterion(members, store);
  const { cluster } = members[0].failure;

  checkTakesTarget(kind, target);
  if (requires === "command" && advice.correction === null) {
    const message = `No ${name} is known for ${cluster}: ${kind.noun} judges shell commands, and this is a tool's own error.`;
    return new FlywheelError("no_fix_known", message, "Propose a note instead.");
  }
  const common = { cluster, scope, criterion, ...advice };
  const change = fromDraft(fromAdvice(advice.advice, ""), {
    ...common,
    ...placementOf(found, criterion, target, machine),
  });
  return storedOrNew(store, { kind: name, ...common, ...change } as Content);
}

/** The guard that enforces a derived note's correction. Null if it has none. */
export function asGuard(store: Store, { cluster, scope, criterion, source, advice, correction }: Fix): Fix | null {
  return correction && storedOrNew(store, { kind: "guard", cluster, scope, criterion, source, advice, correction });
}

/** The stored fixes that answer any of these failures, most recently changed first. */
export function listFixesFor(store: Store, members: Members): StoredFix[] {
  return store.fixes.list(members[0].failure.cluster).filter((fix) => members.some((member) => covers(fix, member)));
}

/** Advice for the whole machine gives way to advice for each project, if the command works in some other. */
function holdsInItsScope(store: Store, { scope, members, advice: { correction } }: ScopedAdvice): boolean {
  if (scope.kind === "project" || correction === null) return true;
  const [working] = findWorkingElsewhere(store, members[0].failure.cluster, correction);
  return working === undefined;
}

/**
 * An id hashes the advice, so a release that rewords it would make a second fix of the same failures. The stored one is
 * returned instead, with its words, its evidence and whatever was decided on it.
 */
function storedOrNew(store: Store, content: Content): Fix {
  const stored = store.fixes.list(content.cluster).find((fix) => hashWithoutWords(fix) === hashWithoutWords(content));
  return stored ?? withId(content);
}

function hashWithoutWords(fix: Content): string {
  const { kind, source, cluster, scope, criterion, correction } = fix;
  const place = editsInstructions(fix) && [fix.agents, { ...fix.edit, lines: [] }];
  return hashValue([kind, source, cluster, scope, criterion, correction, place]);
}
