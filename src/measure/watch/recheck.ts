import { changesEnvironment } from "../../core/model/change.js";
import type { ReplayRun } from "../../core/model/evidence.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import { isJobReport } from "../../core/model/signature.js";
import { count } from "../../core/model/text.js";
import { revertReplacement } from "../../core/text-edit/replacement.js";
import { underCurrentRules } from "../../diagnose/cluster/current-fix.js";
import { contentBefore, type Write } from "../../fix/apply/journalled-write.js";
import type { Context } from "../../platform/context.js";
import { readSmallFile } from "../../platform/system/files.js";
import type { Conditions, Replay } from "../proofs/replay.js";
import { type Conclusion, type RunLimits, rerunWitnesses, witnessesInScope } from "../proofs/witnesses.js";
import { requireApplied, saveRecheck } from "./list.js";
import type { Recheck } from "./record.js";

export interface Rechecked extends Recheck {
  readonly fix: string;
  readonly runs: readonly ReplayRun[];
}

/** Runs the fix's witnesses in the sandbox, as they were recorded and without the fix, to see if it is still needed. */
export async function recheckFix(context: Context, fix: StoredFix, limits: RunLimits): Promise<Rechecked> {
  requireApplied(fix);
  const { verdict: result, detail, runs } = await rerun(context, underCurrentRules(context.store, fix), limits);
  const recheck = { at: new Date(context.now()).toISOString(), result, detail };
  if (result !== "could_not_run" && result !== "not_replayable") saveRecheck(context.store.home, fix.id, recheck);
  return { fix: fix.id, ...recheck, runs };
}

async function rerun(
  context: Context,
  fix: Fix,
  limits: RunLimits,
): Promise<Conclusion<Recheck["result"]> & Pick<Rechecked, "runs">> {
  const conditions = conditionsWithout(context, fix);
  if (typeof conditions === "string") return { verdict: "not_replayable", detail: conditions, runs: [] };
  const form = changesEnvironment(fix) ? "without" : "failed";
  const works = ({ result, failure }: Replay): boolean =>
    result === "green" ||
    (failure !== null && isJobReport(failure.diagnosis.class) && !isJobReport(fix.criterion.class));
  const request = { witnesses: witnessesInScope(fix), signature: fix.criterion.signature, limits };
  return rerunWitnesses(context, request, async (witnesses, replayer): Promise<Conclusion<Replay["result"]>> => {
    const replays: Replay[] = [];
    for (const witness of witnesses) {
      replays.push(await replayer.run(witness, { form, conditions }));
      if (replays.at(-1)?.result === "red")
        return { verdict: "red", detail: "Without the fix, the recorded command still fails in the same way." };
    }
    const tried = count(replays.length, "form");
    return replays.every(works)
      ? { verdict: "green", detail: `Without the fix, the recorded command now works (${tried} tried).` }
      : {
          verdict: "other",
          detail: "The recorded command now fails in another way, which says nothing about the fix.",
        };
  });
}

/** The project as it would be without the fix, or why that cannot be staged. Advice changes nothing for a shell. */
function conditionsWithout({ store }: Context, fix: Fix): Conditions | string {
  if (!changesEnvironment(fix)) return {};
  if (fix.edit === null) return "What a set-up command did cannot be taken away, so nothing was run.";
  const write: Write | null = store.journal.lastFor(fix.id);
  const content = write && readSmallFile(write.path);
  const bytes =
    content && (contentBefore(write, content) ?? (write.site && revertReplacement(content, fix.edit, write.site)));
  if (write && bytes) return { writable: true, files: [{ path: write.path, bytes }] };
  return "The fix created its file, or its lines have been edited since, so the project cannot be shown without it.";
}
