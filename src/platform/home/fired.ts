import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { homePath } from "./layout.js";

/** When a client last ran our hook, in milliseconds since 1970. Null if it never has. */
export function lastFired(home: string, agent: string): number | null {
  const modifiedAt = statSync(markOf(home, agent), { throwIfNoEntry: false })?.mtimeMs;
  return modifiedAt === undefined ? null : Math.round(modifiedAt);
}

export function noteFiring(home: string, agent: string): void {
  const mark = markOf(home, agent);
  mkdirSync(dirname(mark), { recursive: true, mode: 0o700 });
  // Appending nothing would leave its time as it was, and truncating makes some file systems flush.
  writeFileSync(mark, "\n", { flag: statSync(mark, { throwIfNoEntry: false }) ? "r+" : "w", mode: 0o600 });
}

function markOf(home: string, agent: string): string {
  return homePath(home, "fired", agent);
}
