import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { hostname } from "node:os";
import type * as BullMQ from "bullmq";
import { messageOf, requirePositive } from "../../../core/model/errors.js";
import type { Context } from "../../../platform/context.js";
import { requireExtra } from "../../../platform/system/extras.js";
import { withScratchFolder } from "../../../platform/system/scratch.js";
import { defaultConcurrency } from "../backends.js";
import { PREFIX, QUEUE_NAME, RedisJobStore } from "../queue/job-store.js";
import { type Connection, connectToRedis } from "../queue/redis.js";
import { Snapshots } from "../snapshots.js";
import { Shift } from "./job-handler.js";
import type { WorkerEvent, WorkerOptions, WorkerReport } from "./options.js";
import { Admission } from "./policy.js";
import { openSandboxes } from "./sandboxes.js";

const LOST_AFTER_MS = 30_000;
/** A job that has been the end of so many workers is not given to another. */
const MOST_LOSSES = 2;

/** Takes jobs from the queue until the signal. It stores nothing: results belong to the coordinator. */
export async function work(context: Context, options: WorkerOptions): Promise<WorkerReport> {
  const { concurrency = defaultConcurrency(), lostAfterMs = LOST_AFTER_MS, signal, allow = [], lend = [] } = options;
  requirePositive({ concurrency, lostAfterMs });
  const admission = new Admission(allow, lend);
  const worker = `${hostname()}-${randomUUID().slice(0, 8)}`;
  const report = withoutRepeats(options.onEvent);
  const { sandboxFor, close } = await openSandboxes(context, options, concurrency);
  try {
    return await withScratchFolder(async (scratch) => {
      const connection = await connectToRedis(options.queue, "worker");
      const [snapshots, shelves] = [new Snapshots(scratch), new RedisJobStore(connection.redis)];
      const { machine } = context;
      const shift = new Shift({ worker, admission, shelves, signal, report, sandboxFor, snapshots, machine });
      try {
        await serve(connection, shift, { worker, concurrency: Math.ceil(concurrency), lostAfterMs, signal, report });
      } finally {
        connection.close();
      }
      return { worker, runs: shift.runs };
    });
  } finally {
    await close();
  }
}

interface Terms {
  readonly worker: string;
  readonly concurrency: number;
  readonly lostAfterMs: number;
  readonly signal: AbortSignal;
  report(event: WorkerEvent): void;
}

async function serve({ redis, shown }: Connection, shift: Shift, terms: Terms): Promise<void> {
  const { worker, concurrency, lostAfterMs, signal, report } = terms;
  const { Worker } = requireExtra<typeof BullMQ>("bullmq");
  const shelves = new RedisJobStore(redis);
  const complain = (error: unknown): void => report({ event: "problem", message: `${shown}: ${messageOf(error)}` });
  const announce = (): Promise<void> => shelves.announce(worker, concurrency, lostAfterMs);
  await announce();
  const taker = new Worker(QUEUE_NAME, ({ id = "", attemptsStarted }) => shift.answer(id, attemptsStarted > 1), {
    connection: redis,
    prefix: PREFIX,
    concurrency,
    lockDuration: Math.ceil(lostAfterMs),
    stalledInterval: Math.ceil(lostAfterMs / 3),
    maxStalledCount: MOST_LOSSES,
  });
  taker.on("error", complain);
  const heartbeat = setInterval(() => redis.status === "ready" && announce().catch(complain), lostAfterMs / 3);
  report({ event: "ready", worker, queue: shown, concurrency });

  if (!signal.aborted) await once(signal, "abort");
  clearInterval(heartbeat);
  // Without Redis there is no one to hand the jobs back to, and BullMQ would wait for it for ever.
  const isConnected = redis.status === "ready";
  await Promise.all([taker.close(!isConnected), isConnected && shelves.leave(worker)]);
}

/** While Redis is away, the same complaint comes every second. */
function withoutRepeats(listener: WorkerOptions["onEvent"]): (event: WorkerEvent) => void {
  let last = "";
  return (event) => {
    if (JSON.stringify(event) !== last) listener?.(event);
    last = JSON.stringify(event);
  };
}
