/** Which sessions the hook has seen a prompt of, and which a command. Each mark is an empty file, named by a hash. */

import { closeSync, existsSync, mkdirSync, openSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { sha256Hex } from "#sha256";
import { homePath } from "./layout.js";

/** The mark keeps the time of the session's first such event. */
export function markSession(home: string, client: string, session: string, event: string): void {
  const mark = markPath(home, client, session, event);
  mkdirSync(dirname(mark), { recursive: true, mode: 0o700 });
  closeSync(openSync(mark, "a", 0o600));
}

/** When the hook first saw a prompt of a session of which it has seen no command. Null for any other session. */
export function unguardedSince(home: string, client: string, session: string): number | null {
  if (existsSync(markPath(home, client, session, "PreToolUse"))) return null;
  return statSync(markPath(home, client, session, "UserPromptSubmit"), { throwIfNoEntry: false })?.mtimeMs ?? null;
}

function markPath(home: string, client: string, session: string, event: string): string {
  return homePath(home, "fired", `${client}.sessions`, `${sha256Hex(session).slice(0, 32)}.${event}`);
}
