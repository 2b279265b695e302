import { existsSync } from "node:fs";
import { join } from "node:path";

interface Description {
  /** Relative to the home. A file may have siblings that add to its name, such as `flywheel.db-wal` or `atlas-2.html`. */
  readonly path: string;
  /**
   * What `forget` does. `keep`: it holds nothing from a transcript. `delete`: it goes whole. `clean`: what was forgotten
   * is taken out of it, by a function that the compiler asks for in `workflows/forget/files.ts`.
   */
  readonly onForget: "keep" | "delete" | "clean";
  /** Its files are JSON that may quote a transcript, so they are redacted again when the rules of redaction change. */
  readonly isQuotingJson?: true;
}

/** Every file and folder of a Flywheel home. What the hook uses is a file, since the hook never opens the store. */
export const LAYOUT = {
  /** The user's settings. */
  config: { path: "config.json", onForget: "keep" },
  /** The store. */
  store: { path: "flywheel.db", onForget: "clean" },
  /** A new or repaired store while it is being written, which a crash may leave behind. */
  storeDraft: { path: "unfinished", onForget: "delete" },
  /** Recent copies of the store, for a repair. */
  copies: { path: "copies", onForget: "clean" },
  /** The last valid settings, to fall back on. */
  configCopy: { path: "copies/config.json", onForget: "keep" },
  /** The paths that harvest was given, so that a repair can read them again. */
  givenPaths: { path: "copies/paths.json", onForget: "clean" },
  /** Each store that a repair replaced, in a folder of its own. Nothing can be taken out of a damaged file. */
  damaged: { path: "damaged", onForget: "delete" },
  /** Empty files that processes lock: one for the home, and one for each trial. */
  locks: { path: "locks", onForget: "keep" },

  /** Every decision, as ids and hashes. */
  ledger: { path: "ledger.jsonl", onForget: "keep" },
  /** The same, where flywheel 0.1 has taken that name. */
  ledgerBesidePrototype: { path: "decisions.jsonl", onForget: "keep" },
  /** The private key that signs the ledger. */
  ledgerKey: { path: "ledger.key", onForget: "keep" },
  /** The signed hash of the ledger's last entry. */
  ledgerSeal: { path: "ledger.seal", onForget: "keep" },

  /** For the hook, each applied guard. As with any applied fix, only `undo` removes one. */
  guards: { path: "guards", onForget: "keep", isQuotingJson: true },
  /** For the hook, what it may tell each client after a failure. */
  advice: { path: "advice", onForget: "clean", isQuotingJson: true },
  /** For the hook, each running field trial; and from the hook, the sessions that it has enrolled. */
  fieldTrials: { path: "field", onForget: "clean", isQuotingJson: true },
  /** From the hook, each session's commits and exit codes. Also a hash of each thing that it must not record. */
  captures: { path: "captures", onForget: "clean", isQuotingJson: true },
  /** From the hook, empty files that tell when it last ran for each client, and in each session by its hash. */
  fired: { path: "fired", onForget: "keep" },
  /** From the hook, a hash of each command that a guard has stopped in a session, so that a retry passes. */
  stopped: { path: "stopped", onForget: "keep" },

  /** The scheduled job, as it was installed. */
  scheduledJob: { path: "schedule/job.json", onForget: "keep" },
  /** The script that cron starts. */
  tickScript: { path: "schedule/tick.sh", onForget: "keep" },
  /** Locked while a tick runs. */
  tickLock: { path: "schedule/tick.lock", onForget: "keep" },
  /** How the latest tick went. It is not in the store, because a store that will not open is one way to fail. */
  lastTick: { path: "schedule/last-tick.json", onForget: "clean", isQuotingJson: true },
  /** The latest scheduled tick's standard error. */
  tickLog: { path: "schedule/tick.log", onForget: "delete" },

  /** The atlas, unless the user names another file. */
  atlas: { path: "atlas.html", onForget: "clean" },
  /** The latest re-check of each applied fix. */
  rechecks: { path: "rechecks", onForget: "clean", isQuotingJson: true },
  /** A hash of each brief that a writer answered with no fix, so that it is not paid for again. */
  emptyReplies: { path: "fruitless", onForget: "keep" },
  /** The files that suites' tasks start from. A project's checkouts are never kept here. */
  snapshots: { path: "snapshots", onForget: "keep" },
} as const satisfies Record<string, Description>;

export type HomeEntry = keyof typeof LAYOUT;

/** The path of an entry, or of something inside it. */
export function homePath(home: string, entry: HomeEntry, ...inside: string[]): string {
  return join(home, LAYOUT[entry].path, ...inside);
}

export function pathsWhere(home: string, fits: (description: Description) => boolean | undefined): string[] {
  return Object.values(LAYOUT).flatMap((description) => (fits(description) ? join(home, description.path) : []));
}

/** Whether flywheel 0.1 has used the folder. It has the same default home as this release. */
export function holdsOldHome(folder: string): boolean {
  return ["episodes", "harvest-manifest.json", "history.jsonl", "review-queue"].some((name) =>
    existsSync(join(folder, name)),
  );
}
