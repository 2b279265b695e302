import { readdirSync } from "node:fs";
import { join } from "node:path";
import { LOCAL_CLIENTS, PROTECTED_PATHS } from "../../clients/registry.js";
import { changesEnvironment } from "../../core/model/change.js";
import type { Fix } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import { resolveLinks } from "../../platform/system/files.js";
import { PROJECT_FILES, unlessNoPath } from "../../platform/system/project-files.js";
import { isOffLimits } from "../gate/paths.js";
import type { ProtectedPlaces } from "../gate/target.js";

/** The folders of a project in which a protected name is often a link to a file with a harmless one. */
const LINKING_FOLDERS = [".", ".git", ".git/hooks", ".husky", ...PROTECTED_PATHS.folders];

export function surroundingsOf(fix: Fix, root: string, home: string, machine: Machine): ProtectedPlaces {
  const flywheelHome = resolveLinks(home);
  const clientFolders = LOCAL_CLIENTS.map((client) => resolveLinks(client.folders.config(machine)));
  const protectedLinks = (): string[] => [
    ...[flywheelHome, ...clientFolders].flatMap(linksIn),
    ...linksIn(machine.userHome).filter((link) => isOffLimits(link, machine.userHome, PROTECTED_PATHS)),
    ...LINKING_FOLDERS.flatMap((name) => linksIn(join(root, name))).filter((link) =>
      isOffLimits(link, root, PROTECTED_PATHS),
    ),
  ];
  const links = changesEnvironment(fix) ? protectedLinks() : [];
  const linkedFrom = new Map(links.map((link) => [PROJECT_FILES.resolveLinks(link), link]));
  // A project that is itself linked in, as a skill or a plug-in, is still open to a fix.
  for (const real of linkedFrom.keys()) if (isWithin(real, root)) linkedFrom.delete(real);
  return {
    userHome: resolveLinks(machine.userHome),
    flywheelHome,
    clientFolders,
    protectedPaths: PROTECTED_PATHS,
    linkedFrom,
    namesIn,
  };
}

function namesIn(folder: string): string[] {
  return unlessNoPath(folder, [], () => readdirSync(folder));
}

function linksIn(folder: string): string[] {
  const entries = unlessNoPath(folder, [], () => readdirSync(folder, { withFileTypes: true }));
  return entries.flatMap((entry) => (entry.isSymbolicLink() ? join(folder, entry.name) : []));
}
