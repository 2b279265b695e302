import { availableParallelism } from "node:os";
import { privatePaths } from "../agents/private-paths.js";
import { readConfig } from "../config/config.js";
import { FlywheelError } from "../model/errors.js";
import { findSandbox } from "../sandbox/find.js";
import type { Sandbox, SandboxSettings } from "../sandbox/sandbox.js";
import type { Workspace } from "../store/workspace.js";
import { executeRun } from "./execute.js";
import type { Runner } from "./runner.js";
import type { Snapshots } from "./snapshots.js";

const MOST_AT_ONCE = 4;

/** Where jobs run. */
export interface BackendOptions {
  /** How many run at once. By default one for each core, up to four. */
  readonly concurrency?: number;
  /** A `redis://` address. Workers then run the jobs, and not this process. */
  readonly queue?: string;
  readonly sandbox?: "local" | "daytona";
}

export async function openRunner(workspace: Workspace, snapshots: Snapshots, options: BackendOptions): Promise<Runner> {
  const { store, machine } = workspace;
  const sandbox = await localSandbox({ machine, hidden: privatePaths(store.home, machine) });
  const settings = { sandbox, snapshots, machine, rules: readConfig(store.home).rules };
  return {
    concurrency: options.concurrency ?? Math.min(availableParallelism(), MOST_AT_ONCE),
    run: (job, signal) => executeRun(job, settings, signal),
    close: () => Promise.resolve(),
  };
}

/** A simulated agent that only repeats recorded results runs nothing, so a missing sandbox is an error only in use. */
async function localSandbox(settings: SandboxSettings): Promise<Sandbox> {
  const found = await findSandbox(settings);
  if (!("missing" in found)) return found;
  const refuse = (): never => {
    throw new FlywheelError("unavailable", "An agent runs only in a sandbox.", found.missing);
  };
  return { relocates: true, run: refuse, setUp: refuse };
}
