import type { TextFile } from "../../core/model/run.js";
import type { LocalClient } from "../client.js";

/** What a client is told when it is to work unattended in a sandbox, with a home of its own. */
export interface Session {
  /** The gateway, without a version at the end, and the dummy key that it wants. */
  readonly address: string;
  readonly key: string;
  /** The real key is a subscription's token, which a client presents in another way. */
  readonly isSubscription: boolean;
  readonly model: string | undefined;
  /** The client's own records, to go on from. */
  readonly history: string | undefined;
}

/** How to start one session. The prompt comes on standard input. A leading `~/` is the agent's home, in a word too. */
export interface Start {
  readonly words: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly files: readonly TextFile[];
}

/** A client that Flywheel can run by itself. */
export interface HeadlessClient {
  readonly agent: LocalClient;
  readonly vendor: "anthropic" | "openai" | "google";
  readonly npmPackage: string;
  start(session: Session): Start;
  /** What a transcript says that its session has cost so far, in dollars. Null if it does not say, or only guesses. */
  costIn?(transcript: string): number | null;
}

/** Flywheel's own files in the agent's home. */
export const OWN_FOLDER = "~/.flywheel-run";
