import type { Machine } from "../core/model/machine.js";
import type { ProtectedPaths } from "../core/model/protected-paths.js";
import type { Rule } from "../core/model/rule.js";
import type { ShellName } from "../core/model/shells.js";
import type { HeadlessMode, HistoryFormat } from "./shared/headless.js";
import type { ClientHooks } from "./shared/hooks/protocol.js";
import type { InstructionFormat } from "./shared/instructions.js";
import type { TranscriptFormat } from "./shared/transcripts/format.js";
import type { ClientWriter } from "./shared/writer.js";

/**
 * The description of one client: all that the rest of Flywheel knows of it. It lives in the `index.ts` of the folder
 * that has the client's name, and is listed in `registry.ts`. A format that any agent may write needs no more than this.
 */
export interface Client {
  /** As in `--agent` and in exports. */
  readonly name: string;
  readonly displayName: string;
  readonly transcripts: TranscriptFormat;
  /** Labelling rules for the client's own tool errors. */
  readonly errors: readonly Rule[];
  /** Absent if it runs commands in the user's shell, unchanged. */
  readonly shell?: ClientShell;
}

/**
 * A client that is installed on the user's machine, so it can be found there and be given notes and skills.
 * Declare it `as const satisfies LocalClient`, so that the library's types name its program.
 */
export interface LocalClient extends Client {
  /** The command that starts it. It is also its name as a driver (`trial-run --agent`) and as a writer (`--llm`). */
  readonly program: string;
  readonly folders: ClientFolders;
  readonly instructions: InstructionFormat;
  readonly protectedPaths: ProtectedPaths;
  /** With these, our hook can enforce guards, record turns and run field trials in it. */
  readonly hooks?: ClientHooks;
  /** With this, it can be the agent in a trial. */
  readonly headless?: HeadlessMode;
  /** With this too, a trial can resume its recorded sessions. */
  readonly history?: HistoryFormat;
  /** With this, it can draft fixes. */
  readonly writer?: ClientWriter;
}

/** A local client that has these optional parts. */
export type ClientWith<Part extends keyof LocalClient> = LocalClient & Required<Pick<LocalClient, Part>>;

export type HookedClient = ClientWith<"hooks">;

export interface ClientFolders {
  /** The folder that holds the client's settings and its instructions for every project. */
  config(machine: Machine): string;
  /** The folders or files in which it keeps its transcripts. */
  transcripts(machine: Machine): string[];
}

/** How the shell that a client runs commands in differs from the user's. A replay must match it. */
export interface ClientShell {
  /** The shell that it always uses, whichever the user has. */
  readonly only?: ShellName;
  /** The options that it sets in zsh before each command. */
  readonly zshOptions?: readonly string[];
  /** Programs that it builds in and runs in the place of the system's, by the names in their messages. */
  readonly builtInPrograms?: readonly string[];
}
