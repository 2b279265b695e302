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
import type { Store } from "../store/store.js";

/**
 * The keys of the sessions that had the chance to fail: they did a job in which the failure has happened, in the wrong
 * way or the right one. A session that never ran Python says nothing about a note on `python`.
 */
export function sessionsWithChance(store: Store, fix: Fix, members: readonly Occurrence[]): Set<string> {
  const failed = members.filter(({ failure }) => !failure.stopped);
  const jobs = new Map(failed.map((member) => [member, jobsOf(member, fix.correction)]));
  const names = new Set([...jobs.values()].flat());
  // Where no one command is to blame, any call of the tool could have failed so.
  const unnamed = failed.filter((member) => jobs.get(member)?.length === 0);
  const kinds = distinct(unnamed.flatMap(({ kind }) => (kind === "other" ? [] : kind)));
  const tools = distinct(unnamed.map(({ tool }) => tool));
  const programs = distinct([...names].map((name) => name.split(" ")[0] as string));

  const chances = new Set(members.map(sessionKeyOf));
  for (const call of store.sessions.callsLike({ kinds, tools, programs })) {
    if (chances.has(sessionKeyOf(call)) || !isInScope(fix.scope, call.project)) continue;
    const doesJob = (each: Invocation): boolean => names.has(each.program) || names.has(jobOf(each));
    if (call.command === null || parseCommandLine(call.command).invocations.some(doesJob))
      chances.add(sessionKeyOf(call));
  }
  return chances;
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
