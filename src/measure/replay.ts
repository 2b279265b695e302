import { existsSync } from "node:fs";
import { labelCall } from "../label/call.js";
import type { Failure } from "../model/call.js";
import type { ReplayRun } from "../model/evidence.js";
import type { Witness } from "../model/fix.js";
import type { Machine } from "../model/machine.js";
import { isWithin } from "../model/paths.js";
import { safeExcerpt } from "../redact/excerpt.js";
import { holdsUserHome, outermost } from "../sandbox/exposure.js";
import type { Sandbox } from "../sandbox/sandbox.js";
import { checkoutOf, projectOf } from "../system/project.js";
import { type JobExit, watchExitCodes } from "./exit-codes.js";

const KEPT_OUTPUT = 1_000;

export interface ReplaySettings {
  readonly sandbox: Sandbox;
  readonly machine: Machine;
  readonly timeoutMs: number;
}

export interface Replay {
  readonly run: ReplayRun;
  readonly failure: Failure | null;
  /** For the advised form only. */
  readonly exits: readonly JobExit[];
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

/** Runs one form of a witness in its recorded directory, and judges it with the labeller that judged the transcript. */
export async function replay(
  witness: Witness,
  form: ReplayRun["form"],
  command: string,
  settings: ReplaySettings,
): Promise<Replay | { readonly couldNotRun: string }> {
  const { directory, project } = witness;
  const { sandbox, machine, timeoutMs } = settings;
  const checkout = isWithin(project, directory) ? null : checkoutOf(directory, machine.userHome);
  // The failed form runs exactly as recorded. The advised one must not pass merely because a pipe hides its crash.
  const watched = form === "advised" ? watchExitCodes(command) : null;
  const roots = outermost([project, checkout ?? project]);
  const outcome = await sandbox.run({ command: watched?.command ?? command, directory, roots, timeoutMs });
  if (!outcome.ran) return { couldNotRun: outcome.reason };

  const { output, exits } = watched?.read(outcome.output) ?? { output: outcome.output, exits: [] };
  const failed = exits.find((exit) => exit.exitCode !== 0);
  const exitCode = failed?.exitCode ?? outcome.exitCode;
  const { failure } = labelCall(
    { tool: "Bash", kind: "shell", input: command, directory },
    { output, exitCode, flagged: failed !== undefined, excuse: null },
  );
  return { run: { form, command, exitCode, output: safeExcerpt(output, KEPT_OUTPUT) }, failure, exits };
}
