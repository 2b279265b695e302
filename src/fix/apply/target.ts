import { statSync } from "node:fs";
import { dirname } from "node:path";
import { localClientNamed } from "../../clients/registry.js";
import { editsInstructions, type InstructionChange, isGuard } from "../../core/model/change.js";
import type { Occurrence } from "../../core/model/cluster.js";
import { distinct } from "../../core/model/collections.js";
import type { Fix, Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import { editorFor } from "../../core/text-edit/editor.js";
import { obstacleAt, readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { PROJECT_FILES } from "../../platform/system/project-files.js";
import type { Companion, Target } from "../gate/target.js";
import { clientsAtWork, filesLoadedBy, roomIn } from "../instructions/reach.js";
import type { Loading } from "../kinds/kind.js";
import { kindOf } from "../kinds/list.js";

const PERSONAL: Scope = { kind: "machine" };

/** The file that a fix would change, as the gate is shown it. `root` has its links resolved. */
export function targetOf(fix: Fix, root: string, failures: readonly Occurrence[], machine: Machine): Target | null {
  if (isGuard(fix) || fix.edit === null) return null;
  const path = resolveLinks(fix.edit.path);
  const obstacle = obstacleAt(path);
  const content = obstacle ? null : readSmallFile(path);
  const file = { path, content, obstacle, isHardLinked: content !== null && statSync(path).nlink > 1 };
  const { loading } = kindOf(fix);
  if (!editsInstructions(fix) || loading === null)
    return { ...file, allowedFolders: [root], isLoaded: true, loadLimit: null, wouldHide: null };

  // Advice for the whole machine may be sent, by `--target`, to a project that met the failure.
  const met = distinct(failures.flatMap(({ project }) => project ?? []));
  const projects =
    fix.scope.kind === "project" ? [fix.scope.root] : met.filter((each) => isWithin(each, fix.edit.path));
  const hidden = fix.agents.map((name) => localClientNamed(name).instructions.hiddenByCreating?.(fix.edit.path));
  const scopes = projects.map((root): Scope => ({ kind: "project", root }));
  const clients = distinct([fix.agents[0], ...failures.map(({ agent }) => agent)]);
  return {
    ...file,
    ...readLoading(fix, loading, path, scopes, machine),
    ...(editorFor(fix.edit).action === "create"
      ? { loadLimit: null }
      : readCompanions(fix, clients, scopes[0] ?? PERSONAL, machine)),
    wouldHide: content === null ? (hidden.find(Boolean) ?? null) : null,
  };
}

function readLoading(
  fix: InstructionChange,
  loading: Loading,
  path: string,
  projects: readonly Scope[],
  machine: Machine,
): Pick<Target, "allowedFolders" | "isLoaded"> {
  const agent = localClientNamed(fix.agents[0]);
  // OpenCode's personal file may be Claude Code's, and Codex's skills lie outside its own folder.
  const own = loading.personalFolder(agent, machine);
  // One client's personal file may import another's.
  const imported = fix.agents
    .map((name) => localClientNamed(name).instructions.noteFile(PERSONAL, machine))
    .flatMap((file) => (file === fix.edit.path ? dirname(file) : []));
  const roots = projects.flatMap((scope) => (scope.kind === "project" ? scope.root : []));
  const folders = [...roots, agent.folders.config(machine), own, ...imported];
  return {
    allowedFolders: distinct(folders.map((folder) => resolveLinks(folder))),
    isLoaded: [...projects, PERSONAL].some((scope) => loading.isLoaded(agent, path, scope, machine)),
  };
}

/** What the note's file shares a session with. `met` names the clients that met the failure. */
function readCompanions(
  { agents, edit }: InstructionChange,
  met: readonly string[],
  scope: Scope,
  machine: Machine,
): Pick<Target, "loadLimit" | "behind" | "companions"> {
  const readers = clientsAtWork(met, machine).filter(({ name }) => agents.includes(name));
  const room = roomIn(edit.path, readers, scope, machine);
  const companions = (): Companion[] => {
    const loaded = readers
      .filter(({ name }) => met.includes(name))
      .map((agent) => filesLoadedBy(agent, scope, machine).map(({ path }) => path));
    return distinct(loaded.flat())
      .filter((path) => path !== resolveLinks(edit.path))
      .map((path) => ({
        path,
        text: PROJECT_FILES.read(path) ?? "",
        reachesAll: loaded.every((paths) => paths.includes(path)),
      }));
  };
  return { loadLimit: room?.bytes ?? null, behind: () => room?.behind() ?? null, companions };
}
