import { applyFix, holdBack } from "../apply/apply.js";
import { type Plan, planFix } from "../apply/plan.js";
import { listClusters, membersOf } from "../cluster/clusters.js";
import { covers, type Members } from "../cluster/summarise.js";
import { measureFix } from "../measure/measure.js";
import type { Cluster } from "../model/cluster.js";
import { FlywheelError } from "../model/errors.js";
import type { FixKind } from "../model/fix.js";
import { proposeFix } from "../propose/propose.js";
import type { Selection } from "../store/selection.js";
import type { Workspace } from "../store/workspace.js";

export interface ImproveSettings {
  /** Land what the gate allows. Everything else is queued. */
  readonly land: boolean;
  /** False in a dry run, which executes no recorded command. */
  readonly replay: boolean;
  readonly kind: FixKind | undefined;
  readonly target: string | undefined;
  readonly max: number;
  readonly timeoutMs: number | undefined;
  readonly onCluster: ((cluster: Cluster) => void) | undefined;
}

/** What the loop did about one cluster. */
export interface LoopStep {
  readonly cluster: Cluster;
  readonly result: "applied" | "queued" | "blocked" | "no_fix_known" | "already_fixed" | "error";
  /** Why there is no plan, or why the plan is for a guard and not a note. */
  readonly reason: string | null;
  /** The fix, its diff, its evidence and the gate's decision. */
  readonly plan: Plan | null;
}

/** Takes each recurring friction cluster, worst first, through propose → gate → measure → apply or queue → attest. */
export async function improve(
  workspace: Workspace,
  selection: Selection,
  settings: ImproveSettings,
): Promise<LoopStep[]> {
  const recurring = listClusters(workspace.store, selection).filter(
    ({ nature, sessions }) => nature === "friction" && sessions > 1,
  );
  const steps: LoopStep[] = [];
  for (const cluster of recurring) {
    if (steps.filter(({ plan }) => plan).length >= settings.max) break;
    settings.onCluster?.(cluster);
    try {
      steps.push({
        cluster,
        ...(await improveOne(workspace, membersOf(workspace.store, cluster.id, selection), settings)),
      });
    } catch (error) {
      // One cluster's trouble, such as an unreadable file, is reported and does not hold up the others.
      if (!(error instanceof FlywheelError)) throw error;
      steps.push({
        cluster,
        result: error.code === "no_fix_known" ? "no_fix_known" : "error",
        reason: error.message,
        plan: null,
      });
    }
  }
  return steps;
}

async function improveOne(
  workspace: Workspace,
  all: Members,
  settings: ImproveSettings,
): Promise<Omit<LoopStep, "cluster">> {
  const { store } = workspace;
  const landed = store.fixes
    .list(all[0].failure.cluster)
    .filter(({ state, kind }) => state === "applied" && kind === (settings.kind ?? kind));
  // A fix answers for one project and one client. The same failure elsewhere still wants its own.
  const [first, ...rest] = all.filter((member) => !landed.some((fix) => covers(fix, member)));
  if (!first)
    return { result: "already_fixed", reason: `${landed.map(({ id }) => id).join(", ")} has landed.`, plan: null };

  const { plan, reason } = await bestPlan(workspace, [first, ...rest], settings);
  const lands = settings.land && plan.gate.ruling === "allow";
  if (lands) applyFix(workspace, plan.fix, false);
  else holdBack(workspace, plan);
  const result = lands ? "applied" : plan.gate.ruling === "block" ? "blocked" : "queued";
  return { result, reason, plan: { ...plan, fix: store.fixes.find(plan.fix.id) ?? plan.fix } };
}

/**
 * A note is preferred, because it prevents the mistake where a guard only cuts it short. A guard takes its place when
 * the note cannot be put to the test here and the guard can. It never does when the test spoke against the advice.
 */
async function bestPlan(
  workspace: Workspace,
  members: Members,
  settings: ImproveSettings,
): Promise<{ plan: Plan; reason: string | null }> {
  const plan = await proposeAndProve(workspace, members, settings.kind ?? "note", settings);
  const obstacle = whyUntested(plan);
  if (obstacle !== null && plan.fix.correction !== null && !settings.kind && !settings.target) {
    const guard = await proposeAndProve(workspace, members, "guard", settings);
    if (guard.evidence.at(-1)?.verdict === "confirmed")
      return { plan: guard, reason: `A note could not be tested. ${obstacle}` };
  }
  return { plan, reason: null };
}

function whyUntested({ evidence, gate }: Plan): string | null {
  const latest = evidence.at(-1);
  if (latest?.verdict === "could_not_run" || latest?.verdict === "not_replayable") return latest.detail;
  return gate.objections.find(({ code }) => code === "project_absent")?.message ?? null;
}

async function proposeAndProve(
  workspace: Workspace,
  members: Members,
  kind: FixKind,
  settings: ImproveSettings,
): Promise<Plan> {
  const { store, machine, now } = workspace;
  const fix = store.fixes.add(proposeFix(members, { kind, target: settings.target }, machine), now());
  const { plan } = planFix(workspace, fix);
  if (kind === "note" && (plan.gate.ruling === "block" || !settings.replay)) return plan;
  await measureFix(workspace, fix, settings.timeoutMs);
  return planFix(workspace, fix).plan;
}
