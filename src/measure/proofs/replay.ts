import type { Failure } from "../../core/model/call.js";
import type { Witness } from "../../core/model/criterion.js";
import type { ReplayRun } from "../../core/model/evidence.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import type { Rule } from "../../core/model/rule.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import { withStandIns } from "../../core/redact/mark.js";
import { labelCall } from "../../diagnose/label/call.js";
import { outermost } from "../../platform/sandbox/exposure.js";
import type { Sandbox, SandboxJob, SandboxOutcome, Unfinished } from "../../platform/sandbox/sandbox.js";
import { findCheckout } from "../../platform/system/project.js";
import type { JobExit, WatchedCommand } from "./exit-codes.js";
import { endedAtPrompt, findInterference, mayWatchInput } from "./interference.js";

const KEPT_OUTPUT = 1_000;

/** A shell's program and options, or why there is none. Without `words`, it is the user's own. */
export type WitnessShell = { readonly words?: readonly string[] } | { readonly missing: string };

interface ReplaySettings {
  readonly sandbox: Sandbox;
  readonly machine: Machine;
  readonly timeoutMs: number;
  /** The id of the recorded failure's signature. */
  readonly cluster: string | undefined;
  /** The user's own labelling rules, which also judged the transcript. */
  readonly rules: readonly Rule[];
  findShell(witness: Witness): WitnessShell;
}

/** How the project differs, in one run, from what is on disk. */
export type Conditions = Pick<SandboxJob, "base" | "files" | "writable">;

interface ReplayRequest {
  readonly form: ReplayRun["form"];
  /** By default the witness's own. */
  readonly command?: string;
  /** Runs in the command's place. */
  readonly watched?: WatchedCommand;
  readonly conditions?: Conditions;
}

export interface Replay {
  /** `red` is a failure with the recorded signature, and `other` any other failure. */
  readonly result: "green" | "red" | "other";
  readonly run: ReplayRun;
  readonly failure: Failure | null;
  /** Whole, and not redacted. */
  readonly output: string;
  /** For a watched command only. */
  readonly exits: readonly JobExit[];
}

/** A run that says nothing about the command. */
interface VoidReplay {
  readonly result: "could_not_run";
  /** `interference`: it ran to its end, but not as it would have outside the sandbox. */
  readonly cause: Unfinished["cause"] | "no_shell" | "interference";
  /** A clause, for people. */
  readonly reason: string;
}

/** Ends a proof with the verdict `could_not_run`, from whichever step could not be made. */
export class CouldNotRun extends Error {}

/** Runs witnesses in a sandbox, and judges each run with the labeller that judged the transcript. */
export class Replayer {
  /** For the evidence: every command that ran to its end. */
  readonly runs: ReplayRun[] = [];

  constructor(readonly settings: ReplaySettings) {}

  /** Throws `CouldNotRun` where `attempt` gives `could_not_run`. */
  async run(witness: Witness, request: ReplayRequest): Promise<Replay> {
    const replay = await this.attempt(witness, request);
    if (replay.result === "could_not_run") throw new CouldNotRun(`The witness could not run: ${replay.reason}.`);
    return replay;
  }

  /** Runs one form of the witness in its recorded directory and shell. */
  async attempt(witness: Witness, request: ReplayRequest): Promise<Replay | VoidReplay> {
    const { form, command = witness.command, watched, conditions } = request;
    const { machine, cluster, rules, findShell } = this.settings;
    const { directory } = witness;
    const shell = findShell(witness);
    if ("missing" in shell) return { result: "could_not_run", cause: "no_shell", reason: shell.missing };
    const outcome = await this.runInProject(witness, {
      command: withStandIns(watched?.command ?? command),
      directory,
      shell: shell.words,
      observed: { input: mayWatchInput(command) },
      ...conditions,
    });
    if (!outcome.ran) return { result: "could_not_run", cause: outcome.cause, reason: outcome.reason };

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
    this.runs.push(run);

    const observed = { command, output, failure, denied: outcome.denied };
    // The agent could not answer either, so a prompt may be the very failure that is to be reproduced.
    const mayFailAtPrompt = status !== "ok" && form !== "advised" && form !== "with";
    const reason =
      findInterference(observed, machine) ??
      (!mayFailAtPrompt && endedAtPrompt(observed) ? "it asked for input, and got no answer" : null);
    if (reason !== null) return { result: "could_not_run", cause: "interference", reason };
    const result = status === "ok" ? "green" : failure && failure.cluster === cluster ? "red" : "other";
    return { result, run, failure, output, exits };
  }

  /** Runs any command on the folders that the witness sees. It is neither judged nor recorded. */
  runInProject(witness: Witness, job: Omit<SandboxJob, "roots" | "timeoutMs">): Promise<SandboxOutcome> {
    const { sandbox, machine, timeoutMs } = this.settings;
    return sandbox.run({ ...job, roots: findRoots(witness, machine), timeoutMs });
  }
}

/** The folders that a witness sees: its project, and its worktree if that lies elsewhere. */
export function findRoots({ directory, project }: Witness, machine: Machine): string[] {
  const checkout = isWithin(project, directory) ? null : findCheckout(directory, machine.userHome);
  return outermost([project, checkout ?? project]);
}

export function runOf(form: ReplayRun["form"], command: string, exitCode: number, output: string): ReplayRun {
  return { form, command, exitCode, output: safeExcerpt(output, KEPT_OUTPUT) };
}

/** How a run that is not green ended, in a few words. */
export function describeFailure({ failure, run }: Replay): string {
  return failure?.message || `exit code ${run.exitCode}`;
}
