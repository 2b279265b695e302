import type { Cluster, Occurrence } from "../../core/model/cluster.js";
import { FlywheelError } from "../../core/model/errors.js";
import { latestProof } from "../../core/model/evidence.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import { listClusters, membersOf } from "../../diagnose/cluster/clusters.js";
import { hasGoneMissing } from "../../diagnose/cluster/presence.js";
import { covers, isInForce } from "../../diagnose/cluster/standing.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { sessionsIn } from "../../diagnose/cluster/workaround.js";
import { type Plan, planFix } from "../../fix/apply/plan.js";
import { rejectedTwin } from "../../fix/apply/rejected.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import { describeRejection, fixesFor, isWaiting } from "../../fix/draft/earlier.js";
import { givesSameAdvice } from "../../fix/kinds/same-fix.js";
import { deriveFix } from "../../fix/propose/propose.js";
import type { WriterConfig } from "../../fix/writers/writer.js";
import type { Context } from "../../platform/context.js";
import type { Selection } from "../../platform/store/selection.js";
import { type LoopStep, type Outcome, prove, type StepSettings, settle, withoutPlan } from "./step.js";
import { Asking } from "./writer-quota.js";

const MIN_SESSIONS = 2;

export interface ImproveSettings extends StepSettings {
  readonly engagement: WriterConfig | null;
  readonly max: number | undefined;
  readonly onCluster: ((cluster: Cluster) => void) | undefined;
}

/** Takes each recurring friction cluster, worst first, through propose → gate → measure → apply or queue → attest. */
export async function improve(context: Context, selection: Selection, settings: ImproveSettings): Promise<LoopStep[]> {
  const { store } = context;
  const { engagement, max = Number.POSITIVE_INFINITY } = settings;
  const asking = engagement && new Asking(context, engagement, settings, settings.max);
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
      const { answered, ...step }: Progress = await improveOne(context, open, settings, asking).catch(reported);
      steps.push({ cluster, ...step });
      const fix: Fix | undefined = step.plan?.fix ?? answered;
      open = fix && open.some((member) => covers(fix, member)) ? leftOpen(open, [fix]) : null;
    }
  }
  return steps;
}

/** Its fixes were made for all that recurs, which does not mean that they work. */
function withNothingToAdd({ state, gaps: [gap] }: Cluster): Outcome {
  if (state === "regressed")
    return withoutPlan("regressed", "It came back after its fix landed. `flywheel watch` shows how often.");
  return gap ? withoutPlan("out_of_reach", gap.reason) : { result: "already_fixed", reason: null, plan: null };
}

/** An approved set-up command still waits for its user, so no other fix is paid for meanwhile. */
function awaitingReplay(context: Context, fix: StoredFix): Outcome {
  const reason = `You approved it, and no replay has been green since. Run it and then \`flywheel apply ${fix.id}\`, or undo it.`;
  return { result: "queued", reason, plan: planFix(context, fix).plan };
}

/** `answered` is a rejected fix: its own scope is dealt with, and the others are still open. */
type Progress = Outcome & { readonly answered?: Fix };

/** A fix answers for its own scope and clients. Where the failure recurs beyond them, it wants another. */
function leftOpen(members: readonly Occurrence[], fixes: readonly Fix[]): Members | null {
  const open = members.filter((member) => !fixes.some((fix) => covers(fix, member)));
  return open[0] && sessionsIn(open) >= MIN_SESSIONS ? [open[0], ...open.slice(1)] : null;
}

/** One cluster's trouble, such as an unreadable file, is reported and does not hold up the others. */
function reported(error: unknown): Outcome {
  if (!(error instanceof FlywheelError)) throw error;
  if (error.code === "no_fix_known") return withoutPlan("no_fix_known", error.message);
  return withoutPlan("error", `${error.message.replace(/(?<![.!?])$/, ".")} ${error.remedy}`);
}

/** In order: a person's edit, what the transcripts hold, a written fix that is paid for, the writer, stock advice. */
async function improveOne(
  context: Context,
  members: Members,
  settings: StepSettings,
  asking: Asking | null,
): Promise<Progress> {
  const waiting = fixesFor(context.store, members).filter(
    (fix) => isWaiting(fix) && fix.kind === (settings.kind ?? fix.kind),
  );
  const edited = waiting.find(({ source }) => source === "person");
  if (edited) return resume(context, edited, settings);

  const derived = deriveFix(context, members, settings);
  const twin = derived instanceof FlywheelError ? undefined : turnedDown(context, derived, members, settings);
  const free = derived instanceof FlywheelError || twin ? null : derived;
  if (free?.source === "recoveries") return bestOf(context, free, members, settings);

  const written = waiting.find(
    ({ source }) => source === "model" || (source === "placeholder" && asking?.isPlaceholder),
  );
  if (written) return resume(context, written, settings);
  // Stock advice will do for a tool's own error. A command that fails may have a cause that can be removed.
  const asked = asking && free?.criterion.witnesses.length !== 0 ? await asking.about(members).catch(reported) : null;
  if (asked && (!free || !["no_fix_known", "not_asked"].includes(asked.result))) return asked;
  if (free) return bestOf(context, free, members, settings);
  if (!twin) throw derived;
  return { ...withoutPlan("rejected", describeRejection(twin)), answered: twin };
}

/** Where the loop chooses the kind, advice that was rejected as a guard is not offered again as a note. */
function turnedDown({ store }: Context, fix: Fix, members: Members, { kind }: StepSettings): StoredFix | undefined {
  const overlaps = (other: Fix): boolean => members.some((member) => covers(fix, member) && covers(other, member));
  const asOtherKind = (other: StoredFix): boolean =>
    other.state === "rejected" && givesSameAdvice(other, fix) && overlaps(other);
  return rejectedTwin(store, fix) ?? (kind ? undefined : fixesFor(store, members).find(asOtherKind));
}

async function resume(context: Context, fix: StoredFix, settings: StepSettings): Promise<Outcome> {
  return settle(context, await provenOnce(context, fix, settings), settings);
}

/** A fix that has a verdict keeps it until it is to land: a replay can take minutes, and `measure` repeats one. */
async function provenOnce(context: Context, fix: StoredFix, settings: StepSettings): Promise<Plan> {
  const willLand = settings.land && fix.kind !== "environment";
  const isMeasured = fix.verdict !== null && fix.verdict !== "could_not_run" && !willLand;
  return isMeasured ? planFix(context, fix).plan : prove(context, fix, settings);
}

/**
 * A note is preferred, because it prevents the mistake where a guard only cuts it short. A guard takes its place when
 * the note cannot be put to the test here and the guard can. It never does when the test spoke against the advice.
 */
async function bestOf(context: Context, derived: Fix, members: Members, settings: StepSettings): Promise<Outcome> {
  const { store, now } = context;
  const plan = await provenOnce(context, store.fixes.add(derived, now()), settings);
  const obstacle = whyUntested(plan);
  if (obstacle !== null && !settings.kind && !settings.target) {
    const rule = deriveFix(context, members, { kind: "guard" });
    const isOffered = !(rule instanceof FlywheelError) && !rejectedTwin(store, rule);
    const guard = isOffered ? await provenOnce(context, store.fixes.add(rule, now()), settings) : null;
    if (guard && latestProof(guard.evidence)?.verdict === "confirmed")
      return settle(context, guard, settings, `A note could not be tested. ${obstacle}`);
  }
  return settle(context, plan, settings);
}

function whyUntested({ evidence, gate }: Plan): string | null {
  const latest = latestProof(evidence);
  if (latest?.verdict === "could_not_run" || latest?.verdict === "not_replayable") return latest.detail;
  return gate.objections.find(({ code }) => code === "project_absent")?.message ?? null;
}
