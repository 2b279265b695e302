import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { localAgentNamed } from "../agents/registry.js";
import { sessionsIn } from "../cluster/workaround.js";
import { readConfig } from "../config/config.js";
import type { Submission } from "../gate/gate.js";
import { findJudges } from "../gate/judges.js";
import type { Target } from "../gate/target.js";
import { workingCallsOf } from "../measure/backtest.js";
import type { Occurrence } from "../model/cluster.js";
import { distinct } from "../model/collections.js";
import type { Fix, NoteContent, Scope, SkillContent, StoredFix } from "../model/fix.js";
import type { Machine } from "../model/machine.js";
import { isWithin } from "../model/paths.js";
import { isMeaningKept } from "../store/vouched.js";
import type { Workspace } from "../store/workspace.js";
import { obstacleAt, readSmallFile, resolveLinks } from "../system/files.js";
import { PROJECT_FILES } from "../system/project-files.js";
import { rejectedTwin } from "./rejected.js";
import { surroundingsOf } from "./surroundings.js";

/** Gathers, afresh, all that the gate needs to know. `failures` are those in the fix's scope. */
export function submissionOf(
  { store, machine }: Workspace,
  fix: StoredFix,
  failures: readonly Occurrence[],
): Submission {
  const root = fix.scope.kind === "project" ? resolveLinks(fix.scope.root) : "/";
  const siblings = store.fixes.list(fix.cluster);
  const wasUndone = ({ id, state }: StoredFix): boolean =>
    state === "undone" || store.journal.lastFor(id)?.decision.event === "undone";
  return {
    fix,
    policy: readConfig(store.home).gate,
    surroundings: surroundingsOf(fix, root, store.home, machine),
    target: targetOf(fix, root, failures, machine),
    judges: findJudges(fix.criterion, root, PROJECT_FILES),
    evidence: store.fixes.evidence(fix.id),
    sessions: sessionsIn(failures),
    outputs: failures.flatMap(({ output }) => output ?? []),
    workingCalls: workingCallsOf(store, fix),
    keepsMeaning: isMeaningKept(fix),
    isProjectHere: existsSync(root),
    wasUndone: siblings.some(wasUndone),
    rejectedAs: rejectedTwin(store, fix)?.id ?? null,
    superseded: fix.state === "superseded" ? { by: store.fixes.successorOf(fix.id) } : null,
  };
}

function targetOf(fix: Fix, root: string, failures: readonly Occurrence[], machine: Machine): Target | null {
  if (fix.kind === "guard" || fix.edit === null) return null;
  const path = resolveLinks(fix.edit.path);
  const obstacle = obstacleAt(path);
  const content = obstacle ? null : readSmallFile(path);
  const file = { path, content, obstacle, isHardLinked: content !== null && statSync(path).nlink > 1 };
  if (fix.kind === "environment")
    return { ...file, allowedFolders: [root], isLoaded: true, loadLimit: null, wouldHide: null };

  // Advice for the whole machine may be sent, by `--target`, to a project that met the failure.
  const met = distinct(failures.flatMap(({ project }) => project ?? []));
  const projects =
    fix.scope.kind === "project" ? [fix.scope.root] : met.filter((each) => isWithin(each, fix.edit.path));
  const hidden = fix.agents.map((name) => localAgentNamed(name).hiddenByCreating(fix.edit.path));
  return {
    ...file,
    ...reachOf(fix, path, projects, machine),
    wouldHide: content === null ? (hidden.find(Boolean) ?? null) : null,
  };
}

function reachOf(
  fix: NoteContent | SkillContent,
  path: string,
  projects: readonly string[],
  machine: Machine,
): Pick<Target, "allowedFolders" | "isLoaded" | "loadLimit"> {
  const agent = localAgentNamed(fix.agents[0]);
  const personal: Scope = { kind: "machine" };
  const scopes = [...projects.map((root): Scope => ({ kind: "project", root })), personal];
  const isSkill = fix.kind === "skill";
  // OpenCode's personal file may be Claude Code's, and Codex's skills lie outside its own folder.
  const own = isSkill ? agent.skillsFolder(personal, machine) : dirname(agent.instructionFile(personal, machine));
  const isLoadedIn = (scope: Scope): boolean =>
    isSkill
      ? resolveLinks(agent.skillsFolder(scope, machine)) === dirname(dirname(path))
      : resolveLinks(agent.instructionFile(scope, machine)) === path;
  return {
    allowedFolders: distinct([...projects, agent.configFolder(machine), own].map((folder) => resolveLinks(folder))),
    isLoaded: scopes.some(isLoadedIn),
    loadLimit: isSkill ? null : agent.instructionLimit,
  };
}
