import { CLIENTS } from "../../clients/registry.js";
import type { Call } from "../../core/model/call.js";
import { groupBy, memoised } from "../../core/model/collections.js";
import type { Capture, Episode } from "../../core/model/episode.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";
import { readRemotes } from "../../platform/system/checkout.js";
import { findCheckout } from "../../platform/system/project.js";
import { editsAFile, gitCommandsIn } from "../label/work.js";
import type { Work } from "./link.js";

export interface PlacedEpisode {
  readonly episode: Episode;
  /** As the hook recorded them, else as the project has them now. */
  readonly remotes: readonly string[];
}

/** The main episodes with their remotes, oldest first. Subagents are left out: one answers its parent's prompt, and its parent may have thrown its work away. */
export function placeEpisodes({ store, machine }: Context): PlacedEpisode[] {
  const remotesIn = memoised(10_000, (project: string) => {
    const checkout = findCheckout(project, machine.userHome);
    return checkout === null ? [] : readRemotes(checkout, machine);
  });
  const main = [...store.episodes.select(EVERYTHING)].filter(({ subagent }) => subagent === null);
  return main.map((episode) => {
    const recorded = store.outcomes.findCapture(episode.id)?.start?.remotes ?? [];
    return { episode, remotes: recorded.length > 0 ? recorded : remotesIn(episode.project ?? "") };
  });
}

/** What each episode did, session by session. */
export function* readWork(store: Store, placed: readonly PlacedEpisode[]): Iterable<[Episode, Work]> {
  for (const session of groupBy(placed, ({ episode }) => `${episode.agent} ${episode.session}`).values()) {
    const namesBranchOnce =
      CLIENTS.find(({ name }) => name === session[0].episode.agent)?.transcripts.namesBranchOnce === true;
    let carried = session[0].episode.branch;
    for (const { episode, remotes } of session) {
      const capture = store.outcomes.findCapture(episode.id);
      const start = capture?.start ? capture.start.branch : namesBranchOnce ? carried : episode.branch;
      const { worked, end } = traceBranches(start, store.calls.ofEpisode(episode.id), capture);
      carried = end;
      yield [
        episode,
        { startedAt: episode.startedAt, remotes, branches: worked, commit: capture?.end?.commit ?? null },
      ];
    }
  }
}

export interface BranchWork {
  /** Where it edited or committed; failing that, where its last command ran. Null stands for an unknown branch. */
  readonly worked: readonly (string | null)[];
  readonly end: string | null;
}

/** The branches that an episode worked on. A transcript gives the branch that a prompt was given on, but agents make and change branches as they go. */
function traceBranches(start: string | null, calls: readonly Call[], capture: Capture | null): BranchWork {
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
