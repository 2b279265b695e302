import { sessionKeyOf } from "../cluster/workaround.js";
import type { Occurrence } from "../model/cluster.js";
import { distinct } from "../model/collections.js";
import type { Correction } from "../model/correction.js";
import { type Fix, isInScope } from "../model/fix.js";
import { isMissingProgram } from "../model/signature.js";
import { correctCommandLine } from "../shell/correct.js";
import type { Invocation } from "../shell/invocation.js";
import { parseCommandLine } from "../shell/parse.js";
import { isScaffolding, jobOf } from "../shell/programs.js";
import type { SessionSpan } from "../store/sessions.js";
import type { Store } from "../store/store.js";

/**
 * Tells whether a session had the chance to fail: it did a job in which the failure has happened, in the wrong
 * way or the right one. A session that never ran Python says nothing about a note on `python`.
 */
export function chanceTest(store: Store, fix: Fix, members: readonly Occurrence[]): (session: SessionSpan) => boolean {
  const failed = members.filter(({ failure }) => !failure.stopped);
  const jobs = new Map(failed.map((member) => [member, jobsOf(member, fix.correction)]));
  const names = new Set([...jobs.values()].flat());
  // Where no one command is to blame, any call of the tool could have failed so.
  const unnamed = failed.filter((member) => jobs.get(member)?.length === 0);
  const kinds = distinct(unnamed.flatMap(({ kind }) => (kind === "other" ? [] : kind)));
  const tools = distinct(unnamed.map(({ tool }) => tool));
  const commands = [...names].map((name) => name.split(" "));

  const affected = new Set(members.map(sessionKeyOf));
  const doesJob = (each: Invocation): boolean => names.has(each.program) || names.has(jobOf(each));
  return (session) => {
    if (affected.has(sessionKeyOf(session))) return true;
    for (const { project, command } of store.sessions.callsLike(session, { kinds, tools, commands })) {
      if (isInScope(fix.scope, project) && (command === null || parseCommandLine(command).invocations.some(doesJob)))
        return true;
    }
    return false;
  };
}

/** The command that failed, what it wraps, and what takes its place. A missing program fails whatever its job. */
function jobsOf(member: Occurrence, advised: Correction | null): string[] {
  if (member.kind !== "shell") return [];
  const line = parseCommandLine(member.input ?? "");
  const at = line.invocations.findIndex(({ offset }) => offset === member.failure.culprit);
  const culprit = line.invocations[at];
  if (!culprit) return [];
  const isMissing = isMissingProgram(member.failure.diagnosis.signature, culprit.words[0]);
  const nameOf = (each: Invocation): string => (isMissing && culprit.wraps === null ? each.program : jobOf(each));
  const wrapped = culprit.wraps === null ? [] : line.invocations.slice(at + 1, at + 2);

  const change = member.recovery?.change;
  const corrections = [advised, change && { command: culprit.words.slice(0, 1), change }];
  const tried = new Set(line.invocations.map(nameOf));
  const substitutes = corrections
    .flatMap((correction) =>
      correction ? parseCommandLine(correctCommandLine(correction, line, member)).invocations : [],
    )
    .filter((each) => !isScaffolding(each) && !tried.has(nameOf(each)));
  return [isMissing ? culprit.program : jobOf(culprit), ...[...wrapped, ...substitutes].map(nameOf)];
}
