import type { Invocation } from "../../core/shell/invocation.js";
import { inlineScriptIndex, parseCommandLine } from "../../core/shell/parse.js";
import { isAnswer, isScaffolding } from "../../core/shell/programs.js";

const MARK = "flywheel-exit";
const PRELUDE = `exec 9>&1; flywheel_watch() { local at=$1 code; shift; "$@"; code=$?; printf '\\n${MARK} %s %s\\n' "$at" "$code" >&9; return "$code"; }; `;
/** What a command gets when `head` has read enough. */
const BROKEN_PIPE = 141;

/** How one of a command line's jobs ended. */
export interface JobExit {
  /** Its place in `jobsOf`. */
  readonly job: number;
  /** 0 also for a code that is no failure, such as `grep` finding nothing. */
  readonly exitCode: number;
}

/** A command line made to report each job's own exit code, whatever a pipe, `||` or a later command does with it. */
export interface WatchedCommand {
  readonly command: string;
  /** Takes the reports back out of the output. */
  read(output: string): { output: string; exits: JobExit[] };
}

/** The invocations that do something of their own. A correction changes neither their number nor their order. */
export function jobsOf(invocations: readonly Invocation[]): Invocation[] {
  return invocations.filter(
    (each) => each.spans !== null && (!isScaffolding(each) || inlineScriptIndex(each.words) !== null),
  );
}

/** `wrapperOf` names a shell function through which to run one of the jobs. */
export function watchExitCodes(source: string, wrapperOf: (job: number) => string = () => ""): WatchedCommand {
  const { invocations } = parseCommandLine(source);
  const jobs = jobsOf(invocations);
  // Of `timeout 5 make`, it is `make` that matters and `timeout` that must be watched.
  const offsetOf = (job: Invocation): number => (invocations.find(({ start }) => start === job.start) ?? job).offset;
  const instrumented = jobs
    .map((job, index) => ({ offset: offsetOf(job), index }))
    .sort((a, b) => b.offset - a.offset)
    .reduce(
      (text, { offset, index }) =>
        `${text.slice(0, offset)}flywheel_watch ${index} ${wrapperOf(index)}${text.slice(offset)}`,
      source,
    );

  return {
    command: PRELUDE + instrumented,
    read(output) {
      const reports = new RegExp(`\\n${MARK} (\\d+) (\\d+)\\n`, "g");
      const exits = [...output.matchAll(reports)].flatMap(([, index, code]) => {
        const [job, exitCode] = [jobs[Number(index)], Number(code)];
        return job
          ? { job: Number(index), exitCode: exitCode === BROKEN_PIPE || isAnswer(job, exitCode) ? 0 : exitCode }
          : [];
      });
      return { output: output.replace(reports, ""), exits };
    },
  };
}
