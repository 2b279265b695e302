import type { PlacedCall } from "../../core/model/cluster.js";
import { distinct, groupBy, startsWith } from "../../core/model/collections.js";
import { commandsNamedIn } from "../../core/model/named-commands.js";
import { isMissingProgram } from "../../core/model/signature.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isWorker } from "../../core/shell/programs.js";
import type { Store } from "../../platform/store/store.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";
import type { FailingCommand } from "./record.js";

/** A command keeps failing if half of its latest runs did, in more than one session. */
const LATEST_RUNS = 20;
const MIN_SESSIONS = 2;

interface CommandRun {
  readonly words: readonly string[];
  readonly session: string;
  readonly startedAt: number;
  /** Friction only: a red test is no fault of the rule that says to run the tests. */
  readonly failure: PlacedCall["failure"];
}

/** Reads a project's recorded commands once. The result gives the failing commands that any of `texts` names. */
export function findFailingCommands(
  store: Store,
  project: string,
  texts: readonly string[],
): (text: string) => FailingCommand[] {
  const named = new Map(distinct(texts).map((text) => [text, jobsNamedIn(text)]));
  const programs = new Set([...named.values()].flat().map(({ words }) => words[0]));
  const runs = groupBy(programs.size === 0 ? [] : selectRuns(store, project, programs), ({ words }) => words[0]);
  return (text) => {
    const failing = (named.get(text) ?? []).flatMap(({ words, isWarning }) => {
      const record = failureRecordOf(words, runs.get(words[0]) ?? []);
      return record ? { command: words.join(" "), isWarning, ...record } : [];
    });
    // Beside `node build.mjs`, a bare `node` that fails in the same way says nothing more.
    return failing.filter(
      ({ command, cluster }) =>
        !failing.some((other) => other.cluster === cluster && other.command.startsWith(`${command} `)),
    );
  };
}

function jobsNamedIn(text: string): { words: readonly string[]; isWarning: boolean }[] {
  const jobs = commandsNamedIn(text).flatMap(({ command, isWarning }) =>
    parseCommandLine(command)
      .invocations.filter((each) => (isWorker(each) || each.wraps !== null) && !each.afterSetup)
      .map(({ words }) => ({ words, isWarning })),
  );
  return [...groupBy(jobs, ({ words }) => words.join(" ")).values()].map(([first]) => first);
}

function* selectRuns(store: Store, project: string, programs: ReadonlySet<string | undefined>): Iterable<CommandRun> {
  const ignored = store.clusters.ignored();
  for (const call of store.calls.select({ ...EVERYTHING, projects: [project] }, "shell")) {
    const { input, status, session, startedAt, failure } = call;
    if (input === null || (status !== "ok" && status !== "failed")) continue;
    const isFriction = failure?.diagnosis.nature === "friction" && !ignored.has(failure.cluster);
    for (const { words, offset } of parseCommandLine(input).invocations) {
      // What comes after the command that failed may never have run.
      if (!programs.has(words[0]) || offset > (failure?.culprit ?? offset)) continue;
      yield { words, session, startedAt, failure: isFriction && failure.culprit === offset ? failure : null };
    }
  }
}

function failureRecordOf(
  words: readonly string[],
  runs: readonly CommandRun[],
): Omit<FailingCommand, "command" | "isWarning"> | null {
  const isMissing = ({ failure }: CommandRun): boolean =>
    failure !== null && isMissingProgram(failure.diagnosis.signature, words[0]);
  // A program that is missing is missing whatever its arguments.
  const isWholeProgram = runs.slice(-1).some(isMissing);
  const latest = runs.filter((run) => isWholeProgram || startsWith(run.words, words)).slice(-LATEST_RUNS);
  const failed = latest.filter((run) => run.failure !== null && (startsWith(run.words, words) || isMissing(run)));
  const sessions = distinct(failed.map(({ session }) => session)).length;
  const newest = failed.at(-1);
  if (!newest?.failure || sessions < MIN_SESSIONS || failed.length * 2 < latest.length) return null;
  return {
    cluster: newest.failure.cluster,
    title: newest.failure.diagnosis.title,
    runs: latest.length,
    failed: failed.length,
    sessions,
    lastFailed: new Date(newest.startedAt).toISOString(),
  };
}
