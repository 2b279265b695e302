/** Marks that the hook leaves: empty files, of which only the name and the time count. */

import { closeSync, existsSync, mkdirSync, openSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sha256Hex } from "#sha256";
import { DAY_MS } from "../../core/model/periods.js";
import { homePath } from "./layout.js";

/** How long the mark of a stopped command is kept. */
const KEPT_MS = 7 * DAY_MS;

/** When a client last ran our hook, in milliseconds since 1970. Null if it never has. */
export function lastFired(home: string, client: string): number | null {
  const modifiedAt = statSync(homePath(home, "fired", client), { throwIfNoEntry: false })?.mtimeMs;
  return modifiedAt === undefined ? null : Math.round(modifiedAt);
}

export function markFired(home: string, client: string): void {
  const mark = homePath(home, "fired", client);
  mkdirSync(dirname(mark), { recursive: true, mode: 0o700 });
  // Appending nothing would leave its time as it was, and truncating makes some file systems flush.
  writeFileSync(mark, "\n", { flag: statSync(mark, { throwIfNoEntry: false }) ? "r+" : "w", mode: 0o600 });
}

/** Records that the hook has seen a prompt or a command of a session. The mark keeps the time of the session's first such event. */
export function markSession(home: string, client: string, session: string, event: string): void {
  const mark = sessionMarkPath(home, client, session, event);
  mkdirSync(dirname(mark), { recursive: true, mode: 0o700 });
  closeSync(openSync(mark, "a", 0o600));
}

/** When the hook first saw a prompt of a session of which it has seen no command. Null for any other session. */
export function unguardedSince(home: string, client: string, session: string): number | null {
  if (existsSync(sessionMarkPath(home, client, session, "PreToolUse"))) return null;
  return (
    statSync(sessionMarkPath(home, client, session, "UserPromptSubmit"), { throwIfNoEntry: false })?.mtimeMs ?? null
  );
}

function sessionMarkPath(home: string, client: string, session: string, event: string): string {
  return homePath(home, "fired", `${client}.sessions`, `${sha256Hex(session).slice(0, 32)}.${event}`);
}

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
