import type { FixChange } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Fix, FixKind } from "../../core/model/fix.js";
import { environment } from "./environment.js";
import { guard } from "./guard.js";
import type { DraftFields, DraftForm, FixWith, Kind, Proof, ProvenBy } from "./kind.js";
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
  const shared = ({ fields }: DraftForm<DraftFields>): number => Object.keys(fields).filter((name) => name in draft).length;
  const whole = forms.findLast((form) => shared(form) === Object.keys(form.fields).length);
  return whole ?? forms.reduce((best, form) => (shared(form) > shared(best) ? form : best));
}

export function isProvenBy<Method extends Proof>(fix: Fix, method: Method): fix is Fix & ProvenBy[Method] {
  return kindOf(fix).proof === method;
}
