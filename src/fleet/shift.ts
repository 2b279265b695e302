import { FlywheelError, messageOf } from "../model/errors.js";
import { type RunJob, runIdOf } from "../model/run.js";
import { refusingSandbox } from "../run/backends.js";
import { executeRun } from "../run/execute.js";
import { NO_USAGE, type Order, type Reply, readOrder } from "../run/queue/messages.js";
import type { Shelves } from "../run/queue/shelves.js";
import type { StageSettings } from "../run/stage.js";
import type { Admission } from "./admission.js";
import type { WorkerEvent } from "./options.js";
import { Workspaces } from "./workspaces.js";

const STILL_WANTED_EVERY_MS = 500;
const WITHDRAWN = "the job was withdrawn";

export interface ShiftSettings extends StageSettings {
  readonly worker: string;
  readonly admission: Admission;
  readonly shelves: Shelves;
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

  async answer(id: string): Promise<Reply> {
    const { shelves, admission, worker, report } = this.settings;
    try {
      const text = await shelves.order(id);
      if (text === null) return { kind: "returned", reason: WITHDRAWN, usage: NO_USAGE };
      const order = readOrder(text);
      admission.requireAllowed(order.job.agent);
      const reply = await this.#workspaces.using(order.job.task.workspace, () => this.#carryOut(id, order));
      return reply ?? { kind: "returned", reason: "the workspace was no longer in Redis", usage: NO_USAGE };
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
      const result = await executeRun(job, { ...this.#stageFor(job), rules }, stop.signal);
      report({ event: "ended", run, status: result.status, seconds: result.usage.seconds });
      if (result.status === "crashed" && stop.signal.aborted)
        return { kind: "returned", reason: stop.signal.reason, usage: result.usage };
      this.runs++;
      return { kind: "result", result };
    } finally {
      clearInterval(watching);
      this.settings.signal.removeEventListener("abort", onShutDown);
    }
  }

  /** A simulated agent that only repeats recorded results needs no packages, so their lack is an error only in use. */
  #stageFor({ task }: RunJob): StageSettings {
    const { sandbox, snapshots, machine, admission } = this.settings;
    const objection = admission.objectionTo(task);
    return { snapshots, machine, sandbox: objection ? refusingSandbox(objection) : sandbox };
  }
}
