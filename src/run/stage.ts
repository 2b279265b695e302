import type { SandboxJob, SandboxOutcome } from "../sandbox/sandbox.js";

export type StageCommand = Pick<SandboxJob, "command" | "timeoutMs" | "files" | "env" | "tools" | "endpoint">;

/** A task's workspace in a sandbox. Each step's writes are kept as a layer, on which the next step runs. */
export interface Stage {
  /** These three are paths as the agent sees them. */
  readonly root: string;
  readonly directory: string;
  readonly home: string;
  step(command: StageCommand): Promise<SandboxOutcome>;
  /** Runs on the state so far, and keeps nothing. */
  look(command: StageCommand): Promise<SandboxOutcome>;
  /** The plain files that the last step wrote: where the agent saw each, and where it can be read from outside. */
  written(): { readonly path: string; readonly kept: string }[];
}
