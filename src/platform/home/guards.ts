import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { GuardRule } from "../../core/model/correction.js";
import type { Scope } from "../../core/model/fix.js";
import { namesIn } from "../system/files.js";
import { homePath } from "./layout.js";

/** A rule in format 1 is not narrowed to the commands that were seen to fail. */
export const GUARD_FORMAT = 2;

/** An applied guard is one small file, so that the hook never has to open the store. */
export interface GuardFile {
  readonly format: number;
  readonly fix: string;
  readonly cluster: string;
  readonly scope: Scope;
  readonly correction: GuardRule;
  readonly advice: string;
}

export function guardPath(home: string, fix: string): string {
  return homePath(home, "guards", `${fix}.json`);
}

export function loadGuards(home: string): GuardFile[] {
  const folder = homePath(home, "guards");
  const names = namesIn(folder).filter((name) => name.endsWith(".json"));
  return names.map((name) => JSON.parse(readFileSync(join(folder, name), "utf8")));
}
