import { regroup } from "../diagnose/cluster/regroup.js";
import { type HarvestOptions, harvest } from "../diagnose/harvest/harvest.js";
import type { HarvestReport } from "../diagnose/harvest/report.js";
import { advanceFieldTrials } from "../measure/field/advance.js";
import type { Context } from "../platform/context.js";

/** Brings the store up to date: reads what is new, counts it in the field trials, and takes a backup if one is due. */
export async function refresh(context: Context, options: HarvestOptions = {}): Promise<HarvestReport> {
  const report = await harvest(context.store, context.machine, options);
  await afterHarvest(context);
  return report;
}

/** The second half of a refresh. A tick reports the halves apart, and runs this one even after a failed harvest. */
export async function afterHarvest(context: Context): Promise<void> {
  regroup(context.store);
  await advanceFieldTrials(context);
  context.store.copies.update();
}
