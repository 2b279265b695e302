import { FlywheelError, messageOf } from "../../../core/model/errors.js";
import { type RunJob, runIdOf } from "../../../core/model/run.js";
import { refusingSandbox } from "../backends.js";
import { executeRun } from "../execute.js";
import { Funds } from "../funds.js";
import type { RedisJobStore } from "../queue/job-store.js";
import { NO_USAGE, type Order, type Reply, readOrder, unstarted } from "../queue/messages.js";
import type { StageSettings } from "../sandbox-workspace.js";
import type { WorkerEvent } from "./options.js";
import type { Admission } from "./policy.js";
import type { Sandboxes } from "./sandboxes.js";
import { Workspaces } from "./workspaces.js";

const STILL_WANTED_EVERY_MS = 500;
const WITHDRAWN = "the job was withdrawn";

export interface ShiftSettings extends Omit<StageSettings, "sandbox">, Pick<Sandboxes, "sandboxFor"> {
  readonly worker: string;
  readonly admission: Admission;
  readonly shelves: RedisJobStore;
  readonly signal: AbortSignal;
  report(event: WorkerEvent): void;
}

/** What a worker does with each order, from the check at its edge to the reply. */
export class Shift {
  runs = 0;
  readonly #workspaces: Workspaces;

  constructor(private readonly settings: ShiftSettings) {
    this.#workspaces = new Workspaces(settings.snapshots, settings.shelves);
  }

  /** `wasLost`: another worker had the job, and vanished. */
  async answer(id: string, wasLost: boolean): Promise<Reply> {
    const { shelves, admission, worker, report } = this.settings;
    try {
      const text = await shelves.order(id);
      const order = text === null ? null : readOrder(text);
      // The lost attempt may have spent all of the job's share, so only the coordinator can pay for another.
      if (wasLost && (order === null || order.job.limits.usd !== undefined))
        return { kind: "returned", reason: "its worker was lost", usage: NO_USAGE };
      if (order === null) return unstarted(WITHDRAWN);
      admission.requireAllowed(order.job.agent);
      const reply = await this.#workspaces.using(order.job.task.workspace, () => this.#carryOut(id, order));
      return reply ?? unstarted("the workspace was no longer in Redis");
    } catch (error) {
      report({ event: "problem", message: messageOf(error) });
      if (!(error instanceof FlywheelError)) throw error;
      return { kind: "refused", worker, message: error.message, remedy: error.remedy };
    }
  }

  async #carryOut(id: string, { job, rules }: Order): Promise<Reply> {
    const { shelves, report } = this.settings;
    const run = runIdOf(job);
    const stop = new AbortController();
    const onShutDown = (): void => stop.abort("its worker was stopped");
    const watching = setInterval(() => {
      shelves.isWanted(id).then(
        (isWanted) => isWanted || stop.abort(WITHDRAWN),
        (error: unknown) => report({ event: "problem", message: messageOf(error) }),
      );
    }, STILL_WANTED_EVERY_MS);
    if (this.settings.signal.aborted) onShutDown();
    this.settings.signal.addEventListener("abort", onShutDown);
    try {
      report({ event: "started", run, task: job.task.id, agent: job.agent.driver });
      const { usd } = job.limits;
      const funds = usd === undefined ? null : new Funds(usd);
      const result = await executeRun(job, { ...(await this.#stageFor(job)), rules, funds }, stop.signal);
      const drawn = (usd ?? 0) - (funds?.left ?? 0);
      report({ event: "ended", run, status: result.status, seconds: result.usage.seconds });
      if (result.status === "crashed" && stop.signal.aborted)
        return { kind: "returned", reason: stop.signal.reason, usage: result.usage, drawn };
      this.runs++;
      return { kind: "result", result, drawn };
    } finally {
      clearInterval(watching);
      this.settings.signal.removeEventListener("abort", onShutDown);
    }
  }

  /** A simulated agent that only repeats recorded results needs no packages, so their lack is an error only in use. */
  async #stageFor(job: RunJob): Promise<StageSettings> {
    const { sandboxFor, snapshots, machine, admission } = this.settings;
    const objection = admission.objectionTo(job.task);
    return { snapshots, machine, sandbox: objection ? refusingSandbox(objection) : await sandboxFor(job) };
  }
}
