import { existsSync } from "node:fs";
import { HOOKED_CLIENTS, localClientNamed } from "../../clients/registry.js";
import { editorOf, editsInstructions, type InstructionChange } from "../../core/model/change.js";
import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { FieldDesign } from "../../core/model/field.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { listed } from "../../core/model/text.js";
import { alphaOfAttempt } from "../../core/stats/sessions.js";
import { listSameFixes } from "../../fix/apply/field-trials.js";
import { clientsInUse, readHookStatus } from "../../fix/apply/hook.js";
import { planFix } from "../../fix/apply/plan.js";
import { readInstructionsAt } from "../../fix/instructions/list.js";
import { asWorded, kindOf } from "../../fix/kinds/list.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { readSmallText, resolveLinks } from "../../platform/system/files.js";
import { forecastTrial } from "./forecast.js";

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

export function planFieldTrial(context: Context, fix: StoredFix, options: FieldOptions): FieldPlan {
  const { store } = context;
  checkOptions(options);
  const agents = clientsReachedBy(fix);
  const applied = listAppliedTwins(store, fix);
  const reworded = applied.map(asWorded).find(({ original }) => original);
  if (reworded) {
    const message = `${reworded.id} has been reworded in its file, so a trial would test words that you no longer use.`;
    const remedy = "Remove the note by hand and undo it, then propose your words with --text, and try that fix.";
    throw new FlywheelError("conflict", message, remedy);
  }
  const approvals = listApprovals(context, fix, applied);
  if (editsInstructions(fix)) checkNoOtherCopy(context.machine, fix, agents, applied);

  const alpha = alphaOfAttempt(countAttempts(store, fix) + 1) / (options.fixesTested ?? 1);
  const until = Math.min(...applied.map(({ changedAt }) => Date.parse(changedAt)));
  const scaled = forecastTrial(context, { fix, agents, alpha, until });
  const likely = Math.ceil(3 * (scaled.forecast.ifItWorks?.weeks ?? WEEKS.mostByDefault));
  return {
    fix,
    weeks: options.weeks ?? Math.min(Math.max(likely, WEEKS.leastByDefault), WEEKS.mostByDefault),
    agents,
    alpha,
    ...scaled,
    approvals,
    takenOut: applied.map(({ id }) => id),
    unhooked: findUnhooked(context, agents),
  };
}

/** The clients in use that lack the hook. Others are left out, since a guard is for every client, and few people have them all. */
function findUnhooked(context: Context, agents: readonly string[]): string[] {
  const inUse = clientsInUse(context.machine).filter(({ name }) => agents.includes(name));
  return inUse.filter((client) => !readHookStatus(context, client).enrolling).map(({ name }) => name);
}

function checkOptions({ weeks = 1, fixesTested = 1 }: FieldOptions): void {
  if (weeks > 0 && weeks <= WEEKS.most && Number.isInteger(fixesTested) && fixesTested >= 1) return;
  const remedy = `Give weeks above 0 and up to ${WEEKS.most}, and the fixes tested as a whole number from 1.`;
  throw new FlywheelError("bad_input", "An option of the field trial is out of range.", remedy);
}

function clientsReachedBy(fix: StoredFix): string[] {
  const hooked = HOOKED_CLIENTS.map(({ name }) => name);
  if (kindOf(fix).fieldTrial(fix) === null) {
    const message = `${fix.id} changes files that every session shares, so it cannot be given to half of them.`;
    throw new FlywheelError(
      "bad_input",
      message,
      "A field trial takes a note or a guard. Try `flywheel measure` or `flywheel trial-run`.",
    );
  }
  if (!editsInstructions(fix)) return hooked;
  const reached = fix.agents.filter((name) => hooked.includes(name));
  if (reached.length > 0) return reached;
  const remedy = `Field trials work in ${listed(HOOKED_CLIENTS.map(({ displayName }) => displayName))}.`;
  throw new FlywheelError("bad_input", `${fix.id} is for ${listed(fix.agents)}, where Flywheel has no hook.`, remedy);
}

/** Only the fix that is in force has passed the gate, and only it is put back, so the evidence has to be its own. */
function listAppliedTwins(store: Store, fix: StoredFix): StoredFix[] {
  const applied = listSameFixes(store, fix).filter(({ state }) => state === "applied");
  if (!applied[0] || fix.state === "applied") return applied;
  const message = `${applied[0].id} says the same as ${fix.id}, and is in force.`;
  throw new FlywheelError("conflict", message, `Run \`flywheel field start ${applied[0].id}\`, or undo it first.`);
}

/** The gate's reasons to ask a person. Half of the sessions get the fix, so it has to pass. One that is in force already has. */
function listApprovals(context: Context, fix: StoredFix, applied: readonly StoredFix[]): string[] {
  if (applied.length > 0) {
    const where = distinct(applied.map((each) => editorOf(each)?.path ?? "the guards in force"));
    return [
      `Controls must not get it, so it is taken out of ${listed(where)}. It is put back at the end, unless it did harm or had no effect.`,
    ];
  }
  const { ruling, objections } = planFix(context, fix).plan.gate;
  const messages = objections.map(({ message }) => message);
  if (ruling !== "block") return messages;
  throw new FlywheelError("blocked", `The gate blocks ${fix.id}. ${messages.join(" ")}`, "No trial was started.");
}

/** How many field trials the cluster has had. One that ended before it counted a session has spent none of the error rate. */
function countAttempts(store: Store, { cluster }: StoredFix): number {
  const fixes = new Set(store.fixes.list(cluster).map(({ id }) => id));
  const hasCounted = (trial: string): boolean => store.field.enrolments(trial).some(({ state }) => state === "counted");
  return store.field.list().filter(({ id, fix, ending }) => fixes.has(fix) && (ending === null || hasCounted(id)))
    .length;
}

/** Refuses a note that someone also copied by hand: we take out only our own, so the controls would still see it. */
function checkNoOtherCopy(
  machine: Machine,
  note: Fix & InstructionChange,
  agents: readonly string[],
  takenOut: readonly StoredFix[],
): void {
  // A copy may have been wrapped or indented.
  const inOneLine = (text: string): string => text.replace(/\s+/g, " ");
  for (const path of listLoadedFiles(machine, note, agents)) {
    const copies = inOneLine(readSmallText(path) ?? "").split(inOneLine(note.advice)).length - 1;
    const ours = takenOut.filter((each) => editsInstructions(each) && resolveLinks(each.edit.path) === path).length;
    if (copies <= ours) continue;
    const message = `${path} has another copy of this note, so the controls would see it.`;
    throw new FlywheelError("conflict", message, "Take it out for the length of the trial, and run this again.");
  }
}

/** All that these clients may load in the note's project, or for a note on the machine in those of its witnesses. */
function listLoadedFiles(
  machine: Machine,
  { scope, criterion, edit }: Fix & InstructionChange,
  agents: readonly string[],
): string[] {
  const clients = agents.map((name) => localClientNamed(name));
  const projects =
    scope.kind === "project" ? [scope.root] : criterion.witnesses.flatMap(({ project }) => project ?? []);
  const loaded = distinct(projects)
    .filter(existsSync)
    .flatMap((project) => readInstructionsAt(project, clients, machine))
    .flatMap(({ files }) => files.flatMap(({ path, loads }) => (loads === "never" ? [] : path)));
  const personal = clients.map((client) => client.instructions.noteFile({ kind: "machine" }, machine));
  return distinct([edit.path, ...personal, ...loaded].map((path) => resolveLinks(path)));
}
