import { existsSync } from "node:fs";
import type { Failure } from "../../core/model/call.js";
import type { ReplayRun } from "../../core/model/evidence.js";
import type { Witness } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import type { Rule } from "../../core/model/rule.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import { withStandIns } from "../../core/redact/mark.js";
import { labelCall } from "../../diagnose/label/call.js";
import { holdsUserHome, outermost } from "../../platform/sandbox/exposure.js";
import type { Sandbox, SandboxJob } from "../../platform/sandbox/sandbox.js";
import { checkoutOf, projectOf } from "../../platform/system/project.js";
import type { JobExit, WatchedCommand } from "./exit-codes.js";
import { endedAtPrompt, mayWatchInput, withheldFrom } from "./interference.js";
import type { WitnessShell } from "./shell.js";

const KEPT_OUTPUT = 1_000;

export interface ReplaySettings {
  readonly sandbox: Sandbox;
  readonly machine: Machine;
  readonly timeoutMs: number;
  /** The user's own rules, which also judged the transcript. */
  readonly rules: readonly Rule[];
  shellOf(witness: Witness): WitnessShell;
}

/** How the project differs, in one run, from what is on disk. */
export type Conditions = Pick<SandboxJob, "base" | "files" | "writable">;

export interface Replay {
  readonly run: ReplayRun;
  readonly isGreen: boolean;
  readonly failure: Failure | null;
  /** Whole, and not redacted. */
  readonly output: string;
  /** For a watched command only. */
  readonly exits: readonly JobExit[];
}

export interface CouldNotRun {
  readonly couldNotRun: string;
  readonly timedOut?: boolean;
  /** Present if the command ran to its end, but not as it would have outside the sandbox. */
  readonly run?: ReplayRun;
}

export interface ReplayRequest {
  readonly form: ReplayRun["form"];
  /** By default the witness's own. */
  readonly command?: string;
  /** Runs in the command's place. */
  readonly watched?: WatchedCommand;
  readonly conditions?: Conditions;
}

/** Why the witness cannot be run on this machine, or null if it can. */
export function obstacleTo({ directory, project }: Witness, machine: Machine): string | null {
  const absent = [directory, project].find((folder) => !existsSync(folder));
  if (absent !== undefined) return `The recorded directory ${absent} is not on this machine, so nothing was run.`;
  if (!isWithin(project, directory) && projectOf(directory, machine.userHome) !== project) {
    return `The recorded directory ${directory} lies outside the project, so nothing was run.`;
  }
  if (holdsUserHome(project, machine))
    return `The sandbox cannot show ${project} and still hide your home folder, so nothing was run.`;
  return null;
}

/** The folders that a witness sees: its project, and its worktree if that lies elsewhere. */
export function rootsOf({ directory, project }: Witness, machine: Machine): string[] {
  const checkout = isWithin(project, directory) ? null : checkoutOf(directory, machine.userHome);
  return outermost([project, checkout ?? project]);
}

/** Runs one form of a witness in its recorded directory, and judges it with the labeller that judged the transcript. */
export async function replay(
  witness: Witness,
  { form, command = witness.command, watched, conditions }: ReplayRequest,
  { sandbox, machine, timeoutMs, rules, shellOf }: ReplaySettings,
): Promise<Replay | CouldNotRun> {
  const { directory } = witness;
  const roots = rootsOf(witness, machine);
  const shell = shellOf(witness);
  if ("couldNotRun" in shell) return shell;
  const outcome = await sandbox.run({
    command: withStandIns(watched?.command ?? command),
    directory,
    roots,
    timeoutMs,
    shell: shell.words,
    observed: { input: mayWatchInput(command) },
    ...conditions,
  });
  if (!outcome.ran) return { couldNotRun: outcome.reason, timedOut: outcome.cause === "timeout" };

  const { output, exits } = watched?.read(outcome.output) ?? { output: outcome.output, exits: [] };
  const failed = exits.find((exit) => exit.exitCode !== 0);
  const exitCode = failed?.exitCode ?? outcome.exitCode;
  const { status, failure } = labelCall(
    { tool: "Bash", kind: "shell", input: command, directory },
    { output, exitCode, flagged: failed !== undefined, excuse: null },
    [],
    rules,
  );
  const run = runOf(form, command, exitCode, output);
  const ending = { command, output, failure, reach: outcome.reach };
  const withheld = withheldFrom(ending, machine);
  if (withheld !== null) return { couldNotRun: withheld, run };
  // The agent could not answer either, so a prompt may be the very failure that is to be reproduced.
  const mayFailSo = status !== "ok" && form !== "advised" && form !== "with";
  if (!mayFailSo && endedAtPrompt(ending)) return { couldNotRun: "it asked for input, and got no answer", run };
  return { run, isGreen: status === "ok", failure, output, exits };
}

export function runOf(form: ReplayRun["form"], command: string, exitCode: number, output: string): ReplayRun {
  return { form, command, exitCode, output: safeExcerpt(output, KEPT_OUTPUT) };
}

/** How a run that is not green ended, in a few words. */
export function complaintOf({ failure, run }: Replay): string {
  return failure?.message || `exit code ${run.exitCode}`;
}
