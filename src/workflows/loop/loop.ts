import type { Cluster, Filter } from "../../core/model/cluster.js";
import { sum } from "../../core/model/collections.js";
import type { FixKind } from "../../core/model/fix.js";
import { selectionOf } from "../../diagnose/cluster/filter.js";
import type { HarvestOptions } from "../../diagnose/harvest/harvest.js";
import type { HarvestReport } from "../../diagnose/harvest/report.js";
import { type HookFault, hookFaults } from "../../fix/apply/hook.js";
import { kindNamed } from "../../fix/kinds/list.js";
import { chooseWriter } from "../../fix/writers/choose.js";
import type { WriterOptions } from "../../fix/writers/writer.js";
import type { Context } from "../../platform/context.js";
import { copyStoreFiles } from "../../platform/store/recovery/file-copy.js";
import { Store } from "../../platform/store/store.js";
import { withScratchFolder } from "../../platform/system/scratch.js";
import { refresh } from "../refresh.js";
import { improve } from "./improve.js";
import type { LoopStep } from "./step.js";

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
  const fix = fixingStep(context, options);
  const harvested = await refresh(context, options);
  return { dryRun: options.dryRun ?? false, harvest: harvested, ...(await fix()), hookFaults: hookFaults(context) };
}

/** The part of the loop that follows the harvest. Bad options are thrown at once. */
export function fixingStep(
  context: Context,
  options: LoopOptions,
): () => Promise<Pick<LoopReport, "sessions" | "steps">> {
  const { store, machine } = context;
  const { mode = "auto", apply = false, dryRun = false, kind, target, max, timeoutMs, onCluster } = options;
  if (kind !== undefined) kindNamed(kind);
  const writer = chooseWriter(options, store.home, machine);
  const land = mode === "auto" && apply && !dryRun;
  const settings = { land, dryRun, kind, target, max, timeoutMs, onCluster, writer };
  return async () => {
    const selection = selectionOf(context, options);
    const sessions = sum(store.calls.tally(selection), (tally) => tally.sessions);
    const steps = await improve(context, selection, settings);
    store.activity.noteRun("loop", context.now());
    return { sessions, steps };
  };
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
