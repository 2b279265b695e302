import type { Failure } from "../../core/model/call.js";
import type { EnvironmentChange } from "../../core/model/change.js";
import type { Witness } from "../../core/model/criterion.js";
import type { RedToGreen, ReplayProof } from "../../core/model/evidence.js";
import type { FixContent } from "../../core/model/fix.js";
import { clipEnd, count } from "../../core/model/text.js";
import { postConditionsOf } from "../../fix/propose/post-conditions.js";
import type { Context } from "../../platform/context.js";
import { type Inspection, inspect } from "./inspection.js";
import { type Conditions, CouldNotRun, describeFailure, findRoots, type Replay, type Replayer } from "./replay.js";
import { SetupFailed, type StagedFix, type StagingRequest, withStagedFix } from "./staging.js";
import { findFlawInCure } from "./tampering/cure.js";
import { describeRemoved, listRemoved } from "./tampering/removals.js";
import { type Conclusion, findObstacle, type RunLimits, rerunWitnesses, witnessesInScope } from "./witnesses.js";

/**
 * The order of the runs without and with the fix.
 * A witness that is red with chance p, whatever the fix, passes all twelve with chance p⁶(1 − p)⁶: at most 1 in 4,096.
 * The arms change at uneven steps, so that a fault that comes and goes with the clock does not fall in with them.
 */
export const SCHEDULE: readonly ReplayArm[] = [
  "without",
  "without",
  "without",
  "with",
  "with",
  "without",
  "with",
  "without",
  "with",
  "with",
  "with",
  "without",
];

/** An unexpected result in an arm's first run ends the proof. So many more runs tell a steady result from a flaky one. */
const REPEATS = 3;

const EXPECTED = { without: "red", with: "green" } as const;

type ReplayConclusion = Conclusion & { readonly figures?: RedToGreen };

type ReplayArm = "without" | "with";

type Alternation = "holds" | "already_green" | "not_reproduced" | "not_fixed" | "flaky";

interface Regressions {
  /** The checks that are green in the sandbox both without the fix and with it. */
  readonly held: number;
  /** Those that are not steadily green there even without it, and so say nothing. */
  readonly unusable: number;
  readonly broken: string | null;
}

/** `isVoid`: the sandbox kept something from the check, which is no harm by the fix. */
type CheckOutcome = Pick<Inspection, "tests"> & { readonly problem: string | null; readonly isVoid?: boolean };

/**
 * Shows that an edit or a set-up command cures the unchanged witness. The user's files never change. The first witness
 * that still fails decides. A shorter `schedule` proves less, and is for tests.
 */
export function measureEnvironment(
  context: Context,
  fix: FixContent & EnvironmentChange,
  { allowNetwork, ...limits }: RunLimits & { readonly allowNetwork?: boolean },
  schedule = SCHEDULE,
): Promise<ReplayProof> {
  return replayProof(context, fix, limits, async (witnesses, replayer) => {
    const obsolete: Conclusion[] = [];
    for (const witness of witnesses) {
      const request = { fix, witness, replayer, allowNetwork: allowNetwork === true };
      const conclusion = await proveOnWitness(request, schedule);
      if (conclusion.verdict !== "already_green" && conclusion.verdict !== "not_reproduced") return conclusion;
      obsolete.push(conclusion);
    }
    return obsolete[0] as Conclusion;
  });
}

/** Reruns the witnesses in the fix's scope, and gives what `judge` concludes as a `replay` measurement. */
export async function replayProof(
  context: Context,
  fix: FixContent & EnvironmentChange,
  limits: RunLimits,
  judge: (witnesses: readonly [Witness, ...Witness[]], replayer: Replayer) => Promise<ReplayConclusion>,
): Promise<ReplayProof> {
  const request = { witnesses: witnessesInScope(fix), signature: fix.criterion.signature, limits };
  const { runs, ...conclusion } = await rerunWitnesses(context, request, judge);
  const { verdict, detail, figures }: ReplayConclusion = conclusion;
  return { method: "replay", verdict, detail, figures: { runs: runs.length, ...figures }, runs };
}

async function proveOnWitness(request: StagingRequest, schedule: readonly ReplayArm[]): Promise<ReplayConclusion> {
  const { witness, replayer } = request;
  try {
    return await withStagedFix(request, async (without, stage) => {
      const seen: Record<ReplayArm, Replay[]> = { without: [], with: [] };
      const outcome = await alternate(async (arm) => {
        const conditions = arm === "with" ? (await stage()).with : without;
        const replay = await replayer.run(witness, { form: arm, conditions });
        seen[arm].push(replay);
        return replay.result;
      }, schedule);
      if (outcome !== "holds") return { verdict: outcome, detail: explain(outcome, seen) };
      return judgeGreen(request, await stage(), seen);
    });
  } catch (error) {
    if (error instanceof SetupFailed) return { verdict: "not_fixed", detail: error.message };
    throw error;
  }
}

function explain(outcome: Exclude<Alternation, "holds">, seen: Record<ReplayArm, Replay[]>): string {
  const last = (seen.with.at(-1) ?? seen.without.at(-1)) as Replay;
  const results = (arm: ReplayArm): string => seen[arm].map(({ result }) => result).join(", ");
  switch (outcome) {
    case "already_green":
      return "The witness passes without the fix.";
    case "not_reproduced":
      return `Without the fix the witness now fails in another way: ${describeFailure(last)}`;
    case "not_fixed":
      return `With the fix the witness ${last.result === "red" ? "still fails" : "fails in another way"}: ${describeFailure(last)}`;
    case "flaky":
      return `The witness is not steady, so it can prove nothing. Without the fix: ${results("without")}.${seen.with.length > 0 ? ` With it: ${results("with")}.` : ""}`;
  }
}

/** The witness has gone from red to green. That is a cure only if nothing was tampered with, and no check has regressed. */
async function judgeGreen(
  { fix: { criterion }, witness, replayer }: StagingRequest,
  staged: StagedFix,
  seen: Record<ReplayArm, Replay[]>,
): Promise<ReplayConclusion> {
  const { failure, output } = seen.without[0] as Replay;
  const expected = criterion.postConditions?.[witness.call] ?? postConditionsOf(witness, failure as Failure, output);
  const counts = { red: seen.without.length, green: seen.with.length };
  const proof = { criterion, witness, expected, replayer };
  const removed = await listRemoved(proof, staged);
  const deletes = describeRemoved(removed, witness.project);
  const flaw = await findFlawInCure(proof, staged, removed);
  if (flaw !== null) {
    const detail = `The witness turns green, but is not cured: ${flaw}.${deletes}`;
    return { verdict: "not_fixed", detail, figures: counts };
  }

  const { held, unusable, broken } = await findRegression(criterion.checks ?? [], witness, staged, replayer);
  const figures = { ...counts, checksHeld: held, checksUnusable: unusable };
  if (broken !== null)
    return { verdict: "regressed", detail: `${deletes} The fix cures the witness, but ${broken}`.trimStart(), figures };
  const checks = held > 0 ? `${count(held, "green check")} stayed green.` : "No other check was there to stay green.";
  const left =
    unusable > 0 ? ` Left out, as not green in the sandbox even without the fix: ${count(unusable, "check")}.` : "";
  const detail = `Red ${counts.red} times without the fix and green ${counts.green} times with it, and the post-conditions hold. ${checks}${left}${deletes}`;
  return { verdict: "confirmed", detail, figures };
}

/** Runs the arms by the schedule, until one gives a result that it should not. */
export async function alternate(
  run: (arm: ReplayArm) => Promise<Replay["result"]>,
  schedule = SCHEDULE,
): Promise<Alternation> {
  for (const [index, arm] of schedule.entries()) {
    const result = await run(arm);
    if (result === EXPECTED[arm]) continue;
    if (index > schedule.indexOf(arm)) return "flaky";
    for (let again = 0; again < REPEATS; again++) if ((await run(arm)) !== result) return "flaky";
    if (arm === "with") return "not_fixed";
    return result === "green" ? "already_green" : "not_reproduced";
  }
  return "holds";
}

/** A check has regressed if it is green, then worse with the fix, and both happen again. */
async function findRegression(
  checks: readonly Witness[],
  witness: Witness,
  staged: StagedFix,
  replayer: Replayer,
): Promise<Regressions> {
  const { machine } = replayer.settings;
  const sharesFolders = (check: Witness): boolean =>
    findObstacle(check, machine) === null && `${findRoots(check, machine)}` === `${findRoots(witness, machine)}`;
  const own = checks.filter(({ project }) => project === witness.project);
  let held = 0;
  for (const [index, check] of own.entries()) {
    const first = sharesFolders(check) ? await compare(check, staged, replayer) : null;
    if (first?.harm === null) held++;
    if (!first?.harm) continue;
    const harm = (await compare(check, staged, replayer))?.harm;
    if (harm)
      return { held, unusable: index - held, broken: `\`${clipEnd(check.command, 80)}\` was green, and now ${harm}` };
  }
  return { held, unusable: own.length - held, broken: null };
}

/** Null if the check is not green without the fix. */
async function compare(check: Witness, staged: StagedFix, replayer: Replayer): Promise<{ harm: string | null } | null> {
  const before = await runCheck(check, staged.without, replayer);
  if (before.problem !== null) return null;
  const after = await runCheck(check, staged.with, replayer);
  if (after.isVoid) throw new CouldNotRun(`With the fix, \`${clipEnd(check.command, 80)}\` ${after.problem}.`);
  const lost = (before.tests?.passed ?? 0) - (after.tests?.passed ?? 0);
  return { harm: after.problem ?? (lost > 0 ? `passes ${count(lost, "test")} fewer` : null) };
}

async function runCheck(check: Witness, conditions: Conditions, replayer: Replayer): Promise<CheckOutcome> {
  const { watched, read } = inspect(check, [], replayer.settings.machine);
  const replay = await replayer.attempt(check, { form: "check", watched, conditions });
  if (replay.result === "could_not_run")
    return { tests: null, problem: `is stopped: ${replay.reason}`, isVoid: replay.cause === "interference" };
  return { tests: read(replay).tests, problem: replay.result === "green" ? null : `fails: ${describeFailure(replay)}` };
}
