import type { Criterion } from "../../core/model/criterion.js";
import { FlywheelError } from "../../core/model/errors.js";
import { speaksAgainst } from "../../core/model/evidence.js";
import type { FixKind, Scope, StoredFix } from "../../core/model/fix.js";
import { standingOf } from "../../core/model/standing.js";
import { isInForce, standingsOf } from "../../diagnose/cluster/standing.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import type { Context } from "../../platform/context.js";
import { planFix } from "../apply/plan.js";
import { describeRejection, findRejectedFix } from "../apply/rejected.js";
import { CurrentReach } from "../delivery/reach.js";
import { asWorded, KINDS, kindNamed } from "../kinds/list.js";
import { sealForWriter } from "../propose/criterion.js";
import { listFixesFor } from "../propose/derive.js";
import { type Briefing, briefingFor, draftOf, fixFromDraft, type ProposalRequest } from "../propose/from-draft.js";
import { askWriter } from "./ask.js";
import { type Brief, composeBrief, type Tried } from "./brief.js";
import { listProject, showProjectFiles, showTarget } from "./files.js";
import type { WriterConfig } from "./writer.js";

/** What a writer is to be asked, and the criterion that its fix will be held to. */
export interface DraftRequest {
  readonly briefing: Briefing;
  readonly criterion: Criterion;
  readonly target: string | undefined;
  readonly brief: Brief;
}

/** Seals the criterion, and then composes the brief. It stores nothing and asks nobody. */
export function prepareRequest(context: Context, all: Members, request: ProposalRequest): DraftRequest {
  const { store, machine } = context;
  const { target } = request;
  const kind = request.kind ?? kindFor(target);
  const briefing = briefingFor(all, { kind, target }, machine);
  const { scope, members, client, targetPath } = briefing;
  const { criterion, shown } = sealForWriter(members, store);
  if (kind && kindNamed(kind).drafting.requires === "command" && criterion.witnesses.length === 0) {
    const message = `No ${kind} can be written for ${members[0].failure.cluster}: it has no recorded command to start from.`;
    throw new FlywheelError("no_fix_known", message, "Propose a note instead.");
  }
  const kinds = kind ? [kind] : kindsIn(scope);
  const root = scope.kind === "project" ? scope.root : null;
  const mayEdit =
    root !== null && kinds.some((each) => kindNamed(each).drafting.requires === "project") && target === undefined;
  const brief = composeBrief({
    kinds,
    scope,
    members: shown,
    criterion,
    target: targetPath ? showTarget(targetPath, root, client.folders.config(machine)) : null,
    projectListing: root === null ? [] : listProject(root),
    projectFiles: mayEdit ? showProjectFiles(root, shown, machine) : [],
    tried: listFailedAttempts(context, members),
    requestOf: (episode) => store.episodes.find(episode)?.prompt ?? null,
  });
  return { briefing, criterion, target, brief };
}

/** A later kind in the list may claim a part of what an earlier one does. */
function kindFor(target: string | undefined): FixKind | undefined {
  return target === undefined ? undefined : KINDS.findLast(({ drafting }) => drafting.claimsTarget?.(target))?.name;
}

function kindsIn(scope: Scope): FixKind[] {
  return KINDS.filter(
    ({ drafting }) => drafting.isOfferedByDefault && (drafting.requires !== "project" || scope.kind === "project"),
  ).map(({ name }) => name);
}

/** Has the writer answer the brief, and stores the fix. */
export async function writeFix(context: Context, config: WriterConfig, request: DraftRequest): Promise<StoredFix> {
  const { store, machine, now } = context;
  const { brief, ...settled } = request;
  const author = { writer: config.writer.name, model: config.writer.model ?? null, brief: brief.hash };
  const fix = await askWriter(config, brief, (draft) => {
    const written = fixFromDraft(draft, { ...settled, author }, machine);
    const twin = findRejectedFix(store, written);
    if (twin) throw new FlywheelError("bad_input", describeRejection(twin), "Write a different one.");
    return written;
  });
  return store.fixes.add(fix, now());
}

/** The fixes that did not settle these failures, and why. One that only waits is left out, so the brief stays the same. */
function listFailedAttempts(context: Context, members: Members): Tried[] {
  return listFixesFor(context.store, members).flatMap((fix) => {
    const outcome = fix.source === "placeholder" ? null : explainFailure(context, fix, members);
    return outcome === null ? [] : { draft: draftOf(asWorded(fix)), outcome };
  });
}

function explainFailure(context: Context, fix: StoredFix, members: Members): string | null {
  if (fix.state === "applied") {
    if (!isInForce(fix)) return "A person approved it, and no replay has been green since.";
    const hasReturned = standingsOf(members, [fix], new CurrentReach(context)).includes("returned");
    return hasReturned ? "It was applied, and the failure came back." : "It is already applied.";
  }
  const { evidence, gate } = planFix(context, fix).plan;
  const { proof, experiment } = standingOf(fix, evidence);
  const blocks = gate.objections
    .filter(({ ruling, code }) => ruling === "block" && code !== "superseded")
    .map(({ message }) => message);
  const reasons = [
    ...(fix.state === "rejected" ? [describeRejection(fix)] : []),
    ...(fix.state === "undone" ? ["A person took it back out."] : []),
    ...(speaksAgainst(fix.verdict) ? [`Measured as ${fix.verdict}: ${proof?.detail}`] : []),
    ...(fix.effect && fix.effect !== "helped" ? [`Tried on an agent: ${experiment?.detail}`] : []),
    ...(fix.state !== "rejected" && blocks.length > 0 ? [`The gate blocks it: ${blocks.join(" ")}`] : []),
  ];
  return reasons.length === 0 ? null : reasons.join(" ");
}
