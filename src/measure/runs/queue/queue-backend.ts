import { setTimeout as sleep } from "node:timers/promises";
import type * as BullMQ from "bullmq";
import { FlywheelError } from "../../../core/model/errors.js";
import { isFree } from "../../../core/model/prices.js";
import type { Rule } from "../../../core/model/rule.js";
import { isSimulated, type RunJob, type RunResult } from "../../../core/model/run.js";
import { requireExtra } from "../../../platform/system/package.js";
import type { DollarBudget } from "../budget.js";
import type { RunBackend } from "../execute.js";
import type { Snapshots } from "../snapshots.js";
import { EXPIRES_AFTER_MS, PREFIX, QUEUE_NAME, RedisJobStore } from "./job-store.js";
import { crashed, encodeJob, readReply, unstarted, type WorkerReply } from "./messages.js";
import { type Connection, connectToRedis, redisFailure } from "./redis.js";
import { packWorkspace } from "./workspace-archive.js";

const FIRST_POLL_MS = 20;
const LONGEST_POLL_MS = 1_000;
const RENEW_EVERY_MS = 5_000;
/** How long a worker gets to say what a withdrawn job had cost. */
const WITHDRAWAL_GRACE_MS = 3_000;
const MAX_ATTEMPTS = 4;
const STOPPED = "the run was stopped";

const PATIENCE_MS = { atFirst: 10_000, later: 60_000 };

interface QueueSettings {
  readonly snapshots: Snapshots;
  readonly rules: readonly Rule[];
  /** By default, as many as the workers can run when the queue is opened. */
  readonly concurrency?: number;
  /** How long to wait for a first worker, and for another after the last has gone. */
  readonly patienceMs?: { readonly atFirst: number; readonly later: number };
}

interface Allocation {
  /** The job, with the dollars that its worker may spend. */
  readonly job: RunJob;
  /** Null if no worker accounted for the attempt, which may then have spent all of its allocation. */
  settle(reply: WorkerReply | null): void;
  /** Whether the run ran out of this allocation though the budget has more. Allocations are larger from then on. */
  wasTooSmall(result: RunResult): boolean;
}

export async function openQueueBackend(address: string, settings: QueueSettings): Promise<RunBackend> {
  const { Queue } = requireExtra<typeof BullMQ>("bullmq");
  const connection = await connectToRedis(address, "coordinator");
  const queue = new Queue(QUEUE_NAME, { connection: connection.redis, prefix: PREFIX });
  queue.on("error", () => {
    // BullMQ would print each attempt to reconnect. A fault that lasts fails the command that meets it.
  });
  const backend = new QueueBackend(connection, queue, settings);
  try {
    await backend.awaitWorkers();
    return backend;
  } catch (error) {
    await backend.close();
    throw error;
  }
}

/** Polls each job by its id and listens for no events, so a broken connection or a restart cannot miss one. */
class QueueBackend implements RunBackend {
  concurrency = 1;
  readonly #jobStore: RedisJobStore;
  readonly #allocator = new BudgetAllocator();
  readonly #sending = new Map<string, Promise<void>>();
  #unattendedSince: number | null = null;

  constructor(
    private readonly connection: Connection,
    private readonly queue: BullMQ.Queue,
    private readonly settings: QueueSettings,
  ) {
    this.#jobStore = new RedisJobStore(connection.redis);
  }

  awaitWorkers(): Promise<void> {
    return this.#usingRedis(async () => {
      const deadline = Date.now() + (this.settings.patienceMs ?? PATIENCE_MS).atFirst;
      let slots = await this.#jobStore.slots();
      for (; slots === 0; slots = await this.#jobStore.slots()) {
        if (Date.now() >= deadline) throw this.#noWorker();
        await sleep(200);
      }
      this.concurrency = this.settings.concurrency ?? slots;
    });
  }

  run(job: RunJob, signal: AbortSignal, dollars: DollarBudget | null = null): Promise<RunResult> {
    return this.#usingRedis(async () => {
      // What finished while no coordinator was there is not paid for again.
      const earlier = await this.#take(encodeJob({ job, rules: this.settings.rules }).id);
      if (earlier?.kind === "result" && earlier.result.status !== "crashed") {
        if (dollars) dollars.left -= earlier.drawn ?? 0;
        return earlier.result;
      }
      let reason = STOPPED;
      // An attempt that a worker handed back has cost money too.
      let wasted = 0;
      const charged = (result: RunResult): RunResult =>
        wasted === 0 ? result : { ...result, usage: { ...result.usage, usd: (result.usage.usd ?? 0) + wasted } };
      for (let returns = 0; returns < MAX_ATTEMPTS && !signal.aborted; ) {
        const allocation = await this.#allocator.take(job, dollars, this.concurrency, signal);
        if (!allocation) break;
        const reply = await this.#attempt(allocation, signal);
        if (reply?.kind === "result") {
          if (!allocation.wasTooSmall(reply.result)) return charged(reply.result);
          wasted += reply.result.usage.usd ?? 0;
          continue;
        }
        if (signal.aborted) return charged(crashed(STOPPED, reply?.kind === "returned" ? reply.usage : undefined));
        if (reply?.kind === "refused")
          throw new FlywheelError(
            "unavailable",
            `The worker ${reply.worker} refused a job. ${reply.message}`,
            reply.remedy,
          );
        reason = reply?.reason ?? "the job vanished from the queue";
        wasted += reply?.usage.usd ?? 0;
        returns++;
      }
      return charged(crashed(reason));
    });
  }

  async close(): Promise<void> {
    await this.queue.close();
    this.connection.close();
  }

  async #attempt({ job, settle }: Allocation, signal: AbortSignal): Promise<WorkerReply | null> {
    const { id, text } = encodeJob({ job, rules: this.settings.rules });
    let reply: WorkerReply | null = null;
    try {
      await this.#enqueue(id, text, job.task.workspace);
      reply = (await this.#awaitReply(id, job.task.workspace, signal)) ?? (await this.#withdraw(id));
      return reply;
    } finally {
      settle(reply);
    }
  }

  async #enqueue(id: string, text: string, workspace: string): Promise<void> {
    await this.#send(workspace);
    await this.#jobStore.putMessage(id, text);
    const keep = { age: EXPIRES_AFTER_MS / 1000 };
    // BullMQ ignores a job whose id it already has.
    await this.queue.add("run", {}, { jobId: id, removeOnComplete: keep, removeOnFail: keep });
  }

  /** Uploads a workspace, once for all the jobs that start from it. */
  #send(hash: string): Promise<void> {
    const send = async (): Promise<void> => {
      if (await this.#jobStore.renewArchive(hash)) return;
      await this.#jobStore.putArchive(hash, await packWorkspace(this.settings.snapshots.folderOf(hash)));
    };
    const sending = this.#sending.get(hash) ?? send().finally(() => this.#sending.delete(hash));
    this.#sending.set(hash, sending);
    return sending;
  }

  /** Null if the job was aborted, or is no longer in the queue. */
  async #awaitReply(id: string, workspace: string, signal: AbortSignal): Promise<WorkerReply | null> {
    let renewedAt = 0;
    for (let wait = FIRST_POLL_MS; !signal.aborted; wait = Math.min(wait * 1.2, LONGEST_POLL_MS)) {
      await sleep(wait);
      const state = await this.queue.getJobState(id);
      if (["completed", "failed", "unknown"].includes(state)) return this.#take(id);
      if (Date.now() - renewedAt < Math.min(RENEW_EVERY_MS, this.#patienceMs)) continue;
      renewedAt = Date.now();
      await Promise.all([this.#jobStore.renewMessage(id), this.#jobStore.renewArchive(workspace)]);
      await this.#requireWorker();
    }
    return null;
  }

  /** Removes a job that has ended from Redis, and gives its reply. */
  async #take(id: string): Promise<WorkerReply | null> {
    const ended = await this.queue.getJob(id);
    if (!ended?.finishedOn) return null;
    await Promise.all([this.queue.remove(id), this.#jobStore.withdraw(id)]);
    if (ended.returnvalue) return readReply(ended.returnvalue);
    return { kind: "result", result: crashed(`the workers could not finish the job (${ended.failedReason})`) };
  }

  /** A worker stops a job whose message is gone. */
  async #withdraw(id: string): Promise<WorkerReply | null> {
    await this.#jobStore.withdraw(id);
    for (const deadline = Date.now() + WITHDRAWAL_GRACE_MS; Date.now() < deadline; await sleep(50)) {
      if ((await this.queue.getJobState(id)) === "active") continue;
      const isUntouched = (await this.queue.getJob(id))?.attemptsStarted === 0;
      const reply = await this.#take(id);
      await this.queue.remove(id);
      return reply ?? (isUntouched ? unstarted(STOPPED) : null);
    }
    return null;
  }

  get #patienceMs(): number {
    return (this.settings.patienceMs ?? PATIENCE_MS).later;
  }

  async #requireWorker(): Promise<void> {
    this.#unattendedSince = (await this.#jobStore.slots()) > 0 ? null : (this.#unattendedSince ?? Date.now());
    if (this.#unattendedSince !== null && Date.now() - this.#unattendedSince >= this.#patienceMs)
      throw this.#noWorker();
  }

  #noWorker(): FlywheelError {
    return new FlywheelError(
      "unavailable",
      `No worker is taking jobs from ${this.connection.shown}.`,
      "Start `flywheel worker --queue URL` on any machine, then run the same command again. The runs that finished are kept.",
    );
  }

  async #usingRedis<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      throw error instanceof FlywheelError ? error : redisFailure(this.connection.shown, error);
    }
  }
}

/** Splits a limit in dollars among workers. They cannot reach the coordinator's budget, so each job carries its part. */
class BudgetAllocator {
  private size = 0;

  /** Null if the signal is aborted while other jobs hold the money. */
  async take(
    job: RunJob,
    dollars: DollarBudget | null,
    slots: number,
    signal: AbortSignal,
  ): Promise<Allocation | null> {
    if (!dollars || isSimulated(job.agent) || isFree(job.agent.price))
      return { job, settle: () => undefined, wasTooSmall: () => false };
    // Rounded down, so that every slot's allocation fits at once.
    this.size ||= Math.floor((dollars.left / slots) * 1e9) / 1e9;
    const reservation = await dollars.reserve(() => this.size, signal);
    if (!reservation) return null;
    const { usd } = reservation;
    return {
      job: { ...job, limits: { ...job.limits, usd } },
      settle: (reply) => reservation.settle(reply?.drawn ?? usd),
      wasTooSmall: (result) => {
        if (result.status !== "crashed" || result.cause !== "out_of_money" || dollars.left <= usd) return false;
        this.size = Math.max(this.size, 2 * usd);
        return true;
      },
    };
  }
}
