import { existsSync } from "node:fs";
import { FlywheelError } from "../../core/model/errors.js";
import { NO_DELIVERY, type Task } from "../../core/model/run.js";
import type { Context } from "../../platform/context.js";
import { snapshotsIn } from "../runs/executor.js";
import { openBackend } from "../runs/open-backend.js";
import type { Snapshots } from "../runs/snapshots.js";
import { loadSuite } from "../suites/load.js";
import type { TrialSettings } from "./options.js";
import type { TrialSubject } from "./subject.js";
import { type CandidateTask, type CandidateTasks, shownPrompt } from "./task.js";

const NO_EPISODE = {
  episode: null,
  session: null,
  project: null,
  basis: "suite",
  commit: null,
  resumed: false,
} as const;

/** A suite's `test` part is its held-out one. */
export async function listSuiteTasks(
  context: Context,
  { fix }: TrialSubject,
  settings: TrialSettings,
): Promise<CandidateTasks & { readonly suite: string }> {
  const { name, tasks } = await loadSuite(settings.suite, snapshotsIn(context.store.home));
  // A note in a personal file names its project, so the fixture is shown there.
  const root = fix?.scope.kind === "project" && existsSync(fix.scope.root) ? fix.scope.root : undefined;
  const candidates = tasks.map(({ part, tags: _tags, ...written }): CandidateTask => {
    const task = { ...written, root };
    return {
      about: { id: task.id, prompt: shownPrompt(task.prompt), ...NO_EPISODE, heldOut: part === "test" },
      prepare: async (snapshots) =>
        (await isGreenAlready(context, task, snapshots, settings)) ? "its check passes before the agent starts" : task,
      didJob: ({ check }) => check?.passed === true,
    };
  });
  return { suite: name, candidates, leftOut: [] };
}

/** Runs the check after a simulated agent with no script, which does nothing and costs nothing. */
async function isGreenAlready(
  context: Context,
  task: Task,
  snapshots: Snapshots,
  settings: TrialSettings,
): Promise<boolean> {
  const idle = { agent: { driver: "fake" }, task: { ...task, script: [] }, delivery: NO_DELIVERY } as const;
  const limits = { timeoutMs: settings.timeoutMs, turns: 1 };
  const backend = await openBackend(context, snapshots, settings);
  try {
    const job = { experiment: "check", arm: "idle", repeat: 0, ...idle, limits };
    const result = await backend.run(job, settings.signal ?? new AbortController().signal);
    if (result.status !== "crashed") return result.check?.passed === true;
    if (settings.signal?.aborted) return false;
    const message = `The check of ${task.id} could not be run: ${result.reason}`;
    throw new FlywheelError("unavailable", message, "Mend that and run the same command again.");
  } finally {
    await backend.close();
  }
}
