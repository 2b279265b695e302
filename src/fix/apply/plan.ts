import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { localClientNamed } from "../../clients/registry.js";
import { changesEnvironment, editorOf, editsInstructions, isGuard } from "../../core/model/change.js";
import { isOccurrence } from "../../core/model/cluster.js";
import type { GateDecision, Objection } from "../../core/model/decision.js";
import type { Evidence } from "../../core/model/evidence.js";
import { type Fix, isInScope, type StoredFix } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { Observation } from "../../core/model/observation.js";
import { isWithin } from "../../core/model/paths.js";
import { redact } from "../../core/redact/redact.js";
import { decode } from "../../core/text-edit/lines.js";
import { isMeaningKept } from "../../platform/advice/selection.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { checkCorrection } from "../gate/correction.js";
import { checkWorkingCalls, decide } from "../gate/gate.js";
import type { Target } from "../gate/target.js";
import { guardTextOf } from "../kinds/guard.js";
import { asWorded } from "../kinds/list.js";
import { filingScope } from "../propose/scope.js";
import { countWorkingCalls } from "./backtest.js";
import { withTrialObjections } from "./field-trials.js";
import type { FileChange } from "./journalled-write.js";
import { hasGoneMissing, isLeftBehind, targetPathOf } from "./presence.js";
import { gatherSubmission } from "./submission.js";

/** What applying a fix would do right now, and what the gate says to that. */
export interface Plan {
  readonly fix: StoredFix;
  /** The file that would be written. For a set-up command, the folder to run it in. */
  readonly target: string;
  /** A unified diff. Null if the gate blocks the fix, and for a set-up command. */
  readonly diff: string | null;
  /** Oldest first. */
  readonly evidence: readonly Evidence[];
  readonly gate: GateDecision;
  /** It was applied, but is no longer in its file. Applying it again puts it back. */
  readonly isMissing: boolean;
  /** It was undone, but a checkout has brought it back. `undo` takes it out again. */
  readonly isLeftBehind: boolean;
  /** Of a fix that landed unattended: why it would not land so now. `apply` with approval keeps it. */
  readonly unapproved: readonly Objection[];
  /** Whether it answers failed calls that are still stored. `trial-run` needs some. */
  readonly hasFailedCalls: boolean;
  /** What the user should know, though it is no objection. */
  readonly notices: readonly string[];
}

const REWORDED = "It has been reworded in its file. Its evidence is on the words that it landed with.";

/** Reads the fix's file again and asks the gate. There is a change only if the gate does not block. */
export function planFix(context: Context, fix: StoredFix): { plan: Plan; change: FileChange | null } {
  const { store, machine } = context;
  const target = targetPathOf(fix, store.home);
  const members = store.observations.inCluster(fix.cluster).filter(({ project }) => isInScope(fix.scope, project));
  const submission = gatherSubmission(context, fix, members);
  const gate = withTrialObjections(store, fix, decide(submission));
  // The change is made from the very bytes that the gate judged.
  const change = gate.ruling === "block" ? null : prepareChange(fix, target, submission.target);
  const worded = asWorded(fix);
  const isBack = isLeftBehind(store, fix);
  const plan = {
    fix: worded,
    target,
    diff: change && diffOf(change),
    evidence: submission.evidence,
    gate,
    isMissing: hasGoneMissing(fix, store.home),
    isLeftBehind: isBack,
    unapproved: objectionsSinceLanding(store, fix),
    hasFailedCalls: members.some(isOccurrence),
    notices: [
      ...(worded.original ? [REWORDED] : []),
      ...(isBack ? [`It was undone, but its file has it again. \`flywheel undo ${fix.id}\` takes it out.`] : []),
      ...noticesOn(fix, members, machine),
    ],
  };
  return { plan, change };
}

function prepareChange(fix: Fix, target: string, file: Target | null): FileChange | null {
  if (isGuard(fix)) {
    const path = resolveLinks(target);
    return { path, before: readSmallFile(path), after: Buffer.from(guardTextOf(fix)) };
  }
  const editor = editorOf(fix);
  if (file === null || editor === null) return null;
  const { path, content: before } = file;
  const after = editor.apply(before) as Uint8Array;
  const site = before && editor.siteIn?.(before, after);
  return { path, before, after, ...(site ? { site } : {}) };
}

/** Warns when a fact about this machine would go into a file that the team shares. */
function noticesOn(fix: Fix, [first, ...others]: readonly Observation[], machine: Machine): string[] {
  const editor = editorOf(fix);
  if (editor === null || first === undefined) return [];
  const { path, action, added } = editor;
  const members = [first, ...others] as const;
  const isAboutMachine =
    fix.scope.kind === "machine" ||
    filingScope({ scope: fix.scope, members }).kind === "machine" ||
    (changesEnvironment(fix) && added.includes(machine.userHome));
  const isShared = members.some(
    ({ project }) => project && isWithin(project, path) && !isWithin(project, machine.userHome),
  );
  if (!isAboutMachine || !isShared || path.endsWith(".local.md")) return [];
  const personal =
    editsInstructions(fix) &&
    action === "insert" &&
    localClientNamed(fix.agents[0]).instructions.noteFile({ kind: "machine" }, machine);
  const notice = `This is a fact about this machine, and your team may commit ${path}.`;
  return [personal ? `${notice} Your own file is ${personal}.` : notice];
}

/** A redacted unified diff: the lines around a change are the user's, and may hold a secret. */
export function diffOf({ path, before, after }: FileChange): string {
  // The diff library knows no lone carriage return, and would show such a file as one changed line.
  const textOf = (content: Uint8Array | null): string => decode(content).replace(/\r(?!\n)/g, "\n");
  const options = { context: 2, headerOptions: FILE_HEADERS_ONLY };
  const [oldName, newName] = [before ? path : "/dev/null", after ? path : "/dev/null"];
  const patch = createTwoFilesPatch(oldName, newName, textOf(before), textOf(after), undefined, undefined, options);
  // A last line that gains or loses its line end is theirs too, though it shows as changed.
  return patch
    .replace(/(?:^ .*\r?\n)+/gm, (context) => redact(context))
    .replace(/(?<=^[-+](?!-- |\+\+ )).+/gm, (line) => redact(line));
}

/** Why a fix that landed unattended would not land so now. It stays in place until a person keeps it or undoes it. */
export function objectionsSinceLanding(store: Store, fix: StoredFix): Objection[] {
  if (fix.state !== "applied" || !store.journal.isUnattended(fix.id)) return [];
  return [
    ...checkCorrection(fix, isMeaningKept(fix)),
    ...(isGuard(fix) ? checkWorkingCalls(fix, countWorkingCalls(store, fix)) : []),
  ];
}
