import type { Cluster, Filter, Occurrence } from "../../core/model/cluster.js";
import { sum } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Fix, FixKind, StoredFix } from "../../core/model/fix.js";
import { listClusters, readFailures } from "../../diagnose/cluster/clusters.js";
import { resolveFilter } from "../../diagnose/cluster/filter.js";
import { covers, isInForce } from "../../diagnose/cluster/standing.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { sessionsIn } from "../../diagnose/cluster/workaround.js";
import type { HarvestOptions } from "../../diagnose/harvest/harvest.js";
import type { HarvestReport } from "../../diagnose/harvest/report.js";
import { type HookFault, hookFaults } from "../../fix/apply/hook.js";
import { planFix } from "../../fix/apply/plan.js";
import { hasGoneMissing } from "../../fix/apply/presence.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import { kindNamed } from "../../fix/kinds/list.js";
import { chooseWriter } from "../../fix/writers/choose.js";
import type { WriterConfig, WriterOptions } from "../../fix/writers/writer.js";
import type { Context } from "../../platform/context.js";
import { copyStoreFiles } from "../../platform/store/recovery/clone.js";
import { Store } from "../../platform/store/store.js";
import { withScratchFolder } from "../../platform/system/scratch.js";
import { refresh } from "../refresh.js";
import { findFix } from "./find-fix.js";
import type { LoopStep, StepResult } from "./step.js";
import { WriterQuota } from "./writer-quota.js";

const MIN_SESSIONS = 2;

export interface LoopOptions extends HarvestOptions, Filter, WriterOptions {
  /** `review` queues every fix. `auto`, the default, can land some: see `apply`. */
  readonly mode?: "auto" | "review";
  /** In `auto` mode, land each fix that the gate allows and the evidence confirms. */
  readonly apply?: boolean;
  /** Only say what would be proposed: write nothing, not even to the store, run no recorded command and call no model. */
  readonly dryRun?: boolean;
  /** Propose this kind only. By default a note, or a guard where a note cannot be tested. */
  readonly kind?: FixKind;
  /** The file for notes. */
  readonly target?: string;
  /** Stop after this many fixes. It is also the most briefs that a writer is sent, which is otherwise five. */
  readonly max?: number;
  /** For each replayed command. */
  readonly timeoutMs?: number;
  readonly onCluster?: (cluster: Cluster) => void;
}

export interface LoopReport {
  readonly dryRun: boolean;
  readonly harvest: HarvestReport;
  /** How many stored sessions match the filter. */
  readonly sessions: number;
  readonly steps: readonly LoopStep[];
  readonly hookFaults: readonly HookFault[];
}

export async function runLoop(context: Context, options: LoopOptions): Promise<LoopReport> {
  // A bad option is refused before the harvest, which can take a while.
  if (options.kind !== undefined) kindNamed(options.kind);
  const writer = chooseWriter(options, context.store.home, context.machine);
  const harvest = await refresh(context, options);
  const sessions = sum(context.store.calls.tally(resolveFilter(context, options)), (tally) => tally.sessions);
  const steps = await fixClusters(context, options, writer);
  return { dryRun: options.dryRun ?? false, harvest, sessions, steps, hookFaults: hookFaults(context) };
}

/** The same loop on a throwaway copy of the store. */
export function rehearseLoop(home: string, world: Omit<Context, "store">, options: LoopOptions): Promise<LoopReport> {
  return withScratchFolder(async (scratch) => {
    copyStoreFiles(home, scratch);
    const store = new Store(home, scratch);
    try {
      return await runLoop({ ...world, store }, { ...options, dryRun: true });
    } finally {
      store.close();
    }
  });
}

/**
 * Finds a fix for each recurring friction cluster, worst first. A cluster may need several: if a note for one project
 * leaves the failures of another open, the search is repeated for those.
 */
export async function fixClusters(
  context: Context,
  options: LoopOptions,
  writer: WriterConfig | null = chooseWriter(options, context.store.home, context.machine),
): Promise<LoopStep[]> {
  const { store } = context;
  const { mode = "auto", apply = false, dryRun = false, max = Number.POSITIVE_INFINITY } = options;
  const settings = { ...options, dryRun, land: mode === "auto" && apply && !dryRun };
  const quota = writer && new WriterQuota(context, writer, settings, options.max);
  const selection = resolveFilter(context, options);
  const steps: LoopStep[] = [];
  const reach = new CurrentReach(context);
  for (const cluster of listClusters(store, selection, reach)) {
    if (cluster.nature !== "friction" || cluster.state === "ignored" || cluster.sessions < MIN_SESSIONS) continue;
    const landed = store.fixes
      .list(cluster.id)
      .filter(({ state, kind }) => state === "applied" && kind === (settings.kind ?? kind));
    // A client may load a note that was written for another, through an import or a link.
    const unreached = readFailures(store, cluster.id, selection).filter((member) =>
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
  store.activity.noteRun("loop", context.now());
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

/** The failures outside the fixes' scopes and clients, if they still recur. They need another fix. */
function leftOpen(members: readonly Occurrence[], fixes: readonly Fix[]): Members | null {
  const open = members.filter((member) => !fixes.some((fix) => covers(fix, member)));
  return open[0] && sessionsIn(open) >= MIN_SESSIONS ? [open[0], ...open.slice(1)] : null;
}

/** An error in one cluster, such as an unreadable file, is reported and does not hold up the others. */
function asStepResult(error: unknown): StepResult {
  if (!(error instanceof FlywheelError)) throw error;
  if (error.code === "no_fix_known") return withoutPlan("no_fix_known", error.message);
  return withoutPlan("error", `${error.message.replace(/(?<![.!?])$/, ".")} ${error.remedy}`);
}

function withoutPlan(result: LoopStep["result"], reason: string): StepResult {
  return { result, reason, plan: null };
}
