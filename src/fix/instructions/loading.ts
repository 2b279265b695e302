import { existsSync } from "node:fs";
import { parse } from "node:path";
import type { LocalClient } from "../../clients/client.js";
import { LOCAL_CLIENTS } from "../../clients/registry.js";
import type { InstructionSource, LoadLimit, SessionLocation } from "../../clients/shared/instructions.js";
import type { InstructionChange } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { isBlock } from "../../core/text-edit/editor.js";
import { findBlock } from "../../core/text-edit/insertion.js";
import { linesOf } from "../../core/text-edit/lines.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { findCheckout } from "../../platform/system/project.js";

/** Which files reach a client, and how much of each. All paths that come back have their links resolved. */

interface LoadedFile {
  readonly path: string;
  readonly isImport: boolean;
}

/** The instruction files that the client loads in every session of the scope, personal ones included. */
export function findLoadedFiles(client: LocalClient, scope: Scope, machine: Machine): LoadedFile[] {
  const sources = inSessionOf(scope, machine, client.instructions.sources) ?? [];
  return sources
    .filter(({ kind, loads }) => kind !== "skill" && loads === "always")
    .map(({ path, kind }) => ({ path: resolveLinks(path), isImport: kind === "import" }));
}

/** Whether the client loads the file in every session of the scope, or would once it is there. */
export function loads(client: LocalClient, path: string, scope: Scope, machine: Machine): boolean {
  const real = resolveLinks(path);
  return (
    resolveLinks(client.instructions.noteFile(scope, machine)) === real ||
    findLoadedFiles(client, scope, machine).some((file) => file.path === real)
  );
}

/** The smallest limit that any of these clients gives the file. Null if none limits it. */
export function findLoadLimit(
  path: string,
  clients: readonly LocalClient[],
  scope: Scope,
  machine: Machine,
): LoadLimit | null {
  const limits = clients.flatMap(
    ({ instructions }) => inSessionOf(scope, machine, (session) => instructions.findLoadLimit?.(session, path)) ?? [],
  );
  return limits.toSorted((a, b) => a.bytes - b.bytes)[0] ?? null;
}

/** The clients that met the failure, and the others that have been used on this machine. */
export function findActiveClients(met: readonly string[], machine: Machine): LocalClient[] {
  return LOCAL_CLIENTS.filter((client) => met.includes(client.name) || existsSync(client.folders.config(machine)));
}

/** A session that starts in `directory`. Files in its sub-folders are not looked for. */
export function locateSession(directory: string, machine: Machine): SessionLocation {
  const root = findCheckout(directory, machine.userHome) ?? directory;
  return { directory, root, machine, read: readSmallFile, nested: () => [] };
}

/** Null if the client's own settings or files cannot be read. `rules` reports that, and it must not hold up a fix. */
function inSessionOf<Result>(
  scope: Scope,
  machine: Machine,
  find: (session: SessionLocation) => Result,
): Result | null {
  // A session at the top of the file system loads only what every session does.
  const directory = scope.kind === "project" ? scope.root : parse(machine.userHome).root;
  try {
    return find(locateSession(directory, machine));
  } catch (error) {
    if (error instanceof FlywheelError) return null;
    throw error;
  }
}

/** What a client loads in a session that starts in `directory`. */
export function findSourcesAt(clientName: string, directory: string, machine: Machine): InstructionSource[] {
  const client = LOCAL_CLIENTS.find(({ name }) => name === clientName);
  const sources = client?.instructions.sources(locateSession(directory, machine)) ?? [];
  return sources.map((source) => ({ ...source, path: resolveLinks(source.path) }));
}

/** Why these sources do not hold the fix, as the rest of a sentence about the client. Null if they do. */
export function whyNotLoaded({ edit }: InstructionChange, sources: readonly InstructionSource[]): string | null {
  const path = resolveLinks(edit.path);
  const own = sources.filter((source) => source.path === path);
  const loaded = own.find(({ loads }) => loads === "always");
  if (!loaded) return `does not load ${edit.path}${own[0]?.reason ? ` (${own[0].reason})` : ""}`;
  if (!isBlock(edit) || loaded.limit === undefined) return null;
  const lines = linesOf(readSmallFile(path) ?? new Uint8Array());
  const advice = lines[findBlock(lines, edit) + 1];
  return advice && advice.end > loaded.limit ? `stops reading ${edit.path} before the note` : null;
}
