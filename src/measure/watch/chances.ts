import { isOccurrence } from "../../core/model/cluster.js";
import { distinct } from "../../core/model/collections.js";
import type { Correction } from "../../core/model/correction.js";
import { type Fix, isInScope } from "../../core/model/fix.js";
import type { Observation } from "../../core/model/observation.js";
import { isMissingProgram } from "../../core/model/signature.js";
import { correctCommandLine } from "../../core/shell/correct.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isScaffolding, jobOf, launchedProgram, runsOwnCode } from "../../core/shell/programs.js";
import { sessionKeyOf } from "../../diagnose/cluster/workaround.js";
import type { Store } from "../../platform/store/store.js";
import type { SessionSpan } from "../../platform/store/tables/sessions.js";

/** A program, or a job such as `git push`. */
interface Job {
  readonly name: string;
  /** A word that the command line must hold as well. */
  readonly about?: string;
}

/**
 * Tells whether a session had the chance to fail: it did a job in which the failure has happened, in the wrong
 * way or the right one. A session that never ran Python says nothing about a note on `python`.
 */
export function chanceTest(store: Store, fix: Fix, members: readonly Observation[]): (session: SessionSpan) => boolean {
  // What is seen in a prompt could have been seen in any session.
  if (members.some(({ call }) => call === null)) return () => true;
  const failed = members.filter(({ stopped }) => !stopped);
  const jobsIn = new Map(failed.map((member) => [member, jobsOf(member, fix.correction)]));
  const jobs = [...new Map([...jobsIn.values()].flat().map((job) => [JSON.stringify(job), job])).values()];
  // Where no one command is to blame, any call of the tool could have failed so.
  const unnamed = failed.filter((member) => jobsIn.get(member)?.length === 0);
  const kinds = distinct(unnamed.flatMap(({ kind }) => (kind === "other" ? [] : (kind ?? []))));
  const tools = distinct(unnamed.flatMap(({ tool }) => tool ?? []));
  const commands = jobs.map(({ name }) => name.split(" "));

  const affected = new Set(members.map(sessionKeyOf));
  const doesJob = (command: string): boolean => {
    const names = new Set(parseCommandLine(command).invocations.flatMap(namesOf));
    return jobs.some(({ name, about = "" }) => names.has(name) && command.includes(about));
  };
  return (session) => {
    if (affected.has(sessionKeyOf(session))) return true;
    for (const { project, command } of store.sessions.callsLike(session, { kinds, tools, commands })) {
      if (isInScope(fix.scope, project) && (command === null || doesJob(command))) return true;
    }
    return false;
  };
}

/** `python3 -m pytest` runs `pytest` too, and `bash build.sh` runs `build.sh`. */
function namesOf(invocation: Invocation): string[] {
  const job = jobOf(invocation);
  const launched = job.includes(" -m ") || runsOwnCode(invocation) ? job.split(" ").slice(-1) : [];
  return [invocation.program, launchedProgram(invocation), job, ...launched];
}

/** The command that failed, what it wraps, and what takes its place. A missing program fails whatever its job. */
function jobsOf(member: Observation, advised: Correction | null): Job[] {
  if (member.kind !== "shell") return [];
  const line = parseCommandLine(member.input ?? "");
  const at = line.invocations.findIndex(({ offset }) => offset === member.culprit);
  const culprit = line.invocations[at];
  if (!culprit) return [];
  const { signature } = member.diagnosis;
  const isMissing = isMissingProgram(signature, culprit.words[0]);
  // `python3` stands in for `python` at every job, but `uv` stands in for `pytest` only as `uv run pytest`.
  const isRenamed = ({ words }: Invocation): boolean =>
    isMissing && culprit.wraps === null && words.length === culprit.words.length;
  const nameOf = (each: Invocation): string => (isRenamed(each) ? each.program : jobOf(each));
  const wrapped = culprit.wraps === null ? [] : line.invocations.slice(at + 1, at + 2);

  const change = isOccurrence(member) ? member.recovery?.change : null;
  const corrections = [advised, change && { command: culprit.words.slice(0, 1), change }];
  const tried = new Set(line.invocations.map(jobOf));
  const substitutes = corrections
    .flatMap((correction) =>
      correction ? parseCommandLine(correctCommandLine(correction, line, member)).invocations : [],
    )
    .filter((each) => !isScaffolding(each) && !tried.has(jobOf(each)));
  const names = [isMissing ? culprit.program : jobOf(culprit), ...[...wrapped, ...substitutes].map(nameOf)];
  // Code that is written out in the command has no job but what it says, such as the module that it imports.
  const isInline = !isMissing && runsOwnCode(culprit) && !/\.[a-z]+$| /i.test(jobOf(culprit));
  const about =
    isInline && signature.subject && line.source.includes(signature.subject) ? signature.subject : undefined;
  return names.map((name) => ({ name, about }));
}
