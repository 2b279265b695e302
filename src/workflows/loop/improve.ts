import type { Cluster, Occurrence } from "../../core/model/cluster.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import { listClusters, membersOf } from "../../diagnose/cluster/clusters.js";
import { covers, isInForce } from "../../diagnose/cluster/standing.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { sessionsIn } from "../../diagnose/cluster/workaround.js";
import { planFix } from "../../fix/apply/plan.js";
import { hasGoneMissing } from "../../fix/apply/presence.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import type { WriterConfig } from "../../fix/writers/writer.js";
import type { Context } from "../../platform/context.js";
import type { Selection } from "../../platform/store/selection.js";
import { findFix } from "./find-fix.js";
import type { LoopStep, StepResult, StepSettings } from "./step.js";
import { WriterQuota } from "./writer-quota.js";

const MIN_SESSIONS = 2;

export interface ImproveSettings extends StepSettings {
  readonly writer: WriterConfig | null;
  readonly max: number | undefined;
  readonly onCluster: ((cluster: Cluster) => void) | undefined;
}

/**
 * Finds a fix for each recurring friction cluster, worst first. A cluster may need several: if a note for one project
 * leaves the failures of another open, the search is repeated for those.
 */
export async function improve(context: Context, selection: Selection, settings: ImproveSettings): Promise<LoopStep[]> {
  const { store } = context;
  const { writer, max = Number.POSITIVE_INFINITY } = settings;
  const quota = writer && new WriterQuota(context, writer, settings, settings.max);
  const steps: LoopStep[] = [];
  const reach = new CurrentReach(context);
  for (const cluster of listClusters(store, selection, reach)) {
    if (cluster.nature !== "friction" || cluster.state === "ignored" || cluster.sessions < MIN_SESSIONS) continue;
    const landed = store.fixes
      .list(cluster.id)
      .filter(({ state, kind }) => state === "applied" && kind === (settings.kind ?? kind));
    // A client may load a note that was written for another, through an import or a link.
    const unreached = membersOf(store, cluster.id, selection).filter((member) =>
      landed.every((fix) => reach.obstacle(fix, member) !== null),
    );
    let open = leftOpen(unreached, landed);
    const missing = landed.filter((fix) => hasGoneMissing(fix, store.home));
    for (const fix of missing)
      steps.push({ cluster, result: "missing", reason: null, plan: planFix(context, fix).plan });
    const unfinished = landed.filter((fix) => !isInForce(fix));
    for (const fix of unfinished) steps.push({ cluster, ...awaitingReplay(context, fix) });
    if (!open && missing.length + unfinished.length === 0) steps.push({ cluster, ...withNothingToAdd(cluster) });

    while (open && steps.filter(({ plan }) => plan).length < max) {
      settings.onCluster?.(cluster);
      const { rejected, ...step }: StepResult = await findFix(context, open, settings, quota).catch(asStepResult);
      steps.push({ cluster, ...step });
      const fix: Fix | undefined = step.plan?.fix ?? rejected;
      open = fix && open.some((member) => covers(fix, member)) ? leftOpen(open, [fix]) : null;
    }
  }
  return steps;
}

/** For a cluster whose recurring failures all have an applied fix. That does not mean that the fixes work. */
function withNothingToAdd({ state, gaps: [gap] }: Cluster): StepResult {
  if (state === "regressed")
    return withoutPlan("regressed", "It came back after its fix landed. `flywheel watch` shows how often.");
  return gap ? withoutPlan("out_of_reach", gap.reason) : { result: "already_fixed", reason: null, plan: null };
}

/** An approved set-up command still waits for its user, so no other fix is paid for meanwhile. */
function awaitingReplay(context: Context, fix: StoredFix): StepResult {
  const reason = `You approved it, and no replay has been green since. Run it and then \`flywheel apply ${fix.id}\`, or undo it.`;
  return { result: "queued", reason, plan: planFix(context, fix).plan };
}

/** A fix answers for its own scope and clients. Where the failure recurs beyond them, it wants another. */
function leftOpen(members: readonly Occurrence[], fixes: readonly Fix[]): Members | null {
  const open = members.filter((member) => !fixes.some((fix) => covers(fix, member)));
  return open[0] && sessionsIn(open) >= MIN_SESSIONS ? [open[0], ...open.slice(1)] : null;
}

/** One cluster's trouble, such as an unreadable file, is reported and does not hold up the others. */
function asStepResult(error: unknown): StepResult {
  if (!(error instanceof FlywheelError)) throw error;
  if (error.code === "no_fix_known") return withoutPlan("no_fix_known", error.message);
  return withoutPlan("error", `${error.message.replace(/(?<![.!?])$/, ".")} ${error.remedy}`);
}

function withoutPlan(result: LoopStep["result"], reason: string): StepResult {
  return { result, reason, plan: null };
}
