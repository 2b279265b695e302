import type { PlacedCall } from "../../core/model/cluster.js";
import { distinct } from "../../core/model/collections.js";
import type { Witness } from "../../core/model/criterion.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isBuild, isCheck, isProbe, isWorker, jobOf } from "../../core/shell/programs.js";
import { EVERYTHING } from "../../platform/store/selection.js";
import type { Store } from "../../platform/store/store.js";

const CHECKS_PER_PROJECT = 5;
/** Counted back from the project's last command, so that the sample does not depend on the clock. */
const RECENT_MS = 30 * 86_400_000;

interface History {
  /** The first green call, which stays the same as the check is run again. So does the fix's id. */
  readonly first: PlacedCall;
  readonly lastRunAt: number;
  readonly isGreen: boolean;
}

/** For each project with a witness, the tests, linters and builds that were green when last run. */
export function findGreenChecks(store: Store, witnesses: readonly Witness[]): Witness[] {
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

/** Most recently run first. */
function lastGreen(store: Store, project: string): PlacedCall[] {
  const histories = new Map<string, History>();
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

/** One of each job comes first: five runs of one test file say less than a test, a lint and a build. */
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
