import type { PlacedCall } from "../../core/model/cluster.js";
import type { GuardRule } from "../../core/model/correction.js";
import type { CallLocation } from "../../core/shell/correct.js";
import { guardStops } from "../../core/shell/guard.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import type { Store } from "../../platform/store/store.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";
import { didItsJob } from "../label/recovery.js";

export function wouldStop(rule: GuardRule, { input }: PlacedCall, where: CallLocation): boolean {
  // Most commands never name the program, and need no parsing.
  if (!input?.replace(/["'\\]/g, "").includes(rule.command[0] ?? "")) return false;
  return guardStops(rule, parseCommandLine(input), where);
}

/**
 * The calls that worked in the form that the rule warns against, at any time and in any client, in projects that never
 * met the cluster's failure. Such a project has the program in a way of its own, so the rule does not hold for the machine.
 */
export function* findWorkingElsewhere(store: Store, cluster: string, rule: GuardRule): Iterable<PlacedCall> {
  const met = new Set(store.observations.inCluster(cluster).map(({ project }) => project));
  for (const call of store.calls.select(EVERYTHING, "shell"))
    if (!met.has(call.project) && didItsJob(call) && wouldStop(rule, call, call)) yield call;
}
