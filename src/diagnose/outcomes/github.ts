import { Octokit } from "@octokit/core";
import { paginateRest } from "@octokit/plugin-paginate-rest";
import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import { FlywheelError, messageOf } from "../../core/model/errors.js";
import { asNumber, asObject, asObjects, asString, asTime, type JsonObject } from "../../core/model/json.js";
import type { Machine } from "../../core/model/machine.js";
import { safeExcerpt, safeName } from "../../core/redact/excerpt.js";
import { repositoryAt } from "../../platform/system/checkout.js";
import { type Host, type Repository, readToken } from "./hosts.js";
import type { PullRequest } from "./link.js";

const Client = Octokit.plugin(paginateRest, retry, throttling);

const REQUEST_TIMEOUT_MS = 60_000;
/** A spent hourly allowance takes longer than this to return, and is reported instead. */
const MAX_WAIT_SECONDS = 120;
const MAX_WAITS = 3;

export interface RepositoryFacts {
  /** `host/owner/name` in lower case, as GitHub now calls it. */
  readonly name: string;
  /** The hosts, and each `owner/name`, that a remote may know it by. A proxy or a rename makes more than one. */
  readonly hosts: readonly [string, ...string[]];
  readonly paths: readonly string[];
  readonly defaultBranch: string;
}

/** One repository on GitHub. It is only read. */
export class GitHub {
  private readonly client: InstanceType<typeof Client>;
  private readonly tokenSource: string | null;
  private readonly address: { owner: string; repo: string };
  private readonly host: Host;

  constructor({ host, owner, name }: Repository, env: Machine["env"], onWait?: (seconds: number) => void) {
    const { source = null, token } = readToken(host, env) ?? {};
    const mayWait = (seconds: number, _request: unknown, _client: unknown, waits: number): boolean => {
      const isWorthIt = seconds <= MAX_WAIT_SECONDS && waits < MAX_WAITS;
      if (isWorthIt) onWait?.(seconds);
      return isWorthIt;
    };
    this.host = host;
    this.address = { owner, repo: name };
    this.tokenSource = source;
    this.client = new Client({
      auth: token,
      baseUrl: host.api,
      userAgent: "flywheel",
      request: { fetch: fetchInTime },
      retry: { retries: 2, doNotRetry: [400, 401, 403, 404, 410, 422, 429, 451] },
      throttle: { onRateLimit: mayWait, onSecondaryRateLimit: mayWait },
    });
    this.client.hook.before("request", ({ url }) => refuseOtherHosts(host, url));
    // Octokit takes a body that was cut short for an empty page.
    this.client.hook.after("request", ({ data }) => {
      if (typeof data !== "object") throw this.notGitHub();
    });
  }

  async facts(): Promise<RepositoryFacts> {
    const { data } = await this.explained(this.client.request("GET /repos/{owner}/{repo}", this.address));
    const { full_name, default_branch, html_url, ssh_url } = asObject(data);
    const [path, defaultBranch] = [asString(full_name), asString(default_branch)];
    if (path === null || defaultBranch === null) throw this.notGitHub();
    const aliases = [html_url, ssh_url].flatMap((url) => repositoryAt(asString(url) ?? "")?.split("/")[0] ?? []);
    const paths = [path, this.name].map((each) => each.toLowerCase());
    return { name: this.qualified(path), hosts: [this.host.name, ...aliases], paths, defaultBranch };
  }

  /** Every pull request that has changed since `since`, and perhaps some more. */
  async pullRequests(repo: string, since: number, onPage?: (total: number) => void): Promise<PullRequest[]> {
    const found = new Map<number, PullRequest>();
    const query = { ...this.address, state: "all", sort: "updated", direction: "desc", per_page: 100 } as const;
    const readPages = async (): Promise<void> => {
      for await (const { data } of this.client.paginate.iterator("GET /repos/{owner}/{repo}/pulls", query)) {
        if (!Array.isArray(data)) throw this.notGitHub();
        const [page, before] = [asObjects(data), found.size];
        for (const pull of page.map((item) => this.pullRequestOf(repo, item))) found.set(pull.number, pull);
        onPage?.(found.size);
        if (found.size === before || page.every(({ updated_at }) => (asTime(updated_at) ?? since) < since)) return;
      }
    };
    await this.explained(readPages());
    return [...found.values()];
  }

  private get name(): string {
    return `${this.address.owner}/${this.address.repo}`;
  }

  private qualified(name: string): string {
    return `${this.host.name}/${name}`.toLowerCase();
  }

  private pullRequestOf(repo: string, item: JsonObject): PullRequest {
    const [number, head, openedAt] = [asNumber(item.number), asObject(item.head), asTime(item.created_at)];
    const [branch, fork] = [asString(head.ref), asString(asObject(head.repo).full_name)];
    if (number === null || branch === null || openedAt === null) throw this.notGitHub();
    const mergedAt = asTime(item.merged_at);
    return {
      repo,
      number,
      openedAt,
      branch: safeName(branch),
      base: safeName(asString(asObject(item.base).ref)),
      headRepo: fork && this.qualified(fork),
      headCommit: asString(head.sha),
      closedAt: item.state === "open" ? null : (mergedAt ?? asTime(item.closed_at)),
      merged: mergedAt !== null,
    };
  }

  private notGitHub(): FlywheelError {
    const remedy = "Check the host, GH_HOST and GITHUB_API_URL, and whether a proxy wants you to sign in.";
    return new FlywheelError(
      "bad_input",
      `${this.host.api} gave an answer that is cut short, or is not GitHub's.`,
      remedy,
    );
  }

  private async explained<Result>(request: Promise<Result>): Promise<Result> {
    try {
      return await request;
    } catch (error) {
      throw explain(error, this.host, this.name, this.tokenSource) ?? error;
    }
  }
}

const fetchInTime: typeof fetch = (url, options) =>
  fetch(url, { ...options, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });

/** The server gives the next page's address, and Octokit would send the token wherever it pointed. */
function refuseOtherHosts({ api }: Host, url: string): void {
  const { origin } = new URL(url, api);
  if (origin === new URL(api).origin) return;
  const remedy = "Name the host by the address that it gives itself. Nothing was sent there.";
  throw new FlywheelError("blocked", `${api} puts its next page on another host, ${origin}.`, remedy);
}

/** A failed request as an error that the user can act on, or null for any other error. Octokit's own holds the request, so it is not kept as the cause. */
function explain(error: unknown, host: Host, repo: string, tokenSource: string | null): FlywheelError | null {
  const { status, response } = asObject(error);
  if (typeof status !== "number") return null;
  const said = safeExcerpt(messageOf(error), 300);
  if (response === undefined)
    return new FlywheelError("conflict", `Cannot reach ${host.api}: ${said}.`, "Check the host and your connection.");

  const token = tokenSource && `the token ${tokenSource}`;
  const setToken = `Set ${host.tokenVariables[0]} to a token that can read its pull requests, or log in with \`gh auth login\`.`;
  if (status === 401)
    return new FlywheelError("bad_input", `${host.name} ${token ? `refused ${token}` : "needs a token"}.`, setToken);
  if (status === 404) {
    const message = `${host.name} has no repository ${repo} that ${token ? `${token} can see` : "is public"}.`;
    return new FlywheelError("not_found", message, `Check the name. ${setToken}`);
  }
  if (status === 429 || (status === 403 && /rate limit/i.test(said))) {
    const wait = `Try again ${whenAllowed(asObject(asObject(response).headers))}.`;
    const remedy = token ? wait : `${wait} A token in ${host.tokenVariables[0]} raises the limit.`;
    return new FlywheelError("conflict", `The rate limit of ${host.name} is used up.`, remedy);
  }
  const message = `${host.name} answered ${status} for ${repo}: ${said}`;
  return status === 403
    ? new FlywheelError("blocked", message, setToken)
    : new FlywheelError("conflict", message, "Try again later.");
}

function whenAllowed(headers: JsonObject): string {
  const reset: string | null = new Date(Number(headers["x-ratelimit-reset"]) * 1000).toJSON();
  return reset && headers["x-ratelimit-remaining"] === "0" ? `after ${reset}` : "later";
}
