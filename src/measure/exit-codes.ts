import type { Invocation } from "../shell/invocation.js";
import { parseCommandLine } from "../shell/parse.js";
import { isAnswer, isScaffolding } from "../shell/programs.js";

const MARK = "flywheel-exit";
const PRELUDE = `exec 9>&1; flywheel_watch() { local at=$1 code; shift; "$@"; code=$?; printf '\\n${MARK} %s %s\\n' "$at" "$code" >&9; return "$code"; }; `;
/** What a command gets when `head` has read enough. */
const BROKEN_PIPE = 141;

/** A command line made to report the exit codes that a pipe, `||` or a later command would hide. */
export interface WatchedCommand {
  readonly command: string;
  /** Takes the reports back out of the output, and gives the first exit code that is a failure, if any. */
  read(output: string): { output: string; hiddenExitCode: number | null };
}

export function watchExitCodes(source: string): WatchedCommand {
  const { invocations } = parseCommandLine(source);
  // Of `timeout 5 make`, it is `make` that matters and `timeout` that must be watched.
  const outermostOf = (inner: Invocation): Invocation =>
    invocations.find(({ start }) => start === inner.start) ?? inner;
  const watched = invocations
    .filter((each) => each.masked && each.spans !== null && !isScaffolding(each))
    .sort((a, b) => b.offset - a.offset);
  const instrumented = watched.reduce((text, each, index) => {
    const { offset } = outermostOf(each);
    return `${text.slice(0, offset)}flywheel_watch ${index} ${text.slice(offset)}`;
  }, source);

  return {
    command: watched.length > 0 ? PRELUDE + instrumented : source,
    read(output) {
      const reports = new RegExp(`\\n${MARK} (\\d+) (\\d+)\\n`, "g");
      const failures = [...output.matchAll(reports)].flatMap(([, index, code]) => {
        const [invocation, exitCode] = [watched[Number(index)], Number(code)];
        return !invocation || exitCode === 0 || exitCode === BROKEN_PIPE || isAnswer(invocation, exitCode)
          ? []
          : exitCode;
      });
      return { output: output.replace(reports, ""), hiddenExitCode: failures[0] ?? null };
    },
  };
}
