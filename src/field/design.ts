import { HOOKED_AGENTS, hookedAgentNamed } from "../agents/registry.js";
import { fixesBeside, saysTheSame } from "../apply/field-trials.js";
import { agentsInUse, hookStatus } from "../apply/hook.js";
import { planFix } from "../apply/plan.js";
import { regroup } from "../cluster/regroup.js";
import { distinct } from "../model/collections.js";
import { FlywheelError } from "../model/errors.js";
import type { FieldDesign } from "../model/field.js";
import type { StoredFix } from "../model/fix.js";
import { listed } from "../model/text.js";
import { alphaOfAttempt } from "../stats/sessions.js";
import type { Store } from "../store/store.js";
import type { Workspace } from "../store/workspace.js";
import { readSmallText, resolveLinks } from "../system/files.js";
import { forecastFor } from "./forecast.js";

export interface FieldOptions {
  /** The weeks to the deadline. By default three times the forecast, from 4 to 26. */
  readonly weeks?: number | undefined;
  /** How many fixes for other failures are tested with it, itself included. They share the error rate. */
  readonly fixesTested?: number | undefined;
}

/** What starting a trial would do. */
export interface FieldPlan extends FieldDesign {
  readonly fix: StoredFix;
  readonly weeks: number;
  /** Why it needs a person's approval. Empty if it does not. */
  readonly approvals: readonly string[];
  /** The clients whose sessions are not enrolled until `hook install` is run. */
  readonly unhooked: readonly string[];
}

const WEEKS = { leastByDefault: 4, mostByDefault: 26, most: 104 };

export function planFieldTrial(workspace: Workspace, fix: StoredFix, options: FieldOptions): FieldPlan {
  const { store } = workspace;
  checkOptions(options);
  regroup(store);
  const agents = agentsReachedBy(fix);
  const applied = fixesBeside(store, fix).filter((each) => each.state === "applied" && saysTheSame(each, fix));
  const approvals = approvalsFor(workspace, fix, applied);
  checkNoOtherCopy(workspace, fix, agents, applied);

  const alpha = alphaOfAttempt(attemptsOn(store, fix) + 1) / (options.fixesTested ?? 1);
  const until = Math.min(...applied.map(({ changedAt }) => Date.parse(changedAt)));
  const scaled = forecastFor(workspace, { fix, agents, alpha, until });
  const likely = Math.ceil(3 * (scaled.forecast.ifItWorks?.weeks ?? WEEKS.mostByDefault));
  return {
    fix,
    weeks: options.weeks ?? Math.min(Math.max(likely, WEEKS.leastByDefault), WEEKS.mostByDefault),
    ...{ agents, alpha, ...scaled, approvals },
    takenOut: applied.map(({ id }) => id),
    unhooked: unhookedAmong(workspace, agents),
  };
}

/** Of the clients in use. A guard is for every client, and few people have them all. */
export function unhookedAmong(workspace: Workspace, agents: readonly string[]): string[] {
  const inUse = agentsInUse(workspace.machine).filter(({ name }) => agents.includes(name));
  return inUse.filter((agent) => !hookStatus(workspace, agent).enrolling).map(({ name }) => name);
}

function checkOptions({ weeks = 1, fixesTested = 1 }: FieldOptions): void {
  if (weeks > 0 && weeks <= WEEKS.most && Number.isInteger(fixesTested) && fixesTested >= 1) return;
  const remedy = `Give weeks above 0 and up to ${WEEKS.most}, and the fixes tested as a whole number from 1.`;
  throw new FlywheelError("bad_input", "An option of the field trial is out of range.", remedy);
}

function agentsReachedBy(fix: StoredFix): string[] {
  const hooked = HOOKED_AGENTS.map(({ name }) => name);
  if (fix.kind === "guard") return hooked;
  if (fix.kind !== "note") {
    const message = `${fix.id} changes files that every session shares, so it cannot be given to half of them.`;
    throw new FlywheelError(
      "bad_input",
      message,
      "A field trial takes a note or a guard. Try `flywheel measure` or `flywheel trial-run`.",
    );
  }
  const reached = fix.agents.filter((name) => hooked.includes(name));
  if (reached.length > 0) return reached;
  const remedy = `Field trials work in ${listed(HOOKED_AGENTS.map(({ displayName }) => displayName))}.`;
  throw new FlywheelError("bad_input", `${fix.id} is for ${listed(fix.agents)}, where Flywheel has no hook.`, remedy);
}

/** Half of the sessions get the fix, so it has to pass the gate. One that is in force already has. */
function approvalsFor(workspace: Workspace, fix: StoredFix, applied: readonly StoredFix[]): string[] {
  if (applied.length > 0) {
    const where = distinct(applied.map((each) => (each.kind === "note" ? each.edit.path : "the guards in force")));
    return [
      `Controls must not get it, so it is taken out of ${listed(where)}. It is put back at the end, unless it did harm or had no effect.`,
    ];
  }
  const { ruling, objections } = planFix(workspace, fix).plan.gate;
  const messages = objections.map(({ message }) => message);
  if (ruling !== "block") return messages;
  throw new FlywheelError("blocked", `The gate blocks ${fix.id}. ${messages.join(" ")}`, "No trial was started.");
}

/** We take out only what we put in. The same words, copied by hand, would still reach the controls. */
function checkNoOtherCopy(
  { machine }: Workspace,
  fix: StoredFix,
  agents: readonly string[],
  applied: readonly StoredFix[],
): void {
  if (fix.kind !== "note") return;
  const loaded = agents.flatMap((name) =>
    [fix.scope, { kind: "machine" } as const].map((scope) => hookedAgentNamed(name).instructionFile(scope, machine)),
  );
  for (const path of distinct([fix.edit.path, ...loaded].map((each) => resolveLinks(each)))) {
    const copies = (readSmallText(path) ?? "").replaceAll("\r\n", "\n").split(fix.advice).length - 1;
    const ours = applied.filter((each) => each.kind === "note" && resolveLinks(each.edit.path) === path).length;
    if (copies <= ours) continue;
    const message = `${path} has a copy of this note that Flywheel did not put there, so the controls would see it.`;
    throw new FlywheelError("conflict", message, "Take it out for the length of the trial, and run this again.");
  }
}

/** A trial that ended before it counted a session has spent none of the error rate. */
function attemptsOn(store: Store, { cluster }: StoredFix): number {
  const fixes = new Set(store.fixes.list(cluster).map(({ id }) => id));
  const hasCounted = (trial: string): boolean => store.field.enrolments(trial).some(({ state }) => state === "counted");
  return store.field.list().filter(({ id, fix, ending }) => fixes.has(fix) && (ending === null || hasCounted(id)))
    .length;
}
