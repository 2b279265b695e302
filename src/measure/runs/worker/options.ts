import type { DriverName, RunResult } from "../../../core/model/run.js";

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

export type WorkerEvent =
  /** `queue` has no password in it. */
  | { readonly event: "ready"; readonly worker: string; readonly queue: string; readonly concurrency: number }
  | { readonly event: "started"; readonly run: string; readonly task: string; readonly agent: DriverName }
  | { readonly event: "ended"; readonly run: string; readonly status: RunResult["status"]; readonly seconds: number }
  /** A job that was refused or handed back, or trouble with Redis. */
  | { readonly event: "problem"; readonly message: string };

export interface WorkerReport {
  readonly worker: string;
  /** How many results it gave. */
  readonly runs: number;
}
