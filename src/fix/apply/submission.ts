import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { LOCAL_CLIENTS, localClientNamed, PROTECTED_PATHS } from "../../clients/registry.js";
import { changesEnvironment, editsInstructions, type InstructionChange, isGuard } from "../../core/model/change.js";
import { isOccurrence } from "../../core/model/cluster.js";
import { distinct } from "../../core/model/collections.js";
import type { Fix, Scope, StoredFix } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import type { Observation } from "../../core/model/observation.js";
import { isWithin } from "../../core/model/paths.js";
import { editorFor } from "../../core/text-edit/editor.js";
import { findWorkaround, sessionsIn } from "../../diagnose/cluster/workaround.js";
import { isMeaningKept, wasUndone } from "../../platform/advice/selection.js";
import { readConfig } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import { obstacleAt, readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { PROJECT_FILES, unlessNoPath } from "../../platform/system/project-files.js";
import type { Submission } from "../gate/gate.js";
import { isOffLimits } from "../gate/paths.js";
import { findProtectedChecks } from "../gate/protected-checks.js";
import type { Companion, ProtectedPlaces, Target } from "../gate/target.js";
import { findActiveClients, findLoadedFiles, findLoadLimit } from "../instructions/loading.js";
import type { Loading } from "../kinds/kind.js";
import { kindOf } from "../kinds/list.js";
import { countWorkingCalls } from "./backtest.js";
import { findRejectedFix } from "./rejected.js";

const PERSONAL: Scope = { kind: "machine" };

/** The folders of a project in which a protected name is often a link to a file with a harmless one. */
const LINKING_FOLDERS = [".", ".git", ".git/hooks", ".husky", ...PROTECTED_PATHS.folders];

/** Gathers, afresh, all that the gate needs to know. `members` are those in the fix's scope. */
export function gatherSubmission(
  { store, machine }: Context,
  fix: StoredFix,
  members: readonly Observation[],
): Submission {
  const root = fix.scope.kind === "project" ? resolveLinks(fix.scope.root) : "/";
  const siblings = store.fixes.list(fix.cluster);
  return {
    fix,
    subject: fix.subject,
    ownObjections: [...(kindOf(fix).check?.(fix) ?? [])],
    policy: readConfig(store.home).gate,
    protectedPlaces: readProtectedPlaces(fix, root, store.home, machine),
    target: readTarget(fix, root, members, machine),
    protectedChecks: findProtectedChecks(fix.criterion, root, PROJECT_FILES),
    evidence: store.fixes.evidence(fix.id),
    sessions: sessionsIn(members),
    outputs: members.filter(isOccurrence).flatMap(({ output }) => output ?? []),
    workingCalls: countWorkingCalls(store, fix),
    recovery: findWorkaround(members)?.correction ?? null,
    keepsMeaning: isMeaningKept(store.fixes.find(fix.id) ?? fix),
    isProjectHere: existsSync(root),
    wasUndone: siblings.some((each) => wasUndone(each, store.journal)),
    rejectedAs: findRejectedFix(store, fix)?.id ?? null,
    superseded: fix.state === "superseded" ? { by: store.fixes.successorOf(fix.id) } : null,
  };
}

/** The file that a fix would change, as the gate is shown it. `root` has its links resolved. */
function readTarget(fix: Fix, root: string, members: readonly Observation[], machine: Machine): Target | null {
  if (isGuard(fix) || fix.edit === null) return null;
  const path = resolveLinks(fix.edit.path);
  const obstacle = obstacleAt(path);
  const content = obstacle ? null : readSmallFile(path);
  const file = { path, content, obstacle, isHardLinked: content !== null && statSync(path).nlink > 1 };
  const { loading } = kindOf(fix);
  if (!editsInstructions(fix) || loading === null)
    return { ...file, allowedFolders: [root], isLoaded: true, loadLimit: null, wouldHide: null };

  // Advice for the whole machine may be sent, by `--target`, to a project that met the failure.
  const met = distinct(members.flatMap(({ project }) => project ?? []));
  const projects =
    fix.scope.kind === "project" ? [fix.scope.root] : met.filter((each) => isWithin(each, fix.edit.path));
  const hidden = fix.agents.map((name) => localClientNamed(name).instructions.hiddenByCreating?.(fix.edit.path));
  const scopes = projects.map((root): Scope => ({ kind: "project", root }));
  const clients = distinct([fix.agents[0], ...members.map(({ agent }) => agent)]);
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
  const client = localClientNamed(fix.agents[0]);
  // OpenCode's personal file may be Claude Code's, and Codex's skills lie outside its own folder.
  const own = loading.personalFolder(client, machine);
  // One client's personal file may import another's.
  const imported = fix.agents
    .map((name) => localClientNamed(name).instructions.noteFile(PERSONAL, machine))
    .flatMap((file) => (file === fix.edit.path ? dirname(file) : []));
  const roots = projects.flatMap((scope) => (scope.kind === "project" ? scope.root : []));
  const folders = [...roots, client.folders.config(machine), own, ...imported];
  return {
    allowedFolders: distinct(folders.map((folder) => resolveLinks(folder))),
    isLoaded: [...projects, PERSONAL].some((scope) => loading.isLoaded(client, path, scope, machine)),
  };
}

/** What the note's file shares a session with. `met` names the clients that met the failure. */
function readCompanions(
  { agents, edit }: InstructionChange,
  met: readonly string[],
  scope: Scope,
  machine: Machine,
): Pick<Target, "loadLimit" | "behind" | "companions"> {
  const readers = findActiveClients(met, machine).filter(({ name }) => agents.includes(name));
  const room = findLoadLimit(edit.path, readers, scope, machine);
  const companions = (): Companion[] => {
    const loaded = readers
      .filter(({ name }) => met.includes(name))
      .map((client) => findLoadedFiles(client, scope, machine).map(({ path }) => path));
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

function readProtectedPlaces(fix: Fix, root: string, home: string, machine: Machine): ProtectedPlaces {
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
