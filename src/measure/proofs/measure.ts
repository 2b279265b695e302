import { changesEnvironment, isGuard } from "../../core/model/change.js";
import type { Witness } from "../../core/model/criterion.js";
import { FlywheelError } from "../../core/model/errors.js";
import {
  type Evidence,
  isRedToGreen,
  type Measurement,
  speaksAgainst,
  type TrialResult,
} from "../../core/model/evidence.js";
import type { Fix } from "../../core/model/fix.js";
import { contentId } from "../../core/model/hash.js";
import { REDACTED } from "../../core/redact/mark.js";
import { underCurrentRules } from "../../diagnose/cluster/current-fix.js";
import { backtest } from "../../fix/apply/backtest.js";
import type { Context } from "../../platform/context.js";
import { measureAdvice } from "./advice.js";
import { measureEnvironment, replayProof } from "./environment.js";
import { runInspected } from "./inspection.js";
import { describeFailure, type Replay, type Replayer } from "./replay.js";
import { flawInRun } from "./tampering/cure.js";
import type { Conclusion, RunLimits } from "./witnesses.js";

const RUNS_AFTER_SETUP = 3;
const AS_IT_IS = { writable: true };

export interface MeasureOptions extends RunLimits {
  /** A person's approval for the fix's set-up command to use the network. The witness never gets it. */
  readonly allowNetwork?: boolean;
}

/** Runs the proof that fits the fix, and stores the evidence whatever it says. */
export async function measureFix(context: Context, fix: Fix, options: MeasureOptions = {}): Promise<Evidence> {
  const current = underCurrentRules(context.store, fix);
  return recordEvidence(context, current, await prove(context, current, options));
}

async function prove(context: Context, fix: Fix, options: MeasureOptions): Promise<Measurement> {
  if (isGuard(fix)) return backtest(context.store, fix);
  const measurement = await (changesEnvironment(fix)
    ? measureEnvironment(context, fix, options)
    : measureAdvice(context, fix, options));
  if (!mayLackSecret(measurement)) return measurement;
  const detail = `The command had to be run without its secret. ${measurement.detail}`;
  return { ...measurement, verdict: "could_not_run", detail };
}

function mayLackSecret({ verdict, runs }: Measurement): boolean {
  return speaksAgainst(verdict) && runs.some(({ command }) => command.includes(REDACTED));
}

export function recordEvidence({ store, now }: Context, fix: Fix, measurement: Measurement): Evidence {
  const content = { fix: fix.id, measuredAt: new Date(now()).toISOString(), ...measurement };
  const evidence = { id: contentId("ev", content), ...content };
  store.fixes.addEvidence(evidence);
  return evidence;
}

/** Stores the result of a trial or a learning run once, however often the command is repeated. A correction is new. */
export function recordTrialResult(context: Context, fix: Fix, result: TrialResult): Evidence {
  const known = context.store.fixes.evidence(fix.id).findLast((stored) => coversSamePairs(stored, result));
  return known && !result.figures.corrects ? known : recordEvidence(context, fix, result);
}

function coversSamePairs(stored: Evidence, { experiment, figures }: TrialResult): boolean {
  if (stored.method !== "trial" || stored.figures.pairs !== figures.pairs) return false;
  // The first release kept the id only as a word of the detail. The ledger signs that record, so it cannot be upgraded.
  const named = stored.experiment === undefined ? stored.detail.split(/\W+/) : [stored.experiment];
  return named.some((id) => id === experiment);
}

/**
 * Replays the witness on the project as it now is, once the user has run a set-up command. With no run without the fix
 * this proves nothing by itself: green is `confirmed` only for a fix that `measure` had confirmed, and otherwise
 * `already_green`.
 */
export async function replayAfterSetup(context: Context, stored: Fix, limits: RunLimits = {}): Promise<Evidence> {
  const fix = underCurrentRules(context.store, stored);
  if (!changesEnvironment(fix))
    throw new FlywheelError(
      "bad_input",
      `${fix.id} is a ${fix.kind}, and has no set-up command.`,
      "Use `flywheel measure`.",
    );
  const proofs = context.store.fixes.evidence(fix.id).filter(isRedToGreen);
  const wasProven = proofs.at(-1)?.verdict === "confirmed";
  const measurement = await replayProof(context, fix, limits, async ([witness], replayer) => {
    const problem = await findProblem(fix, witness, replayer);
    if (problem !== null) return problem;
    return wasProven
      ? {
          verdict: "confirmed",
          detail: `The witness now passes on your project, ${RUNS_AFTER_SETUP} times in a row, as it did in the sandbox.`,
        }
      : {
          verdict: "already_green",
          detail: "The witness now passes on your project. No replay has shown that this fix is the cure.",
        };
  });
  return recordEvidence(context, fix, measurement);
}

async function findProblem({ criterion }: Fix, witness: Witness, replayer: Replayer): Promise<Conclusion | null> {
  const replays: Replay[] = [];
  for (let run = 0; run < RUNS_AFTER_SETUP; run++)
    replays.push(await replayer.run(witness, { form: "with", conditions: AS_IT_IS }));
  const [red, ...more] = replays.filter(({ result }) => result !== "green");
  if (red && more.length + 1 < RUNS_AFTER_SETUP)
    return {
      verdict: "flaky",
      detail: `The witness failed in ${more.length + 1} of ${RUNS_AFTER_SETUP} runs on your project.`,
    };
  if (red) return { verdict: "not_fixed", detail: `The witness still fails on your project: ${describeFailure(red)}` };

  const expected = criterion.postConditions?.[witness.call];
  const flaw =
    expected && flawInRun(await runInspected({ criterion, witness, expected, replayer }, "with", AS_IT_IS), expected);
  return flaw
    ? { verdict: "not_fixed", detail: `The witness is green on your project, but is not cured: ${flaw}.` }
    : null;
}
