import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { CLIENTS, LOCAL_CLIENTS } from "../../clients/registry.js";
import { FlywheelError, messageOf } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { resolveLinks } from "../../platform/system/files.js";
import type { Problem, SearchedFolder } from "./report.js";

export interface TranscriptFile {
  readonly path: string;
  readonly size: number;
  readonly modifiedAt: number;
}

const TRANSCRIPT_NAME = /\.(?:(?:json|jsonl|ndjson)(?:\.zst|\.gz)?|db|sqlite3?)$/i;
const SKIPPED_FOLDERS = new Set(["node_modules", ".git"]);

/** Where each client keeps its transcripts on this machine. */
export function clientFolders(machine: Machine): SearchedFolder[] {
  return LOCAL_CLIENTS.flatMap((client) =>
    client.folders.transcripts(machine).map((path) => ({ path, agent: client.name, exists: existsSync(path) })),
  );
}

export function givenFolders(paths: readonly string[]): SearchedFolder[] {
  return paths.map((path) => {
    if (existsSync(path)) return { path: resolve(path), agent: null, exists: true };
    throw new FlywheelError("bad_input", `${path} does not exist.`, "Give a transcript, or a folder that holds some.");
  });
}

/** Whether it is one of the files that a client keeps beside its transcripts, and so not worth a mention. */
export function isCompanion(path: string): boolean {
  return CLIENTS.some(({ transcripts }) => transcripts.companions?.test(path.replaceAll(sep, "/")));
}

/**
 * Every file that could be a transcript, at any depth, in a fixed order, once each however many links lead to it.
 * Flywheel's `own` files and folders are entered only as roots.
 */
export function findTranscripts(
  roots: readonly string[],
  own: readonly string[],
  onProblem: (problem: Problem) => void,
): TranscriptFile[] {
  const files: TranscriptFile[] = [];
  const seen = new Set<string>();
  const avoided = new Set(own.map((path) => resolveLinks(path)));

  function visit(path: string, isRoot: boolean, mayBeLink: boolean): void {
    try {
      const real = mayBeLink ? realpathSync(path) : path;
      if (seen.has(real) || (!isRoot && avoided.has(real))) return;
      const stats = statSync(real);
      if (stats.isFile() && (isRoot || TRANSCRIPT_NAME.test(path))) {
        seen.add(real);
        // What is new in a SQLite file may be in its write-ahead log alone.
        const log = /\.(?:db|sqlite3?)$/i.test(real) ? statSync(`${real}-wal`, { throwIfNoEntry: false }) : undefined;
        const modifiedAt = Math.max(stats.mtimeMs, log?.size ? log.mtimeMs : 0);
        files.push({ path: real, size: stats.size + (log?.size ?? 0), modifiedAt });
      } else if (stats.isDirectory()) {
        seen.add(real);
        for (const entry of readdirSync(real, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
          const isWanted = entry.isFile() ? TRANSCRIPT_NAME.test(entry.name) : !SKIPPED_FOLDERS.has(entry.name);
          if (isWanted) visit(join(real, entry.name), false, entry.isSymbolicLink());
        }
      }
    } catch (error) {
      onProblem({ path, line: null, message: `cannot be read: ${messageOf(error)}` });
    }
  }

  for (const root of roots) visit(root, true, true);
  return files;
}
