import type { DriverName, RunResult } from "../../../core/model/run.js";

/** The library exports it, so it is kept apart from the files whose types need the optional `ioredis`. */
export type WorkerEvent =
  /** `queue` has no password in it. */
  | { readonly event: "ready"; readonly worker: string; readonly queue: string; readonly concurrency: number }
  | { readonly event: "started"; readonly run: string; readonly task: string; readonly agent: DriverName }
  | { readonly event: "ended"; readonly run: string; readonly status: RunResult["status"]; readonly seconds: number }
  /** A job that was refused or handed back, or trouble with Redis. */
  | { readonly event: "problem"; readonly message: string };
