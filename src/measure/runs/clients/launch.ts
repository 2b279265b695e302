import type { HookedClient } from "../../../clients/client.js";
import type { HeadlessMode, HeadlessSession } from "../../../clients/shared/headless.js";
import type { TextFile } from "../../../core/model/run.js";
import type { Vendor } from "../gateway/apis.js";

/** One way to start a real agent: a client that we know, or the user's own command. */
export interface Launcher {
  /** For messages. */
  readonly name: string;
  /** Whose endpoint it uses when none is named. */
  readonly vendor: Vendor | null;
  /** The clients whose settings get our hook, if guards are delivered. */
  readonly hooked: readonly HookedClient[];
  /** Where it leaves its transcripts, as it sees them. */
  readonly transcriptPaths: readonly string[];
  readonly mustLeaveTranscript: boolean;
  readonly costIn?: HeadlessMode["costIn"];
  launch(session: HeadlessSession): Launch;
}

export interface Launch {
  /** A shell command, which gets the prompt on its standard input. */
  readonly command: string;
  readonly env: Readonly<Record<string, string>>;
  readonly files: readonly TextFile[];
  readonly tools: readonly string[];
}
