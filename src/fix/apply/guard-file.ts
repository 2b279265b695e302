import type { Fix, GuardContent } from "../../core/model/fix.js";
import { guardRuleOf } from "../../core/shell/guard.js";
import { GUARD_FORMAT, type GuardFile } from "../../platform/home/guards.js";

export function guardFileOf({ id, cluster, scope, correction, criterion, advice }: Fix & GuardContent): GuardFile {
  return { format: GUARD_FORMAT, fix: id, cluster, scope, correction: guardRuleOf(correction, criterion), advice };
}

export function guardTextOf(fix: Fix & GuardContent): string {
  return `${JSON.stringify(guardFileOf(fix), null, 2)}\n`;
}
