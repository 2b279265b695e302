import { isAbsolute, join } from "pathe";
import { asString } from "../../../core/model/json.js";

/** Where a command starts, given the session's directory and the one that the call asks for, if any. */
export function workingDirectory(session: string | null, asked: unknown): string | null {
  const path = asString(asked) ?? ".";
  return isAbsolute(path) ? path : session && join(session, path);
}

/** The first file that a patch names. The patch may still be inside a string literal. */
export function patchedFile(patch: string): string | null {
  return /\*\*\* (?:Update|Add|Delete) File: (.+?)(?:\\n|$)/m.exec(patch)?.[1] ?? null;
}
