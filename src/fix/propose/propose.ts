import { FlywheelError } from "../../core/model/errors.js";
import type { Content, Fix, FixKind, GuardContent, NoteContent } from "../../core/model/fix.js";
import { contentId, hashValue } from "../../core/model/hash.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { workingElsewhere } from "../../diagnose/cluster/working-calls.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { findAdvice, noFixKnown, type ScopedAdvice } from "./advice.js";
import { sealCriterion } from "./criterion.js";
import { clientsOf, noteFileFor } from "./from-draft.js";
import { noteIn } from "./note.js";

export interface ProposalRequest {
  readonly kind?: FixKind | undefined;
  /** The file to change. By default, for a note, the one that the client loads. */
  readonly target?: string | undefined;
}

export function isDerivable(kind: FixKind = "note"): kind is "note" | "guard" {
  return kind === "note" || kind === "guard";
}

/** Derives a fix from a cluster's members, with no model. Rather than guess, it gives the reason why it knows none. */
export function deriveFix(
  { store, machine }: Context,
  allMembers: Members,
  { kind = "note", target }: ProposalRequest,
): Fix | FlywheelError {
  if (!isDerivable(kind)) {
    const message = `Only notes and guards are derived from transcripts. ${kind === "skill" ? "A skill" : "An environment fix"} needs a writer.`;
    return new FlywheelError("no_fix_known", message, "Name one with --llm.");
  }
  const found = findAdvice(allMembers, (each) => holdsInItsScope(store, each));
  if (!found) return noFixKnown(allMembers);
  const { scope, members, agent, advice } = found;
  const criterion = sealCriterion(members, store);
  const { cluster } = members[0].failure;

  if (kind === "note") {
    const note = { cluster, scope, criterion, ...advice };
    const path = noteFileFor(found, target, machine);
    return withId(store, { kind, ...note, ...noteIn(path, note, agent, machine, clientsOf(members)) });
  }
  if (target !== undefined) {
    throw new FlywheelError("bad_input", "A guard is kept by Flywheel, so it takes no target.", "Leave out --target.");
  }
  if (advice.correction === null) {
    const message = `No guard is known for ${cluster}: a guard judges shell commands, and this is a tool's own error.`;
    return new FlywheelError("no_fix_known", message, "Propose a note instead.");
  }
  return withId(store, { kind: "guard", cluster, scope, criterion, ...advice });
}

/** The guard that enforces a derived note's correction. Null if it has none. */
export function asGuard(store: Store, { cluster, scope, criterion, source, advice, correction }: Fix): Fix | null {
  return correction && withId(store, { kind: "guard", cluster, scope, criterion, source, advice, correction });
}

/** Advice for the whole machine gives way to advice for each project, if the command works in some other. */
function holdsInItsScope(store: Store, { scope, members, advice: { correction } }: ScopedAdvice): boolean {
  if (scope.kind === "project" || correction === null) return true;
  const [working] = workingElsewhere(store, members[0].failure.cluster, correction);
  return working === undefined;
}

/**
 * An id hashes the advice, so a release that rewords it would make a second fix of the same failures. The stored one is
 * returned instead, with its words, its evidence and whatever was decided on it.
 */
function withId(store: Store, content: NoteContent | GuardContent): Fix {
  const stored = store.fixes.list(content.cluster).find((fix) => hashWithoutWords(fix) === hashWithoutWords(content));
  return stored ?? { id: contentId("fx", content), ...content };
}

function hashWithoutWords(fix: Content): string {
  const { kind, source, cluster, scope, criterion, correction } = fix;
  const place = fix.kind === "note" && [fix.agents, { ...fix.edit, lines: [] }];
  return hashValue([kind, source, cluster, scope, criterion, correction, place]);
}
