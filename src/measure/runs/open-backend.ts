import { availableParallelism } from "node:os";
import { privatePaths } from "../../clients/registry.js";
import { FlywheelError } from "../../core/model/errors.js";
import { readConfig } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import { findSandbox } from "../../platform/sandbox/find.js";
import type { Sandbox } from "../../platform/sandbox/sandbox.js";
import { packagePath } from "../../platform/system/package.js";
import { executeRun, type RunBackend } from "./execute.js";
import type { Snapshots } from "./snapshots.js";

const MAX_DEFAULT_CONCURRENCY = 4;

/** Where jobs run. */
export interface BackendOptions {
  /** How many run at once. By default one for each core, up to four. */
  readonly concurrency?: number;
  /** A `redis://` address. Workers then run the jobs, and not this process. */
  readonly queue?: string;
  readonly sandbox?: "local" | "daytona";
  /** Files and folders that the agent must not read, even where they lie in a toolchain or a folder of the system. */
  readonly concealed?: readonly string[];
}

export type OpenSandbox = { readonly sandbox: Sandbox; close(): Promise<void> };

export function defaultConcurrency(): number {
  return Math.min(availableParallelism(), MAX_DEFAULT_CONCURRENCY);
}

export async function openBackend(
  context: Context,
  snapshots: Snapshots,
  options: BackendOptions,
): Promise<RunBackend> {
  const { rules } = readConfig(context.store.home);
  if (options.queue !== undefined) {
    if (options.sandbox !== undefined) {
      const remedy = "Give --sandbox to `flywheel worker` instead.";
      throw new FlywheelError("bad_input", "With --queue, each worker chooses its own sandbox.", remedy);
    }
    const { openQueueBackend } = await import("./queue/queue-backend.js");
    return openQueueBackend(options.queue, { snapshots, rules, concurrency: options.concurrency });
  }
  const { concurrency = defaultConcurrency() } = options;
  const opened = await openSandbox(context, options, concurrency);
  // A simulated agent that only repeats recorded results runs nothing, so a missing sandbox is an error only in use.
  const { sandbox, close } =
    opened instanceof FlywheelError ? { sandbox: refusingSandbox(opened), close: () => Promise.resolve() } : opened;
  const settings = { sandbox, snapshots, machine: context.machine, rules };
  return { concurrency, run: (job, signal, dollars) => executeRun(job, { ...settings, dollars }, signal), close };
}

/** If this machine has no sandbox, the error is returned and not thrown, since not every job needs one. */
export async function openSandbox(
  { store, machine }: Context,
  { sandbox: choice, concealed = [] }: Pick<BackendOptions, "sandbox" | "concealed">,
  concurrency: number,
): Promise<OpenSandbox | FlywheelError> {
  // A global install lies within Node's own toolchain, and brings the shipped suites' checks and solutions with it.
  const settings = { machine, hidden: [...privatePaths(store.home, machine), packagePath("suites"), ...concealed] };
  if (choice === "daytona") {
    const { Daytona } = await import("../../platform/sandbox/daytona/daytona.js");
    const sandbox = new Daytona(settings, { concurrency: Math.ceil(concurrency) });
    return { sandbox, close: () => sandbox.close() };
  }
  if (choice !== undefined && choice !== "local")
    throw new FlywheelError("bad_input", `There is no sandbox called ${choice}.`, "Choose local or daytona.");
  const found = await findSandbox(settings);
  if ("missing" in found) return new FlywheelError("unavailable", "An agent runs only in a sandbox.", found.missing);
  return { sandbox: found, close: () => Promise.resolve() };
}

/** A sandbox whose every use throws the error. */
export function refusingSandbox(error: FlywheelError): Sandbox {
  const refuse = (): Promise<never> => Promise.reject(error);
  return { relocates: true, run: refuse, setUp: refuse };
}
