import { localClientNamed } from "../../clients/registry.js";
import { editsInstructions, type FixChange } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import { type Fix, type FixKind, isInScope, type Scope, type StoredFix } from "../../core/model/fix.js";
import { estimateTokens } from "../instructions/read.js";
import { environment } from "./environment.js";
import { guard } from "./guard.js";
import type { DraftFields, DraftForm, FixWith, Kind } from "./kind.js";
import { note } from "./note.js";
import { skill } from "./skill.js";

/** Every kind of fix, in the order in which a writer is offered them. */
const LIST = [note, guard, environment, skill] as const;

type TypesOf<Listed> =
  Listed extends Kind<infer Name, infer Changed, infer Fields>
    ? { content: { readonly kind: Name } & FixWith<Changed>; draft: { readonly kind: Name } & Fields }
    : never;

// `Fix`, `Draft` and `FixKind` are needed in folders that may not import this one, so the list hands its types down.
declare module "../../core/model/fix.js" {
  interface KindTypes {
    readonly listed: TypesOf<(typeof LIST)[number]>;
  }
}

export type AnyKind = Kind<FixKind, FixChange, DraftFields>;

export const KINDS = LIST as readonly unknown[] as readonly AnyKind[];

export const FIX_KINDS: readonly FixKind[] = KINDS.map(({ name }) => name);

export const DEFAULT_KIND: FixKind = note.name;

export function kindNamed(name: string): AnyKind {
  const kind = KINDS.find((each) => each.name === name);
  if (kind) return kind;
  const message =
    name === "weights"
      ? "The weights layer is unavailable: Flywheel does not train models."
      : `There is no kind of fix named "${name}".`;
  throw new FlywheelError("bad_input", message, `Use one of: ${FIX_KINDS.join(", ")}.`);
}

export function kindOf({ kind }: { readonly kind: FixKind }): AnyKind {
  return kindNamed(kind);
}

/** The form that a draft is meant to be in: the last whose fields it has, or else the one with which it shares most. */
export function formFitting({ drafting: { forms } }: AnyKind, draft: object): DraftForm<DraftFields> {
  const shared = ({ fields }: DraftForm<DraftFields>): number =>
    Object.keys(fields).filter((name) => name in draft).length;
  const whole = forms.findLast((form) => shared(form) === Object.keys(form.fields).length);
  return whole ?? forms.reduce((best, form) => (shared(form) > shared(best) ? form : best));
}

/**
 * The one definition of "the same fix": two fixes of one kind that say or do the same to some of the same sessions.
 * Ids cannot tell, since an id also hashes the criterion, which grows with each failure, the author and the file.
 */
export function isSameFix(one: Fix, other: Fix): boolean {
  return one.kind === other.kind && scopesOverlap(one.scope, other.scope) && kindOf(one).isSame(one, other);
}

export function scopesOverlap(one: Scope, other: Scope): boolean {
  return one.kind === "machine" || other.kind === "machine" || isInScope(one, other.root) || isInScope(other, one.root);
}

/** An applied fix as it is to be shown or served: in the words that its file has now. */
export function asWorded(fix: StoredFix): StoredFix {
  if (!editsInstructions(fix) || fix.state !== "applied" || fix.original) return fix;
  const { advice, edit } = fix;
  const now = kindOf(fix).loading?.readRewording(fix);
  if (!now) return fix;
  return { ...fix, advice: now.advice, edit: { ...edit, lines: now.lines }, original: { advice, edit } } as StoredFix;
}

/** What a fix adds to the context of every session, in the client that it was written for. */
export function tokensPerSession(fix: Fix): number {
  if (!editsInstructions(fix)) return 0;
  return estimateTokens(kindOf(fix).loading?.textPerSession(fix, localClientNamed(fix.agents[0])) ?? "");
}
