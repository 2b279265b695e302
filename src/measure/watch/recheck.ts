import type { ReplayRun } from "../../core/model/evidence.js";
import { type Fix, isInScope, type StoredFix } from "../../core/model/fix.js";
import { clusterIdOf, isJobReport } from "../../core/model/signature.js";
import { count } from "../../core/model/text.js";
import { revertReplacement } from "../../core/text-edit/site.js";
import { underCurrentRules } from "../../diagnose/cluster/current-fix.js";
import { contentBefore, type Write } from "../../fix/apply/journalled-write.js";
import type { Context } from "../../platform/context.js";
import { readSmallFile } from "../../platform/system/files.js";
import { type Conditions, obstacleTo, type Replay, replay } from "../proofs/replay.js";
import { type RunLimits, rigFor } from "../proofs/replay-context.js";
import { keepRecheck } from "./last-recheck.js";
import { requireApplied } from "./list.js";
import type { Recheck } from "./record.js";

const MAX_TRIED = 3;

export interface Rechecked extends Recheck {
  readonly fix: string;
  readonly runs: readonly ReplayRun[];
}

type Finding = Omit<Rechecked, "at" | "fix">;

/** Runs the fix's witnesses in the sandbox, as they were recorded and without the fix, to see if it is still needed. */
export async function recheckFix(context: Context, fix: StoredFix, limits: RunLimits): Promise<Rechecked> {
  requireApplied(fix);
  const { runs, ...finding } = await rerun(context, underCurrentRules(context.store, fix), limits);
  const recheck = { at: new Date(context.now()).toISOString(), ...finding };
  if (finding.result !== "could_not_run" && finding.result !== "not_replayable")
    keepRecheck(context.store.home, fix.id, recheck);
  return { fix: fix.id, ...recheck, runs };
}

async function rerun(context: Context, fix: Fix, limits: RunLimits): Promise<Finding> {
  const rig = rigFor(context, limits);
  const witnesses = fix.criterion.witnesses.filter(({ project }) => isInScope(fix.scope, project));
  if (!witnesses[0]) return ranNothing("not_replayable", "It has no recorded command that can be run again.");
  const conditions = conditionsWithout(context, fix);
  if (typeof conditions === "string") return ranNothing("not_replayable", conditions);
  const runnable = witnesses.filter((witness) => obstacleTo(witness, rig.machine) === null).slice(0, MAX_TRIED);
  if (runnable.length === 0) return ranNothing("could_not_run", obstacleTo(witnesses[0], rig.machine) as string);
  const settings = await rig.open();
  if ("missing" in settings) return ranNothing("could_not_run", `${settings.missing} Nothing was run.`);

  const replays: Replay[] = [];
  const found = (result: Finding["result"], detail: string): Finding => ({
    result,
    detail,
    runs: replays.map(({ run }) => run),
  });
  for (const witness of runnable) {
    const outcome = await replay(
      witness,
      { form: fix.kind === "environment" ? "without" : "failed", conditions },
      settings,
    );
    if ("couldNotRun" in outcome) return found("could_not_run", `The witness could not run: ${outcome.couldNotRun}.`);
    replays.push(outcome);
    if (outcome.failure?.cluster === clusterIdOf(fix.criterion.signature))
      return found("red", "Without the fix, the recorded command still fails in the same way.");
  }
  const works = ({ isGreen, failure }: Replay): boolean =>
    isGreen || (failure !== null && isJobReport(failure.diagnosis.class) && !isJobReport(fix.criterion.class));
  return replays.every(works)
    ? found("green", `Without the fix, the recorded command now works (${count(replays.length, "form")} tried).`)
    : found("other", "The recorded command now fails in another way, which says nothing about the fix.");
}

/** The project as it would be without the fix, or why that cannot be staged. Advice changes nothing for a shell. */
function conditionsWithout({ store }: Context, fix: Fix): Conditions | string {
  if (fix.kind !== "environment") return {};
  if (fix.edit === null) return "What a set-up command did cannot be taken away, so nothing was run.";
  const write: Write | null = store.journal.lastFor(fix.id);
  const content = write && readSmallFile(write.path);
  const bytes =
    content && (contentBefore(write, content) ?? (write.site && revertReplacement(content, fix.edit, write.site)));
  if (write && bytes) return { writable: true, files: [{ path: write.path, bytes }] };
  return "The fix created its file, or its lines have been edited since, so the project cannot be shown without it.";
}

function ranNothing(result: Finding["result"], detail: string): Finding {
  return { result, detail, runs: [] };
}
