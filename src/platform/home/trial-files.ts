import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Arm } from "../../core/model/field.js";
import type { Scope } from "../../core/model/fix.js";
import { namesIn } from "../system/files.js";
import type { GuardFile } from "./guards.js";
import { homePath } from "./layout.js";
import { appendLine, readRows } from "./rows.js";

/** All that the hook needs to know of a running field trial. Each has a folder, which goes when it ends. */
export interface TrialFile {
  readonly format: 1;
  readonly id: string;
  readonly scope: Scope;
  readonly agents: readonly string[];
  /** Decides the arm of the first session, the second, and so on. */
  readonly seed: string;
  /** No session is enrolled after it. */
  readonly deadline: number;
  /** What treated sessions get. One of the two is null. */
  readonly note: string | null;
  readonly guard: GuardFile | null;
}

export function trialFolder(home: string, trial: string): string {
  return homePath(home, "fieldTrials", trial);
}

export function trialPath(home: string, trial: string): string {
  return join(trialFolder(home, trial), "trial.json");
}

export function listTrialFolders(home: string): string[] {
  return namesIn(homePath(home, "fieldTrials")).sort();
}

/** The running trials that take sessions of this client. */
export function readRunningTrials(home: string, client: string): TrialFile[] {
  const paths = listTrialFolders(home).map((trial) => trialPath(home, trial));
  const trials: TrialFile[] = paths.filter(existsSync).map((path) => JSON.parse(readFileSync(path, "utf8")));
  return trials.filter(({ agents }) => agents.includes(client));
}

export interface ArmAssignment {
  /** In the order of enrolment, from 0. A fork has its parent's. */
  readonly place: number;
  readonly arm: Arm;
}

/** What the hook records when a session in a field trial starts or ends. */
export interface SessionEvent extends ArmAssignment {
  readonly format: 1;
  readonly at: number;
  readonly agent: string;
  readonly session: string;
  readonly project: string | null;
  readonly transcript: string | null;
  readonly ended: boolean;
}

/** A session's log in a trial, with a row for each event. It is named in hex, since an id could hold any character. */
export function sessionLogPath(home: string, trial: string, session: string): string {
  return join(trialFolder(home, trial), `${Buffer.from(session).toString("hex")}.jsonl`);
}

export function readAssignment(home: string, trial: string, session: string): ArmAssignment | null {
  const [first] = readRows<SessionEvent>(sessionLogPath(home, trial, session)).rows;
  return first ? { place: first.place, arm: first.arm } : null;
}

export function appendSessionEvent(home: string, trial: string, row: SessionEvent): void {
  appendLine(sessionLogPath(home, trial, row.session), row);
}

/** Each session's rows are oldest first. */
export function readSessionEvents(home: string, trial: string): SessionEvent[] {
  const folder = trialFolder(home, trial);
  const names = namesIn(folder).filter((name) => name.endsWith(".jsonl"));
  return names.flatMap((name) => readRows<SessionEvent>(join(folder, name)).rows);
}
