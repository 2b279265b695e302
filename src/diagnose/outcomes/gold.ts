import { goldOutcome, type Outcome } from "../../core/model/episode.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { relabelStaleEpisodes } from "../harvest/relabel.js";
import { tallyLabels } from "./episodes.js";
import { GitHub, type RepositoryFacts } from "./github.js";
import { repositoryNamed } from "./hosts.js";
import { type Link, Linker, type PullRequest, type UnlinkedReason } from "./link.js";
import { promote } from "./promote.js";
import { type PlacedEpisode, placeEpisodes, readWork } from "./work.js";

export interface PullRequestOptions {
  /** Each is `owner/name`, `host/owner/name` or a web address. */
  readonly repos: readonly string[];
  readonly onProgress?: (progress: { readonly repo: string; readonly pullRequests: number }) => void;
  /** Called before each wait for a rate limit. */
  readonly onWait?: (seconds: number) => void;
}

export interface LinkedEpisode {
  readonly episode: string;
  readonly label: "pass" | "fail";
  /** As `host/owner/name#number`. */
  readonly pullRequest: string;
}

export interface UnlinkedEpisode {
  readonly episode: string;
  readonly reason: UnlinkedReason;
  readonly candidates: readonly string[];
}

export interface GoldReport {
  readonly linked: readonly LinkedEpisode[];
  readonly pass: number;
  readonly fail: number;
  readonly unlinked: readonly UnlinkedEpisode[];
  /** How many episodes are from checkouts of other repositories. They are not listed. */
  readonly otherRepositories: number;
  /** In the whole store, from any source. */
  readonly goldEpisodes: number;
}

interface Source extends RepositoryFacts {
  readonly github: GitHub;
}

/** No gold changes until every repository has been read, since a missing pull request could hide an ambiguity. */
export async function labelFromPullRequests(context: Context, options: PullRequestOptions): Promise<GoldReport> {
  const { store } = context;
  const sources = await openSources(context, options);
  promote(context);
  const placed = placeEpisodes(context).map(({ episode, remotes }) => ({
    episode,
    remotes: remotes.map((remote) => currentName(remote, sources)),
  }));
  const pulls = await readPullRequests(sources, placed, options);

  // A checkout of a fork may have no remote for the repository that its pull requests go to.
  const related = new Set([...sources.map(({ name }) => name), ...pulls.flatMap(({ headRepo }) => headRepo ?? [])]);
  const ours = placed.filter(({ remotes }) => remotes.some((remote) => related.has(remote)));
  const unplaced = placed.filter(({ remotes }) => remotes.length === 0);
  const linker = new Linker(pulls, new Map(sources.map(({ name, defaultBranch }) => [name, defaultBranch])));
  const links = new Map<string, Link>();
  for (const [{ id }, work] of readWork(store, ours)) links.set(id, linker.link(work));
  for (const { episode } of unplaced) links.set(episode.id, { reason: "unknown_repository" });

  saveLinks(store, links);
  const otherRepositories = placed.length - links.size;
  return { ...describeLinks(links), otherRepositories, goldEpisodes: tallyLabels(store).tiers.gold };
}

async function openSources({ machine: { env } }: Context, { repos, onWait }: PullRequestOptions): Promise<Source[]> {
  if (repos.length === 0) throw new FlywheelError("bad_input", "No repository was named.", "Give owner/name.");
  const sources: Source[] = [];
  for (const github of repos.map((repo) => new GitHub(repositoryNamed(repo, env), env, onWait)))
    sources.push({ github, ...(await github.facts()) });
  return sources;
}

/** A remote under its repository's present name. People with two accounts reach a host through an SSH alias, such as `github-work` or `github.com-work`. */
function currentName(remote: string, sources: readonly Source[]): string {
  const [host = "", ...rest] = remote.split("/");
  const path = rest.join("/");
  const leadsTo = (known: string): boolean =>
    [known, `ssh.${known}`, `www.${known}`].includes(host) || host.startsWith(`${known}-`) || !host.includes(".");
  const onHost = sources.filter(({ hosts }) => hosts.some(leadsTo));
  return onHost.find(({ paths }) => paths.includes(path))?.name ?? `${onHost[0]?.hosts[0] ?? host}/${path}`;
}

async function readPullRequests(
  sources: readonly Source[],
  placed: readonly PlacedEpisode[],
  { onProgress }: PullRequestOptions,
): Promise<PullRequest[]> {
  const pulls: PullRequest[][] = [];
  for (const [repo, { github }] of new Map(sources.map((source) => [source.name, source]))) {
    // A fork nearly always keeps its parent's name.
    const name = repo.slice(repo.lastIndexOf("/"));
    const oldest = placed.find(({ remotes }) => remotes.some((remote) => remote.endsWith(name)));
    const onPage = (pullRequests: number): void => onProgress?.({ repo, pullRequests });
    if (oldest) pulls.push(await github.pullRequests(repo, oldest.episode.startedAt, onPage));
  }
  return pulls.flat();
}

/** Stores the links as gold labels. One is withdrawn only if its pull request changed: it was reopened, or another has taken up its branch. */
function saveLinks(store: Store, links: ReadonlyMap<string, Link>): void {
  store.transaction(() => {
    for (const [episode, link] of links) {
      if ("pull" in link) store.episodes.saveGold(episode, outcomeOf(link.pull));
      else if (link.reason === "still_open" || link.reason === "ambiguous")
        store.episodes.withdrawGold(episode, "pull_request");
    }
  });
  relabelStaleEpisodes(store);
}

function outcomeOf(pull: PullRequest): Outcome {
  const ending = pull.merged ? "merged" : "closed";
  const why = `${nameOf(pull)} was ${ending}${pull.merged ? "" : " without a merge"} at ${new Date(pull.closedAt ?? 0).toISOString()}`;
  return goldOutcome(pull.merged, `pull_request.${ending}`, why);
}

function describeLinks(links: ReadonlyMap<string, Link>): Pick<GoldReport, "linked" | "pass" | "fail" | "unlinked"> {
  const linked: LinkedEpisode[] = [];
  const unlinked: UnlinkedEpisode[] = [];
  for (const [episode, link] of links) {
    if ("pull" in link)
      linked.push({ episode, label: link.pull.merged ? "pass" : "fail", pullRequest: nameOf(link.pull) });
    else unlinked.push({ episode, reason: link.reason, candidates: link.candidates?.map(nameOf) ?? [] });
  }
  const pass = linked.filter(({ label }) => label === "pass").length;
  return { linked, pass, fail: linked.length - pass, unlinked };
}

function nameOf({ repo, number }: PullRequest): string {
  return `${repo}#${number}`;
}
