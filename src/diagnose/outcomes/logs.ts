import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { distinct } from "../../core/model/collections.js";
import { type LogRow, markForgotten } from "../../platform/home/capture-log.js";
import { homePath } from "../../platform/home/layout.js";
import { readRows } from "../../platform/home/rows.js";
import type { Store } from "../../platform/store/store.js";

/** What the hook recorded in one session. */
export interface Log {
  readonly path: string;
  /** Oldest first. */
  readonly rows: readonly LogRow[];
  /** Lines that were cut short, or that a later release wrote. */
  readonly unreadable: number;
}

export function* readLogs(home: string): Iterable<Log> {
  const folder = homePath(home, "captures");
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".jsonl")) : [];
  for (const path of names.sort().map((name) => join(folder, name))) yield { path, ...readRows<LogRow>(path) };
}

/** Says whether it was. A session that has only visited a forgotten project loses its log too. */
export function eraseIfForgotten({ forgotten, home }: Store, { path, rows }: Log): boolean {
  const session = rows[0]?.session;
  if (session === undefined || forgotten.isEmpty) return false;
  const projects = distinct(rows.map(({ project }) => project));
  if (!projects.some((project) => forgotten.covers({ session, project }))) return false;
  if (forgotten.has("session", session)) markForgotten(home, "session", [session]);
  rmSync(path, { force: true });
  return true;
}
