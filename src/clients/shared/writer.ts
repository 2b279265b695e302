import type { Machine } from "../../core/model/machine.js";

/**
 * Has the client's own CLI answer one brief, with the user's log-in, no tools, and no saved session. Resolves to the
 * model's reply, and otherwise throws one of the errors in `core/model/writer-errors.ts`.
 */
export type ClientWriter = (request: ClientWriteRequest) => Promise<string>;

export interface ClientWriteRequest {
  readonly brief: string;
  readonly systemPrompt: string;
  readonly model: string | undefined;
  /** An empty folder, removed afterwards. */
  readonly folder: string;
  readonly machine: Machine;
  /** Runs the client's program to its end: by default in `folder`, with the machine's variables. */
  run(args: readonly string[], options?: ProgramOptions): Promise<ProgramResult>;
}

export interface ProgramOptions {
  readonly input?: string;
  readonly folder?: string;
  readonly env?: Machine["env"];
}

export interface ProgramResult {
  /** Null if a signal ended it. */
  readonly exitCode: number | null;
  readonly stdout: string;
  /** Its end only. */
  readonly stderr: string;
}

export function describeEnd({ exitCode, stdout, stderr }: ProgramResult): string {
  const ending = exitCode === null ? "a signal ended it" : `it exited with ${exitCode}`;
  return `${ending}. ${stderr.trim() || stdout}`;
}
