import { groupBy } from "../../core/model/collections.js";

/** Decides which pull request, if any, an episode worked towards. A doubtful link is worse than none. */

export interface PullRequest {
  /** Both as `host/owner/name`. `headRepo` is null once a fork has been deleted. */
  readonly repo: string;
  readonly headRepo: string | null;
  readonly number: number;
  readonly branch: string;
  readonly base: string | null;
  readonly headCommit: string | null;
  readonly openedAt: number;
  /** Null while it is open. */
  readonly closedAt: number | null;
  readonly merged: boolean;
}

export interface Work {
  readonly startedAt: number;
  /** The checkout's remotes, each under the name that its repository has now. */
  readonly remotes: readonly string[];
  readonly branches: readonly (string | null)[];
  /** The commit that it ended on, if the hook recorded one. */
  readonly commit: string | null;
}

export type UnlinkedReason =
  | "unknown_repository"
  | "no_work"
  | "no_branch"
  | "default_branch"
  | "several_branches"
  | "no_pull_request"
  | "other_fork"
  | "outside_lifetime"
  | "ambiguous"
  | "still_open";

export type Link =
  { readonly pull: PullRequest } | { readonly reason: UnlinkedReason; readonly candidates?: readonly PullRequest[] };

/** Work that is older than this when a pull request opens may be from an earlier use of the branch's name. */
const MAX_LEAD_MS = 30 * 86_400_000;
const TRUNK = /^(?:main|master|trunk|develop)$/;

export class Linker {
  private readonly byBranch: ReadonlyMap<string, readonly PullRequest[]>;
  private readonly byBase: ReadonlyMap<string | null, readonly PullRequest[]>;

  constructor(
    pulls: readonly PullRequest[],
    private readonly defaultBranches: ReadonlyMap<string, string>,
  ) {
    this.byBranch = groupBy(pulls, ({ branch }) => branch);
    this.byBase = groupBy(pulls, ({ base }) => base);
  }

  link(work: Work): Link {
    if (work.branches.length === 0) return { reason: "no_work" };
    // Work often begins on the default branch, and moves to its own before it is committed.
    const [branch, ...others] = work.branches.filter((each) => each === null || !this.isShared(each, work));
    if (branch === undefined) return { reason: "default_branch" };
    if (others.length > 0) return { reason: "several_branches" };
    if (branch === null || branch === "HEAD") return { reason: "no_branch" };

    const named = (this.byBranch.get(branch) ?? []).filter(({ repo, headRepo }) =>
      work.remotes.some((remote) => remote === repo || remote === headRepo),
    );
    if (named.length === 0) return { reason: "no_pull_request" };
    const own = named.filter((pull) => isOwn(pull, work));
    if (own.length === 0) return { reason: "other_fork", candidates: named };
    return chooseByTime(own, work);
  }

  /** A long-lived branch takes in other pull requests and is merged again and again. A stacked one is merged once. */
  private isShared(branch: string, { remotes }: Work): boolean {
    if (TRUNK.test(branch) || remotes.some((remote) => this.defaultBranches.get(remote) === branch)) return true;
    const isHere = ({ repo }: PullRequest): boolean => remotes.includes(repo);
    const from = this.byBranch.get(branch)?.filter(isHere) ?? [];
    return from.length !== 1 && (this.byBase.get(branch)?.some(isHere) ?? false);
  }
}

function isOwn({ headRepo, headCommit }: PullRequest, { remotes, commit }: Work): boolean {
  return (headRepo !== null && remotes.includes(headRepo)) || (commit !== null && commit === headCommit);
}

function chooseByTime(pulls: readonly PullRequest[], { startedAt }: Work): Link {
  const live = pulls.filter(
    ({ openedAt, closedAt }) => openedAt - MAX_LEAD_MS <= startedAt && startedAt <= (closedAt ?? Infinity),
  );
  const [first, ...later] = live.sort((a, b) => a.openedAt - b.openedAt);
  if (!first) return { reason: "outside_lifetime", candidates: pulls };
  // A merge ends a branch's life, so what opens afterwards reuses its name. A closed one may have been tried again.
  const isReuse = ({ openedAt }: PullRequest): boolean => first.merged && openedAt > (first.closedAt ?? Infinity);
  const wasRetried =
    !first.merged &&
    pulls.some(({ openedAt }) => openedAt > first.openedAt && openedAt < (first.closedAt ?? 0) + MAX_LEAD_MS);
  if (!later.every(isReuse) || wasRetried) return { reason: "ambiguous", candidates: wasRetried ? pulls : live };
  return first.closedAt === null ? { reason: "still_open", candidates: [first] } : { pull: first };
}
