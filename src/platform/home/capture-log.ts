/** The hook's log of each session, which `promote` moves into the store. */

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import type { Checkout, StartingCheckout } from "../../core/model/episode.js";
import { contentId } from "../../core/model/hash.js";
import { foldersAround, withForwardSlashes } from "../../core/model/paths.js";
import { namesIn } from "../system/files.js";
import { homePath } from "./layout.js";
import { appendLine } from "./rows.js";

export type CaptureEvent =
  | { readonly event: "prompt"; readonly checkout: StartingCheckout | null }
  | { readonly event: "failure"; readonly call: string; readonly exitCode: number | null }
  | { readonly event: "stop"; readonly checkout: Checkout | null };

export type LogRow = CaptureEvent & {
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
export function markForgotten(home: string, kind: Forgettable, names: readonly string[]): void {
  mkdirSync(homePath(home, "captures"), { recursive: true, mode: 0o700 });
  for (const name of names) writeFileSync(markPath(home, kind, name), "");
}

export function isMarkedForgotten(home: string, session: string, project: string | null): boolean {
  // Most homes have no mark, and listing the folder is quicker than hashing each name.
  if (readForgottenMarks(home).length === 0) return false;
  const isMarked = (kind: Forgettable, name: string): boolean => existsSync(markPath(home, kind, name));
  if (isMarked("session", session)) return true;
  if (project === null) return false;
  return isMarked("project", project) || foldersAround(project).some((folder) => isMarked("folder", folder));
}

/** The marks' names, which are the hashes of the store's `forgotten` table. They survive the loss of the store. */
export function readForgottenMarks(home: string): string[] {
  return namesIn(homePath(home, "captures")).flatMap((name) => /^(.+)\.forgotten$/.exec(name)?.[1] ?? []);
}

function markPath(home: string, kind: Forgettable, name: string): string {
  return homePath(home, "captures", `${contentId(kind, withForwardSlashes(name), 32)}.forgotten`);
}
