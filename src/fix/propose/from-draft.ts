import { dirname, resolve } from "node:path";
import type { LocalClient } from "../../clients/client.js";
import { LOCAL_CLIENTS, localClientNamed } from "../../clients/registry.js";
import { editorOf, editsInstructions, replacesInstructions } from "../../core/model/change.js";
import type { Occurrence } from "../../core/model/cluster.js";
import { distinct } from "../../core/model/collections.js";
import type { Correction } from "../../core/model/correction.js";
import type { Criterion } from "../../core/model/criterion.js";
import { FlywheelError } from "../../core/model/errors.js";
import {
  type Author,
  type Content,
  type Draft,
  type Fix,
  type FixContent,
  type FixKind,
  withId,
} from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { Observation } from "../../core/model/observation.js";
import { capitalised } from "../../core/model/text.js";
import { REDACTED } from "../../core/redact/mark.js";
import { redact } from "../../core/redact/redact.js";
import { isAboutClientTools } from "../../diagnose/cluster/locus.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { findWorkaround } from "../../diagnose/cluster/workaround.js";
import { badDraft, type DraftFields, type DraftSetting } from "../kinds/kind.js";
import { type AnyKind, kindNamed, kindOf } from "../kinds/list.js";
import { type Audience, audiencesOf, noFixKnown } from "./advice.js";
import { correctionTo } from "./advised-form.js";
import { chooseSharedFile } from "./note.js";
import { filingScope } from "./scope.js";

export const PERSON: Author = { writer: "person", model: null, brief: null };

export interface ProposalRequest {
  readonly kind?: FixKind | undefined;
  /** The file to change. By default, for a note, the one that the client loads. */
  readonly target?: string | undefined;
}

/** Where a written fix would apply. */
export interface Briefing<Member extends Observation = Occurrence> extends Audience<Member> {
  /** The target that was asked for, else the file that a note would go into. */
  readonly targetPath: string;
}

interface DraftContext {
  readonly briefing: Briefing<Observation>;
  readonly criterion: Criterion;
  readonly author: Author;
  readonly target?: string | undefined;
  /** The rule behind the draft's command, where it is known already. */
  readonly correction?: Correction | null;
}

/** All of a fix that its draft has no say in. */
type Origin = Pick<FixContent, "cluster" | "scope" | "criterion" | "replaces"> & { readonly author: Author };

type FixPlacement = Omit<DraftSetting, keyof Origin | "advice" | "correction">;

export function briefingFor<Member extends Observation>(
  members: Members<Member>,
  { kind, target }: ProposalRequest,
  machine: Machine,
): Briefing<Member> {
  const asked = kind === undefined ? null : kindNamed(kind);
  if (asked) checkTakesTarget(asked, target);
  const audiences = audiencesOf(members);
  const needsProject = asked?.drafting.requires === "project";
  const inProject = needsProject ? audiences.find(({ scope }) => scope.kind === "project") : undefined;
  const audience = inProject ?? audiences[0];
  if (!audience) throw noFixKnown(members);
  return { ...audience, targetPath: noteFileFor(audience, target, machine) };
}

export function checkTakesTarget({ noun, drafting }: AnyKind, target: string | undefined): void {
  if (target !== undefined && drafting.claimsTarget === null)
    throw new FlywheelError(
      "bad_input",
      `${capitalised(noun)} is kept by Flywheel, so it takes no target.`,
      "Leave out --target.",
    );
}

function noteFileFor(audience: Audience<Observation>, target: string | undefined, machine: Machine): string {
  if (target !== undefined) return resolve(target);
  const { client, members } = audience;
  const scope = filingScope(audience);
  // Advice on one client's tools is of no use to another.
  return isAboutClientTools(members, findWorkaround(members))
    ? client.instructions.noteFile(scope, machine)
    : chooseSharedFile(client, clientsOf(members), scope, machine);
}

function clientsOf(members: Members<Observation>): string[] {
  return distinct(members.map(({ agent }) => agent));
}

/** Throws `bad_input`, in words that the writer can act on, for a draft that cannot be a fix. The gate judges the rest. */
export function fixFromDraft(
  draft: Draft,
  { briefing, criterion, author, target, correction }: DraftContext,
  machine: Machine,
): Fix {
  const origin = { cluster: briefing.members[0].cluster, scope: briefing.scope, criterion, author };
  const placement = placementOf(briefing, criterion, target, machine);
  const fix = buildFix(draft, origin, placement, correction ?? null);
  if (placement.target !== null) checkWritesTarget(fix, placement.target);
  return fix;
}

/** Where a fix for these failures would go. */
export function placementOf(
  audience: Audience<Observation>,
  { witnesses }: Criterion,
  target: string | undefined,
  machine: Machine,
): FixPlacement {
  const { client, members } = audience;
  return {
    machine,
    client,
    met: clientsOf(members),
    project: witnesses[0]?.project ?? members.at(-1)?.project ?? null,
    filingScope: filingScope(audience),
    instructionFile: noteFileFor(audience, target, machine),
    target: target === undefined ? null : resolve(target),
  };
}

export function draftOf(fix: Fix): Draft {
  return { kind: fix.kind, ...kindOf(fix).drafting.toDraft(fix) } as Draft;
}

/** A person's version of a fix, in the same place. It has an id of its own, and so none of the old one's evidence. */
export function editedFix(fix: Fix, draft: Draft, machine: Machine): Fix {
  if (draft.kind !== fix.kind) throw badDraft(`The kind must stay "${fix.kind}".`);
  if (replacesInstructions(fix)) throw badDraft("A change to your own lines has no draft to edit.");
  const { cluster, scope, criterion } = fix;
  const inFile = editsInstructions(fix) ? fix : null;
  const placement = {
    machine,
    client: inFile ? localClientNamed(inFile.agents[0]) : (LOCAL_CLIENTS[0] as LocalClient),
    met: inFile?.agents ?? [],
    project: null,
    filingScope: scope,
    instructionFile: inFile?.edit.path ?? "",
    target: inFile?.edit.path ?? null,
  };
  const kept = (draft as DraftFields).command === (draftOf(fix) as DraftFields).command ? fix.correction : null;
  return buildFix(draft, { cluster, scope, criterion, author: PERSON, replaces: fix.id }, placement, kept);
}

function buildFix(draft: Draft, origin: Origin, placement: FixPlacement, kept: Correction | null): Fix {
  for (const [field, text] of Object.entries(draft)) {
    // These speak of a command. Any other would put the mark into a project's file, or have it run.
    const mayMark = field === "advice" || field === "command";
    // The gate would block it too, but by then the store would hold it.
    if (typeof text === "string" && ((text.includes(REDACTED) && !mayMark) || redact(text) !== text))
      throw badDraft(`"${field}" holds a secret, or the mark of a removed one. Leave that part out.`);
  }
  const { adviceField, fromDraft } = kindOf(draft).drafting;
  const { [adviceField]: words = "", command } = draft as DraftFields;
  const advice = words.replace(/[ \t\r\n]+/g, " ").trim();
  if (advice === "") throw badDraft(`"${adviceField}" is empty.`);
  const correction = kept ?? (command ? correctionTo(command, origin.criterion) : null);
  const { writer } = origin.author;
  const source = writer === "person" ? "person" : writer === "echo" ? "placeholder" : "model";
  const change = fromDraft(draft, { ...origin, ...placement, advice, correction });
  return withId({ kind: draft.kind, ...origin, source, advice, ...change } as Content);
}

/** A target is the fix's own file or, for a fix that makes a folder for its file, where that folder goes. */
function checkWritesTarget(fix: Fix, target: string): void {
  const editor = editorOf(fix);
  const makesFolder = editsInstructions(fix) && editor?.action === "create";
  if (editor?.path === target || (makesFolder && dirname(dirname(editor.path)) === target)) return;
  const hint = kindOf(fix).drafting.targetHint ?? "";
  throw badDraft(`The fix must write ${target}, and this one writes ${editor?.path ?? "no file"}. ${hint}`.trim());
}
