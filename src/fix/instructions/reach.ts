import { existsSync } from "node:fs";
import { parse } from "node:path";
import type { LocalClient } from "../../clients/client.js";
import { LOCAL_CLIENTS } from "../../clients/registry.js";
import type { InstructionFormat, Room, SessionSite } from "../../clients/shared/instructions.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { checkoutOf } from "../../platform/system/project.js";

/** Which files reach a client, and how much of each. All paths that come back have their links resolved. */

export interface LoadedFile {
  readonly path: string;
  readonly isImport: boolean;
}

/** The instruction files that the client loads in every session of the scope, personal ones included. */
export function filesLoadedBy(agent: LocalClient, scope: Scope, machine: Machine): LoadedFile[] {
  const sources = ask(agent, scope, machine, (format, site) => format.sources(site)) ?? [];
  return sources
    .filter(({ kind, loads }) => kind !== "skill" && loads === "always")
    .map(({ path, kind }) => ({ path: resolveLinks(path), isImport: kind === "import" }));
}

/** Whether the client loads the file in every session of the scope, or would once it is there. */
export function loads(agent: LocalClient, path: string, scope: Scope, machine: Machine): boolean {
  const real = resolveLinks(path);
  return (
    resolveLinks(agent.instructions.noteFile(scope, machine)) === real ||
    filesLoadedBy(agent, scope, machine).some((file) => file.path === real)
  );
}

/** The least room that any of these clients gives the file. Null if none limits it. */
export function roomIn(path: string, agents: readonly LocalClient[], scope: Scope, machine: Machine): Room | null {
  const rooms = agents.flatMap(
    (agent) => ask(agent, scope, machine, (format, site) => format.roomIn?.(site, path)) ?? [],
  );
  return rooms.toSorted((a, b) => a.bytes - b.bytes)[0] ?? null;
}

/** The clients that met the failure, and the others that have been used on this machine. */
export function clientsAtWork(met: readonly string[], machine: Machine): LocalClient[] {
  return LOCAL_CLIENTS.filter((agent) => met.includes(agent.name) || existsSync(agent.folders.config(machine)));
}

/** Null if the client's own settings or files cannot be read. `rules` reports that, and it must not hold up a fix. */
function ask<Answer>(
  { instructions }: LocalClient,
  scope: Scope,
  machine: Machine,
  question: (format: InstructionFormat, site: SessionSite) => Answer,
): Answer | null {
  // A session at the top of the file system loads only what every session does.
  const directory = scope.kind === "project" ? scope.root : parse(machine.userHome).root;
  const root = checkoutOf(directory, machine.userHome) ?? directory;
  try {
    return question(instructions, { directory, root, machine, read: readSmallFile, nested: () => [] });
  } catch (error) {
    if (error instanceof FlywheelError) return null;
    throw error;
  }
}
