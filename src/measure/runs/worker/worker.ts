import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { hostname } from "node:os";
import type * as BullMQ from "bullmq";
import { FlywheelError, messageOf, requirePositive } from "../../../core/model/errors.js";
import type { Context } from "../../../platform/context.js";
import { requireExtra } from "../../../platform/system/package.js";
import { withScratchFolder } from "../../../platform/system/scratch.js";
import { findExposedChecks } from "../../suites/find.js";
import { defaultConcurrency, type OpenSandbox, openSandbox } from "../open-backend.js";
import { PREFIX, QUEUE_NAME, RedisJobStore } from "../queue/job-store.js";
import { type Connection, connectToRedis } from "../queue/redis.js";
import { Snapshots } from "../snapshots.js";
import type { WorkerEvent } from "./events.js";
import { JobHandler, type JobHandlerSettings } from "./job-handler.js";
import { WorkerPolicy } from "./policy.js";

const LOST_AFTER_MS = 30_000;
/** After this many workers have died on a job, it is not given to another. */
const MAX_LOST_WORKERS = 2;

interface ServeSettings extends Pick<JobHandlerSettings, "worker" | "jobStore" | "signal" | "report"> {
  readonly concurrency: number;
  readonly lostAfterMs: number;
}

export interface WorkerOptions {
  /** A `redis://` or `rediss://` address. */
  readonly queue: string;
  /** How many jobs run at once. By default one for each core, up to four. */
  readonly concurrency?: number;
  readonly sandbox?: "local" | "daytona";
  /** Where jobs may send this machine's key: a model's URL, or a driver's name for its vendor. By default nowhere. */
  readonly allow?: readonly string[];
  /** Folders of installed packages that tasks may read, at the paths that they have on the coordinator. */
  readonly lend?: readonly string[];
  /** After this long without a sign of life, the worker's jobs go to others. By default 30 seconds. */
  readonly lostAfterMs?: number;
  /** Ends the worker. The jobs under way are handed back. */
  readonly signal: AbortSignal;
  onEvent?(event: WorkerEvent): void;
}

export interface WorkerReport {
  readonly worker: string;
  /** How many results it gave. */
  readonly runs: number;
}

/** Takes jobs from the queue until the signal. It stores nothing: results belong to the coordinator. */
export async function work(context: Context, options: WorkerOptions): Promise<WorkerReport> {
  const { concurrency = defaultConcurrency(), lostAfterMs = LOST_AFTER_MS, signal, allow = [], lend = [] } = options;
  requirePositive({ concurrency, lostAfterMs });
  const policy = new WorkerPolicy(allow, lend);
  const worker = `${hostname()}-${randomUUID().slice(0, 8)}`;
  const report = withoutRepeats(options.onEvent);
  const { sandboxFor, close } = await openSandboxes(context, options, concurrency);
  try {
    return await withScratchFolder(async (scratch) => {
      const connection = await connectToRedis(options.queue, "worker");
      const shared = { worker, jobStore: new RedisJobStore(connection.redis), signal, report };
      const snapshots = new Snapshots(scratch);
      const handler = new JobHandler({ ...shared, policy, sandboxFor, snapshots, machine: context.machine });
      try {
        await serve(connection, handler, { ...shared, concurrency: Math.ceil(concurrency), lostAfterMs });
      } finally {
        connection.close();
      }
      return { worker, runs: handler.runs };
    });
  } finally {
    await close();
  }
}

async function serve({ redis, shown }: Connection, handler: JobHandler, settings: ServeSettings): Promise<void> {
  const { worker, jobStore, concurrency, lostAfterMs, signal, report } = settings;
  const { Worker } = requireExtra<typeof BullMQ>("bullmq");
  const reportError = (error: unknown): void => report({ event: "problem", message: `${shown}: ${messageOf(error)}` });
  const announce = (): Promise<void> => jobStore.announce(worker, concurrency, lostAfterMs);
  await announce();
  const consumer = new Worker(QUEUE_NAME, ({ id = "", attemptsStarted }) => handler.handle(id, attemptsStarted > 1), {
    connection: redis,
    prefix: PREFIX,
    concurrency,
    lockDuration: Math.ceil(lostAfterMs),
    stalledInterval: Math.ceil(lostAfterMs / 3),
    maxStalledCount: MAX_LOST_WORKERS,
  });
  consumer.on("error", reportError);
  const heartbeat = setInterval(() => redis.status === "ready" && announce().catch(reportError), lostAfterMs / 3);
  report({ event: "ready", worker, queue: shown, concurrency });

  if (!signal.aborted) await once(signal, "abort");
  clearInterval(heartbeat);
  // Without Redis there is no one to hand the jobs back to, and BullMQ would wait for it for ever.
  const isConnected = redis.status === "ready";
  await Promise.all([consumer.close(!isConnected), isConnected && jobStore.leave(worker)]);
}

/** While Redis is away, the same error comes every second. */
function withoutRepeats(listener: WorkerOptions["onEvent"]): (event: WorkerEvent) => void {
  let last = "";
  return (event) => {
    if (JSON.stringify(event) !== last) listener?.(event);
    last = JSON.stringify(event);
  };
}

/** `sandboxFor` gives a sandbox that hides what a job says to, and the checks of any suite that this machine would show. */
async function openSandboxes(
  context: Context,
  options: WorkerOptions,
  concurrency: number,
): Promise<Pick<JobHandlerSettings, "sandboxFor"> & { close(): Promise<void> }> {
  const own = findExposedChecks(context.machine, options.lend);
  const open = async (named: readonly string[]): Promise<OpenSandbox> => {
    const opened = await openSandbox(context, { ...options, concealed: [...own, ...named] }, concurrency);
    if (opened instanceof FlywheelError) throw opened;
    return opened;
  };
  const { sandbox, close } = await open([]);
  return {
    // A remote sandbox shows none of this machine's folders, and a local one has nothing to close.
    sandboxFor: async ({ concealed = [] }) =>
      concealed.length === 0 || options.sandbox === "daytona" ? sandbox : (await open(concealed)).sandbox,
    close,
  };
}
