import { memoised } from "./collections.js";
import { contentId } from "./hash.js";

/** `friction` is what a fix could prevent. `work` is the ordinary feedback of development, such as a red test. */
export type Nature = "friction" | "work";

export const FAILURE_CLASSES = [
  "tool_unavailable",
  "harness_blocked",
  "harness_precondition",
  "stale_reference",
  "wrong_invocation",
  "edit_no_match",
  "module_not_found",
  "command_not_found",
  "file_not_found",
  "permission",
  "test_failure",
  "shell_syntax",
  "type_error",
  "syntax_error",
  "runtime_error",
  "usage_error",
  "network",
  "git_conflict",
  "timeout",
  "lint",
  "other",
] as const;

export type FailureClass = (typeof FAILURE_CLASSES)[number];

/** Why a call failed, with everything incidental left out. Equal signatures are in one cluster. */
export interface Signature {
  /** The kind of mistake, such as `unknown-subcommand`. */
  readonly cause: string;
  /** The program or tool, where the cause is particular to it. */
  readonly program: string | null;
  /** What was missing or wrong: a module, a flag, or the template of a message that no rule knows. */
  readonly subject: string | null;
}

/** What the members of a cluster have in common. */
export interface Diagnosis {
  readonly signature: Signature;
  readonly class: FailureClass;
  readonly nature: Nature;
  readonly title: string;
}

/** A signature's id. A new cluster takes that of its first signature, and keeps it. */
export function clusterIdOf({ cause, program, subject }: Signature): string {
  return idOfSpelling(JSON.stringify({ cause, program, subject }));
}

const idOfSpelling = memoised(1_000, (json: string) => contentId("cl", JSON.parse(json)));

/** For people to read and type. Nothing parses it. */
export function formatSignature({ cause, program, subject }: Signature): string {
  return [cause, program, subject].filter((part) => part !== null).join(":");
}

/** Whether failing this way shows that the job really ran: the runner, linter or compiler gave its report. */
export function isJobReport(failureClass: FailureClass): boolean {
  return failureClass === "test_failure" || failureClass === "lint" || failureClass === "type_error";
}

/** Whether it is this very program that was not found, and not one that it went on to run. */
export function isMissingProgram({ cause, program }: Signature, name: string | undefined): boolean {
  return cause === "command-not-found" && program === name;
}
