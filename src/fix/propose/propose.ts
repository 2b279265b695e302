import { FlywheelError } from "../../core/model/errors.js";
import type { Fix, FixKind, GuardContent, NoteContent } from "../../core/model/fix.js";
import { contentId } from "../../core/model/hash.js";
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

/** Derives a fix from a cluster's members, with no model. Rather than guess, it gives the reason why it knows none. */
export function deriveFix(
  { store, machine }: Context,
  allMembers: Members,
  { kind = "note", target }: ProposalRequest,
): Fix | FlywheelError {
  if (kind === "skill" || kind === "environment") {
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
    return identified({ kind, ...note, ...noteIn(path, note, agent, machine, clientsOf(members)) });
  }
  if (target !== undefined) {
    throw new FlywheelError("bad_input", "A guard is kept by Flywheel, so it takes no target.", "Leave out --target.");
  }
  if (advice.correction === null) {
    const message = `No guard is known for ${cluster}: a guard judges shell commands, and this is a tool's own error.`;
    return new FlywheelError("no_fix_known", message, "Propose a note instead.");
  }
  return identified({ kind: "guard", cluster, scope, criterion, ...advice });
}

/** Advice for the whole machine gives way to advice for each project, if the command works in some other. */
function holdsInItsScope(store: Store, { scope, members, advice: { correction } }: ScopedAdvice): boolean {
  if (scope.kind === "project" || correction === null) return true;
  const [working] = workingElsewhere(store, members[0].failure.cluster, correction);
  return working === undefined;
}

function identified(content: NoteContent | GuardContent): Fix {
  return { id: contentId("fx", content), ...content };
}
