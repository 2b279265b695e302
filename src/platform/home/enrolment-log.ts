import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Arm } from "../../core/model/field.js";
import { appendLine, rowsIn } from "./rows.js";
import { trialFolder } from "./trial-files.js";

/** What the hook records of the sessions in a field trial: a file for each, with a row for each event. */

export interface Assignment {
  /** In the order of enrolment, from 0. A fork has its parent's. */
  readonly place: number;
  readonly arm: Arm;
}

export interface SessionEvent extends Assignment {
  readonly format: 1;
  readonly at: number;
  readonly agent: string;
  readonly session: string;
  readonly project: string | null;
  readonly transcript: string | null;
  readonly ended: boolean;
}

/** In hex, since an id could hold anything. */
export function attendancePath(home: string, trial: string, session: string): string {
  return join(trialFolder(home, trial), `${Buffer.from(session).toString("hex")}.jsonl`);
}

export function assignmentOf(home: string, trial: string, session: string): Assignment | null {
  const [first] = rowsIn<SessionEvent>(attendancePath(home, trial, session)).rows;
  return first ? { place: first.place, arm: first.arm } : null;
}

export function noteAttendance(home: string, trial: string, row: SessionEvent): void {
  appendLine(attendancePath(home, trial, row.session), row);
}

/** Each session's rows are oldest first. */
export function readAttendance(home: string, trial: string): SessionEvent[] {
  const folder = trialFolder(home, trial);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".jsonl")) : [];
  return names.flatMap((name) => rowsIn<SessionEvent>(join(folder, name)).rows);
}
