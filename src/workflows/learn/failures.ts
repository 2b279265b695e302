import { distinct, groupBy } from "../../core/model/collections.js";
import type { Rule } from "../../core/model/rule.js";
import type { Run } from "../../core/model/run.js";
import { clusterIdOf, type Diagnosis } from "../../core/model/signature.js";
import { clipEnd } from "../../core/model/text.js";
import { labelCall } from "../../diagnose/label/call.js";
import { diagnoseUnknown } from "../../diagnose/label/diagnose.js";
import { findErrorLine, templateOf } from "../../diagnose/label/template.js";

const CHECK = { tool: "check", kind: "shell", input: "check", directory: null } as const;
const MESSAGE_LENGTH = 300;
/** pytest marks the lines of an exception with this. */
const GUTTER = /^E {3,}/gm;
const LEVEL = /^(?:error|fatal|fail(?:ed)?|AssertionError): */i;

export interface FailedRun {
  readonly run: Run;
  readonly diagnosis: Diagnosis;
  /** The line of the check's output that says what was wrong. */
  readonly message: string;
}

/** Runs whose checks printed the same complaint. */
export interface FailureMode {
  readonly id: string;
  readonly failures: readonly [FailedRun, ...FailedRun[]];
  readonly tasks: readonly string[];
}

/** Groups the failed runs by the labeller's signature of what their checks printed, and by nothing else. */
export function failureModes(runs: readonly Run[], rules: readonly Rule[]): FailureMode[] {
  const failed = runs.flatMap((run) => {
    const check = run.result.status === "crashed" ? null : run.result.check;
    return check?.passed === false ? { run, ...diagnose(check.output, run.job.task.prompt, rules) } : [];
  });
  return [...groupBy(failed, ({ diagnosis }) => clusterIdOf(diagnosis.signature))].map(([id, failures]) => ({
    id,
    failures,
    tasks: distinct(failures.map(({ run }) => run.job.task.id)),
  }));
}

function diagnose(output: string, prompt: string, rules: readonly Rule[]): Omit<FailedRun, "run"> {
  const { failure } = labelCall(CHECK, { output, exitCode: 1, flagged: true, excuse: null }, [], rules);
  if (failure?.diagnosis.nature === "friction" && failure.diagnosis.signature.cause !== "unrecognised")
    return { diagnosis: failure.diagnosis, message: failure.message.replace(LEVEL, "") };
  // To the rules, all red tests are one cluster. Here each complaint is its own, less the names that the task gave.
  const message = clipEnd(findErrorLine(output.replace(GUTTER, "")).replace(LEVEL, ""), MESSAGE_LENGTH);
  const names = prompt.match(/\w\S*\w/g) ?? [];
  return { diagnosis: diagnoseUnknown(templateOf(message, names), null, CHECK.tool), message };
}

/** The message that the most failures gave word for word. */
export function commonestMessage({ failures }: FailureMode): string {
  const [commonest] = [...groupBy(failures, ({ message }) => message).values()].sort((a, b) => b.length - a.length);
  return (commonest ?? failures)[0].message;
}
