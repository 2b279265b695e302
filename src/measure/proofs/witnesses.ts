import { existsSync } from "node:fs";
import { CLIENTS, privatePaths } from "../../clients/registry.js";
import { memoisedByIdentity } from "../../core/model/collections.js";
import type { Witness } from "../../core/model/criterion.js";
import { requirePositive } from "../../core/model/errors.js";
import type { ReplayRun, Verdict } from "../../core/model/evidence.js";
import { type Fix, isInScope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import { type ShellName, shellNamed } from "../../core/model/shells.js";
import { clusterIdOf, type Signature } from "../../core/model/signature.js";
import { readConfig } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import { holdsUserHome } from "../../platform/sandbox/exposure.js";
import { findSandbox, type NoSandbox } from "../../platform/sandbox/find.js";
import { MEBIBYTE } from "../../platform/sandbox/limits.js";
import type { Store } from "../../platform/store/store.js";
import { findProgram } from "../../platform/system/process.js";
import { findProject } from "../../platform/system/project.js";
import type { WitnessShell } from "./replay.js";
import { CouldNotRun, Replayer } from "./replay.js";

const DEFAULT_TIMEOUT_MS = 120_000;
/** A project changes, and an old witness may no longer fail or may name a script that is gone. So several are offered. */
const MAX_WITNESSES = 3;

const REPLAYED: readonly ShellName[] = ["bash", "zsh", "sh", "dash"];
const ZSH_ERROR = /^(?:\(eval\)|zsh):(?:\w+:)?\d+: /m;
const BASH_ERROR = /^(?:\S*\/)?bash: /m;
/** Older releases of a client left zsh's `=name` expansion on. */
const EQUALS_ERROR = /^(?:\(eval\)|zsh):\d+: \S+(?<!:) not found$/m;

/** Each holds for one replayed command. */
export interface RunLimits {
  readonly timeoutMs?: number;
  /** For all of its processes together. By default 4,096. */
  readonly maxMemoryMiB?: number;
  /** At once. By default 512. */
  readonly maxProcesses?: number;
}

/** A verdict, with its reason in a sentence. */
export interface Conclusion<Name extends string = Verdict> {
  readonly verdict: Name;
  readonly detail: string;
}

interface RerunRequest {
  /** The preferred ones first. */
  readonly witnesses: readonly Witness[];
  /** What a run must fail with to be `red`. */
  readonly signature: Signature;
  readonly limits: RunLimits;
}

/**
 * The one way to rerun a fix's witnesses. It picks those that can run on this machine, opens the sandbox, and gives
 * what `judge` concludes with every run that it made. If nothing can be run, or `judge` throws `CouldNotRun`, the
 * verdict says so.
 */
export async function rerunWitnesses<Judged extends Conclusion<string>>(
  context: Context,
  { witnesses, signature, limits }: RerunRequest,
  judge: (witnesses: readonly [Witness, ...Witness[]], replayer: Replayer) => Promise<Judged>,
): Promise<(Judged | Conclusion<"not_replayable" | "could_not_run">) & { readonly runs: readonly ReplayRun[] }> {
  requireValidLimits(limits);
  if (witnesses.length === 0) {
    const detail =
      "No recorded command can be run again to test this fix. `flywheel show` has the recorded recoveries.";
    return { verdict: "not_replayable", detail, runs: [] };
  }
  const obstacles = witnesses.map((witness) => findObstacle(witness, context.machine));
  const [first, ...others] = witnesses.filter((_, index) => obstacles[index] === null).slice(0, MAX_WITNESSES);
  if (!first) return { verdict: "could_not_run", detail: obstacles[0] as string, runs: [] };
  const replayer = await openReplayer(context, limits, signature);
  if ("missing" in replayer)
    return { verdict: "could_not_run", detail: `${replayer.missing} Nothing was run.`, runs: [] };
  try {
    return { ...(await judge([first, ...others], replayer)), runs: replayer.runs };
  } catch (error) {
    if (!(error instanceof CouldNotRun)) throw error;
    return { verdict: "could_not_run", detail: error.message, runs: replayer.runs };
  }
}

/** A fix is made in the main checkout, so a witness from a worktree comes last. */
export function witnessesInScope({ criterion, scope }: Pick<Fix, "criterion" | "scope">): Witness[] {
  const isElsewhere = ({ project, directory }: Witness): number => Number(!isWithin(project, directory));
  return criterion.witnesses
    .filter(({ project }) => isInScope(scope, project))
    .sort((a, b) => isElsewhere(a) - isElsewhere(b));
}

/** Why the witness cannot be run on this machine, or null if it can. */
export function findObstacle({ directory, project }: Witness, machine: Machine): string | null {
  const absent = [directory, project].find((folder) => !existsSync(folder));
  if (absent !== undefined) return `The recorded directory ${absent} is not on this machine, so nothing was run.`;
  if (!isWithin(project, directory) && findProject(directory, machine.userHome) !== project)
    return `The recorded directory ${directory} lies outside the project, so nothing was run.`;
  if (holdsUserHome(project, machine))
    return `The sandbox cannot show ${project} and still hide your home folder, so nothing was run.`;
  return null;
}

export function requireValidLimits({ timeoutMs, maxMemoryMiB, maxProcesses }: RunLimits): void {
  requirePositive({ timeoutMs, maxMemoryMiB, maxProcesses });
}

/** Without a `signature`, every failure is `other`. */
export async function openReplayer(
  { store, machine }: Context,
  { timeoutMs = DEFAULT_TIMEOUT_MS, maxMemoryMiB, maxProcesses }: RunLimits,
  signature?: Signature,
): Promise<Replayer | NoSandbox> {
  const limits = {
    ...(maxMemoryMiB === undefined ? {} : { memoryBytes: maxMemoryMiB * MEBIBYTE }),
    ...(maxProcesses === undefined ? {} : { processes: maxProcesses }),
  };
  const sandbox = await findSandbox({ machine, hidden: privatePaths(store.home, machine), limits });
  if ("missing" in sandbox) return sandbox;
  return new Replayer({
    sandbox,
    machine,
    timeoutMs,
    cluster: signature && clusterIdOf(signature),
    rules: readConfig(store.home).rules,
    findShell: memoisedByIdentity((witness: Witness) => findShell(witness, store, machine)),
  });
}

/** The shell in which the agent ran the witness. It is read from the stored call, so it is no part of a fix's id. */
function findShell({ call, command }: Witness, store: Store, machine: Machine): WitnessShell {
  const recorded = store.calls.howRun(call);
  if (!recorded) return {};
  const clientShell = CLIENTS.find(({ name }) => name === recorded.agent)?.shell;
  const output = recorded.output ?? "";
  const builtIn = clientShell?.builtInPrograms?.find(
    (name) => `\n${output}`.includes(`\n${name}: `) && !command.includes(name),
  );
  if (builtIn) return { missing: `it failed in the client's built-in ${builtIn}, which the sandbox does not have` };
  const own = shellNamed(machine.env.SHELL ?? null);
  const name = recorded.shell ?? clientShell?.only ?? shellNamedByError(output) ?? (own === "zsh" ? own : "bash");
  if (!REPLAYED.includes(name)) return { missing: `the agent ran it in ${name}, in which nothing is replayed` };
  const program =
    own === name && existsSync(machine.env.SHELL as string) ? machine.env.SHELL : findProgram(name, machine);
  if (!program) return { missing: `the agent ran it in ${name}, which is not on the PATH` };
  const options = name === "zsh" ? (clientShell?.zshOptions ?? []) : [];
  const applied = options.filter((option) => option !== "NO_EQUALS" || !EQUALS_ERROR.test(output));
  return { words: [program, ...applied.flatMap((option) => ["-o", option])] };
}

function shellNamedByError(output: string): ShellName | null {
  return ZSH_ERROR.test(output) ? "zsh" : BASH_ERROR.test(output) ? "bash" : null;
}
