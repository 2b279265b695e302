import { type Evidence, type Measurement, speaksAgainst, type TrialResult } from "../../core/model/evidence.js";
import type { Fix } from "../../core/model/fix.js";
import { contentId } from "../../core/model/hash.js";
import { REDACTED } from "../../core/redact/mark.js";
import { underCurrentRules } from "../../diagnose/cluster/current-fix.js";
import { backtest } from "../../fix/apply/backtest.js";
import { isProvenBy } from "../../fix/kinds/list.js";
import type { Context } from "../../platform/context.js";
import { measureAdvice } from "./advice.js";
import { measureEnvironment } from "./environment.js";
import type { RunLimits } from "./witnesses.js";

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
  if (isProvenBy(fix, "backtest")) return backtest(context.store, fix);
  const measurement = await (isProvenBy(fix, "replay")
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
