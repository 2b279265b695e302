import type { Call } from "../../core/model/call.js";
import type { Capture } from "../../core/model/episode.js";
import { editsAFile, gitCommandsIn } from "../label/work.js";

export interface BranchWork {
  /** Where it edited or committed; failing that, where its last command ran. Null stands for an unknown branch. */
  readonly worked: readonly (string | null)[];
  readonly end: string | null;
}

/** A transcript gives the branch that a prompt was given on, but agents make and change branches as they go. */
export function traceBranches(start: string | null, calls: readonly Call[], capture: Capture | null): BranchWork {
  let current = start;
  let hasUncommittedEdits = false;
  const worked = new Set<string | null>();
  for (const call of calls) {
    if (call.status === "ok" && editsAFile(call)) {
      hasUncommittedEdits = true;
      if (current !== null) worked.add(current);
    }
    for (const command of gitCommandsIn(call)) {
      current = branchAfter(command, current);
      if (command[0] !== "commit") continue;
      hasUncommittedEdits = false;
      worked.add(current);
    }
    if (call.kind === "shell" && call.status === "ok" && call.input?.includes("gh pr checkout")) current = null;
  }
  const end = capture?.end ? capture.end.branch : current;
  // A move that no command shows, such as a script's, may have come before the work or after it.
  if (worked.size === 0 || hasUncommittedEdits || end !== current) worked.add(end);
  return { worked: calls.some(({ kind }) => kind === "shell" || kind === "edit") ? [...worked] : [], end };
}

function branchAfter([command, ...args]: readonly string[], current: string | null): string | null {
  const names = args.filter((arg) => arg === "-" || !arg.startsWith("-"));
  if (command === "branch") return /^-[mM]$/.test(args[0] ?? "") && names.length === 1 ? literal(names[0]) : current;
  // What follows may be done in the new worktree.
  if (command === "worktree" && args[0] === "add") return null;
  if (command !== "checkout" && command !== "switch") return current;
  const creation = args.findIndex((arg) => /^(?:-q?[bBcC]|--create|--force-create|--orphan)$/.test(arg));
  if (creation >= 0) return literal(args[creation + 1]);
  if (args.includes("--detach")) return null;
  const [name = ""] = names;
  const restoresFiles =
    args.some((arg) => /^(?:--|--ours|--theirs|-p|--patch)$/.test(arg)) || /^\.|\/$|\.[a-z]{1,5}$/.test(name);
  if (names.length !== 1 || (command === "checkout" && restoresFiles)) return current;
  return literal(args.includes("--track") || args.includes("-t") ? name.slice(name.indexOf("/") + 1) : name);
}

/** Null for a name that only the shell or git could work out. */
function literal(name: string | undefined): string | null {
  return name === undefined || /^-$|[$`*~^]|@\{/.test(name) ? null : name;
}
