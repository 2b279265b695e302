import { FlywheelError } from "../../../core/model/errors.js";
import type { RunJob } from "../../../core/model/run.js";
import type { Context } from "../../../platform/context.js";
import type { Sandbox } from "../../../platform/sandbox/sandbox.js";
import { secretsInView } from "../../suites/secrets.js";
import { openSandbox } from "../backends.js";
import type { WorkerOptions } from "./options.js";

export interface Sandboxes {
  /** One that hides what the job says to, and any suite that this machine has in view. */
  sandboxFor(job: Pick<RunJob, "concealed">): Promise<Sandbox>;
  close(): Promise<void>;
}

export async function openSandboxes(context: Context, options: WorkerOptions, concurrency: number): Promise<Sandboxes> {
  const own = secretsInView(context.machine, options.lend);
  const open = async (named: readonly string[]): Promise<{ sandbox: Sandbox; close(): Promise<void> }> => {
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
