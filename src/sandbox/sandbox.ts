import type { Machine } from "../model/machine.js";

/** How a command reports a write that the sandbox denied. */
export const WRITE_DENIED = /operation not permitted|read-only file system|\bEPERM\b|\bEROFS\b/i;

export interface SandboxJob {
  readonly command: string;
  readonly directory: string;
  /** The folders that the command may see and seem to change. None contains another. */
  readonly roots: readonly string[];
  readonly timeoutMs: number;
}

/** `ran: false` is the sandbox's failure or the time limit, and says nothing about the command. */
export type SandboxOutcome =
  | { readonly ran: true; readonly exitCode: number; readonly output: string }
  | { readonly ran: false; readonly reason: string };

/** Runs a command with no network, without the user's secrets, and so that nothing it writes is kept. */
export interface Sandbox {
  run(job: SandboxJob): Promise<SandboxOutcome>;
}

export interface SandboxSettings {
  readonly machine: Machine;
  /** Folders to hide even where they lie inside a project, such as our own store. */
  readonly hidden: readonly string[];
}
