import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { agentNamed } from "../agents/registry.js";
import type { Filter } from "../model/cluster.js";
import { FlywheelError } from "../model/errors.js";
import { isWithin } from "../model/paths.js";
import type { Selection } from "../store/selection.js";
import type { Workspace } from "../store/workspace.js";
import { resolveLinks } from "../system/files.js";
import { projectOf } from "../system/project.js";

export function selectionOf(workspace: Workspace, { project, agent, since }: Filter): Selection {
  if (since && Number.isNaN(since.getTime()))
    throw new FlywheelError("bad_input", "`since` is not a date.", "Give a valid Date.");
  return {
    projects: project === undefined ? null : projectsNamed(workspace, project),
    agent: agent === undefined ? null : agentNamed(agent).name,
    since: since?.getTime() ?? null,
  };
}

/** By folder name if any project has that name. Else by path: those under it, or the one that it lies in. */
function projectsNamed({ store, machine }: Workspace, reference: string): string[] {
  const known = store.episodes.projects();
  const named = known.filter((project) => basename(project) === reference);
  if (named.length > 0) return named;
  const path = resolve(reference);
  const places = existsSync(path) ? [path, projectOf(resolveLinks(path), machine.userHome)] : [path];
  return known.filter((project) => places.some((place) => isWithin(place, project)));
}
