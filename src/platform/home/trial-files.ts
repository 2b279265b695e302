import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Scope } from "../../core/model/fix.js";
import type { GuardFile } from "./guards.js";
import { homePath } from "./layout.js";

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

export function trialsWithFolders(home: string): string[] {
  const folder = homePath(home, "fieldTrials");
  return existsSync(folder) ? readdirSync(folder).sort() : [];
}

/** The running trials that take sessions of this client. */
export function trialsFor(home: string, client: string): TrialFile[] {
  const paths = trialsWithFolders(home).map((trial) => trialPath(home, trial));
  const trials: TrialFile[] = paths.filter(existsSync).map((path) => JSON.parse(readFileSync(path, "utf8")));
  return trials.filter(({ agents }) => agents.includes(client));
}
