import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import type { Checkout, StartingCheckout } from "../../core/model/episode.js";
import { contentId } from "../../core/model/hash.js";
import { foldersAround, withForwardSlashes } from "../../core/model/paths.js";
import { homePath } from "./layout.js";
import { appendLine } from "./rows.js";

/** The hook never opens the store. It appends to a file for each session, which `promote` takes in. */

export type Observation =
  | { readonly event: "prompt"; readonly checkout: StartingCheckout | null }
  | { readonly event: "failure"; readonly call: string; readonly exitCode: number | null }
  | { readonly event: "stop"; readonly checkout: Checkout | null };

export type LogRow = Observation & {
  readonly format: 1;
  readonly at: number;
  readonly session: string;
  /** The client's id for the prompt, where it gives one. */
  readonly turn: string | null;
  readonly project: string | null;
};

type Forgettable = "folder" | "project" | "session";

export function appendRow(home: string, row: LogRow): void {
  mkdirSync(homePath(home, "captures"), { recursive: true, mode: 0o700 });
  appendLine(homePath(home, "captures", `${contentId("session", row.session, 32)}.jsonl`), row);
}

/** Leaves an empty mark, named by a hash, so that nothing more is recorded about what was forgotten. */
export function keepOut(home: string, kind: Forgettable, names: readonly string[]): void {
  mkdirSync(homePath(home, "captures"), { recursive: true, mode: 0o700 });
  for (const name of names) writeFileSync(markOf(home, kind, name), "");
}

export function isKeptOut(home: string, session: string, project: string | null): boolean {
  // Most homes have no mark, and listing the folder is quicker than hashing each name.
  const names = existsSync(homePath(home, "captures")) ? readdirSync(homePath(home, "captures")) : [];
  if (!names.some((name) => name.endsWith(".forgotten"))) return false;
  const isMarked = (kind: Forgettable, name: string): boolean => existsSync(markOf(home, kind, name));
  if (isMarked("session", session)) return true;
  if (project === null) return false;
  return isMarked("project", project) || foldersAround(project).some((folder) => isMarked("folder", folder));
}

/** The names of the marks. They are the hashes that the store keeps, and outlast it. */
export function keptOutHashes(home: string): string[] {
  const names = existsSync(homePath(home, "captures")) ? readdirSync(homePath(home, "captures")) : [];
  return names.flatMap((name) => /^(.+)\.forgotten$/.exec(name)?.[1] ?? []);
}

function markOf(home: string, kind: Forgettable, name: string): string {
  return homePath(home, "captures", `${contentId(kind, withForwardSlashes(name), 32)}.forgotten`);
}
