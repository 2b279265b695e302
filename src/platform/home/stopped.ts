import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sha256Hex } from "#sha256";
import { homePath } from "./layout.js";

const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

/**
 * True only the first time that a session tries this command. The mark is written before the call is stopped, so a
 * hook that cannot remember throws, and stops nothing.
 */
export function isFirstAttempt(home: string, session: string, command: string): boolean {
  const folder = homePath(home, "stopped");
  const mark = join(folder, sha256Hex(`${session}\n${command}`));
  if (existsSync(mark)) return false;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const old of readdirSync(folder).map((name) => join(folder, name))) {
    const writtenAt = statSync(old, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - writtenAt > KEPT_MS) rmSync(old, { force: true });
  }
  writeFileSync(mark, "");
  return true;
}
