import type { InstructionSource } from "../../clients/shared/instructions.js";

/** What each client loads in a session that starts in `directory`. */
export interface InstructionReport {
  readonly directory: string;
  /** The project whose recorded commands the rules were checked against. */
  readonly project: string;
  /** How tokens are estimated, in words. */
  readonly estimate: string;
  readonly clients: readonly ClientInstructions[];
}

export interface ClientInstructions {
  readonly agent: string;
  /** The estimated size of what every session loads. */
  readonly tokens: number;
  readonly files: readonly InstructionFile[];
  /** Why the list may be short, such as a file that cannot be read. */
  readonly problems: readonly string[];
}

export interface InstructionFile extends Omit<InstructionSource, "limit"> {
  /** The estimated size of all that the client loads from it, headings included. */
  readonly tokens: number;
  /** The first line that a size limit cuts short or leaves out. */
  readonly cutAtLine: number | null;
  /** None for a file that is never loaded. */
  readonly rules: readonly InstructionRule[];
}

export interface InstructionRule {
  /** Counted from 1. */
  readonly line: number;
  readonly lastLine: number;
  /** With secrets removed. */
  readonly text: string;
  readonly tokens: number;
  /** False if it begins beyond a size limit. */
  readonly isLoaded: boolean;
  /** Flywheel wrote it. */
  readonly isNote: boolean;
  readonly failing: readonly FailingCommand[];
}

/** A command that a rule names, and that keeps failing in the project. */
export interface FailingCommand {
  readonly command: string;
  /** The rule says not to run it, so the rule is being ignored. Otherwise the rule may be the cause. */
  readonly isWarning: boolean;
  /** The cluster of its newest failure. */
  readonly cluster: string;
  readonly title: string;
  /** Its latest runs, at most 20, those of them that failed, and in how many sessions. */
  readonly runs: number;
  readonly failed: number;
  readonly sessions: number;
  /** An ISO date. */
  readonly lastFailed: string;
}
