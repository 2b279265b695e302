import type { Failure } from "../../core/model/call.js";
import type { PostConditions, Witness } from "../../core/model/criterion.js";
import { isInstalled, pathsNamedIn } from "../../core/model/source-files.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { jobOf } from "../../core/shell/programs.js";
import { countTests } from "../../diagnose/label/test-counts.js";

const MAX_INPUTS = 20;
const TEST_JOB = /(?:\b|_)(?:(?:run)?tests?|pytest|unittest|tox|jest|vitest|mocha|rspec|phpunit|ctest|bats)(?:\b|_)/;
const LOCATION =
  /(?<![^\s("'])[^\s("':]+(?=:\d|", line \d|: line \d|: \d+: |\(\d+,\d)|^- \/\S+$|(?<=file:\/\/)[^\s:]+(?=:\d)/;
const OUTPUT_FLAG = /^(?:-o|--out|--output|--out-?file)$/;

/** What a cure must look like, from a command and the way in which it failed. */
export function postConditionsOf(witness: Witness, failure: Failure, output: string): PostConditions {
  const culprit = culpritOf(witness);
  const words = culprit?.words ?? [];
  const counts = countTests(output);
  const runsTests =
    counts !== null || (culprit !== undefined && (TEST_JOB.test(jobOf(culprit)) || words.includes("--test")));
  // `-o json` names a format, and `-o key=value` an option.
  const outputs = words.filter(
    (word, index) =>
      OUTPUT_FLAG.test(words[index - 1] ?? "") && /^(?!\/dev\/)[\w./-]+$/.test(word) && /[./]/.test(word),
  );
  const inputs = pathsNamedIn(`${words.join(" ")}\n${locationsIn(output)}`).filter(
    (path) => !outputs.includes(path) && !isInstalled(path.replace(witness.project, "")),
  );
  return {
    errorLine: failure.message,
    tests: runsTests ? Math.max(1, counts ? counts.passed + counts.failed : 0) : null,
    inputs: inputs.slice(0, MAX_INPUTS),
    outputs,
  };
}

/** The files in a stack trace or a diagnostic, which were surely read. One that is merely mentioned may be the remedy. */
function locationsIn(output: string): string {
  return output
    .split(/\r?\n/)
    .flatMap((line) => LOCATION.exec(line.slice(0, 500))?.[0] ?? [])
    .join("\n");
}

/** The command that failed, within the witness's command line. */
export function culpritOf({ command, culprit }: Witness): Invocation | undefined {
  return parseCommandLine(command).invocations.find(({ offset }) => offset === culprit);
}
