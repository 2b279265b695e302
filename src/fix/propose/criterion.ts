import { isOccurrence, type Occurrence, type PlacedCall } from "../../core/model/cluster.js";
import { distinct, groupBy } from "../../core/model/collections.js";
import type { Criterion, Witness } from "../../core/model/criterion.js";
import { hashBytes } from "../../core/model/hash.js";
import type { Observation } from "../../core/model/observation.js";
import { SHORTENED } from "../../core/model/text.js";
import { REDACTED } from "../../core/redact/mark.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isBuild, isCheck, isProbe, isWorker, jobOf } from "../../core/shell/programs.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { sessionsIn } from "../../diagnose/cluster/workaround.js";
import type { Store } from "../../platform/store/store.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";
import { postConditionsOf } from "./post-conditions.js";

const MAX_WITNESSES = 10;

export const HELD_OUT_SHARE = 0.4;
/** The fewest sessions from which any are held out. */
const MIN_SESSIONS = 5;
/** The fewest that a writer is shown: as many as a brief has examples. */
const MIN_SESSIONS_SHOWN = 3;

const CHECKS_PER_PROJECT = 5;
/** Counted back from the project's last command, so that the sample does not depend on the clock. */
const RECENT_MS = 30 * 86_400_000;

interface CheckHistory {
  /** The first green call, which stays the same as the check is run again. So does the fix's id. */
  readonly first: PlacedCall;
  readonly lastRunAt: number;
  readonly isGreen: boolean;
}

/** Fixes what success means, from the record alone. It is given no fix, so no fix can shape it. */
export function sealCriterion(members: Members<Observation>, store?: Store): Criterion {
  const failures = members.filter(isOccurrence);
  const replayable = failures.toReversed().flatMap((member) => witnessOf(member) ?? []);
  const exact = replayable.filter(({ command }) => !command.includes(REDACTED));
  const witnesses = exact.length > 0 ? exact : replayable;
  const byCommand = groupBy(witnesses, keyOf);
  const criterion = {
    signature: members[0].diagnosis.signature,
    class: members[0].diagnosis.class,
    since: members[0].startedAt,
    witnesses: [...byCommand.values()].slice(0, MAX_WITNESSES).map(([newest]) => newest),
  };
  if (!store || criterion.witnesses.length === 0) return criterion;
  const sealed = criterion.witnesses.map((witness) => {
    const { failure, output } = failures.find(({ id }) => id === witness.call) as Occurrence;
    return [witness.call, postConditionsOf(witness, failure, output ?? "")];
  });
  return {
    ...criterion,
    postConditions: Object.fromEntries(sealed),
    checks: findGreenChecks(store, criterion.witnesses),
  };
}

function witnessOf({ id, kind, input, verbatim, directory, project, failure }: Occurrence): Witness | null {
  const { culprit, stopped, diagnosis } = failure;
  if (kind !== "shell" || stopped || input === null || culprit === null) return null;
  const lacksOnlySecrets = input.includes(REDACTED) && !input.includes(SHORTENED) && !directory?.includes(REDACTED);
  if (!verbatim && !lacksOnlySecrets) return null;
  // The sandbox has no network, so such a failure would come back for the wrong reason.
  if (directory === null || project === null || diagnosis.class === "network") return null;
  return { call: id, command: input, directory, project, culprit };
}

/** Whether a session is held out. That depends on its id alone, so no fix and no later session can change it. */
export function isSealed({ session }: Pick<Occurrence, "session">, share: number): boolean {
  return Number.parseInt(hashBytes(`held out ${session}`).slice(-8), 16) / 2 ** 32 < share;
}

/** The criterion for a fix that is yet to be written, and the only failures that its writer may be shown. */
export function sealForWriter(members: Members, store: Store): { criterion: Criterion; shown: Members } {
  const [first, ...others] = members.filter((member) => !isSealed(member, HELD_OUT_SHARE));
  if (!first || !isEnough([first, ...others], members))
    return { criterion: sealCriterion(members, store), shown: members };
  const shown = [first, ...others] as const;
  const criterion = { ...sealCriterion(shown, store), since: members[0].startedAt, heldOutShare: HELD_OUT_SHARE };
  return { criterion, shown };
}

/** Whether the shown failures suffice: nothing is held out if that hides the only witness, or the only recovery. */
function isEnough(shown: Members, all: Members): boolean {
  const keeps = (has: (member: Occurrence) => unknown): boolean => shown.some(has) || !all.some(has);
  const isLarge = sessionsIn(all) >= MIN_SESSIONS && sessionsIn(shown) >= MIN_SESSIONS_SHOWN;
  return isLarge && keeps(witnessOf) && keeps(({ recovery }) => recovery);
}

/** For each project with a witness, the tests, linters and builds that were green when last run. */
function findGreenChecks(store: Store, witnesses: readonly Witness[]): Witness[] {
  const own = new Set(witnesses.map(keyOf));
  return distinct(witnesses.map(({ project }) => project)).flatMap((project) => {
    const recent = lastGreen(store, project).filter(
      ({ input, directory }) => !own.has(keyOf({ command: input, directory })),
    );
    return sampleOf(recent).sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  });
}

function keyOf({ command, directory }: { command: string | null; directory: string | null }): string {
  return JSON.stringify([command, directory]);
}

/** The project's commands that were green when last run, most recently run first. */
function lastGreen(store: Store, project: string): PlacedCall[] {
  const histories = new Map<string, CheckHistory>();
  let newest = 0;
  for (const call of store.calls.select({ ...EVERYTHING, projects: [project] }, "shell")) {
    newest = Math.max(newest, call.startedAt);
    const key = keyOf({ command: call.input, directory: call.directory });
    const known = histories.get(key);
    const isGreen = call.status === "ok";
    if (!call.verbatim || !(isGreen || (known && call.status === "failed"))) continue;
    if (known && known.lastRunAt > call.startedAt) continue;
    histories.set(key, { first: known?.first ?? call, lastRunAt: call.startedAt, isGreen });
  }
  return [...histories.values()]
    .filter(({ isGreen, lastRunAt }) => isGreen && lastRunAt >= newest - RECENT_MS)
    .sort((a, b) => b.lastRunAt - a.lastRunAt)
    .map(({ first }) => first);
}

/** A few of the checks, with one of each job first: five runs of one test file say less than a test, a lint and a build. */
function sampleOf(calls: readonly PlacedCall[]): Witness[] {
  const jobs = new Set<string>();
  const [novel, repeated]: [Witness[], Witness[]] = [[], []];
  for (const { id, input, directory, project } of calls) {
    if (novel.length === CHECKS_PER_PROJECT) break;
    if (input === null || directory === null || project === null) continue;
    const workers = parseCommandLine(input).invocations.filter(isWorker);
    // A line that also installs, commits or pushes is no check that can be run again.
    if (!workers[0] || !workers.every((each) => (isCheck(each) || isBuild(each)) && !isProbe(each))) continue;
    const job = jobOf(workers[0]);
    (jobs.has(job) ? repeated : novel).push({
      call: id,
      command: input,
      directory,
      project,
      culprit: workers[0].offset,
    });
    jobs.add(job);
  }
  return [...novel, ...repeated].slice(0, CHECKS_PER_PROJECT);
}
