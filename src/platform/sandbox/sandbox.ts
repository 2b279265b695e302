import type { Machine } from "../../core/model/machine.js";

/** How a command reports a write that the sandbox denied. */
export const WRITE_DENIED = /operation not permitted|read-only file system|\bEPERM\b|\bEROFS\b/i;

export interface SandboxJob {
  readonly command: string;
  readonly directory: string;
  /** The folders that the command may see and seem to change. None contains another. */
  readonly roots: readonly string[];
  readonly timeoutMs: number;
  /** What a set-up command left behind. The job starts from that, and does not change it. */
  readonly base?: Layer;
  /** Written in this order from inside the sandbox, before the command starts. */
  readonly files?: readonly Overwrite[];
  /** Skips the read-only attempt that macOS would make, so that runs with and without a fix are alike. */
  readonly writable?: boolean;
  /** Folders to show at other paths, each a root or within one, outer first. Only where the sandbox `relocates`. */
  readonly shown?: readonly { readonly path: string; readonly folder: string }[];
  readonly env?: Readonly<Record<string, string>>;
  /** Further programs and folders that the command may read, such as an agent's own installation. */
  readonly tools?: readonly string[];
  /** A Unix socket outside. The command reaches it, and nothing else, at `http://127.0.0.1:PORT`. */
  readonly endpoint?: { readonly socket: string; readonly port: number };
  readonly signal?: AbortSignal;
  /** The shell's program and options. By default the user's own if that is bash or zsh, and else bash. */
  readonly shell?: readonly string[];
  /** For a proof: the outcome tells what the command was denied. With `input`, also whether it read its standard input. */
  readonly observed?: { readonly input: boolean };
}

export interface Overwrite {
  /** Absolute, and within one of the job's roots or the home folder. */
  readonly path: string;
  readonly bytes: Uint8Array;
  /** Removes whatever is there first, so that a link is replaced and not followed. */
  readonly fresh?: boolean;
}

export interface SetupJob extends Omit<SandboxJob, "writable"> {
  /** An empty folder in which to keep what the command writes. The caller removes it. */
  readonly keepIn: string;
  readonly network: boolean;
}

/** What a set-up command wrote to the project, the home folder and the toolchains. */
export interface Layer {
  readonly folder: string;
  /** `path` is where the user would see the files that lie in `folder`. */
  readonly parts: readonly { readonly path: string; readonly folder: string }[];
  /** The parts hold whole copies, and not only the changes. */
  readonly isCopy: boolean;
  /** The layer that these changes were made on top of. */
  readonly below?: Layer;
}

export interface Limits {
  readonly memoryBytes: number;
  readonly processes: number;
  readonly outputBytes: number;
}

/** What a command tried to use, and the sandbox kept from it. */
export interface DeniedAccess {
  /** A path that this machine has and the sandbox hides. */
  readonly hidden: string | null;
  /** Another host, or a service of this machine. Only bubblewrap can tell. */
  readonly network: boolean;
  readonly input: boolean;
}

/** A job that did not run to its end. */
export interface Unfinished {
  readonly ran: false;
  /** `timeout` and `limit` (on memory, processes, output or disk) are the command's doing, and the others are not. */
  readonly cause: "timeout" | "limit" | "stopped" | "not_started" | "fault";
  /** A clause, for people. */
  readonly reason: string;
}

export type SandboxOutcome =
  | { readonly ran: true; readonly exitCode: number; readonly output: string; readonly denied?: DeniedAccess }
  | Unfinished;

export const STOPPED: Unfinished = { ran: false, cause: "stopped", reason: "the run was stopped" };

export function sandboxFault(reason: string): Unfinished {
  return { ran: false, cause: "fault", reason };
}

export function notStarted(error: string): Unfinished {
  return { ran: false, cause: "not_started", reason: `the sandbox did not start (${error})` };
}

export function exceededLimit({ cause }: Unfinished): boolean {
  return cause === "timeout" || cause === "limit";
}

/** Runs a command with no network, without the user's secrets, and so that nothing it writes is kept. */
export interface Sandbox {
  /** Whether it can show a folder at another path. */
  readonly relocates?: boolean;
  run(job: SandboxJob): Promise<SandboxOutcome>;
  /** Keeps the writes in a layer for later jobs. This alone can be given the network. Layers stack, by `base`. */
  setUp(job: SetupJob): Promise<{ readonly outcome: SandboxOutcome; readonly layer: Layer }>;
}

export interface SandboxSettings {
  readonly machine: Machine;
  /** Folders to hide even where they lie inside a project, such as our own store. */
  readonly hidden: readonly string[];
  readonly limits?: Partial<Limits>;
}
