import { FlywheelError, messageOf } from "../../../core/model/errors.js";
import { type RunJob, runIdOf } from "../../../core/model/run.js";
import type { Sandbox } from "../../../platform/sandbox/sandbox.js";
import { DollarBudget } from "../budget.js";
import { executeRun } from "../execute.js";
import { refusingSandbox } from "../open-backend.js";
import type { RedisJobStore } from "../queue/job-store.js";
import { decodeJob, type JobMessage, NO_USAGE, unstarted, type WorkerReply } from "../queue/messages.js";
import { unpackWorkspace } from "../queue/workspace-archive.js";
import type { WorkspaceSettings } from "../sandbox-workspace.js";
import type { Snapshots } from "../snapshots.js";
import type { WorkerEvent } from "./events.js";
import type { WorkerPolicy } from "./policy.js";

const POLL_EVERY_MS = 500;
const WITHDRAWN = "the job was withdrawn";

const KEPT_UNUSED = 16;

export interface JobHandlerSettings extends Omit<WorkspaceSettings, "sandbox"> {
  readonly worker: string;
  readonly policy: WorkerPolicy;
  readonly jobStore: RedisJobStore;
  readonly signal: AbortSignal;
  sandboxFor(job: RunJob): Promise<Sandbox>;
  report(event: WorkerEvent): void;
}

/** Handles a worker's jobs: it validates each message, checks it against the policy, runs it and gives the reply. */
export class JobHandler {
  runs = 0;
  readonly #cache: SnapshotCache;

  constructor(private readonly settings: JobHandlerSettings) {
    this.#cache = new SnapshotCache(settings.snapshots, settings.jobStore);
  }

  /** `wasLost`: another worker had the job, and vanished. */
  async handle(id: string, wasLost: boolean): Promise<WorkerReply> {
    const { jobStore, policy, worker, report } = this.settings;
    try {
      const text = await jobStore.getMessage(id);
      const message = text === null ? null : decodeJob(text);
      // The lost attempt may have spent all of the job's allocation, so only the coordinator can pay for another.
      if (wasLost && (message === null || message.job.limits.usd !== undefined))
        return { kind: "returned", reason: "its worker was lost", usage: NO_USAGE };
      if (message === null) return unstarted(WITHDRAWN);
      policy.requireAllowed(message.job.agent);
      const reply = await this.#cache.using(message.job.task.workspace, () => this.#run(id, message));
      return reply ?? unstarted("the workspace was no longer in Redis");
    } catch (error) {
      report({ event: "problem", message: messageOf(error) });
      if (!(error instanceof FlywheelError)) throw error;
      return { kind: "refused", worker, message: error.message, remedy: error.remedy };
    }
  }

  async #run(id: string, { job, rules }: JobMessage): Promise<WorkerReply> {
    const { jobStore, report } = this.settings;
    const run = runIdOf(job);
    const stop = new AbortController();
    const onShutDown = (): void => stop.abort("its worker was stopped");
    const polling = setInterval(() => {
      jobStore.isWanted(id).then(
        (isWanted) => isWanted || stop.abort(WITHDRAWN),
        (error: unknown) => report({ event: "problem", message: messageOf(error) }),
      );
    }, POLL_EVERY_MS);
    if (this.settings.signal.aborted) onShutDown();
    this.settings.signal.addEventListener("abort", onShutDown);
    try {
      report({ event: "started", run, task: job.task.id, agent: job.agent.driver });
      const { usd } = job.limits;
      const dollars = usd === undefined ? null : new DollarBudget(usd);
      const result = await executeRun(job, { ...(await this.#workspaceSettingsFor(job)), rules, dollars }, stop.signal);
      const drawn = (usd ?? 0) - (dollars?.left ?? 0);
      report({ event: "ended", run, status: result.status, seconds: result.usage.seconds });
      if (result.status === "crashed" && stop.signal.aborted)
        return { kind: "returned", reason: stop.signal.reason, usage: result.usage, drawn };
      this.runs++;
      return { kind: "result", result, drawn };
    } finally {
      clearInterval(polling);
      this.settings.signal.removeEventListener("abort", onShutDown);
    }
  }

  /** A simulated agent that only repeats recorded results needs no packages, so their lack is an error only in use. */
  async #workspaceSettingsFor(job: RunJob): Promise<WorkspaceSettings> {
    const { sandboxFor, snapshots, machine, policy } = this.settings;
    const objection = policy.objectionTo(job.task);
    return { snapshots, machine, sandbox: objection ? refusingSandbox(objection) : await sandboxFor(job) };
  }
}

/** The snapshots that a worker has fetched: those in use, and the last few before them. */
class SnapshotCache {
  /** In the order last asked for. */
  readonly #held = new Map<string, { users: number; readonly arrived: Promise<boolean> }>();

  constructor(
    private readonly snapshots: Snapshots,
    private readonly jobStore: RedisJobStore,
  ) {}

  /** Null if Redis no longer has the snapshot. */
  async using<Result>(hash: string, work: () => Promise<Result>): Promise<Result | null> {
    const held = this.#held.get(hash) ?? { users: 0, arrived: this.#fetch(hash) };
    this.#held.delete(hash);
    this.#held.set(hash, held);
    held.users++;
    try {
      return (await held.arrived) ? await work() : null;
    } finally {
      held.users--;
      if (!this.snapshots.has(hash) && this.#held.get(hash) === held) this.#held.delete(hash);
      this.#prune();
    }
  }

  async #fetch(hash: string): Promise<boolean> {
    const archive = await this.jobStore.getArchive(hash);
    if (archive === null) return false;
    try {
      await this.snapshots.make((folder) => unpackWorkspace(archive, hash, folder));
      return true;
    } catch (error) {
      await this.jobStore.deleteArchive(hash);
      const message = `The workspace that came through Redis cannot be used: ${messageOf(error)}.`;
      throw new FlywheelError("bad_input", message, "Run the same command again, which sends it anew.");
    }
  }

  #prune(): void {
    const unused = [...this.#held].filter(([, { users }]) => users === 0);
    for (const [hash] of unused.slice(0, -KEPT_UNUSED)) {
      this.#held.delete(hash);
      this.snapshots.remove(hash);
    }
  }
}
