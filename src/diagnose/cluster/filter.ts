import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { clientNamed } from "../../clients/registry.js";
import type { Filter } from "../../core/model/cluster.js";
import { FlywheelError } from "../../core/model/errors.js";
import { isWithin } from "../../core/model/paths.js";
import type { Context } from "../../platform/context.js";
import type { Selection } from "../../platform/store/tables/selection.js";
import { resolveLinks } from "../../platform/system/files.js";
import { findProject } from "../../platform/system/project.js";

export function resolveFilter(context: Context, { project, agent, since }: Filter): Selection {
  if (since && Number.isNaN(since.getTime()))
    throw new FlywheelError("bad_input", "`since` is not a date.", "Give a valid Date.");
  return {
    projects: project === undefined ? null : resolveProjects(context, project),
    agent: agent === undefined ? null : clientNamed(agent).name,
    since: since?.getTime() ?? null,
  };
}

/** By folder name if any project has that name. Else by path: those under it, or the one that it lies in. */
function resolveProjects({ store, machine }: Context, reference: string): string[] {
  const known = store.episodes.projects();
  const named = known.filter((project) => basename(project) === reference);
  if (named.length > 0) return named;
  const path = resolve(reference);
  const places = existsSync(path) ? [path, findProject(resolveLinks(path), machine.userHome)] : [path];
  return known.filter((project) => places.some((place) => isWithin(place, project)));
}
