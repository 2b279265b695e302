import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { FlywheelError } from "../../core/model/errors.js";
import { resolveId } from "../../core/model/ids.js";
import { isWithin } from "../../core/model/paths.js";
import type { Context } from "../../platform/context.js";
import { resolveLinks } from "../../platform/system/files.js";
import { findProject } from "../../platform/system/project.js";

/** What the user has named, and what the store holds of it. */
export interface ForgetTarget {
  readonly kind: "folder" | "project" | "session";
  /** More than one for a path that leads through a link. */
  readonly names: readonly [string, ...string[]];
  readonly sessions: readonly string[];
}

export function sessionTarget({ store }: Context, reference: string): ForgetTarget {
  const known = store.episodes.sessions();
  const isWhole = known.includes(reference) || store.forgotten.has("session", reference);
  const id = isWhole
    ? reference
    : resolveId(reference, known, "session", "Run `flywheel export episodes` to list them.");
  return { kind: "session", names: [id], sessions: [id] };
}

export function projectTarget(context: Context, reference: string): ForgetTarget {
  const { store, machine } = context;
  const known = store.episodes.projects();
  const names = resolveProject(context, reference, known);
  // A session that was started in the home folder is a project of its own, not all of the user's work.
  const kind = names.some((name) => isWithin(name, machine.userHome)) ? "project" : "folder";
  const projects = known.filter((project) =>
    names.some((name) => name === project || (kind === "folder" && isWithin(name, project))),
  );
  const isVisited = (): boolean => store.episodes.directories().some((directory) => isWithin(names[0], directory));
  if (projects.length === 0 && !isVisited() && !existsSync(names[0]) && !store.forgotten.has(kind, names[0])) {
    const remedy = "Give its path, or the name of its folder. `flywheel export episodes` shows those in the store.";
    throw new FlywheelError("not_found", `There is no project "${reference}".`, remedy);
  }
  return { kind, names, sessions: store.episodes.sessions(projects) };
}

function resolveProject({ machine }: Context, reference: string, known: readonly string[]): [string, ...string[]] {
  if (reference === "") throw new FlywheelError("bad_input", "The project's name is empty.", "Give a name or a path.");
  const [named, ...namesakes] = known.filter((project) => project === reference || basename(project) === reference);
  if (named !== undefined && namesakes.length > 0) {
    const message = `"${reference}" fits more than one project: ${[named, ...namesakes].slice(0, 5).join(", ")}.`;
    throw new FlywheelError("bad_input", message, "Give the path of one.");
  }
  if (named !== undefined) return [named];
  const path = resolve(reference);
  if (!existsSync(path)) return [path];
  const real = resolveLinks(path);
  const root = findProject(real, machine.userHome);
  if (root !== real) {
    const remedy = `To forget all of that project, give ${root}. To forget less, give a session.`;
    throw new FlywheelError("bad_input", `${path} is only a part of the project ${root}.`, remedy);
  }
  return path === real ? [real] : [real, path];
}
