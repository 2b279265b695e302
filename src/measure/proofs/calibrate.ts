import { groupBy } from "../../core/model/collections.js";
import type { Witness } from "../../core/model/criterion.js";
import { FlywheelError, requirePositive } from "../../core/model/errors.js";
import { formatSignature } from "../../core/model/signature.js";
import { redact } from "../../core/redact/redact.js";
import { listClusters, readFailures, resolveCluster } from "../../diagnose/cluster/clusters.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import { sealCriterion } from "../../fix/propose/criterion.js";
import type { Context } from "../../platform/context.js";
import { TIMED_OUT } from "../../platform/sandbox/limits.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";
import { findProject } from "../../platform/system/project.js";
import type { Replayer } from "./replay.js";
import { readWitnesses } from "./witness-files.js";
import { findObstacle, openReplayer, type RunLimits, requireValidLimits } from "./witnesses.js";

export interface CalibrateOptions extends RunLimits {
  /** This cluster's witnesses. With neither this nor `witnesses`, one of each friction cluster, in order of rank. */
  readonly cluster?: string;
  /** A JSON file of `{cmd, cwd}`, or a folder of them. */
  readonly witnesses?: string;
  /** At least 2, and by default 20. */
  readonly repeats?: number;
  /** By default 5,000. */
  readonly timeoutMs?: number;
  /** By default 20. */
  readonly maxWitnesses?: number;
  /** No run is started after this. By default 60,000. */
  readonly maxTotalMs?: number;
  /** Counts a run that is stopped at the time limit as exit code 124, and also runs witnesses recorded as timing out. */
  readonly includeTimeouts?: boolean;
}

/** `unfinished`: the total time ran out first, and the runs so far agreed. */
export type Stability = "stable" | "flaky" | "timed_out" | "unfinished" | "could_not_run";

/** One way in which a witness ended, and how often. */
export interface Ending {
  readonly exitCode: number | null;
  /** Of the failure. Null if the run was green. */
  readonly signature: string | null;
  readonly runs: number;
}

export interface CalibratedWitness {
  readonly command: string;
  readonly directory: string;
  /** Null for a witness from a file. */
  readonly cluster: string | null;
  readonly stability: Stability;
  readonly runs: number;
  /** Commonest first. */
  readonly endings: readonly Ending[];
  /** Why it was not run to the end, if it was not. */
  readonly detail: string | null;
}

export interface Calibration {
  readonly repeats: number;
  readonly stable: number;
  readonly flaky: number;
  /** Beyond `maxWitnesses`. */
  readonly leftOut: number;
  readonly witnesses: readonly CalibratedWitness[];
}

interface Candidate {
  readonly witness: Witness;
  readonly cluster: string | null;
  readonly timedOut: boolean;
}

interface Repetition {
  readonly repeats: number;
  readonly includeTimeouts: boolean;
  isOutOfTime(): boolean;
}

/** Runs each witness over and over, each time from a fresh overlay. It stores nothing. */
export async function calibrate(context: Context, options: CalibrateOptions): Promise<Calibration> {
  const { repeats = 20, timeoutMs = 5_000, maxWitnesses = 20, maxTotalMs = 60_000, includeTimeouts = false } = options;
  requirePositive({ maxWitnesses, maxTotalMs });
  if (!Number.isInteger(repeats) || repeats < 2)
    throw new FlywheelError("bad_input", `Stability cannot be told from ${repeats} runs.`, "Give at least 2 repeats.");
  requireValidLimits(options);
  const candidates = listCandidates(context, options);
  if (candidates.length === 0) return { repeats, stable: 0, flaky: 0, leftOut: 0, witnesses: [] };
  const replayer = await openReplayer(context, { ...options, timeoutMs });
  if ("missing" in replayer) throw new FlywheelError("not_found", "No witness can be run.", replayer.missing);

  const deadline = context.now() + maxTotalMs;
  const repetition = { repeats, includeTimeouts, isOutOfTime: () => context.now() >= deadline };
  const witnesses: CalibratedWitness[] = [];
  for (const candidate of candidates.slice(0, maxWitnesses))
    witnesses.push(await calibrateOne(candidate, repetition, replayer));
  const countOf = (wanted: Stability): number => witnesses.filter(({ stability }) => stability === wanted).length;
  return {
    repeats,
    stable: countOf("stable"),
    flaky: countOf("flaky"),
    leftOut: candidates.length - witnesses.length,
    witnesses,
  };
}

function listCandidates({ store, machine }: Context, { cluster, witnesses: path }: CalibrateOptions): Candidate[] {
  if (path !== undefined && cluster !== undefined)
    throw new FlywheelError("bad_input", "Both a cluster and a file of witnesses were given.", "Give one of them.");
  if (path !== undefined) {
    const listed = groupBy(readWitnesses(path), ({ command, directory }) => JSON.stringify([command, directory]));
    return [...listed.values()].map(([{ command, directory, exitCode }]) => ({
      witness: { call: "", command, directory, project: findProject(directory, machine.userHome), culprit: 0 },
      cluster: null,
      timedOut: exitCode === TIMED_OUT,
    }));
  }
  const witnessesOf = (id: string): Candidate[] => {
    const criterion = sealCriterion(readFailures(store, id, EVERYTHING));
    return criterion.witnesses.map((witness) => ({ witness, cluster: id, timedOut: criterion.class === "timeout" }));
  };
  if (cluster !== undefined) return witnessesOf(resolveCluster(store, cluster));
  return listClusters(store, EVERYTHING, new CurrentReach({ store, machine }))
    .filter(({ nature, state }) => nature === "friction" && state !== "ignored")
    .flatMap(({ id }) => witnessesOf(id).find(({ witness }) => findObstacle(witness, machine) === null) ?? []);
}

async function calibrateOne(
  { witness, cluster, timedOut }: Candidate,
  repetition: Repetition,
  replayer: Replayer,
): Promise<CalibratedWitness> {
  const seen: Omit<Ending, "runs">[] = [];
  const result = (ifSteady: Stability, detail: string | null): CalibratedWitness => {
    const alike = groupBy(seen, (ending) => JSON.stringify(ending));
    const endings = [...alike.values()]
      .map((runs) => ({ ...runs[0], runs: runs.length }))
      .sort((a, b) => b.runs - a.runs);
    const stability = endings.length > 1 ? "flaky" : ifSteady;
    return {
      command: redact(witness.command),
      directory: witness.directory,
      cluster,
      stability,
      runs: seen.length,
      endings,
      detail,
    };
  };
  const obstacle = findObstacle(witness, replayer.settings.machine);
  if (obstacle !== null) return result("could_not_run", obstacle);
  if (timedOut && !repetition.includeTimeouts)
    return result("timed_out", "It was recorded as timing out, so it was not run.");

  while (seen.length < repetition.repeats) {
    if (repetition.isOutOfTime()) return result("unfinished", "The total time ran out.");
    const replay = await replayer.attempt(witness, { form: "without" });
    if (replay.result !== "could_not_run") {
      const signature = replay.failure && formatSignature(replay.failure.diagnosis.signature);
      seen.push({ exitCode: replay.run.exitCode, signature });
    } else if (replay.cause === "timeout" && repetition.includeTimeouts) {
      seen.push({ exitCode: TIMED_OUT, signature: "timeout" });
    } else {
      const detail = `It ${replay.cause === "interference" ? "says nothing" : "was stopped"}: ${replay.reason}.`;
      return result(replay.cause === "timeout" ? "timed_out" : "could_not_run", detail);
    }
  }
  return result("stable", null);
}
