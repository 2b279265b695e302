import { HOOKED_CLIENTS } from "../../clients/registry.js";
import { type GuardChange, isGuard } from "../../core/model/change.js";
import type { PlacedCall } from "../../core/model/cluster.js";
import type { GuardRule } from "../../core/model/correction.js";
import type { BacktestProof } from "../../core/model/evidence.js";
import { type Fix, isInScope, rootOf } from "../../core/model/fix.js";
import { clipEnd, count } from "../../core/model/text.js";
import { guardRuleOf } from "../../core/shell/guard.js";
import { findWorkingElsewhere, wouldStop } from "../../diagnose/cluster/working-calls.js";
import { didItsJob } from "../../diagnose/label/recovery.js";
import type { Store } from "../../platform/store/store.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";

/** Holds a guard against the recorded shell calls since its failure began, in clients that have our hook. It runs none of them. */
export function backtest(store: Store, guard: Fix & GuardChange): BacktestProof {
  return backtestRule(store, guard, guardRuleOf(guard.correction, guard.criterion));
}

function backtestRule(store: Store, { cluster, scope, criterion }: Fix, rule: GuardRule): BacktestProof {
  const figures = { checked: 0, failures: 0, caught: 0, workingStopped: 0, otherStopped: 0 };
  const working = new Map<string, PlacedCall>();
  const addWorking = (call: PlacedCall): unknown => working.set(`${call.agent} ${call.id}`, call);
  for (const call of store.calls.select({ ...EVERYTHING, since: criterion.since }, "shell")) {
    const hooks = HOOKED_CLIENTS.find(({ name }) => name === call.agent)?.hooks;
    if (!hooks || !isInScope(scope, call.project)) continue;
    const isMember = call.failure?.cluster === cluster;
    figures.checked++;
    if (isMember) figures.failures++;
    const where = { directory: hooks.seesDirectory ? call.directory : null, project: rootOf(scope, call.project) };
    if (!wouldStop(rule, call, where)) continue;
    if (isMember) figures.caught++;
    else if (didItsJob(call)) addWorking(call);
    else figures.otherStopped++;
  }
  if (scope.kind === "machine") for (const call of findWorkingElsewhere(store, cluster, rule)) addWorking(call);
  figures.workingStopped = working.size;

  const { checked, failures, caught, workingStopped } = figures;
  const [example] = working.values();
  const stopped = example
    ? `${count(workingStopped, "call")} that worked, such as \`${clipEnd(example.input ?? "", 80)}\``
    : "no call that worked";
  return {
    method: "backtest",
    verdict: caught > 0 && workingStopped === 0 ? "confirmed" : "refuted",
    detail: `Of ${count(checked, "recorded command")}, the guard would have caught ${caught} of ${count(failures, "failure")} and stopped ${stopped}.`,
    figures,
    runs: [],
  };
}

/** How many recorded calls did their job in the form that a fix warns against. */
export function countWorkingCalls(store: Store, fix: Fix): number {
  if (fix.correction === null) return 0;
  // A note is not narrowed as a guard is: the agent reads it as holding for every such command.
  const { figures } = isGuard(fix) ? backtest(store, fix) : backtestRule(store, fix, fix.correction);
  return figures.workingStopped;
}
