import { distinct } from "../../core/model/collections.js";
import type { Finding } from "../../core/model/finding.js";
import { type BudgetLimit, type Run, runIdOf } from "../../core/model/run.js";
import type { Context } from "../../platform/context.js";
import type { Spending } from "../runs/budget.js";
import { type ExecutorOptions, withExecutor } from "../runs/executor.js";
import { findExposedChecks } from "../suites/secrets.js";
import { findStep, NotBlamable, type SearchOptions, whyNotBlamable } from "./search.js";

export type BlameOptions = SearchOptions & ExecutorOptions;

export interface BlameReport extends Finding {
  /** The limit that ended the search before it was decided. The same call goes on from there. */
  readonly limit: BudgetLimit | null;
  readonly spent: Spending;
}

/** Finds the step that made a stored run fail, with that run's own agent, and stores the finding. */
export function blameRun(context: Context, run: Run, options: BlameOptions): Promise<BlameReport> {
  // The store drops a history and redacts secrets. Without those the agent would go on with another task.
  const isWhole = runIdOf(run.job) === run.id;
  const reason = whyNotBlamable(run) ?? (isWhole ? null : "its history, or a secret in its task, was not stored");
  if (reason !== null) throw new NotBlamable(run, reason);
  const concealed = distinct(
    [options.concealed ?? [], run.job.concealed ?? [], findExposedChecks(context.machine)].flat(),
  );
  return withExecutor(context, { ...options, concealed }, async (executor) => {
    const finding = await findStep(executor, run, options);
    if (finding.rollouts > 0) context.store.learning.keepFinding(finding, { requested: true });
    return { ...finding, limit: finding.decided ? null : executor.limitReached, spent: executor.spent };
  });
}
