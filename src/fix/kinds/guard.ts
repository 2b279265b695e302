import type { GuardChange } from "../../core/model/change.js";
import { NO_DELIVERY } from "../../core/model/run.js";
import { guardRuleOf } from "../../core/shell/guard.js";
import { GUARD_FORMAT, type GuardFile } from "../../platform/home/guards.js";
import { advisedForm, COMMAND_FORM, describeAllowedChanges } from "../propose/advised-form.js";
import { badDraft, type FixWith, type Kind } from "./kind.js";
import { isSameCorrection } from "./same-advice.js";

/** The rule is derived from how `command` differs from the witness, so it is data and never code. */
type GuardDraft = { readonly advice: string; readonly command: string };

type Guard = FixWith<GuardChange> & { readonly id: string };

/** A rule by which our hook stops a call and gives the advice. */
export const guard: Kind<"guard", GuardChange, GuardDraft> = {
  name: "guard",
  noun: "a guard",
  drafting: {
    forms: [
      {
        use: "One simple change to the command cures it. A hook will stop the failing form and give the advice.",
        fields: COMMAND_FORM,
      },
    ],
    adviceField: "advice",
    // It does nothing until our hook is installed.
    isOfferedByDefault: false,
    requires: "command",
    claimsTarget: null,
    fromAdvice: (advice, command) => ({ advice, command }),
    // It would stop real calls.
    placeholder: null,
    fromDraft(_draft, { correction, criterion }) {
      if (correction) return { correction };
      const noCommand = "A guard needs a recorded shell command, and this failure has none. Write a note.";
      throw badDraft(describeAllowedChanges(criterion) ?? noCommand);
    },
    toDraft: ({ advice, correction, criterion }) => ({ advice, command: advisedForm(correction, criterion) ?? "" }),
  },
  isSame: (one, other) => isSameCorrection(one.correction, other.correction),
  loading: null,
  metric: "detour",
  trial: {
    arms({ cluster, correction, criterion, advice }) {
      const guards = [{ cluster, correction: guardRuleOf(correction, criterion), advice }];
      return { control: NO_DELIVERY, treated: { ...NO_DELIVERY, guards } };
    },
    placebo: () => null,
    reaches: () => true,
  },
  fieldTrial: (fix) => ({ note: null, guard: guardFileOf(fix) }),
};

/** The content of the file that the hook reads. */
export function guardTextOf(fix: Guard): string {
  return `${JSON.stringify(guardFileOf(fix), null, 2)}\n`;
}

function guardFileOf({ id, cluster, scope, correction, criterion, advice }: Guard): GuardFile {
  return { format: GUARD_FORMAT, fix: id, cluster, scope, correction: guardRuleOf(correction, criterion), advice };
}
