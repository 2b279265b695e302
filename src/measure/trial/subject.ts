import { rmSync, writeFileSync } from "node:fs";
import { changesEnvironment, editsInstructions } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import { type Fix, isInScope, type StoredFix } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { relativeWithin } from "../../core/model/paths.js";
import { type DriverName, isSimulated, NO_DELIVERY } from "../../core/model/run.js";
import type { Treatment } from "../../core/model/trial.js";
import { editorFor } from "../../core/text-edit/editor.js";
import { readFailures, resolveCluster } from "../../diagnose/cluster/clusters.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { resolveWithin } from "../../fix/kinds/instruction-files.js";
import type { Arms, TrialSite } from "../../fix/kinds/kind.js";
import { type AnyKind, kindOf } from "../../fix/kinds/list.js";
import { withoutEdit } from "../../fix/kinds/note.js";
import { deriveFix } from "../../fix/propose/derive.js";
import type { Context } from "../../platform/context.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";
import { readSmallFile } from "../../platform/system/files.js";
import { clientOfDriver, instructionFileFor } from "../runs/driver.js";
import type { TrialSettings } from "./options.js";

/** What a trial is about. */
export interface TrialSubject {
  readonly cluster: string;
  /** Those in the fix's scope. */
  readonly members: Members;
  /** Also kept from both arms of an A/A run. If it was derived just now, it is not yet stored. */
  readonly fix: Fix | null;
  readonly treatment: Treatment;
  /** Why a simulation has no fix to try. */
  readonly whyNoFix: string | null;
}

type TaskSite = Pick<TrialSite, "machine" | "snapshot" | "project"> & { readonly driver: DriverName };

export function findSubject(context: Context, settings: TrialSettings): TrialSubject {
  const { store } = context;
  const named = settings.fix === undefined ? null : treatable(store.fixes.named(settings.fix));
  const cluster = findCluster(context, named, settings.cluster);
  const all = readFailures(store, cluster, EVERYTHING);
  const fix = named ?? findOrDeriveFix(context, all);
  const { treatment } = settings;

  if (fix instanceof FlywheelError) {
    if (treatment !== "nothing" && !isSimulated(settings.agent)) throw fix;
    return { cluster, members: all, fix: null, treatment: "nothing", whyNoFix: fix.message };
  }
  if (treatment === "placebo" && trialDeliveryOf(fix).placebo(fix) === null) {
    const message = `${fix.id} adds no text of its own to the instructions of the agent, so it has no placebo.`;
    throw new FlywheelError("bad_input", message, "Use --aa.");
  }
  const [first, ...others] = all.filter(({ project }) => isInScope(fix.scope, project));
  if (first) return { cluster, members: [first, ...others], fix, treatment, whyNoFix: null };
  throw new FlywheelError("not_found", `No failure is left in the scope of ${fix.id}.`, "Propose a fix again.");
}

function findCluster({ store }: Context, fix: Fix | null, reference: string | undefined): string {
  const answered = fix ? store.fixes.clustersOf(fix.id) : [];
  const cluster = reference === undefined ? answered[0] : resolveCluster(store, reference);
  if (cluster === undefined) throw new FlywheelError("bad_input", "Say what to try.", "Give a fix or a cluster.");
  if (!fix || answered.includes(cluster)) return cluster;
  throw new FlywheelError("bad_input", `${fix.id} is not a fix for ${cluster}.`, "Leave out the cluster.");
}

/** The cluster's newest fix that still stands, so that the same command goes on with the same trial. */
function findOrDeriveFix(context: Context, members: Members): Fix | FlywheelError {
  const { fixes } = context.store;
  const standing = fixes
    .list(members[0].failure.cluster)
    .filter((fix) => kindOf(fix).trial !== null && fix.state !== "rejected" && fix.state !== "superseded");
  const [newest] = standing.sort((a, b) => (fixes.madeAt(b.id) ?? 0) - (fixes.madeAt(a.id) ?? 0));
  const fix = newest ?? deriveFix(context, members, {});
  return fix instanceof FlywheelError ? fix : treatable(fix);
}

function treatable(fix: Fix | StoredFix): Fix {
  if ("subject" in fix && fix.subject.kind !== "cluster") {
    const [what, remedy] =
      fix.subject.kind === "lesson"
        ? ["a lesson", "Try it on another agent or suite with `flywheel learn --add TEXT`."]
        : ["about a rule", `Read it with \`flywheel show ${fix.id}\`.`];
    throw new FlywheelError("bad_input", `${fix.id} is ${what}, which has no recorded failures to try it on.`, remedy);
  }
  trialDeliveryOf(fix);
  return fix;
}

/** Throws for a kind of fix that no trial can give to an agent. */
function trialDeliveryOf(fix: Fix): NonNullable<AnyKind["trial"]> {
  const { trial, noun } = kindOf(fix);
  if (trial) return trial;
  const message = changesEnvironment(fix)
    ? `${fix.id} changes the environment, and not what the agent does, so a replay proves it.`
    : `${fix.id} is ${noun}, which a trial cannot give to an agent.`;
  throw new FlywheelError("bad_input", message, `Run \`flywheel measure ${fix.id}\`.`);
}

/** The two arms differ by the treatment alone. */
export function armsOf({ fix, treatment }: TrialSubject, { driver, ...site }: TaskSite): Arms {
  if (fix === null) return { control: NO_DELIVERY, treated: NO_DELIVERY };
  const { arms, placebo } = trialDeliveryOf(fix);
  const given = treatment === "placebo" ? placebo(fix) : fix;
  if (given === null) throw new Error(`${fix.id} has no placebo.`);
  const both = arms(given, { ...site, client: clientOfDriver(driver), instructionFile: instructionFileFor(driver) });
  return treatment === "nothing" ? { control: both.control, treated: both.control } : both;
}

/** Whether the fix, once applied, would be loaded by a session in this project. */
export function reachesProject(fix: Fix | null, project: string, machine: Machine): boolean {
  return fix === null || trialDeliveryOf(fix).reaches(fix, project, machine);
}

/** Removes the fix from a checkout of `project` that already holds it. */
export function removeFixFrom(checkout: string, fix: Fix | null, project: string): void {
  if (fix === null || !editsInstructions(fix)) return;
  const name = relativeWithin(project, fix.edit.path);
  const path = name && resolveWithin(checkout, name);
  const content = path && readSmallFile(path);
  if (!path || !content) return;
  if (editorFor(fix.edit).action === "create") rmSync(path);
  else writeFileSync(path, withoutEdit(content, fix.edit));
}
